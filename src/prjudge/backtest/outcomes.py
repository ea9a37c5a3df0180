"""What became of each change, by the history that came after it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from prjudge.backtest.blame import Culprit, culprits, is_fix
from prjudge.backtest.mainline import Mainline
from prjudge.backtest.mentions import mentions
from prjudge.errors import GitError
from prjudge.git.repository import Repository
from prjudge.report.entries import WINDOW_DAYS, Evidence

_WINDOW_SECONDS = WINDOW_DAYS * 86_400
# Strongest first.
KINDS = ("revert", "explicit", "szz")


class Outcome(NamedTuple):
    # A whole window has passed. Before that, counting only the defects found so far would skew a rate.
    settled: bool = False
    evidence: tuple[Evidence, ...] = ()

    @staticmethod
    def given(defect: bool | None, settled: bool, evidence: tuple[Evidence, ...] = ()) -> "Outcome | None":
        """A label that a file brings, which history does not overrule."""
        if defect:
            return Outcome(settled, evidence or (Evidence("given", "", ""),))
        return None if defect is None else Outcome(settled)

    def to_json(self) -> dict[str, Any]:
        defect = True if self.evidence else False if self.settled else None
        evidence = [item._asdict() for item in self.evidence]
        return {"defect": defect, "settled": self.settled, "evidence": evidence}


def settled_count(clock: Sequence[int]) -> int:
    """How many of these landing times are a whole window before the last."""
    return bisect_right(clock, clock[-1] - _WINDOW_SECONDS)


def outcomes(
    repository: Repository,
    mainline: Mainline,
    changes: Sequence[range],
    workers: int,
    progress: Callable[[int, int], None],
) -> tuple[list[Outcome], int]:
    """The outcome of each change, given as its places in the line, and how many fixes could not be read."""
    wanted = sorted({place for places in changes for place in places})
    if not wanted:
        return [Outcome() for _ in changes], 0
    line, clock = mainline.line, mainline.clock
    found: dict[int, list[tuple[int, Evidence]]] = defaultdict(list)
    for culprit, kind, place in mentions(mainline, wanted[0]):
        found[culprit].append((place, Evidence(kind, line[place].id, line[place].title)))

    # Blame need look no further back than the oldest wanted change within a fix's window.
    fixes = {}
    for place in range(wanted[0] + 1, len(line)):
        oldest = bisect_left(wanted, bisect_left(clock, clock[place] - _WINDOW_SECONDS))
        if oldest < len(wanted) and wanted[oldest] < place and is_fix(line[place]):
            fixes[place] = line[max(wanted[oldest] - 1, 0)].id

    def blame(place: int) -> list[Culprit] | None:
        try:
            return culprits(repository, line[place], fixes[place])
        except GitError:
            return None

    unread = 0
    pool = ThreadPoolExecutor(workers)
    try:
        for done, (place, blamed) in enumerate(zip(fixes, pool.map(blame, fixes), strict=True), 1):
            unread += blamed is None
            for commit, path in blamed or ():
                evidence = Evidence("szz", line[place].id, line[place].title, path)
                found[mainline.place[commit]].append((place, evidence))
            progress(done, len(fixes))
    finally:
        pool.shutdown(cancel_futures=True)

    settled = settled_count(clock)

    def outcome(places: range) -> Outcome:
        later = [pair for place in places for pair in found.get(place, ()) if pair[0] not in places]
        later.sort(key=lambda pair: (KINDS.index(pair[1].kind), pair[0]))
        strongest: dict[int, Evidence] = {}
        for place, evidence in later:
            strongest.setdefault(place, evidence)
        return Outcome(bool(places) and places[-1] < settled, tuple(strongest.values()))

    return [outcome(places) for places in changes], unread

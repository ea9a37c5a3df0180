"""Which changes a backtest judges: a branch's last ones, or those that a file names."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prjudge import jsonl
from prjudge.backtest.mainline import Step, read_commits
from prjudge.backtest.outcomes import Outcome, settled_count
from prjudge.errors import GitError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.jsonl import Json, field
from prjudge.report.entries import WINDOW_DAYS, Key


class Named(NamedTuple):
    base: str
    head: str
    outcome: Outcome | None = None


class Selected(NamedTuple):
    """`base` is the merge base of `head` and `tip`. With a `problem`, the names are as they were given."""

    base: str
    head: str
    tip: str
    outcome: Outcome | None = None
    subject: str | None = None
    date: str | None = None
    problem: str | None = None
    # The base and the head as they were written.
    written: Key = ("", "")

    @property
    def key(self) -> Key:
        return self.base, self.head


def last_changes(steps: Sequence[Step], count: int, only_settled: bool) -> list[Named]:
    end = settled_count([step.time for step in steps]) if only_settled else len(steps)
    if end < 2:
        lack = f"no change is {WINDOW_DAYS} days older than the last: leave out --settled"
        raise PrjudgeError(lack if only_settled else "the branch has one commit: fetch or make more history")
    return [Named(steps[place - 1].id, steps[place].id) for place in range(max(end - count, 1), end)]


def listed_changes(path: str) -> list[Named]:
    def named(line: Json) -> Named:
        base, head = ((field(line, name, str) or "").strip() for name in ("base", "head"))
        if not base or not head:
            raise ValueError(f'a change needs "{"head" if base else "base"}", a commit id or a ref')
        settled = field(line, "settled", bool) is not False
        return Named(base, head, Outcome.given(field(line, "defect", bool), settled))

    if not (changes := list(jsonl.read(path, named))):
        raise PrjudgeError(f'{path} names no change: write {{"base": ..., "head": ...}} on each line')
    return changes


def select(repository: LocalRepository, changes: Iterable[Named]) -> list[Selected]:
    """Each change once, by commit id. One that cannot be found says why."""
    changes = list(changes)
    names = list({name for change in changes for name in (change.base, change.head)})
    ids = dict(zip(names, repository.resolve(*names), strict=True))
    heads = {head for change in changes if (head := ids[change.head])}
    commits = {each.id: each for each in read_commits(repository, list(heads), "--no-walk")} if heads else {}

    def selected(change: Named) -> Selected:
        tip, head = ids[change.base], ids[change.head]
        if not tip or not head:
            problem = (
                f"{change.head if tip else change.base!r} names no commit: check the name, or fetch it first"
            )
            return Selected(change.base, change.head, change.base, change.outcome, problem=problem)
        commit = commits[head]
        # A commit may claim any date, and a report reads only four-digit years.
        date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(commit.time)) if commit.time < 2**37 else None
        found = Selected(
            tip, head, tip, change.outcome, commit.title, date, written=(change.base, change.head)
        )
        try:
            return found if tip in commit.parents else found._replace(base=repository.merge_base(tip, head))
        except GitError as error:
            return found._replace(problem=str(error))

    unique: dict[Key, Selected] = {}
    for change in map(selected, changes):
        first = unique.setdefault(change.key, change)
        if first.outcome and change.outcome and bool(first.outcome.evidence) != bool(change.outcome.evidence):
            raise PrjudgeError(f"{change.head} is listed both as a defect and as none: keep one of the lines")
        unique[change.key] = first._replace(outcome=first.outcome or change.outcome)
    return list(unique.values())

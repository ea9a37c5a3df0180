"""Evidence in words: a later message that reverts a change, or names it as a cause."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from prjudge.backtest.mainline import Commit, Mainline

# A commit id or a pull request's number, bare or in a link. "other/repo#12" is not ours.
_NAME = (
    r"(?:(?:the )?(?:commit|PR|MR|pull request):? ?)?[(\[`]?"
    r"(?:(?:https?://\S{1,200}?/commit/)?(?P<id>[0-9a-f]{7,64})"
    r"|(?:[#!]|https?://\S{1,200}?/(?:pulls?|merge_requests)/)(?P<number>\d{1,9}))\b"
)
_REVERTS = re.compile(rf"\breverts?:?\s+{_NAME}", re.IGNORECASE)
_BLAMES = re.compile(
    r"\b(?:regress(?:ions?|ed)(?:\s+(?:from|in|of|since|by|with|after))?"
    r"|(?:introduced|caused|broken?)\s+(?:in|by|with|since|after))"
    rf":?\s+{_NAME}"
    # The Linux kernel's trailer. "Fixes #12" names an issue instead.
    r"|^Fixes: (?P<trailer>[0-9a-f]{7,64})\b",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTES = re.compile(r'revert:? "(.+)"', re.IGNORECASE)


def mentions(mainline: Mainline, first: int) -> Iterator[tuple[int, str, int]]:
    """(culprit's place, "revert" or "explicit", accuser's place) for accusers after the place `first`."""
    index = _Index(mainline)
    for name, place in mainline.place.items():
        commit = mainline.commits[name]
        # A bot quotes other projects' release notes, whose numbers are not ours.
        if place <= first or commit.by_dependency_bot:
            continue
        for kind, culprit in _accusations(commit, place, index):
            # Undoing a revert says that the first change is wanted again, not that the revert was wrong.
            reapplies = kind == "revert" and _QUOTES.match(mainline.line[culprit].title)
            if 0 < culprit < place and not reapplies:
                yield culprit, kind, place


class _Index:
    """The place of a change, by each of its names. 0, which is no change, stands for none."""

    def __init__(self, mainline: Mainline):
        self._place = mainline.place
        self._ids = sorted(mainline.place)
        self._numbers: dict[str, int] = {}
        self._titles: dict[str, list[int]] = {}
        for place, commit in enumerate(mainline.line):
            if number := commit.number:
                self._numbers.setdefault(number, place)
            self._titles.setdefault(commit.title, []).append(place)

    def named(self, found: re.Match[str]) -> int:
        if found["number"]:
            return self._numbers.get(found["number"], 0)
        prefix = (found["id"] or found["trailer"]).lower()
        start = bisect_left(self._ids, prefix)
        matches = [name for name in self._ids[start : start + 2] if name.startswith(prefix)]
        return self._place[matches[0]] if len(matches) == 1 else 0

    def titled(self, title: str, before: int) -> int:
        if number := re.search(r"\(#(\d+)\)$", title):
            return self._numbers.get(number[1], 0)
        return max((place for place in self._titles.get(title, ()) if place < before), default=0)


def _accusations(commit: Commit, place: int, index: _Index) -> Iterator[tuple[str, int]]:
    reverted = [index.named(found) for found in _REVERTS.finditer(commit.message)]
    # A squash may drop the body, and a rebase makes the id in it stale.
    if not any(reverted) and (quoted := _QUOTES.match(commit.title)):
        reverted = [index.titled(quoted[1], place)]
    yield from (("revert", culprit) for culprit in reverted)
    yield from (("explicit", index.named(found)) for found in _BLAMES.finditer(commit.message))

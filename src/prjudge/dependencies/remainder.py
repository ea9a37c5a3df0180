"""The changed lines of a lock file that its summary does not account for.

This works on the diff, not on what a reader made of it, so whatever a reader ignores is still shown.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from prjudge.change import ChangedFile
from prjudge.dependencies.difference import Difference

# A longer comparison of removed with added lines is not tried, and all of them are shown.
_MAX_COMPARISONS = 250_000
_MAX_LINES_TO_HEADING = 200
_NUMBERS = re.compile(r"(?<![\d.])\d++(?:\.\d++)++")
# In hex, as Python's indexes also split it into folders, or in base64.
_DIGEST = re.compile(
    r"\b(?:[0-9a-f]{2}/){0,2}[0-9a-f]{32,128}+\b"
    r"|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{27,86}+==?|(?<=sha384-)[A-Za-z0-9+/]{64}"
)
_UPLOAD = re.compile(r'\b(size|upload[-_]time) = "?[\dTZ:.+-]++"?')
_WORD = re.compile(r"[a-z0-9]++")
_NAME_LINE = re.compile(r'\s*+"?(?:name|identity)"?\s*+[:=]')
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")


class _Run(NamedTuple):
    """Changed lines with no unchanged one between them."""

    # Where it starts in the head.
    number: int
    removed: list[str]
    added: list[str]


class _Releases:
    """The versions that only one side has, which are those that the summary names."""

    def __init__(self, difference: Difference, in_head: bool) -> None:
        self.names: dict[str, set[str]] = defaultdict(set)
        self.digests: set[str] = set()
        for move in difference.moves:
            own, other = (move.after, move.before) if in_head else (move.before, move.after)
            kept = {package.version for package in other}
            for package in own:
                if package.version not in kept:
                    for numbers in _NUMBERS.findall(package.version)[:1]:
                        self.names[numbers].add(_last_word(package.name))
                    self.digests.update(_DIGEST.findall(" ".join(package.hashes or ())))

    def blanked(self, line: str) -> str:
        """Without the numbers of these releases, nor the hashes, sizes and times of their files."""

        def version(found: re.Match[str]) -> str:
            names = self.names.get(found[0])
            return "\0" if names and ("version" in words or not names.isdisjoint(words)) else found[0]

        words = set(_WORD.findall(line.lower())) if "." in line else set()
        rest = _NUMBERS.sub(version, line)
        return self.shortened(rest, names_release=rest != line)

    def shortened(self, line: str, names_release: bool) -> str:
        if names_release:
            return _UPLOAD.sub(r"\1 = ...", _DIGEST.sub("...", line))
        return _DIGEST.sub(lambda found: "..." if found[0] in self.digests else found[0], line)


def remainder(file: ChangedFile, difference: Difference) -> Iterator[str]:
    """A removed and an added line are left out if they differ only in what the summary says."""
    went, came = _Releases(difference, in_head=False), _Releases(difference, in_head=True)
    gone = _gone_entries(difference)
    head: list[str] = []
    for run in _runs(file.patch):
        old, new = list(map(went.blanked, run.removed)), list(map(came.blanked, run.added))
        lost, gained = _unmatched(old, new)
        if _only_entries([run.removed[index] for index in lost], gone):
            lost = []
        lines = [
            *(f"-{went.shortened(run.removed[index], chr(0) in old[index])}" for index in lost),
            *(f"+{came.shortened(run.added[index], chr(0) in new[index])}" for index in gained),
        ]
        if lines:
            head = head or (file.sides[-1].text or "").removeprefix("\ufeff").split("\n")
            first = run.added[gained[0]] if gained else run.removed[lost[0]]
            number = run.number + (gained[0] if gained else 0)
            yield f"@@ line {number} {_heading(head, number, first)}".rstrip()
            for line, copies in groupby(lines):
                count = len(list(copies))
                yield line if count == 1 else f"{line} ({count} times)"


def _runs(patch: str) -> Iterator[_Run]:
    number, run = 0, None
    for line in (*patch.split("\n"), " "):
        sign = line[:1]
        if sign in ("+", "-"):
            run = run or _Run(number, [], [])
            if text := line[1:].removeprefix("\ufeff").rstrip(" \t\r"):
                (run.added if sign == "+" else run.removed).append(text)
            if sign == "+":
                number += 1
        elif sign != "\\":
            if run:
                yield run
            hunk = _HUNK.match(line)
            number, run = int(hunk[1]) if hunk else number + 1, None


def _unmatched(old: list[str], new: list[str]) -> tuple[list[int], list[int]]:
    """The places of the lines that the other side lacks. Order counts: it says whose line each is."""
    start, old_end, new_end = 0, len(old), len(new)
    while start < min(old_end, new_end) and old[start] == new[start]:
        start += 1
    while start < min(old_end, new_end) and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    lost, gained = set(range(start, old_end)), set(range(start, new_end))
    if 0 < len(lost) * len(gained) <= _MAX_COMPARISONS:
        for a, b, size in SequenceMatcher(None, old[start:old_end], new[start:new_end]).get_matching_blocks():
            lost.difference_update(range(start + a, start + a + size))
            gained.difference_update(range(start + b, start + b + size))
    return sorted(lost), sorted(gained)


def _gone_entries(difference: Difference) -> dict[str, Counter[str]]:
    """The words of the entries of each package that is gone altogether, by the last word of its name."""
    old, found = difference.old, defaultdict[str, Counter[str]](Counter)
    names = {move.name for move in difference.moves if not move.after}
    for key in old.keys_named(names) if names else ():
        for name in names.intersection(package.name for package in old.packages(key)):
            # A TOML entry does not hold its header.
            text = json.dumps(["package", key, old.entries[key]], default=repr).replace("\\n", " ")
            found[_last_word(name)].update(_WORD.findall(text.lower()))
    return found


def _only_entries(lines: list[str], entries: dict[str, Counter[str]]) -> bool:
    """Whether the entries that these lines name hold all their words."""
    words = Counter(_WORD.findall(" ".join(lines).lower())) if entries else Counter()
    named = entries.keys() & words.keys()
    for name in named:
        words.subtract(entries[name])
    return bool(named) and max(words.values()) <= 0


def _heading(lines: list[str], number: int, line: str) -> str:
    """What a line lies under: the two lines above it that are less indented, or the name of its entry."""
    parents: list[str] = []
    depth = len(line) - len(line.lstrip())
    for above in reversed(lines[max(number - 1 - _MAX_LINES_TO_HEADING, 0) : max(number - 1, 0)]):
        text = above.lstrip()
        indent = len(above) - len(text)
        names_entry = indent == depth and _NAME_LINE.match(above)
        if text.strip() and (indent < depth or names_entry):
            depth = indent
            parents.insert(0, text.strip()[:80])
            if names_entry or len(parents) == 2:
                break
    return " ".join(parents)


def _last_word(name: str) -> str:
    words = _WORD.findall(name.lower())
    return words[-1] if words else ""

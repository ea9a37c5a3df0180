"""Fit passages into a budget, and join those that meet."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from prjudge.context.passages import MAX_LINE_CHARACTERS, Passage


class Snippet(NamedTuple):
    path: str
    # Both count from 1 as of the head, and both lines are in the text.
    start: int
    end: int
    why: str
    text: str


class Page:
    """The lines taken from one file so far."""

    def __init__(self, path: str, lines: Sequence[str], in_diff: frozenset[int] = frozenset()):
        self.path, self._lines, self._in_diff = path, lines, in_diff
        # Each line's place in the order of taking, and the reason that it was taken.
        self._taken: dict[int, tuple[int, str]] = {}

    def take(self, passage: Passage, room: int) -> int:
        """Add the passage if it fits, and say what it cost."""
        start, end = passage.start, passage.end
        # A gap of a line or two costs less than another snippet's heading.
        start = next((n for n in range(start - 1, start - 4, -1) if n in self._taken), start)
        end = next((n for n in range(end + 1, end + 4) if n in self._taken), end)
        new = [n for n in range(start, end + 1) if n not in self._taken and self._can_show(n)]
        cost = sum(len(self._lines[number - 1]) + 1 for number in new)
        if cost > room:
            return 0
        self._taken.update(dict.fromkeys(new, (len(self._taken), passage.why)))
        return cost

    def _can_show(self, number: int) -> bool:
        in_file = 0 < number <= len(self._lines)
        return in_file and number not in self._in_diff and len(self._lines[number - 1]) <= MAX_LINE_CHARACTERS

    def width(self, passage: Passage) -> float:
        lines = self._lines[passage.start - 1 : passage.end]
        return sum(map(len, lines)) / len(lines)

    def snippets(self) -> Iterator[Snippet]:
        """In the order of the file. A run of brackets and blank lines is not worth a heading."""
        for _, pairs in groupby(enumerate(sorted(self._taken)), lambda pair: pair[1] - pair[0]):
            run = [number for _, number in pairs if self._lines[number - 1].strip()]
            text = "\n".join(self._lines[run[0] - 1 : run[-1]]) if run else ""
            if any(word != "end" and any(map(str.isalnum, word)) for word in text.split()):
                yield Snippet(self.path, run[0], run[-1], min(map(self._taken.__getitem__, run))[1], text)

"""An area's `removed_lines` and `added_lines`: guards that a change takes away, and exemptions that it adds.

Whole files are compared, since a block comment can take a guard away without touching its line.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from prjudge.change import Change, Side
from prjudge.dependencies import is_lock_file
from prjudge.filekinds import is_catalogue, is_doc, is_test
from prjudge.policy import Area, Match
from prjudge.syntax.languages import language_of, parse

if TYPE_CHECKING:
    from tree_sitter import Node

# The most that is taken for one guard with its arguments.
_MAX_LINES = 30
_PREPROCESSED = (".cs", ".fs", ".swift", ".c", ".cc", ".cpp", ".h")
_ANNOTATION = (b"@", b"[", b"#[")
_COMMENT = (b"//", b"/*", b"*", b"#", b"--")
_BLOCK_COMMENT = rb"(?s)(?<!\S)(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|@\*.*?(?:\*@|\Z))"


class Mark(NamedTuple):
    """A line of code with one of the texts."""

    text: str
    # With its arguments and the `#if` around it, without blanks and comments.
    code: bytes
    # The declaration below it, if it is an annotation.
    target: bytes


def may_hold_guards(area: Area, path: str) -> bool:
    is_code = not (is_test(path) or is_doc(path) or is_catalogue(path) or is_lock_file(path))
    return is_code and not area.excludes(path)


def weakened_guards(area: Area, change: Change) -> dict[str, Match]:
    """The files that lose a guard or gain an exemption, each with the first such text."""
    old = [file.old for file in change.files if file.old]
    new = [file.new for file in change.files if file.new]
    lost = _missing(area, area.removed_lines, old, new)
    gained = _missing(area, area.added_lines, new, old)
    matches = {path: Match("removed_lines", text) for path, text in lost.items()}
    return matches | {path: Match("added_lines", text) for path, text in gained.items()}


def _missing(area: Area, texts: Sequence[str], sides: list[Side], others: list[Side]) -> dict[str, str]:
    """The marks of `sides` that `others` lack, wherever in the change those may have moved."""
    here = {side.path: _Source(side, texts, area) for side in sides} if texts else {}
    if not any(source.texts for source in here.values()):
        return {}
    there = {side.path: _Source(side, texts, area) for side in others}
    marks = {path: Counter(source.marks()) for path, source in here.items()}
    other_marks = {path: Counter(source.marks()) for path, source in there.items()}
    arrived = [mark for path in there for mark in (other_marks[path] - marks.get(path, Counter())).elements()]
    spare = Counter(mark.code for mark in arrived)
    found: dict[str, str] = {}
    for path, held in marks.items():
        for mark in (held - other_marks.get(path, Counter())).elements():
            spare[mark.code] -= 1
            # An annotation that goes to another declaration leaves this one without.
            stayed = path in there and 0 < here[path].lines[mark.target] <= there[path].lines[mark.target]
            if spare[mark.code] < 0 or stayed:
                found.setdefault(path, mark.text)
    return found


class _Source:
    """One version of a file."""

    def __init__(self, side: Side, texts: Sequence[str], area: Area):
        whole = (side.text or "") if may_hold_guards(area, side.path) else ""
        self.texts = [text for text in texts if text in whole]
        self._path, self._bytes = side.path, whole.removeprefix("\ufeff").encode()
        self._root: Node | None = None

    @cached_property
    def lines(self) -> Counter[bytes]:
        return Counter(filter(None, map(_squeezed, self._bytes.split(b"\n"))))

    def marks(self) -> Iterator[Mark]:
        if not self.texts:
            return
        language = language_of(self._path)
        tree = language and parse(language, self._bytes)
        self._root = tree.root_node if tree else None
        if not tree:
            self._bytes = re.sub(_BLOCK_COMMENT, b"", self._bytes)
        lines = self._bytes.split(b"\n")
        pattern = re.compile(b"|".join(re.escape(text.encode()) for text in self.texts))
        conditions: list[bytes] = []
        for row, line in enumerate(lines):
            if line.lstrip().startswith(b"#if ") and self._path.endswith(_PREPROCESSED):
                conditions.append(_squeezed(line))
            elif conditions and line.lstrip().startswith((b"#elif ", b"#else")):
                conditions[-1] += _squeezed(line)
            elif conditions and line.lstrip().startswith(b"#endif"):
                conditions.pop()
            found = next((at for at in pattern.finditer(line) if self._is_code(line, row, at.start())), None)
            if found:
                code, below = self._statement(lines, row, found.start())
                target = self._target(lines, below) if code.startswith(_ANNOTATION) else b""
                yield Mark(found[0].decode(), code + b"".join(conditions), target)

    def _is_code(self, line: bytes, row: int, column: int) -> bool:
        """False in a comment, an import or a block of text."""
        if not self._root:
            return not re.search(rb"^\s*(?:[*#]|--|//)|\s(?://|#\s)", line[:column])
        node = self._root.descendant_for_point_range((row, column), (row, column + 1))
        while node:
            is_long = node.start_point.row != node.end_point.row
            if re.search("comment|import|use_decl|uninterpreted", node.type):
                return False
            if is_long and re.search("string|heredoc|nowdoc|^text$", node.type):
                return False
            node = node.parent
        return True

    def _statement(self, lines: list[bytes], row: int, column: int) -> tuple[bytes, int]:
        """The line, with the lines that its arguments run on to, and the row below them."""
        code, depth = b"", 0
        for at in range(row, min(row + _MAX_LINES, len(lines))):
            line = self._without_comment(lines[at], at).rstrip()
            code += line
            rest = line[column:] if at == row else line
            depth += rest.count(b"(") + rest.count(b"[") - rest.count(b")") - rest.count(b"]")
            runs_on = depth > 0 or (self._path.endswith((".rb", ".ex")) and line.endswith(b","))
            if not runs_on:
                break
        return re.sub(rb",(?=[])}])", b"", _squeezed(code)), at + 1

    def _target(self, lines: list[bytes], row: int) -> bytes:
        below = (_squeezed(line) for line in lines[row : row + _MAX_LINES])
        declarations = (line for line in below if line and not line.startswith(_ANNOTATION + _COMMENT))
        return next(declarations, b"")

    def _without_comment(self, line: bytes, row: int) -> bytes:
        end = len(line.rstrip())
        node = (
            self._root.descendant_for_point_range((row, end - 1), (row, end)) if self._root and end else None
        )
        if not node or "comment" not in node.type:
            return line
        return line[: node.start_point.column] if node.start_point.row == row else b""


def _squeezed(code: bytes) -> bytes:
    return b"".join(code.split())

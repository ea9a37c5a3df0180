"""An area's `removed_lines` and `added_lines`: guards that a change takes away, and exemptions that it adds.

Whole files are compared, since a block comment can take a guard away without touching its line.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from prjudge.areas.scopes import Branches, Owner, owners_by_row, with_outer_ones
from prjudge.change import Change, Side
from prjudge.dependencies import is_lock_file
from prjudge.filekinds import holds_tests, is_catalogue, is_doc, suffix_of
from prjudge.policy import Area, Match
from prjudge.syntax.languages import language_of, parse

if TYPE_CHECKING:
    from tree_sitter import Node

# The most that is taken for one guard with its arguments.
_MAX_LINES = 30
_PREPROCESSED = (".cs", ".fs", ".swift", ".c", ".cc", ".cpp", ".h")
_ANNOTATION = (b"@", b"[", b"#[")
_COMMENT = (b"//", b"/*", b"*", b"#", b"--")
_BLOCK_COMMENT = (
    rb"(?s)(?<!\S)(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|@\*.*?(?:\*@|\Z)|\(\*\s.*?(?:\*\)|\Z)"
    rb'|@\w*doc """.*?(?:"""|\Z))'
)
# The endings of a line that the next one continues. Elsewhere it is a backslash.
_RUNS_ON = {"rb": (b",", b"\\"), "ex": (b",", b"\\"), "ts": (b":",), "js": (b":",)}
_STRING = rb""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
# What `.hasRole(` or `.permitAll()` applies to, as in `requestMatchers("/a", "/b")`.
_PATHS_BEFORE = rb'\([\w.,\s]*+(?:"[^"\n]*+"[\w.,\s]*+)++\)\s*+\Z'
# Flask registers the function as it is at this decorator, so a guard above it does nothing.
_ROUTE = rb"@\w++\.(?:route|get|post|put|patch|delete)\("
# How else a piece of a text may be laid out or quoted.
_SPELLINGS = {
    **dict.fromkeys("'\"", "['\"]"),
    "(": r"\(\s*+",
    "[": r"\[\s*+",
    ")": r"\s*+\)",
    "]": r"\s*+\]",
    ").": r"\s*+\)\s*+\.",
    ", ": ", *+",
    " = ": r"\s*+=\s*+",
    " => ": r"\s*+=>\s*+",
    " :": r"[ (]\s*+:",
}


class Mark(NamedTuple):
    """A line of code with one of the texts."""

    text: str
    # With its arguments and each `if` around it, without blanks and comments.
    code: bytes
    # The declaration below it, if it is an annotation.
    target: bytes


def may_hold_guards(area: Area, path: str, text: str | None = None) -> bool:
    is_code = not (holds_tests(path, text) or is_doc(path) or is_catalogue(path) or is_lock_file(path))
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
    marks = {path: Counter(source.marks.values()) for path, source in here.items()}
    other_marks = {path: Counter(source.marks.values()) for path, source in there.items()}
    arrived = [mark for path in there for mark in (other_marks[path] - marks.get(path, Counter())).elements()]
    spare = Counter(mark.code for mark in arrived)
    followed = {(mark.code, _name(mark.target)) for mark in arrived}
    new_files = [source for path, source in there.items() if path not in here]
    found: dict[str, str] = {}
    for path, held in marks.items():
        for mark in (held - other_marks.get(path, Counter())).elements():
            spare[mark.code] -= 1
            # An annotation that goes to another declaration leaves this one without.
            stayed = path in there and 0 < here[path].lines[mark.target] <= there[path].lines[mark.target]
            if mark.target and (mark.code, _name(mark.target)) not in followed:
                homes = [there[path]] if path in there else new_files
                stayed = stayed or any(
                    home.names[_name(mark.target)] >= here[path].names[_name(mark.target)] for home in homes
                )
            if spare[mark.code] < 0 or stayed:
                found.setdefault(path, mark.text)
        if path in there and (text := _handed_over(here[path], there[path])):
            found.setdefault(path, text)
    return found


def _handed_over(here: "_Source", there: "_Source") -> str | None:
    """A mark that leaves one class or function for another of its file, while both stay."""
    if not (here.marks and there.marks):
        return None
    held, other_held = (
        {(mark.code, source.owners[row]): mark.text for row, mark in source.marks.items()}
        for source in (here, there)
    )
    staying = set(with_outer_ones(here.owners)).intersection(with_outer_ones(there.owners))
    received = {code for code, owner in other_held.keys() - held.keys() if owner in staying}
    for (code, owner), text in held.items():
        # From a method to its class, it still applies.
        is_covered = any((code, outer) in other_held for outer in with_outer_ones([owner]))
        if owner and owner in staying and code in received and not is_covered:
            return text
    return None


class _Source:
    """One version of a file."""

    def __init__(self, side: Side, texts: Sequence[str], area: Area):
        whole = (side.text or "") if may_hold_guards(area, side.path, side.text) else ""
        self._path, self._bytes = side.path, whole.removeprefix("\ufeff").encode()
        self.texts = [
            text for text in texts if _longest_word(text) in whole and _pattern(text).search(self._bytes)
        ]
        self._root: Node | None = None

    @cached_property
    def lines(self) -> Counter[bytes]:
        return Counter(filter(None, map(_squeezed, self._bytes.split(b"\n"))))

    @cached_property
    def names(self) -> Counter[bytes]:
        return Counter(map(_name, self.lines.elements()))

    @cached_property
    def owners(self) -> Sequence[Owner]:
        return owners_by_row(self._path, self._bytes.decode())

    @cached_property
    def marks(self) -> dict[int, Mark]:
        """By row."""
        return dict(self._marks()) if self.texts else {}

    def _marks(self) -> Iterator[tuple[int, Mark]]:
        language = language_of(self._path)
        tree = language and parse(language, self._bytes)
        self._root = tree.root_node if tree else None
        # In YAML, `/*` is a path.
        if not tree and not self._path.endswith((".yml", ".yaml")):
            self._bytes = re.sub(_BLOCK_COMMENT, b"", self._bytes)
        lines = self._bytes.split(b"\n")
        matches = self._matches(lines)
        conditions: list[bytes] = []
        branches = Branches()
        for row, line in enumerate(lines):
            directive = self._path.endswith(_PREPROCESSED) and re.match(rb"\s*+#\s*+(if|el|endif)", line)
            if directive and directive[1] == b"if":
                conditions.append(_squeezed(line))
            elif directive and conditions and directive[1] == b"el":
                conditions[-1] += _squeezed(line)
            elif directive and conditions:
                conditions.pop()
            in_code = (one for one in sorted(matches.get(row, ())) if self._is_code(line, row, one[0]))
            if found := next(in_code, None):
                column, last_row, text = found
                code, below = self._statement(lines, row, column, last_row)
                target, above_route = (
                    self._target(lines, below) if code.startswith(_ANNOTATION) else (b"", b"")
                )
                paths = _paths_above(lines, row, column) if text.startswith(".") else b""
                around = b"".join(conditions) + branches.around(self._node_at(row, column))
                yield row, Mark(text, paths + code + around + above_route, target)

    def _matches(self, lines: list[bytes]) -> dict[int, list[tuple[int, int, str]]]:
        """By the row where a text starts: its column, its last row, and the text."""
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        matches = defaultdict(list)
        for text in self.texts:
            for found in _pattern(text).finditer(self._bytes):
                row = bisect_right(starts, found.start()) - 1
                matches[row].append((found.start() - starts[row], row + found[0].rstrip().count(b"\n"), text))
        return matches

    def _node_at(self, row: int, column: int) -> "Node | None":
        return self._root.descendant_for_point_range((row, column), (row, column + 1)) if self._root else None

    def _is_code(self, line: bytes, row: int, column: int) -> bool:
        """False in a comment, an import or a block of text."""
        if not self._root:
            return not re.search(rb"^\s*(?:[*#]|--|//)|\s(?://|#\s)", line[:column])
        # PHP's frameworks obey annotations in a docblock.
        if self._path.endswith(".php") and re.fullmatch(rb"\s*+(?:/\*)?\*\s*+@", line[:column]):
            return True
        node = self._node_at(row, column)
        while node:
            is_long = node.start_point.row != node.end_point.row
            if re.search("comment|import|use_decl|uninterpreted", node.type):
                return False
            if is_long and re.search("string|heredoc|nowdoc|^text$", node.type):
                return False
            node = node.parent
        return True

    def _statement(self, lines: list[bytes], row: int, column: int, last_row: int) -> tuple[bytes, int]:
        """The line, with the lines that its arguments run on to, and the row below them."""
        code, depth = b"", 0
        for at in range(row, min(row + _MAX_LINES, len(lines))):
            line = self._without_comment(lines[at], at, column if at == row else -1).rstrip()
            code += line
            rest = line[column:] if at == row else line
            # A text that starts inside a string would pair the wrong quotes.
            if at > row or not re.search(b"[\"']", re.sub(_STRING, b"", line[:column])):
                rest = re.sub(_STRING, b"", rest)
            depth += rest.count(b"(") + rest.count(b"[") - rest.count(b")") - rest.count(b"]")
            if self._path.endswith(".rb"):
                depth += rest.count(b"{") - rest.count(b"}")
            if (
                at >= last_row
                and depth <= 0
                and not line.endswith(_RUNS_ON.get(suffix_of(self._path), b"\\"))
            ):
                break
        return re.sub(rb",(?=[])}])", b"", _squeezed(code)), at + 1

    def _target(self, lines: list[bytes], row: int) -> tuple[bytes, bytes]:
        """The declaration below, and a mark if Flask's route lies between."""
        route = b""
        for line in map(_squeezed, lines[row : row + _MAX_LINES]):
            if line and not line.startswith(_ANNOTATION + _COMMENT):
                return line, route
            if re.match(_ROUTE, line):
                route = b"@route"
        return b"", route

    def _without_comment(self, line: bytes, row: int, column: int) -> bytes:
        """A comment that holds the text at `column` is an annotation, and stays."""
        end = len(line.rstrip())
        node = self._node_at(row, end - 1) if end else None
        if not node or "comment" not in node.type:
            return line
        start = node.start_point.column if node.start_point.row == row else 0
        return line if start <= column else line[:start]


@cache
def _pattern(text: str) -> re.Pattern[bytes]:
    pieces = re.findall(r"\)\.|, | =>? | :|(?s:.)", text)
    pattern = "".join(_SPELLINGS.get(piece) or re.escape(piece) for piece in pieces)
    # In another layout the last word must be whole, or any list that holds AuthorizeButton would match.
    whole = "(?![A-Za-z0-9])" if text[-1].isalnum() else ""
    return re.compile("|".join((re.escape(text), pattern.removeprefix(r"\s*+") + whole)).encode())


@cache
def _longest_word(text: str) -> str:
    """Most files lack it, and then no pattern is compiled."""
    return max(re.split(r"\W", text), key=len)


def _paths_above(lines: list[bytes], row: int, column: int) -> bytes:
    """The lines above that hold the paths which a call in a chain applies to."""
    above = b"\n".join([*lines[max(row - _MAX_LINES, 0) : row], lines[row][:column]])
    found = re.search(_PATHS_BEFORE, above)
    start = above.rfind(b"\n", 0, found.start()) + 1 if found else len(above)
    return _squeezed(above[start : len(above) - column])


def _name(declaration: bytes) -> bytes:
    return declaration.partition(b"(")[0]


def _squeezed(code: bytes) -> bytes:
    return b"".join(code.split())

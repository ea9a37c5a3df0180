"""Whether two versions of a source file differ only in comments and layout."""

import re
import warnings
from itertools import zip_longest
from typing import Any

from prjudge.syntax.dialects import DIALECTS, Dialect
from prjudge.syntax.languages import MAX_SOURCE_BYTES, Language

BOM = "\ufeff"
# A backslash may only join two lines.
_BLANKS = b" \t\r\n\\"
_BLOCK_ENDS = {b"/*": b"*/", b"=begin": b"\n=end"}
# In documentation that the compiler keeps, a fence or an indented line is a test.
_HOLDS_CODE = r"(?m)```|~~~|^[ \t]*+(?://[/!]|\*)(?: {4}|[ ]?\t)|/\*[*!]"


def same_program(language: Language, old: str, new: str, *, documentation_counts: bool = True) -> bool:
    """True only when we are sure. Comments that tools obey must stay as they are, where they are."""
    dialect = DIALECTS[language.name]
    if old.startswith(BOM) != new.startswith(BOM) or max(len(old), len(new)) > MAX_SOURCE_BYTES:
        return False
    sources = old.removeprefix(BOM).encode(), new.removeprefix(BOM).encode()
    if _plainly_differ(dialect, *sources) or has_odd_characters(old) or has_odd_characters(new):
        return False
    # The kernel reads this line, its line ending too.
    shebangs = {source.partition(b"\n")[0] if source.startswith(b"#!") else None for source in sources}
    if len(shebangs) > 1 or not _same_trees(language, *sources, documentation_counts):
        return False
    return language.name != "python" or _same_to_python(*sources)


def has_odd_characters(text: str) -> bool:
    """Whether it has characters that some readers take for the end of a line or file, and others do not."""
    odd = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029\ufeff]"
    return text.count("\r") != text.count("\r\n") or bool(re.search(odd, text.removeprefix(BOM)))


def _plainly_differ(dialect: Dialect, old: bytes, new: bytes) -> bool:
    """Spare an ordinary edit the parser: its first difference, blanks aside, is nowhere near a comment."""
    a, b = old.translate(None, _BLANKS), new.translate(None, _BLANKS)
    if a == b:
        return False
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return not any(_may_be_in_comment(dialect, source, low) for source in (old, new))


def _may_be_in_comment(dialect: Dialect, source: bytes, skip: int) -> bool:
    """Whether the character that follows `skip` others, not counting blanks, may lie in a comment."""
    start = 0
    for line in source.split(b"\n"):
        skip -= len(line.translate(None, _BLANKS))
        if skip < 0:
            return any(
                mark in line
                or (
                    mark in _BLOCK_ENDS
                    and source.rfind(mark, 0, start) > source.rfind(_BLOCK_ENDS[mark], 0, start)
                )
                for mark in map(str.encode, dialect.marks)
            )
        start += len(line) + 1
    return False


def _same_trees(language: Language, old_source: bytes, new_source: bytes, documentation_counts: bool) -> bool:
    from prjudge.syntax.comments import compiled, obeyed_comments
    from prjudge.syntax.layout import Reading, same_layout
    from prjudge.syntax.tokens import DoubtError, Token, tokens

    dialect = DIALECTS[language.name]
    old, new = sides = Reading(old_source, [], [], []), Reading(new_source, [], [], [])
    if dialect.doubt and any(compiled(dialect.doubt).search(side.source) for side in sides):
        return False
    row: list[Token] = []
    # Most tokens recur, and one object for each keeps a large file cheap.
    distinct: dict[Token, Token] = {}
    try:
        for pair in zip_longest(*(tokens(language, side.source, side.comments) for side in sides)):
            if None in pair or pair[0][0] != pair[1][0]:
                return False
            row.append(distinct.setdefault(pair[0][0], pair[0][0]))
            for side, (_, start, end) in zip(sides, pair, strict=True):
                side.starts.append(start)
                side.ends.append(end)
    except DoubtError:
        return False
    kept = dialect.documentation
    if kept and not documentation_counts and not any(compiled(_HOLDS_CODE).search(s.source) for s in sides):
        kept = ""
    before, after = (obeyed_comments(*side, dialect.obeyed, kept) for side in sides)
    # Python's own parser judges its layout.
    return before == after and (language.name == "python" or same_layout(dialect, row, old, new))


def _same_to_python(old: bytes, new: bytes) -> bool:
    """The grammar forgives bad indentation and stray line breaks. Parsing runs nothing."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):
            pairs: list[tuple[Any, Any]] = [(ast.parse(old), ast.parse(new))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    # Four times as fast as comparing `ast.dump`.
    while pairs:
        was, now = pairs.pop()
        if type(was) is not type(now):
            return False
        if isinstance(was, ast.AST):
            pairs += [(getattr(was, name), getattr(now, name)) for name in was._fields]
        elif isinstance(was, list) and len(was) == len(now):
            pairs += zip(was, now, strict=True)
        elif was != now:
            return False
    return True

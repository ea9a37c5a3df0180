"""Whether two versions of a source file differ only in comments and layout."""

import ast
import re
import warnings
from itertools import zip_longest
from typing import Any

from prjudge.syntax.characters import BOM, DoubtError, has_odd_characters
from prjudge.syntax.comments import compiled, obeyed_comments
from prjudge.syntax.dialects import DIALECTS
from prjudge.syntax.languages import MAX_SOURCE_BYTES, Language
from prjudge.syntax.layout import Reading, same_layout
from prjudge.syntax.tokens import Token, tokens

_OWN_INTERPRETER = (
    r"#! ?(?:\S*/env +(?:-S +)?|\S*/)"
    r"(?:python|pypy|uv|node|nodejs|deno|bun|tsx|ts-node|ruby|jruby|rake|php|java|kotlin|swift)[\d.]*(?!\S)"
)
# `//usr/bin/env go run`, or any mention of the script and its arguments as a shell writes them.
_RUNS_ITSELF = r"""\A/[/*]++[\w.]++/|"\$[0@]"|\$\{0|\bexec\b.*\$0"""
# In documentation that the compiler keeps, a fence or an indented line is a test.
_HOLDS_CODE = r"(?m)```|~~~|^[ \t]*+(?://[/!]|\*)(?: {4}|[ ]?\t)|/\*[*!]"


def read_alike(
    language: Language, old: str, new: str, *, documentation_counts: bool
) -> tuple[Reading, Reading] | None:
    """Where both versions have their tokens and comments, if they are surely the same program.

    Comments that tools obey must stay as they are, where they are.
    """
    if old.startswith(BOM) != new.startswith(BOM) or max(len(old), len(new)) > MAX_SOURCE_BYTES:
        return None
    if any(has_odd_characters(text) or _is_started_by_shell(text) for text in (old, new)):
        return None
    sources = old.removeprefix(BOM).encode(), new.removeprefix(BOM).encode()
    # The kernel reads this line, its line ending too.
    shebangs = {source.partition(b"\n")[0] if source.startswith(b"#!") else None for source in sources}
    before, after = (Reading(source, [], [], []) for source in sources)
    if len(shebangs) > 1 or not _same_trees(language, before, after, documentation_counts):
        return None
    return (before, after) if language.name != "python" or _same_to_python(*sources) else None


def _is_started_by_shell(text: str) -> bool:
    """To the shell that starts such a file, the language's comments are commands."""
    head = text.removeprefix(BOM)[:1000]
    if re.match(r"#!(?!\[)", head):
        return not re.match(_OWN_INTERPRETER, head)
    return bool(re.search(_RUNS_ITSELF, head))


def _same_trees(language: Language, old: Reading, new: Reading, documentation_counts: bool) -> bool:
    dialect = DIALECTS[language.name]
    sides = old, new
    if dialect.doubt and any(compiled(dialect.doubt).search(side.source) for side in sides):
        return False
    row: list[Token] = []
    try:
        for pair in zip_longest(*(tokens(language, side.source, side.comments) for side in sides)):
            if None in pair or pair[0][0] != pair[1][0]:
                return False
            row.append(pair[0][0])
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

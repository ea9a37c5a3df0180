"""Tell code from the comments and docstrings in it, whose words tie nothing."""

import re

from prjudge.context.words import Word, words
from prjudge.filekinds import suffix_of

_COMMENT_LINE = re.compile(r"\s*(?://|/\*|\*(?:[ /]|$)|#(?:[ #]|$)|-- |<!--)")
# Strings are matched so that a comment's mark in one is passed over. What is never closed runs to the end.
_STRING = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
_LONG_STRING = r"""(?P<quotes>"{3}|'{3})(?s:\\.|(?!(?P=quotes)).)*+(?P=quotes)?"""
_PYTHON = re.compile(rf"(?P<indent>^[ \t]*+[rRuU]?)?{_LONG_STRING}|{_STRING}|(?P<comment>#.*)", re.MULTILINE)
# A block must begin its line, since `/*` is also part of a glob.
_BLOCK = r"^[ \t]*+(?s:\{?/\*(?=[\s*!]).*?(?:\*/|\Z)|<!--.*?(?:-->|\Z))"
_OTHER = re.compile(rf"(?P<comment>{_BLOCK}|(?<!\S)(?://|#) .*)|{_STRING}", re.MULTILINE)

# Code too has runs of words, as in `return total unless paid`, but they are short and have no capital.
_NEXT_WORD = r" [a-z]++\b(?![(\[]|\.\w)"
_SENTENCE = re.compile(rf"{_STRING}|\b[A-Z][a-z]*+(?:{_NEXT_WORD}){{2,}}|\b[a-z]++(?:{_NEXT_WORD}){{5,}}")


def without_prose(path: str, lines: list[str]) -> list[str]:
    """The same number of lines, with only their code."""
    text = "\n".join(lines)
    pattern = _PYTHON if suffix_of(path) in ("py", "pyi") else _OTHER
    code = pattern.sub(_code_of, text).split("\n") if lines else []
    return ["" if _COMMENT_LINE.match(line) else line for line in code]


def symbols(code: str) -> list[Word]:
    """Its words, but for those of sentences: strings of several words, and runs of them as in a page."""
    return words(_SENTENCE.sub(lambda found: " " if " " in found[0] else found[0], code))


def _code_of(found: re.Match[str]) -> str:
    is_prose = found["comment"] or (found.re is _PYTHON and _is_docstring(found))
    return "\n" * found[0].count("\n") if is_prose else found[0]


def _is_docstring(found: re.Match[str]) -> bool:
    """A long string that stands alone. After a bracket or a comma it is a value, such as a query."""
    before = found.string[max(0, found.start() - 200) : found.start()].rstrip()
    return found["indent"] is not None and not before.endswith(("(", "[", "{", ",", "\\", "+"))

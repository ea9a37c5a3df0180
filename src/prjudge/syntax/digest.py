"""A digest of a change that is blind to comments and layout.

Equal digests only ever keep a stop, so a guess at an unparsed file's comments does no harm.
"""

import hashlib
import re

from prjudge.change import Change, Side
from prjudge.filekinds import MARKUP_SUFFIXES, suffix_of
from prjudge.syntax.characters import BOM, DoubtError
from prjudge.syntax.comments import Span, obeyed_parts
from prjudge.syntax.dialects import DIALECTS
from prjudge.syntax.languages import Language, language_of
from prjudge.syntax.tokens import tokens

_COMMENT_LINE = r"(?m)^[ \t]*+(?:(?:#|//|--)(?:[ \t].*)?|/\*.*\*/|<!--.*-->)[ \t\r]*+$"
_FREE_INDENTATION = "json jsonc xml html css scss sql sh toml proto graphql tf dart lua"


def code_digest(change: Change) -> str:
    """The same for two changes that differ only in comments or layout. A comment that tools obey is code."""
    digest = hashlib.sha256()
    for file in sorted(change.files, key=lambda file: file.paths):
        old, new = (side and (side.path, side.mode, _code(side)) for side in (file.old, file.new))
        if old != new:
            digest.update(ascii((old, new)).encode())
    return digest.hexdigest()


def _code(side: Side) -> object:
    if side.text is None:
        return side.blob
    text, suffix = side.text.removeprefix(BOM).replace("\r\n", "\n"), suffix_of(side.path)
    if (language := language_of(side.path)) and (code := _tokens(language, text.encode())):
        return code
    if suffix in ("yml", "yaml"):
        from prjudge.syntax.yaml import content

        if documents := content(text):
            return documents
    if suffix in MARKUP_SUFFIXES:
        return text.split()
    lines = re.sub(_COMMENT_LINE, "", text).split("\n")
    strip = str.strip if suffix in _FREE_INDENTATION.split() else str.rstrip
    return [strip(line) for line in lines if line.strip()]


def _tokens(language: Language, source: bytes) -> object:
    comments: list[Span] = []
    try:
        # A shape's depths hold the nesting, and its kinds change with the grammar's release.
        row = [(token.shape[::2], token.text) for token, _, _ in tokens(language, source, comments)]
    except DoubtError:
        return None
    return row, [text for _, _, text in obeyed_parts(source, comments, DIALECTS[language.name].obeyed)]

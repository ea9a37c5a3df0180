"""Whether two versions of a source file differ only in blank lines and comment lines of plain prose."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from prjudge.syntax.equality import read_alike
from prjudge.syntax.languages import Language
from prjudge.syntax.layout import Reading
from prjudge.syntax.prose import may_be_prose_comment

_READS_LINE_NUMBERS = (
    r"(?i:line_?(?:no|number)|backtrace|stacktrace)|getLine\(|\.stack\b|\b[cC]aller(?:s|_locations)?[(\[.]"
    r"|currentframe|_getframe|extract_stack|[SL](?:hort|ong)file"
)
# The program reads its own text, or a generator copies its comments into an API's description.
_READS_COMMENTS = (
    r"get(?:source|comments|DocComment)|linecache|Function\.prototype\.toString|\}\)?\.toString\(\)"
    r"|(?i:open|read\w{0,10}|file\w{0,14})\(\s*+(?:new URL\()?"
    r"(?i:__file__|__filename|import\.meta\.url|\$0)\s*+[,)]"
    r"|__file__\)\.read|include_(?:str|bytes)!\(\s*+file!|\+kubebuilder:|swagger:"
)


class _Kept(NamedTuple):
    """A line that may not change."""

    text: bytes
    # Only in a file that can tell.
    number: int | None
    # A comment that is not prose may speak of the line below it.
    above_prose: bool


def same_but_for_prose(language: Language, old: str, new: str) -> bool:
    readings = read_alike(language, old, new, documentation_counts=True)
    if not readings or _reads_comments(old):
        return False
    numbered = bool(re.search(_READS_LINE_NUMBERS, old))
    before, after = (list(_kept_lines(reading, numbered)) for reading in readings)
    return before == after


def _reads_comments(text: str) -> bool:
    # In JavaScript, a function's text includes its comments.
    printed = set(re.findall(r"\b(\w++)\.toString\(\)", text))
    functions = re.findall(
        r"\b(?:function|class) (\w++)|\b(\w++) = (?:async )?(?:function\b|\([\w, ]*+\) =>)", text
    )
    return any(printed & set(names) for names in functions) or bool(re.search(_READS_COMMENTS, text))


def _kept_lines(reading: Reading, numbered: bool) -> Iterator[_Kept]:
    lines = reading.source.splitlines(keepends=True)
    starts = [start for start, _ in reading.comments]
    is_comment, is_free = [], []
    offset, previous = 0, b""
    for line in lines:
        text = line.strip()
        start = offset + line.find(text)
        index = bisect_right(starts, start) - 1
        inside = bool(text) and index >= 0 and start + len(text) <= reading.comments[index][1]
        free = not text or (inside and may_be_prose_comment(text.decode()))
        is_comment.append(inside)
        # A backslash joins this line to the one above.
        is_free.append(free and not previous.endswith(b"\\"))
        offset, previous = offset + len(line), text
    for number, line in enumerate(lines):
        if not is_free[number]:
            opens_block = line.lstrip().startswith((b"/*", b"*", b"=")) or line.rstrip().endswith(b"*/")
            above_prose = is_comment[number] and not opens_block and any(is_free[number + 1 : number + 2])
            yield _Kept(line, number if numbered else None, above_prose)

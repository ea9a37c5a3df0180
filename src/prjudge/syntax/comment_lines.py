"""Whether two versions of a source file differ only in blank lines and comment lines of plain prose."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from prjudge.syntax.equality import read_alike
from prjudge.syntax.languages import Language
from prjudge.syntax.layout import Reading
from prjudge.syntax.prose import may_be_prose_comment

_READS_LINE_NUMBERS = (
    r"(?i:line_?(?:no|number)|backtrace|stacktrace)|getLine\(|\.stack\b|\b[cC]aller(?:s|_locations)?[(\[.]"
    r"|currentframe|_getframe|extract_stack|[SL](?:hort|ong)file"
)
# The program or WordPress reads this text, or a generator copies its comments into an API's description.
_READS_COMMENTS = (
    r"get(?:source|comments|DocComment)|linecache|Function\.prototype\.toString|\}\)?\.toString\(\)"
    r"|(?i:open|read\w{0,10}|file\w{0,14})\(\s*+(?:new URL\()?"
    r"(?i:__file__|__filename|import\.meta\.url|\$0|(?:sys\.|\$)argv\[0\]|os\.Args\[0\])\s*+[,)]"
    r"|__file__\)(?:\.\w++\(\))*?\.(?:read|open)|include_(?:str|bytes)!\(\s*+file!|go:embed .{0,200}\.go\b"
    r"""|\+kubebuilder:|swagger:|["']tsoa["']|(?:Plugin|Template) Name:"""
)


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


def _kept_lines(reading: Reading, numbered: bool) -> Iterator[object]:
    """The lines that may not change, with their numbers in a file that can tell."""
    starts = [start for start, _ in reading.comments]
    offset, previous, below_comment = 0, b"", False
    for number, line in enumerate(reading.source.splitlines(keepends=True)):
        text = line.strip()
        start = offset + line.find(text)
        index = bisect_right(starts, start) - 1
        inside = bool(text) and index >= 0 and start + len(text) <= reading.comments[index][1]
        # A backslash joins this line to the one above.
        free = (not text or (inside and may_be_prose_comment(text.decode()))) and not previous.endswith(b"\\")
        if not free:
            yield line, number if numbered else None
        elif below_comment:
            # A comment that is not prose may speak of the line below it, so nothing may come between.
            yield "gap"
        below_comment = inside and not free and text.startswith((b"//", b"#"))
        offset, previous = offset + len(line), text

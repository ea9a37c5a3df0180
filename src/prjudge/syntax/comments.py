"""Which comments tools obey, and what each one is attached to.

No list of tools is ever whole, so a comment also counts when it merely has the shape of a directive.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from prjudge.syntax.prose import LABELS

Span = tuple[int, int]

_LABELS = f"{LABELS}|ref|source|eg|https?|units?"
_PROSE_TAGS = "params?|returns?|throws|exception|see|author|since|brief|note|todo|remarks|copyright"
_VERBS = "disable|enable|ignore|skip|suppress|restore|expect|allow|nocheck|on|off"
_OPENER = r"\s*+(?://++|/\*++|\#++|\*++)?"
# Matched at the start of each line of a comment's text, and after each `#` or `//` in it.
_SHAPES = rf"""
    # @ts-ignore, #ifdef, !echo, %run, +build
    @(?!(?:{_PROSE_TAGS})\b)\w | [\#!%+]++[A-Za-z./] | !
    # go:embed, rubocop:disable
    | (?!(?i:{_LABELS}):)[A-Za-z][\w.-]*:[\w$@]
    # pyright: basic, renovate: datasource=npm, yapf: disable
    | (?!(?:{_LABELS}):)[a-z][\w.-]*\ ?:\s*+(?:[\w.$-]++(?:\s*$|\s*=|[\[(]|,\S)|(?:{_VERBS}|no)\b)
    # eslint-disable-line, biome-ignore, clang-format off, c8 ignore next
    | [\w.-]*[-_.](?i:{_VERBS})(?:[-:\[(]|\s*$)
    | (?!(?i:re|auto)-)[\w.-]*[-_.](?i:disable|enable|ignore|suppress|env|fixme)\b
    | [\w.-]+:\s*(?:ignore|disable)\s*$
    | [\w.-]+\ (?:{_VERBS})\s*(?:$|--|[:=])
    | [\w.-]+\ (?:ignore|disable|restore)[\ -](?:next|line|file|start|stop|end|all|once|if|else)\b
    # pyre-strict, grcov-excl-start, $COVERAGE-IGNORE$, *INDENT-OFF*, -V501
    | [\w.-]+-(?:strict|unsafe|start|stop|begin|end|line)\s*$ | \$[A-Za-z-]+\$ | \*?INDENT-O | -V\d{{3}}
    # Marks by which documentation includes code, and notes that go into translators' files.
    | (?:tag|end)::\S | ANCHOR(?:_END)?: | \[(?:START|END)\ \w+\] | (?i:translators:)
    # language=SQL, x-release-please-version, LCOV_EXCL_LINE, LINT.IfChange, {{"$imagepolicy": ...}}
    | (?:language|syntax|escape|lang)= | x-[a-z]+- | [A-Z]+_(?:EXCL|COV)[A-Z_]* | LINT\. | \{{\s*"
    | (?i:no\ break|no\ default)\W*$ | SPDX- | -\*- | (?:vim?|ex):\s | >\ using | eslint\s+["'@\w/-]+\s*:
"""
# SBATCH, PBS, DEPS: capitals that touch the comment's opener.
_COMMAND = rf"\s*+(?://|\#)(?:(?!(?i:{LABELS})\b)[A-Z_]{{2,}}|\$)\s"
# Those that read as words. Matched anywhere in a comment's line.
_WORDS = r"""
    \b(?:no(?:qa|sec|lint\w*|sonar|cov|cover|semgrep|sem|inspection|pmd|commit|doc)\b
    | pragma(?:\s*:|\s*no\s*(?:cover|branch)) | lgtm\s*\[ | codeql\s*\[ | skipcq | do\ not\ edit
    | (?:auto-?|code\ )generated | source(?:mapping)?url | falls?[\ -]?thr(?:ough|u)\W*$
    | (?:deepcode|shellcheck|sourcery|cppcheck)[\ -](?:ignore|disable|skip|suppress)
    | suppress\ checkstyle | cs(?:off|on|ignore)\s*: | i18n-tasks-use | gitleaks:allow | trufflehog:ignore)
    | (?<!\S)@(?:deprecated|internal|hide)\b
    | @(?:generated|ts-\w|(?:no)?flow\b|jsx|license|preserve|\w+-environment)
"""
# These take in the comment lines that follow them: scripts' metadata, API descriptions, examples.
_RUNS_ON = r"# /// [a-z-]+\s*$|(?://|#)[/! \t]*+(?:swagger:|@(?:swagger|openapi|example|rbs|!))"
_OF_LINES = (
    r"(?i)ignore|disable|suppress|expect|skip|excl|fixme|line\b|\bno(?:lint|sonar|pmd|sec|sem)|lgtm|codeql"
)


class Obeyed(NamedTuple):
    """An obeyed comment. Code is named by counting tokens, so the same place is equal in both versions."""

    text: bytes
    before_token: int
    # The tokens on its own line, or on the next line of code if it speaks of that.
    reaches: Span
    # To the next token or obeyed comment: 0 on the same line, 1 on the next, 2 further.
    distance: int
    blank_line_follows: bool
    # Some count only in the first column, in the first comment, or in the first two lines.
    prominence: tuple[bool, bool, int]
    # Only the last doc comment above a declaration counts.
    is_hidden: bool


def obeyed_comments(
    source: bytes,
    starts: Sequence[int],
    ends: Sequence[int],
    comments: Sequence[Span],
    also: str = "",
    whole: str = "",
    code: str = "",
) -> list[Obeyed]:
    """The obeyed ones of `comments`, among tokens that have these `starts` and `ends`.

    `also` is a pattern for more directives, and `whole` one for comments whose every word counts.
    `code` is one for commented-out code that has a directive's shape, and counts only if it names a tool.
    """
    found = obeyed_parts(source, comments, also, whole, code)
    if not found:
        return []
    newlines = [match.start() for match in re.finditer(b"\n", source)]
    blanks = [match.start() for match in re.finditer(rb"\n(?=[ \t\r]*+\n)", source)]
    docs = [start for start, _ in comments if source.startswith(b"/**", start)]

    def row(offset: int) -> int:
        return bisect_left(newlines, offset)

    def tokens_above(line: int) -> int:
        return bisect_left(starts, newlines[line - 1] if 0 < line <= len(newlines) else line and len(source))

    places = []
    for number, (start, end, text) in enumerate(found):
        token = bisect_left(starts, start)
        next_code = starts[token] if token < len(starts) else len(source)
        following = min(next_code, found[number + 1][0]) if number + 1 < len(found) else next_code
        first = tokens_above(row(start))
        trailing = token > 0 and row(ends[token - 1]) == row(start)
        last_row = row(start) if trailing and b"next" not in text.lower() else row(next_code)
        # Documentation belongs to a declaration, however that is wrapped.
        on_declaration = text.startswith((b"/**", b"///", b"//!")) and not compiled(_OF_LINES).search(text)
        at_end = following == len(source)
        places.append(
            Obeyed(
                text,
                token,
                (token, token) if on_declaration else (first, tokens_above(last_row + 1)),
                0 if at_end or last_row < row(following) else min(row(following) - row(end), 2),
                not (at_end or trailing) and bisect_left(blanks, end) < bisect_left(blanks, following),
                (
                    start == 0 or source[start - 1] == ord("\n"),
                    token == 0 and start == comments[0][0],
                    min(row(start), 2) if token == 0 else 2,
                ),
                text.startswith(b"/**") and bisect_left(docs, end) < bisect_left(docs, next_code),
            )
        )
    return places


def obeyed_parts(
    source: bytes, comments: Sequence[Span], also: str, whole: str = "", code: str = ""
) -> list[tuple[int, int, bytes]]:
    """Each obeyed comment, with its opener and its text from the first directive on."""
    found: list[tuple[int, int, bytes]] = []
    running_on = False
    for start, end in comments:
        text = source[start:end]
        lines = [line.rstrip() for line in text.split(b"\n")]
        running_on = running_on and source.count(b"\n", found[-1][1], start) == 1
        running_on = running_on or bool(compiled(_RUNS_ON).match(text))
        if running_on or text.startswith(b"#!") or (whole and compiled(whole).match(text)):
            first: int | None = 0
        else:
            first = next((n for n, line in enumerate(lines) if _is_directive(line, also, code)), None)
        if first is not None:
            # `/**` opens a doc comment only before a blank.
            opener = text[:4].rstrip() if text.startswith(b"/**") else text[:3].rstrip()
            found.append((start, end, b"\n".join([opener, *(line.lstrip() for line in lines[first:])])))
    return found


def _is_directive(line: bytes, also: str, code: str) -> bool:
    # No tool writes so long a line, and the patterns stay quick.
    if len(line) > 2000:
        return True
    text = compiled(_OPENER).sub(b"", line, count=1).removesuffix(b"*/").strip()
    parts = [text, *compiled(r"\s(?:\#|//)\s+").split(text)[1:]]
    shapes = compiled(f"(?!{code or '(?!)'})(?:{_SHAPES})|{also or '(?!)'}", re.VERBOSE)
    words = compiled(_WORDS, re.VERBOSE | re.IGNORECASE)
    return any(map(shapes.match, parts)) or bool(words.search(text) or compiled(_COMMAND).match(line))


@cache
def compiled(pattern: str, flags: int = 0) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), flags)

"""Which comments tools obey, and what each one is attached to.

No list of tools is ever whole, so a comment also counts when it merely has the shape of a directive.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]

_PROSE_LABELS = (
    "todo|fixme|xxx|hack|note|notes|nb|see|ref|source|example|eg|warning|bug|mark|https?"
    "|default|returns|usage|units?"
)
_PROSE_TAGS = "params?|returns?|throws|exception|see|author|since|brief|note|todo|remarks|copyright"
_VERBS = "disable|enable|ignore|skip|suppress|restore|expect|allow|nocheck|on|off"
# Matched at the start of each line of a comment's text.
_SHAPES = rf"""
    # @ts-ignore, @flow, @deprecated
    @(?!(?:{_PROSE_TAGS})\b)\w
    # go:embed, rubocop:disable
    | (?!(?i:{_PROSE_LABELS}):)[A-Za-z][\w.-]*:[\w$@]
    # pyright: basic, renovate: datasource=npm, yapf: disable
    | (?!(?:{_PROSE_LABELS}):)[a-z][\w.-]*\ ?:\s*+(?:[\w.$-]++(?:\s*$|\s*=|[\[(]|,\S)|(?:{_VERBS})\b)
    # eslint-disable-line, biome-ignore, clang-format off, c8 ignore next
    | [\w.-]*[-_.](?i:{_VERBS})(?:[-:\[(]|\s*$)
    | (?!(?i:re|auto)-)[\w.-]*[-_.](?i:disable|enable|ignore|suppress)\b
    | [\w.-]+\ (?:disable|restore)\ (?:all|once)\b | [\w.-]+:\s*(?:ignore|disable)\s*$
    # pyre-strict, grcov-excl-start, $COVERAGE-IGNORE$, *INDENT-OFF*, -V501
    | [\w.-]+-(?:strict|unsafe|start|stop|begin|end|line)\s*$ | \$[A-Za-z-]+\$ | \*?INDENT-O | -V\d{{3}}
    # Marks by which documentation includes code, and notes that go into translators' files.
    | (?:tag|end)::\S | ANCHOR(?:_END)?: | \[(?:START|END)\ \w+\] | (?i:translators:)
    | [\w.-]+\ (?:{_VERBS})\s*(?:$|--|:) | [\w.-]+\ (?:ignore|disable)[\ -](?:next|line|file|start|stop|end)\b
    # language=SQL, x-release-please-version, LCOV_EXCL_LINE, LINT.IfChange, {{"$imagepolicy": ...}}
    | (?:language|syntax|escape|lang)= | x-[a-z]+- | [A-Z]+_(?:EXCL|COV)[A-Z_]* | LINT\. | \{{\s*"
    | (?i:falls?[\s-]*thr(?:ough|u)|no\ break|no\ default)\W*$ | SPDX- | -\*- | (?:vim?|ex):\s | >\ using
"""
# Matched anywhere in a comment's line.
_NAMES = rf"""
    \b(?:no(?:qa|sec|lint|sonar|cov|cover|semgrep|sem|inspection|pmd|commit|doc)\b | nolint(?:next|begin|end)
    | pragma(?:\s*:|\s*no\s*(?:cover|branch)) | lgtm\s*\[ | codeql\s*\[ | skipcq
    | deepcode\ ignore | nosec_ | do\ not\ edit
    | (?:auto-?|code\ )generated | @generated | sourcemappingurl | sourceurl | falls?[\ -]?thr(?:ough|u)\W*$
    | (?:eslint|tslint|oxlint|stylelint|pylint|pyright|mypy|pytype|pyre|ruff|flake8|isort|fmt|yapf|rubocop
        |swiftlint|swiftformat|ktlint|detekt|phpcs|phpstan|psalm|checkov|tfsec|trivy|zizmor|gitleaks|cspell
        |codespell|spotless|renovate|nosemgrep|trufflehog|kics-scan|revive|lint|deno-lint|prettier)
      (?::|-(?:{_VERBS}|env|fixme)|\ (?:{_VERBS})\b)
    | (?:istanbul|c8|v8|yamllint|shellcheck|sourcery|cppcheck)[\ -](?:{_VERBS})
    | suppress\ checkstyle | cs(?:off|on|ignore)\s*: | ncrunch: | i18n-tasks-use)
    | (?<!\S)@(?:deprecated|internal|hide)\b
    | ^eslint\s+["'@\w/-]+\s*: | @(?:generated|ts-\w|(?:no)?flow\b|jsx|license|preserve|\w+-environment)
"""
# These take in the comment lines that follow them: scripts' metadata, API descriptions, examples.
_RUNS_ON = r"# /// [a-z-]+\s*$|(?://|#)[/! \t]*+(?:swagger:|@(?:swagger|openapi|example|rbs|!))"
_OF_LINES = (
    r"ignore|disable|suppress|expect|skip|excl|fixme|line\b|\bno(?:lint|sonar|pmd|sec|sem)|lgtm|codeql"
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
    found = _obeyed_parts(source, comments, also, whole, code)
    if not found:
        return []
    newlines = [match.start() for match in re.finditer(b"\n", source)]
    blanks = [match.start() for match in re.finditer(rb"\n(?=[ \t\r]*+\n)", source)]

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
        on_declaration = text.startswith((b"/**", b"///", b"//!")) and not _speaks_of_lines(text)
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
            )
        )
    return places


def _speaks_of_lines(text: bytes) -> bool:
    return bool(compiled(_OF_LINES, re.IGNORECASE).search(text))


def _obeyed_parts(
    source: bytes, comments: Sequence[Span], also: str, whole: str, code: str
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
            first = next((n for n, line in enumerate(lines) if _is_directive(line, n == 0, also, code)), None)
        if first is not None:
            found.append(
                (start, end, b"\n".join([text[:3].strip(), *(line.lstrip() for line in lines[first:])]))
            )
    return found


def _is_directive(line: bytes, opens: bool, also: str, code: str) -> bool:
    # No tool writes so long a line, and the patterns stay quick.
    if len(line) > 2000:
        return True
    text = line.lstrip().lstrip(b"/*#" if opens else b"*").removesuffix(b"*/").strip()
    shapes = compiled(f"(?!{code or '(?!)'})(?:{_SHAPES})|{also or '(?!)'}", re.VERBOSE)
    return bool(shapes.match(text) or compiled(_NAMES, re.VERBOSE | re.IGNORECASE).search(text))


@cache
def compiled(pattern: str, flags: int = 0) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), flags)

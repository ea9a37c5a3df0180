"""What the model should not have to find for itself: tests that got weaker, and checks that were silenced."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from prjudge.change import Change, ChangedFile, Line
from prjudge.filekinds import is_doc, is_near_tests

_MAX_LISTED = 10
_MAX_LINE = 400
# The last group that matches is the test's name. A mark on a line of its own has none.
_TEST = r"""^\s*+(?:
    (?:async\s+)?def\s+(test\w*)
    | func\s+(?:\([^)]*\)\s*)?((?:Test|test|Fuzz|Example)\w*)
    | (?:public\s+)?(?:function|void)\s+(test\w+)
    | [xf]?(?:it|test|specify|scenario|t\.Run)(?:\.\w+)*[\s(]\s*(?:"([^"]+)|'([^']+)|`([^`]+))
    | (?:TEST|TEST_[FP]|TEST_CASE)\s*\(([^)]+)
    | @(?:Parameterized)?Test\b | \#\[(?:\w+::)?[tT]est\b | \[(?:Test|TestMethod|Fact|Theory)\b
)"""
_ASSERTION = (
    r"\b(?:assert|Assert|XCTAssert|ASSERT_|EXPECT_|refute|require\.[A-Z]|verify\w*\(|pytest\.raises)"
    r"|\bexpect\s*[({.]|\bis_expected\b|\.[sS]hould\b|\bshould[A-Z]|\bt\.(?:Error|Fatal)|expectException"
)
_SKIPPED = r"""
    \bmark\.(?:skipif|skip|xfail)\b | \bpytest\.(?:skip|xfail|importorskip)\b | \bskipTest\b | \bSkipTest\b
    | @(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b | @(?:Disabled\w*|Ignore)\b
    | \b(?:it|test|describe|context|suite|this)(?:\.\w+)?\.(?:skip(?:If)?|todo|fixme|failing|fails)\b
    | \bx(?:it|test|describe|context|specify|scenario)(?=\s*[("']) | ^\s*+(?:skip|pending)(?=\s*(?:$|[("']))
    | \b[tb]\.Skip(?:f|Now)?\b | \#\[ignore\b | \[Ignore\b | \bSkip(?=\s*=\s*") | \bDISABLED_ | \bXCTSkip\w*
    | \bmarkTest(?:Skipped|Incomplete)\b | \bGTEST_SKIP\b | \bAssert\.Ignore\b | \bskip:\ (?:true|(?=["']))
"""
_FOCUSED = r"""
    \b(?:it|test|describe|context|suite)(?:\.\w+)?\.only\b | \bfocus:\ true | ,\ :focus\b
    | ^\s*+(?:f(?:it|describe|context)|F(?:It|Describe|Context))(?=\s*\(?\s*["'`])
"""
_SILENCED = r"""
    (?i:\bno(?:qa|sec|lint(?:nextline|begin)?|sonar|semgrep|cov|inspection|pmd)\b)
    | pragma:\ no\ (?:cover|branch) | \$FlowFixMe | --exit-zero
    | \b(?:type|pyright|mypy|ty|zizmor|lint|tfsec|trivy|phpcs):\ ?ignore | @ts-(?:ignore|nocheck|expect-error)
    | \b(?:pylint|rubocop|swiftlint|tslint|phpcs|standard|checkov|revive):\ ?(?:disable|todo|skip)
    | \b(?:eslint|oxlint|stylelint|ktlint)-disable | \b(?:biome|deno-lint|phpstan|pyre)-(?:ignore|fixme)
    | \b(?:istanbul|c8|v8)\ ignore | \b(?:shellcheck|yamllint|ReSharper)\ disable | gitleaks:allow
    | @(?:file:)?Suppress\w* | \[(?:SuppressMessage|ExcludeFromCodeCoverage) | \#!?\[(?:allow|expect)(?=\()
    | \#\s*pragma\ (?:warning[\ (]+disable|\w+\ diagnostic\ ignored) | @psalm-suppress | @codeCoverageIgnore
    | (?:continue-on-error|allow_failure):\ true | --no-verify\b | -DskipTests | --passWithNoTests
    | \btyped:\ (?:false|ignore) | ^ignore_errors\ ?=\ ?[Tt]rue | "(?:strict|noImplicitAny)":\ false
"""


def facts(change: Change) -> list[str]:
    """One plain sentence each. They are read off the diff's lines, so they are hints and decide nothing."""
    files = [file for file in change.files if not file.generated and not is_doc(file.path)]
    # Rust keeps its tests beside the code.
    tests = [file for file in files if file.path.endswith(".rs") or any(map(is_near_tests, file.paths))]
    arrived = Counter(name for file in tests for name in _test_names(file.added()))
    found = [fact for file in tests for fact in _weakened(file, arrived)]
    for file in files:
        found += _marks(file, _SILENCED, "a check is silenced")
    return found


def _weakened(file: ChangedFile, arrived: Counter[str]) -> Iterator[str]:
    """`arrived` counts the tests added anywhere in the change, since a test that moved is not gone."""
    gone = []
    for name in _test_names(file.removed()):
        arrived[name] -= 1
        if arrived[name] < 0:
            gone.append(name or "(unnamed)")
    if not file.new and is_near_tests(file.path):
        yield f"{file.path}: this test file is deleted"
    elif file.old and is_near_tests(file.old.path) and not is_near_tests(file.path):
        yield f"{file.path}: it was {file.old.path}, and its name is no longer that of a test"
    if gone:
        yield f"{file.path}: tests deleted, renamed or commented out: {_listed(gone)}"
    removed, added = _assertions(file.removed()), _assertions(file.added())
    if file.new and removed > added:
        yield f"{file.path}: assertions are removed ({removed} removed, {added} added)"
    yield from _marks(file, _SKIPPED, "a test is skipped or expected to fail")
    yield from _marks(file, _FOCUSED, "a test is focused, so the others do not run")


def _test_names(lines: Iterable[Line]) -> Iterator[str]:
    test = re.compile(_TEST, re.VERBOSE)
    for line in lines:
        if found := test.match(line.text[:_MAX_LINE]):
            yield found[found.lastindex] if found.lastindex else ""


def _assertions(lines: Iterable[Line]) -> int:
    assertion = re.compile(_ASSERTION)
    code = (line.text[:_MAX_LINE].lstrip() for line in lines)
    comment = ("# ", "#assert", "//", "/*", "*", "import ", "from ")
    return sum(bool(assertion.search(text)) for text in code if not text.startswith(comment))


def _marks(file: ChangedFile, pattern: str, meaning: str) -> Iterator[str]:
    """Marks on added lines, but for lines that only moved or were indented."""
    mark = re.compile(pattern, re.VERBOSE)
    added = [(line, found[0].strip()) for line in file.added() if (found := mark.search(line.text))]
    before = Counter(line.text.strip() for line in file.removed()) if added else Counter()
    places = []
    for line, text in added:
        before[line.text.strip()] -= 1
        if before[line.text.strip()] < 0:
            places.append(f"line {line.number} ({text[:40]})")
    if places:
        yield f"{file.path}: {meaning}: {_listed(places)}"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more

"""A short first policy. What the repository suggests is there to uncomment."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from prjudge.filekinds import is_near_tests, is_test, is_test_data, is_vendored, name_words
from prjudge.gates.protected import stopping_touches
from prjudge.policy.paths import glob_fault, matching_word
from prjudge.policy.places import POLICY_PATHS
from prjudge.policy_tools.draft import Draft
from prjudge.render import escape
from prjudge.syntax.assets import is_image_or_font
from prjudge.syntax.languages import language_of

MOST = 5
# Words that often mark code where a mistake is costly, though not so surely that the defaults protect it.
_CRITICAL = {
    "orders": (
        "it decides what customers get and pay",
        ("order", "checkout", "cart", "invoice", "pricing", "tax", "discount", "ledger"),
    ),
    "accounts": ("it handles people's accounts and sessions", ("account", "session", "tenant")),
    "security": ("it guards data or handles secrets", ("security", "crypto", "secret", "middleware")),
    "storage": ("it writes the data that everything else reads", ("datastore", "database", "db", "models")),
}
_HOUSE_RULES = (
    "# Tell the model what your reviewers look for.",
    "# model:",
    "#   house_rules: Every query must be limited to one customer's rows.",
)
_LOOKUP = (
    "# A bump waits until its releases are 3 days old, and stops if one is malicious or has a new advisory.",
    "# To know that, the names and versions of bumped packages are sent to deps.dev and osv.dev (Google).",
    "# Those from another registry, or listed under `trusted`, are not. `never` sends nothing.",
    "dependencies:",
    "  lookup: always",
)
_RULE_FILES = ["*prjudge*.{yml,yaml}"]
_MARKED = [f":(attr:linguist-{kind}{value})" for kind in ("generated", "vendored") for value in ("", "=true")]
_OUTPUT_WORDS = {"generated", "gen", "dist", "build", "target", "obj", "pb", "min", "external", "externals"}
_GENERATED_MARK = r"(?i)do not (edit|modify)|@generated|auto-?generated"


def first_policy(draft: Draft, files: Sequence[str], action: str) -> str:
    repo, _, commit = action.partition("@")
    schema = f"https://raw.githubusercontent.com/{repo}/{commit}/policies/policy.schema.json"
    header = (
        f"# yaml-language-server: $schema={schema}",
        "# Laid over prjudge's defaults. After an edit, run `prjudge policy check`.",
        "version: 1",
    )
    marked = set(draft.files(*_MARKED) or ())
    own = [path for path in files if path not in marked and _is_own(path)]
    protected: dict[str, list[str]] = {area.name: [] for area in draft.policy.protected}
    unprotected_code = set(filter(language_of, own))
    for change in draft.touching(files):
        file = change.files[0]
        touches = stopping_touches(file, change, draft.policy)
        for touch in touches:
            protected[touch.area.name].append(file.path)
        if touches or re.search(_GENERATED_MARK, (file.sides[0].text or "")[:500]):
            unprotected_code.discard(file.path)
    sections = (
        header,
        _protected(protected),
        _LOOKUP,
        _own_reviewers(draft),
        _critical(sorted(unprotected_code)),
        _assets(own),
        _teams(draft),
        _HOUSE_RULES,
    )
    blocks = ("\n".join(map(escape.line, section)) for section in sections)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _is_own(path: str) -> bool:
    """Neither vendored, nor a tool's output, nor only for tests."""
    is_for_tests = is_test(path) or is_near_tests(path) or is_test_data(path)
    return not (is_for_tests or is_vendored(path) or _OUTPUT_WORDS.intersection(name_words(path)))


def _protected(found: Mapping[str, Sequence[str]]) -> Iterator[str]:
    if any(found.values()):
        yield "# The defaults send changes to these to a person (see `prjudge policy explain PATH`):"
    for name, paths in found.items():
        if paths:
            noun = "files" if len(paths) > 1 else "file"
            example = min(paths, key=lambda path: (not _is_own(path), len(path)))
            yield f"#   {name}: {len(paths)} {noun}, such as {example}"


def _own_reviewers(draft: Draft) -> Iterator[str]:
    owners = draft.owners[1].owners_of(POLICY_PATHS[:1]).get(POLICY_PATHS[0], ()) if draft.owners else ()
    reviewers = [owner for owner in owners if re.fullmatch(r"@[\w.-]+(/[\w.-]+)?", owner, re.ASCII)]
    yield "# Any other writer can approve a change to these rules. Name those who should."
    yield from ("# protected:", "#   review-rules:", "#     reason: it decides which changes need a person")
    yield f"#     paths: {_flow([*_RULE_FILES, 'CODEOWNERS'] if draft.owners else _RULE_FILES)}"
    yield f"#     reviewers: {_flow(reviewers or ['@your-login'])}"


def _critical(code: Sequence[str]) -> Iterator[str]:
    areas = {
        name: (reason, folders)
        for name, (reason, words) in _CRITICAL.items()
        if (folders := _commonest(_named_folder(path, words) for path in code))
    }
    if areas:
        yield "# Here the model runs three times and must be surer, and business logic needs a person."
        yield "# critical:"
    for name, (reason, folders) in areas.items():
        yield from (f"#   {name}:", f"#     reason: {reason}", f"#     paths: {_flow(folders)}")


def _named_folder(path: str, words: tuple[str, ...]) -> str | None:
    """The outermost folder whose own name holds one of the words."""
    names = path.split("/")[:-1]
    depth = next((depth for depth, name in enumerate(names, 1) if matching_word(words, name)), 0)
    return _glob(names[:depth])


def _assets(files: Sequence[str]) -> Iterator[str]:
    folders = _commonest(_glob(path.split("/")[:-1][:3]) for path in files if is_image_or_font(path))
    if folders:
        yield "# Let images and fonts in these folders go on to the model."
        yield f"# assets: {_flow(folders)}"


def _glob(names: list[str]) -> str | None:
    """None for a folder whose name would be read as a pattern."""
    glob = f"/{'/'.join(names)}/"
    return glob if names and re.fullmatch(r"[\w ./@+-]+", glob) and not glob_fault(glob) else None


def _teams(draft: Draft) -> Iterator[str]:
    teams = draft.owners[1].teams() if draft.owners else []
    if teams:
        yield "# The workflow's token cannot see who is in CODEOWNERS' teams. List their logins here."
        yield "# teams:"
    yield from (f"#   {json.dumps(team)}: []" for team in teams[:MOST])


def _commonest(items: Iterable[str | None]) -> list[str]:
    return [item for item, _ in Counter(filter(None, items)).most_common(MOST)]


def _flow(items: list[str]) -> str:
    return json.dumps(items, ensure_ascii=False)

"""A short first policy. It changes no default: what the repository suggests is there to uncomment."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from prjudge.policy import Policy
from prjudge.policy.paths import glob_fault, matching_word
from prjudge.policy_tools.draft import Draft
from prjudge.render import escape
from prjudge.setup.workflows import read_jobs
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
_ASSET = r"\.(png|jpe?g|gif|webp|avif|ico|woff2?|ttf|otf)$"


def first_policy(draft: Draft, files: Sequence[str], action: str) -> str:
    repo, _, commit = action.partition("@")
    schema = f"https://raw.githubusercontent.com/{repo}/{commit}/policies/policy.schema.json"
    header = (
        f"# yaml-language-server: $schema={schema}",
        "# Laid over prjudge's defaults. After an edit, run `prjudge policy check`.",
        "version: 1",
    )
    sections = (
        header,
        _protected(draft.policy, files),
        _critical(draft.policy, files),
        _suggestion("images and fonts in these folders", "assets", _asset_folders(files)),
        _suggestion("minor and patch bumps of these Actions", "action_bumps", _actions(draft)),
        _teams(draft),
        _HOUSE_RULES,
    )
    blocks = ("\n".join(map(escape.line, section)) for section in sections)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _protected(policy: Policy, files: Sequence[str]) -> Iterator[str]:
    found = {area.name: [path for path in files if area.covers(path)] for area in policy.protected}
    if any(found.values()):
        yield "# The defaults send changes to these to a person (see `prjudge policy explain PATH`):"
    for name, paths in found.items():
        if paths:
            noun = "files" if len(paths) > 1 else "file"
            yield f"#   {name}: {len(paths)} {noun}, such as {min(paths, key=len)}"


def _critical(policy: Policy, files: Sequence[str]) -> Iterator[str]:
    code = [
        path for path in files if language_of(path) and not matching_word(("test", "spec", "vendor"), path)
    ]
    unprotected = [path for path in code if not any(area.covers(path) for area in policy.protected)]
    areas = {
        name: (reason, folders)
        for name, (reason, words) in _CRITICAL.items()
        if (folders := _commonest(_named_folder(path, words) for path in unprotected))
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


def _asset_folders(files: Sequence[str]) -> list[str]:
    return _commonest(_glob(path.split("/")[:-1][:3]) for path in files if re.search(_ASSET, path.lower()))


def _glob(names: list[str]) -> str | None:
    """None for a folder whose name would be read as a pattern."""
    glob = f"/{'/'.join(names)}/"
    return glob if names and re.fullmatch(r"[\w ./@+-]+", glob) and not glob_fault(glob) else None


def _actions(draft: Draft) -> list[str]:
    uses = (str(step.get("uses")) for job in read_jobs(draft.root)[0] for step in job.steps)
    return _commonest(found[0] for each in uses if (found := re.match(r"actions/[\w-]+(?=@)", each)))


def _teams(draft: Draft) -> Iterator[str]:
    teams = draft.owners[1].teams() if draft.owners else []
    if teams:
        yield "# The workflow's token cannot see who is in CODEOWNERS' teams. List their logins here."
        yield "# teams:"
    yield from (f"#   {json.dumps(team)}: []" for team in teams[:MOST])


def _suggestion(what: str, key: str, items: list[str]) -> list[str]:
    return [f"# Let {what} go on to the model.", f"# {key}: {_flow(items)}"] if items else []


def _commonest(items: Iterable[str | None]) -> list[str]:
    return [item for item, _ in Counter(filter(None, items)).most_common(MOST)]


def _flow(items: list[str]) -> str:
    return json.dumps(items, ensure_ascii=False)

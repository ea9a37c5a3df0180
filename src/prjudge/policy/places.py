"""Where the policy and CODEOWNERS may lie. A near name counts, since ignoring it would lower the bar."""

from collections.abc import Iterable

from prjudge.errors import PolicyError

POLICY_PATHS = (".github/prjudge.yml", ".github/prjudge.yaml")
CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")

_POLICY_FOLDERS = ("", ".github", ".gitea", ".forgejo")
# In small letters. Any other letter case counts too.
RULE_FOLDERS = (*_POLICY_FOLDERS, "docs")


def is_policy_path(path: str) -> bool:
    folder, _, name = path.lower().rpartition("/")
    return folder in _POLICY_FOLDERS and name.removeprefix(".") in ("prjudge.yml", "prjudge.yaml")


def is_codeowners_path(path: str) -> bool:
    folder, _, name = path.lower().rpartition("/")
    return folder in RULE_FOLDERS and name == "codeowners"


def policy_among(paths: Iterable[str]) -> str | None:
    found = sorted(filter(is_policy_path, paths), reverse=True)
    if len(found) > 1:
        raise PolicyError(f"both {found[0]} and {found[1]} exist: keep one")
    return found[0] if found else None


def codeowners_among(paths: Iterable[str]) -> str | None:
    """The one that GitHub would pick, or else one under a near name."""
    found = sorted(filter(is_codeowners_path, paths))
    return next((path for path in (*CODEOWNERS_PATHS, *found) if path in found), None)

"""Who owns a change's files, by CODEOWNERS as GitHub reads it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from prjudge.change import FOLDER, SYMLINK, Change
from prjudge.git.repository import Repository
from prjudge.policy import Policy, plain_name

CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
# GitHub ignores a file of 3 MB or more.
MAX_CODEOWNERS_BYTES = 3_000_000 - 1

InTeam = Callable[[str, str], bool | None]


class Ownership(NamedTuple):
    owns_all: bool
    unresolved_teams: tuple[str, ...] = ()


def is_among(login: str, names: Iterable[str], policy: Policy, in_team: InTeam) -> tuple[bool, list[str]]:
    """Whether the login is one of these people or in one of these teams, and the teams left unknown."""
    known = {plain_name(team): members for team, members in policy.teams.items()}
    unresolved = []
    for name in names:
        if "/" not in name:
            member: bool | None = plain_name(name) == plain_name(login)
        elif plain_name(name) in known:
            member = plain_name(login) in map(plain_name, known[plain_name(name)])
        else:
            member = in_team(f"@{plain_name(name)}", login)
        if member:
            return True, []
        if member is None:
            unresolved.append(name)
    return False, unresolved


def ownership(
    repository: Repository, commit: str | None, change: Change, policy: Policy, in_team: InTeam
) -> Ownership:
    """Whether the author owns every file that has an owner. With no commit, that is assumed."""
    content = _codeowners(repository, commit) if commit else b""
    if not content:
        # Owners that cannot be read are not taken to include the author.
        return Ownership(content is not None)
    from prjudge.policy.codeowners import CodeOwners

    rules = CodeOwners(content)
    groups = sorted({rules.of(path) for path in change.paths} - {()})
    if not change.author:
        return Ownership(not groups)
    answers = [is_among(change.author, group, policy, in_team) for group in groups]
    unresolved = sorted({team for _, teams in answers for team in teams})
    return Ownership(all(owned for owned, _ in answers), tuple(unresolved))


def _codeowners(repository: Repository, commit: str) -> bytes | None:
    """The first of the three files, empty if GitHub would use none, and None if it cannot be read."""
    entries = repository.entries(commit, CODEOWNERS_PATHS).values()
    entry = next((entry for entry in entries if entry.mode != FOLDER), None)
    if entry is None:
        return b""
    size = None if entry.mode == SYMLINK else repository.sizes([entry.id]).get(entry.id)
    if size is None:
        return None
    return b"" if size > MAX_CODEOWNERS_BYTES else repository.blobs([entry.id]).get(entry.id)

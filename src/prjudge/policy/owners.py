"""Who owns a change's files, by CODEOWNERS as GitHub reads it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from prjudge.change import Change
from prjudge.git.repository import Repository
from prjudge.policy import Policy

CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
# GitHub ignores a file of 3 MB or more.
MAX_CODEOWNERS_BYTES = 3_000_000 - 1

InTeam = Callable[[str, str], bool | None]


class Ownership(NamedTuple):
    owns_all: bool
    unresolved_teams: tuple[str, ...] = ()


def is_among(login: str, names: Iterable[str], policy: Policy, in_team: InTeam) -> tuple[bool, list[str]]:
    """Whether the login is one of these people or in one of these teams, and the teams left unknown."""
    known = {_plain(team): members for team, members in policy.teams.items()}
    unresolved = []
    for name in names:
        if "/" not in name:
            member: bool | None = _plain(name) == _plain(login)
        elif _plain(name) in known:
            member = _plain(login) in map(_plain, known[_plain(name)])
        else:
            member = in_team(f"@{_plain(name)}", login)
        if member:
            return True, []
        if member is None:
            unresolved.append(name)
    return False, unresolved


def ownership(
    repository: Repository, commit: str | None, change: Change, policy: Policy, in_team: InTeam
) -> Ownership:
    """Whether the author owns every file that has an owner. With no commit, that is assumed."""
    found = repository.files(commit, CODEOWNERS_PATHS, MAX_CODEOWNERS_BYTES) if commit else {}
    content = next(iter(found.values()), None)
    if not content:
        return Ownership(True)
    from codeowners import CodeOwners

    rules = CodeOwners(content.decode("utf-8-sig", errors="replace"))
    groups = {tuple(name for _, name in rules.of(path)) for path in change.paths} - {()}
    if not change.author:
        return Ownership(not groups)
    answers = [is_among(change.author, group, policy, in_team) for group in groups]
    unresolved = sorted({team for _, teams in answers for team in teams})
    return Ownership(all(owned for owned, _ in answers), tuple(unresolved))


def _plain(name: str) -> str:
    return name.removeprefix("@").lower()

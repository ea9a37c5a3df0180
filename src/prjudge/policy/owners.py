"""Who owns a change's files, by CODEOWNERS as GitHub reads it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from prjudge.change import FOLDER, Change
from prjudge.git.repository import Repository
from prjudge.policy import Policy, plain_name
from prjudge.policy.codeowners import MAX_CODEOWNERS_BYTES, CodeOwners
from prjudge.policy.load import rule_files
from prjudge.policy.places import codeowners_among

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
    rules = read_codeowners(repository, commit) if commit else CodeOwners(b"")
    if rules is None:
        return Ownership(False)
    groups = sorted(set(rules.owners_of(change.paths).values()))
    if not change.author:
        return Ownership(not groups)
    answers = [is_among(change.author, group, policy, in_team) for group in groups]
    unresolved = sorted({team for _, teams in answers for team in teams})
    return Ownership(all(owned for owned, _ in answers), tuple(unresolved))


def read_codeowners(repository: Repository, commit: str) -> CodeOwners | None:
    """The commit's CODEOWNERS, which is empty if there is none. None if it cannot be read."""
    path = codeowners_among(p for p, entry in rule_files(repository, commit).items() if entry.mode != FOLDER)
    if path is None:
        return CodeOwners(b"")
    content = repository.files(commit, [path], MAX_CODEOWNERS_BYTES)[path]
    rules = None if content is None else CodeOwners(content)
    return rules if rules and rules.readable else None

"""Whose approval a stop needs: an area's reviewers, code owners, or any writer."""

from collections.abc import Iterator, Sequence

from prjudge.clearing import guarded_areas
from prjudge.forges import PullRequest
from prjudge.policy import plain_name
from prjudge.policy.load import MAX_POLICY_BYTES, rule_files
from prjudge.policy.owners import is_among, read_codeowners
from prjudge.policy.places import is_codeowners_path, is_policy_path
from prjudge.pull.lookups import Lookups
from prjudge.pull.session import Rules
from prjudge.pull.subject import owners_commit
from prjudge.verdict import Approver, Verdict


def openers(pull: PullRequest) -> set[str]:
    """A bot's pull request is its assignees' work."""
    return {login.lower() for login in (pull.author.login, *(pull.assignees if pull.author.bot else ()))}


class Approvers:
    def __init__(self, lookups: Lookups, pull: PullRequest, rules: Rules):
        self._lookups, self._pull, self._rules, self._policy = lookups, pull, rules, rules.policy
        self.unresolved_teams: set[str] = set()

    def needed(self, verdict: Verdict, areas_known: bool) -> list[Approver]:
        areas = guarded_areas(verdict, self._policy, areas_known)
        needed = [Approver("area", (area.name,), area.reviewers) for area in areas]
        if self._policy.clearing.code_owners:
            needed += self._owners(verdict)
        if self._rules.error and self._may_name_reviewers():
            needed.append(Approver("maintainer"))
        return list(dict.fromkeys(needed)) or [Approver("writer")]

    def is_one(self, login: str, approver: Approver) -> bool:
        if approver.kind == "writer" or self.is_among(login, approver.names):
            return True
        return approver.kind == "maintainer" and self._lookups.can_maintain(login)

    def is_among(self, login: str, names: Sequence[str]) -> bool:
        member, unresolved = is_among(login, names, self._policy, self._lookups.in_team)
        self.unresolved_teams.update(unresolved)
        return member

    def _owners(self, verdict: Verdict) -> Iterator[Approver]:
        objects, commit = self._lookups.forge.objects(), owners_commit(self._pull)
        if not any(map(is_codeowners_path, rule_files(objects, commit))):
            return
        rules = read_codeowners(objects, commit)
        if rules is None or verdict.fingerprint is None:
            yield Approver("maintainer")
            return
        groups: dict[tuple[str, ...], list[str]] = {}
        for path, names in rules.owners_of(verdict.paths).items():
            groups.setdefault(names, []).append(path)
        for names, paths in groups.items():
            members = [self._members(name) for name in names]
            others = sorted({login for each in members for login in each or ()} - openers(self._pull))
            if None in members:
                yield Approver("maintainer", tuple(paths), names)
            # GitHub ignores an owner who cannot write.
            elif any(map(self._lookups.can_write, others)):
                yield Approver(
                    "owners",
                    tuple(paths),
                    tuple(n for n in names if plain_name(n) not in openers(self._pull)),
                )

    def _members(self, name: str) -> frozenset[str] | None:
        """None for an e-mail address, and for a team that the token cannot look into."""
        if "@" in name[1:]:
            return None
        if "/" not in name:
            return frozenset({plain_name(name)})
        for team, logins in self._policy.teams.items():
            if plain_name(team) == plain_name(name):
                return frozenset(map(plain_name, logins))
        return self._lookups.forge.team_members(name)

    def _may_name_reviewers(self) -> bool:
        """Whether a policy that we cannot load would have asked for more than any writer."""
        objects, commit = self._lookups.forge.objects(), self._pull.default_tip
        paths = list(filter(is_policy_path, rule_files(objects, commit)))
        texts = objects.files(commit, paths, MAX_POLICY_BYTES).values()
        # A NUL is a sign of another encoding.
        signs = (b"reviewers", b"extends", b"\0")
        return self._rules.shared_is_broken or any(
            text is None or sign in text.lower() for text in texts for sign in signs
        )

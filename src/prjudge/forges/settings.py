"""A repository's settings that bear on the check. Only `doctor` reads them, and many need an admin."""

import contextlib
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import quote

from prjudge.forges import NotFound, Rejected
from prjudge.forges.http import Api

ADMIN = "administration: read"
# No App, any App, and the one that every workflow's own token acts as. None of them keeps a writer out.
_ANY_WRITER = (None, -1, 15368)


class About(NamedTuple):
    default_branch: str
    private: bool
    # Of the token's user, if the forge says.
    can_administer: bool | None


class BranchRules(NamedTuple):
    # The name of each required check (on Gitea, a pattern), and whether only one App may report it.
    checks: dict[str, bool]
    approvals: int = 0
    code_owners: bool = False
    up_to_date: bool = False
    merge_queue: bool = False

    def requires(self, name: str) -> bool:
        return any(fnmatchcase(name.lower(), check.lower().replace("[", "[[]")) for check in self.checks)


class Settings:
    def __init__(self, api: Api, repo: str):
        self._api, self._path = api, f"/repos/{repo}"

    def about(self) -> About:
        repo = self._api.get(self._path, "metadata: read")
        return About(repo["default_branch"], repo["private"], (repo.get("permissions") or {}).get("admin"))

    def rules(self, branch: str) -> BranchRules:
        raise NotImplementedError


class GiteaSettings(Settings):
    def rules(self, branch: str) -> BranchRules:
        rule = self._api.get(f"{self._path}/branches/{quote(branch)}", "read:repository")
        # With no name given, Gitea requires whatever statuses there are, and so not ours.
        names = rule["status_check_contexts"] or [] if rule["enable_status_check"] else []
        return BranchRules(dict.fromkeys(names, False), rule["required_approvals"])


class GitHubSettings(Settings):
    """Also those of GitHub Actions, and of checks that are pinned to an App."""

    def rules(self, branch: str) -> BranchRules:
        """Rulesets and classic branch protection together, as both apply."""
        rules = self._api.list(f"{self._path}/rules/branches/{quote(branch)}", "metadata: read")

        def parameters(kind: str) -> list[Any]:
            return [rule.get("parameters") or {} for rule in rules if rule["type"] == kind]

        classic = self._classic(branch)
        statuses, reviews = parameters("required_status_checks"), parameters("pull_request")
        statuses.append(classic.get("required_status_checks") or {})
        reviews.append(classic.get("required_pull_request_reviews") or {})
        checks: dict[str, bool] = {}
        for each in statuses:
            for check in each.get("required_status_checks", each.get("checks", ())):
                pinned = check.get("integration_id", check.get("app_id")) not in _ANY_WRITER
                checks[check["context"]] = checks.get(check["context"]) or pinned
        return BranchRules(
            checks,
            max(each.get("required_approving_review_count", 0) for each in reviews),
            any(
                each.get("require_code_owner_review", each.get("require_code_owner_reviews"))
                for each in reviews
            ),
            any(each.get("strict_required_status_checks_policy", each.get("strict")) for each in statuses),
            bool(parameters("merge_queue")),
        )

    def _classic(self, branch: str) -> Any:
        path = f"{self._path}/branches/{quote(branch)}"
        # The details need an admin, so they are asked for only if there are any.
        protected = self._api.get(path, "contents: read")["protection"].get("enabled")
        return self._api.get(f"{path}/protection", ADMIN) if protected else {}

    def actions_may_approve(self) -> bool:
        settings = self._api.get(f"{self._path}/actions/permissions/workflow", ADMIN)
        return bool(settings["can_approve_pull_request_reviews"])

    def has_label(self, name: str) -> bool:
        with contextlib.suppress(NotFound):
            return bool(self._api.get(f"{self._path}/labels/{quote(name)}", "pull-requests: read"))
        return False

    def secret_names(self) -> set[str]:
        own = self._api.list(f"{self._path}/actions/secrets", "secrets: read", "secrets")
        with contextlib.suppress(NotFound, Rejected):  # It may belong to no organisation.
            own += self._api.list(f"{self._path}/actions/organization-secrets", "secrets: read", "secrets")
        return {secret["name"].lower() for secret in own}

    def allowed_events(self, workflow: str) -> list[set[str]] | None:
        """The allow list of each active Actions policy that covers this workflow, if the server has such."""
        path = f"{self._path}/actions/policies"
        try:
            policies = self._api.list(path, ADMIN, "policies", has_parents="true")
        except NotFound:
            # Enterprise Server has no such policies, up to 3.19 at least.
            if self._api.url.endswith("/api/v3"):
                return None
            raise
        active = [
            policy if "rules" in policy else self._api.get(f"{path}/{policy['id']}", ADMIN)
            for policy in policies
            if policy["enforcement"] == "active"
        ]
        return [
            set(rule.get("parameters", {}).get("allowed_events", ()))
            for policy in active
            if _covers(policy, workflow)
            for rule in policy.get("rules", ())
            if rule["type"] == "restrict_action_events"
        ]


def _covers(policy: Any, workflow: str) -> bool:
    paths = (policy.get("conditions") or {}).get("workflow_path") or {}

    def matches(patterns: list[str]) -> bool:
        return any(pattern == "~ALL" or fnmatchcase(workflow, pattern) for pattern in patterns)

    return matches(paths.get("include") or ["~ALL"]) and not matches(paths.get("exclude") or [])

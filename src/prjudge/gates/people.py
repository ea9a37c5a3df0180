"""Stops that come from who opened a pull request, and how."""

from prjudge.change import Change
from prjudge.policy import Policy, plain_name
from prjudge.verdict import Reason


def people(change: Change, policy: Policy) -> list[Reason]:
    listed = set(map(plain_name, policy.human_authors))
    checks = (
        (change.draft, "draft", "the pull request is a draft"),
        (change.outsider, "outside-fork", "it comes from a fork, and its author has no write permission"),
        ((change.author or "").lower() in listed, "listed-author", f"the policy lists {change.author}"),
    )
    return [Reason(rule, None, message) for stopped, rule, message in checks if stopped]

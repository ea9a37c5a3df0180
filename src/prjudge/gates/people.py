"""Stops that come from who opened a pull request, and how."""

from prjudge.change import Change
from prjudge.policy import Policy, plain_name
from prjudge.verdict import Message, Reason


def people(change: Change, policy: Policy) -> list[Reason]:
    is_listed = (change.author or "").lower() in map(plain_name, policy.human_authors)
    checks = (
        (change.draft, "draft", Message("is-draft")),
        (change.outsider, "outside-fork", Message("is-from-outsider")),
        (is_listed, "listed-author", Message("is-by-listed-author", login=change.author or "")),
    )
    return [Reason(rule, None, message) for stopped, rule, message in checks if stopped]

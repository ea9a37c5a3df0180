"""A pull request as a subject to judge or review."""

from prjudge.forges import Forge, PullRequest
from prjudge.policy import Policy
from prjudge.policy.load import load_policy
from prjudge.subject import Subject, subject_between


def pull_policy(forge: Forge, pull: PullRequest, policy_name: str | None = None) -> Policy:
    """From the default branch, whatever the pull request's base, and never from its head."""
    return load_policy(policy_name, forge.objects(), pull.default_tip)


def pull_subject(forge: Forge, pull: PullRequest, policy: Policy | str | None = None) -> Subject:
    """Everything is read by commit id, so a push meanwhile cannot mix two changes."""
    if not isinstance(policy, Policy):
        policy = pull_policy(forge, pull, policy)
    base = forge.merge_base(pull.base_tip, pull.head)
    subject = subject_between(forge.objects(), base, pull.head, pull.base_tip, policy)
    outsider = pull.fork and not forge.can_write(pull.author.login)
    change = subject.change._replace(author=pull.author.login, draft=pull.draft, outsider=outsider)
    return subject._replace(change=change, in_team=forge.in_team)

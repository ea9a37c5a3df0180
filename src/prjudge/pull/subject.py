"""A pull request as a subject to judge or review."""

import re
from functools import partial

from prjudge.errors import PolicyError
from prjudge.forges import Forbidden, Forge, NotFound, PullRequest, PullSummary
from prjudge.policy import Policy
from prjudge.policy.load import load_policy
from prjudge.subject import Subject, subject_between


def pull_policy(
    forge: Forge, pull: PullRequest, policy_name: str | None = None, extends: str | None = None
) -> Policy:
    """From the default branch, whatever the pull request's base, and never from its head."""
    return load_policy(policy_name, forge.objects(), pull.default_tip, extends, partial(read_shared, forge))


def read_shared(forge: Forge, repo: str, path: str, ref: str) -> tuple[bytes, str]:
    """A file that is not there is a fault of the policy, which people may clear. An outage is not."""
    try:
        return forge.read_file(repo, path, ref)
    except (NotFound, Forbidden) as error:
        raise PolicyError(str(error)) from None


def pull_subject(forge: Forge, pull: PullRequest, policy: Policy | str | None = None) -> Subject:
    """Everything is read by commit id, so a push meanwhile cannot mix two changes."""
    if not isinstance(policy, Policy):
        policy = pull_policy(forge, pull, policy)
    base = forge.merge_base(pull.base_tip, pull.head)
    subject = subject_between(forge.objects(), base, pull.head, pull.base_tip, policy)
    outsider = pull.fork and not forge.can_write(pull.author.login)
    change = subject.change._replace(author=pull.author.login, draft=pull.draft, outsider=outsider)
    return subject._replace(change=change, owners_commit=owners_commit(pull), in_team=forge.in_team)


def target(pull: PullRequest | PullSummary) -> str:
    """The branch whose rules apply: for a layer of a stack, the one at the bottom."""
    return pull.stack_base or pull.base_ref


def owners_commit(pull: PullRequest) -> str:
    return pull.stack_tip or pull.base_tip


def has_schedule(forge: Forge, pull: PullRequest) -> bool:
    """Whether a workflow that runs prjudge seems to have a schedule. Only a hint rests on it."""
    objects = forge.objects()
    folders = objects.folders(pull.default_tip, (".github/workflows", ".gitea/workflows"))
    paths = [f"{folder}/{name}" for folder, names in folders.items() for name in names]
    texts = filter(None, objects.files(pull.default_tip, paths, 2**18).values())
    return any(b"prjudge" in text and re.search(rb"(?m)^[^#\n]*\bcron:", text) for text in texts)

"""A change together with the policy and the objects that it is judged with."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from prjudge.change import Change
from prjudge.errors import PrjudgeError
from prjudge.gates import companion_paths
from prjudge.gates.steering import why_hidden
from prjudge.git.local import LocalRepository
from prjudge.git.reader import read_change
from prjudge.git.repository import Repository
from prjudge.other_manifests import with_other_manifests
from prjudge.policy import Policy, ReadShared
from prjudge.policy.load import load_policy
from prjudge.references import with_references


class Subject(NamedTuple):
    repository: Repository
    change: Change
    policy: Policy
    # The tip of the base branch, whose CODEOWNERS applies. None assumes that the author owns everything.
    owners_commit: str | None = None
    # Whether a login (second) is in an "@org/team" (first); None when that cannot be told.
    in_team: Callable[[str, str], bool | None] = lambda team, login: None


def subject_between(repository: Repository, base: str, head: str, tip: str, policy: Policy) -> Subject:
    """The change from the merge base `base` to `head`, proposed for a branch that stands at `tip`."""
    is_hidden = partial(why_hidden, policy=policy)
    change = read_change(repository, base, head, tip, policy.limits, companion_paths, is_hidden=is_hidden)
    change = with_references(repository, change, tip, policy)
    change = with_other_manifests(repository, change, policy)
    return Subject(repository, change, policy, owners_commit=tip)


def local_subject(
    repository: LocalRepository,
    base: str | None = None,
    head: str | None = None,
    policy_name: str | None = None,
    author: str | None = None,
    uncommitted: bool = False,
    extends: str | None = None,
    read_shared: ReadShared | None = None,
) -> Subject:
    """`base...head` in a local repository. The policy comes from `base` unless one is named."""
    if uncommitted and head:
        raise PrjudgeError("uncommitted edits lie on top of HEAD: ask for them or name a head, not both")
    tip, end = repository.commits(base or repository.default_branch(), head or "HEAD")
    if uncommitted:
        end = repository.commit_work_tree()
    policy = load_policy(policy_name, repository, tip, extends, read_shared)
    subject = subject_between(repository, repository.merge_base(tip, end), end, tip, policy)
    # Whoever names another head is not asking about the work tree, unless that left nothing to judge.
    may_have_meant = head in (None, "HEAD") or not subject.change.files
    left_out = not uncommitted and may_have_meant and repository.has_uncommitted_edits()
    return subject._replace(change=subject.change._replace(author=author, uncommitted=left_out))

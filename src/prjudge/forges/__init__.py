"""What prjudge needs from GitHub or Gitea, in words of its own.

Logins are spelled as the REST API spells them ("github-actions[bot]"), and times are ISO 8601 in UTC.
Reads are retried and whole, or raise. A write is never sent twice unless the forge said that it was refused.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from prjudge.errors import PrjudgeError
from prjudge.git.repository import Repository

if TYPE_CHECKING:
    from prjudge.forges.http import Api
    from prjudge.forges.settings import Settings

State = Literal["success", "pending", "error", "failure"]


class ForgeError(PrjudgeError):
    rule = "forge-failed"


class NotFound(ForgeError):
    """It does not exist, or the token cannot see it."""

    # The forge's own words, where it gave any.
    said = ""


class Forbidden(ForgeError):
    """The message names the missing permission."""


class Rejected(ForgeError):
    """The forge would not accept the request as it stands, and did nothing."""


class WriteUnknown(ForgeError):
    """A timeout or a 5xx: the write may or may not have taken effect."""


def is_repo_name(name: str) -> bool:
    """Whether this is an "owner/name" that can stand in an address as it is."""
    return bool(re.fullmatch(r"\w[\w.-]*/(?!\.\.?$)[\w.-]+", name, re.ASCII))


class Person(NamedTuple):
    login: str
    bot: bool = False


class PullRequest(NamedTuple):
    number: int
    url: str
    title: str
    body: str
    open: bool
    draft: bool
    author: Person
    assignees: tuple[str, ...]
    labels: tuple[str, ...]
    base_ref: str
    # Where the base branch stands now, which is not the merge base.
    base_tip: str
    head_ref: str
    head: str
    fork: bool
    default_branch: str
    default_tip: str
    private: bool
    # The branch at the bottom of the stack that it is a layer of, and that branch's tip.
    stack_base: str | None = None
    stack_tip: str | None = None


class PullSummary(NamedTuple):
    number: int
    url: str
    base_ref: str
    head: str
    stack_base: str | None = None


class Comment(NamedTuple):
    id: int
    url: str
    author: Person
    body: str
    created_at: str
    # Exact in GitHub's `comments`. Elsewhere an edit within the comment's first second does not show.
    edited: bool


class PullReview(NamedTuple):
    """A submitted review. A dismissed one is "dismissed", whatever it said."""

    id: int
    author: Person
    state: Literal["approved", "changes_requested", "commented", "dismissed"]
    commit: str | None
    submitted_at: str
    body: str = ""


class InlineComment(NamedTuple):
    path: str
    line: int
    body: str


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    # The accounts of its author and co-authors, and of its committer, as far as the forge knows them.
    authors: tuple[str, ...]
    committer: str | None
    message: str
    committed_at: str


class Move(NamedTuple):
    kind: Literal["retarget", "force_push", "label", "review_request"]
    at: str
    by: Person | None = None
    # The label that was added, or the login or "@org/team" asked. Empty for a team that the token cannot see.
    name: str = ""
    # Of a retarget: the pull request that had merged the old base into the new one.
    below: int | None = None


class Push(NamedTuple):
    login: str
    # None for the push that created the branch, and where the forge does not say.
    before: str | None
    after: str
    at: str
    # The record has forgotten the pushes that this one replaced.
    follows_a_gap: bool = False


class Status(NamedTuple):
    state: State
    description: str
    url: str | None = None
    # Who set it and when. `status` leaves them empty, and `set_status` ignores them.
    by: str = ""
    at: str = ""


class Check(NamedTuple):
    name: str
    # The forge's own word, such as success, failure or pending.
    result: str


class Issue(NamedTuple):
    repo: str
    number: int
    url: str
    title: str
    body: str
    # Its repository is private.
    private: bool


class Thread(NamedTuple):
    """An unresolved review thread."""

    path: str
    line: int | None
    comments: tuple[Comment, ...]


class Snapshot(NamedTuple):
    """An open pull request, with all that shows whether it has changed."""

    pull: PullRequest
    status: Status | None
    reviews: list[PullReview]
    comments: list[Comment]


class MergedPull(NamedTuple):
    number: int
    url: str
    title: str
    base_ref: str
    head: str
    merged_at: str
    merge_commit: str | None
    merged_by: str | None
    comments: tuple[Comment, ...]
    reviews: tuple[PullReview, ...]
    # At least the first few of each thread, resolved or not.
    inline_comments: tuple[Comment, ...]
    # The parents of each of its commits, or of the last 100.
    commits: Mapping[str, tuple[str, ...]]


class Tag(NamedTuple):
    commit: str
    # When its release was published, if that release locks the tag.
    immutable_since: datetime | None


class Advisory(NamedTuple):
    id: str
    malware: bool


class Forge(Protocol):
    """One repository on one forge."""

    # Its name in stored records. Never test it: ask for a capability.
    kind: str
    # "owner/name", in the forge's own spelling once `pull` has been called.
    repo: str
    # The forge's front page, with no slash at the end.
    web_url: str
    # For whatever this interface has no word for.
    api: "Api"
    max_comment_characters: int
    # A review's commit may be moved to a later head.
    moves_reviews: bool
    # Whom the forge's own workflows act as.
    actions_login: str
    # A review of a local change may be posted to one of its issues.
    takes_local_reviews: bool

    def settings(self) -> "Settings": ...

    def file_url(self, commit: str, path: str, line: int | None = None) -> str:
        """The page of a file as it is in that commit."""

    def me(self) -> str:
        """The token's own login. Cached."""

    def pull(self, number: int) -> PullRequest:
        """Live state, never cached."""

    def open_pulls(self, head: str | None = None) -> list[PullSummary]:
        """All open pull requests, or those whose head is this commit, forks included."""

    def merged_in_full(self, skip: Container[int] = ()) -> Iterator[MergedPull]:
        """Newest first, read as far as the caller goes, without the numbers in `skip`."""

    def snapshots(self, context: str) -> list[Snapshot]:
        """Every open pull request, with the newest status of that name on its head."""

    def queued_pulls(self, branch: str, commit: str) -> list[PullSummary]:
        """All that a merge queue's commit holds, each with its head as queued. Empty if that is unsure."""

    def queue_commits(self, branch: str, number: int) -> list[str]:
        """The merge queue's commits that hold this pull request: its own, and those behind it."""

    def merge_base(self, tip: str, head: str) -> str:
        """Cached. Raises if there is none, or if the forge shows several."""

    def merge_bases(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        """For many a (tip, head) at a bounded cost. None where no single one could be found."""

    def objects(self) -> Repository:
        """One store for this forge's life, which brings any commit's trees and blobs when asked."""

    def comments(self, number: int) -> list[Comment]:
        """The conversation of a pull request or an issue, oldest first."""

    def comment(self, comment_id: int) -> Comment: ...

    def create_comment(self, number: int, body: str) -> Comment: ...

    def update_comment(self, comment_id: int, body: str) -> Comment: ...

    def delete_comment(self, comment_id: int) -> None: ...

    def status(self, commit: str, context: str) -> Status | None:
        """The newest status of that name."""

    def statuses(self, commit: str, context: str) -> list[Status]:
        """Every status of that name that the commit has had, oldest first."""

    def earlier_statuses(self, number: int, context: str) -> list[Status]:
        """The newest status of each earlier head that the forge still knows, oldest first."""

    def set_status(self, commit: str, context: str, status: Status) -> None:
        """Cuts the description to the forge's limit."""

    def add_label(self, number: int, name: str) -> None:
        """Creates the label if the repository lacks it, and raises unless the pull request then has it."""

    def remove_label(self, number: int, name: str) -> None:
        """Does nothing if it is not there."""

    def reviews(self, number: int) -> list[PullReview]:
        """Oldest first."""

    def create_review(
        self, number: int, commit: str, body: str, approve: bool, inline: Sequence[InlineComment] = ()
    ) -> PullReview:
        """An approval or a plain comment, tied to that commit."""

    def dismiss_review(self, number: int, review_id: int, message: str) -> None: ...

    def request_review(self, number: int, name: str) -> None:
        """`name` is a login or "@org/team"."""

    def commits(self, number: int) -> list[Commit] | None:
        """Oldest first. None if the forge cannot list them all."""

    def moves(self, number: int) -> list[Move]:
        """Oldest first. Of the force-pushes, Gitea keeps only the last."""

    def pushes(self, number: int) -> list[Push] | None:
        """By the forge's own record, since the branch was created, oldest first. None if that is hidden."""

    def can_write(self, login: str) -> bool:
        """By the repository's permissions, never by association. Cached."""

    def can_maintain(self, login: str) -> bool:
        """A maintainer or an admin. Cached along with `can_write`."""

    def team_members(self, team: str) -> frozenset[str] | None:
        """The logins of an "@org/team", in small letters. None if the token cannot tell. Cached."""

    def in_team(self, team: str, login: str) -> bool | None:
        """`team` is "@org/team". None if the token cannot tell. Cached."""

    def is_public(self, repo: str) -> bool:
        """Whether anyone may read that repository of this forge. False if the token cannot see it. Cached."""

    def repositories(self, owner: str) -> list[str]:
        """The "owner/name" of each repository of a user or an organization, without forks."""

    def read_file(self, repo: str, path: str, ref: str) -> tuple[bytes, str]:
        """A regular file of any repository on this forge, and the commit that `ref` names. Cached."""

    def action_tag(self, repo: str, tag: str) -> Tag | None:
        """A tag of that very repository. None if there is none, or if this forge does not host Actions."""

    def action_advisories(self, repo: str, version: str) -> list[Advisory]:
        """Those that affect this version of an Action."""

    def issue(self, repo: str, number: int) -> Issue:
        """An issue or pull request of any repository on this forge."""

    def issue_comments(self, repo: str, number: int) -> list[Comment]: ...

    def mergeable(self, number: int) -> bool | None:
        """False if it conflicts with its base, and None if the forge has not worked that out."""

    def closing_issues(self, number: int) -> list[tuple[str, int]]:
        """The (repo, number) of the issues that the forge itself links to the pull request."""

    def threads(self, number: int) -> list[Thread]: ...

    def checks(self, commit: str) -> list[Check]:
        """Commit statuses and check runs."""

"""What people do on the stand-in. Attributes are plain: tests read and set them directly."""

from dataclasses import dataclass, field
from functools import wraps
from types import SimpleNamespace


def locked(method):
    """Tests act from their own thread while the server answers from others."""

    @wraps(method)
    def guarded(self, *arguments, **options):
        with getattr(self, "hub", self).lock:
            return method(self, *arguments, **options)

    return guarded


@dataclass
class Token:
    login: str
    read_only: bool = False
    # Permissions that it lacks, such as "statuses: write". Lacking a read also means lacking the write.
    lacks: tuple = ()
    sees_teams: bool = False
    # Whether it reaches private repositories other than this one.
    sees_others: bool = False

    def allows(self, permission):
        if permission.endswith("write") and self.read_only:
            return False
        return not {permission, permission.replace("write", "read")} & set(self.lacks)

    def sees(self, hub, repo):
        if not hub.repositories()[repo]:
            return True
        return (
            self.sees_others
            if repo != hub.home.name
            else self.login.endswith("[bot]") or hub.users[self.login] != "none"
        )


@dataclass(eq=False)
class Comment:
    issue: object = field(repr=False)
    id: int
    author: str
    body: str
    created_at: str
    edited_at: str | None = None

    @property
    def url(self):
        return f"{self.issue.url}#issuecomment-{self.id}"

    def edit(self, body):
        self.body, self.edited_at = body, self.issue.touch()
        return self

    def delete(self):
        self.issue.comments.remove(self)


@dataclass(eq=False)
class Review:
    id: int
    author: str
    # In GitHub's words: APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING.
    state: str
    commit: str | None
    submitted_at: str
    body: str = ""
    inline: list = field(default_factory=list)

    def dismiss(self):
        self.state = "DISMISSED"


class Issue:
    page = "issues"

    def __init__(self, hub, repo, title, body, author):
        self.hub, self.repo, self.title, self.body, self.author = hub, repo, title, body, author
        self.number = 1 + sum(known == repo for known, _ in hub.issues)
        self.url = f"{hub.url}/{repo}/{self.page}/{self.number}"
        self.comments, self.labels = [], []
        self.created_at = self.touch()

    def touch(self):
        self.updated_at = self.hub.now()
        return self.updated_at

    @locked
    def comment(self, author, body):
        self.comments.append(Comment(self, self.hub.next_id(), author, body, self.touch()))
        return self.comments[-1]


class Pull(Issue):
    page = "pull"

    def __init__(self, hub, title, body, author, base, branch, fork, draft):
        super().__init__(hub, hub.name, title, body, author)
        self.base, self.branch, self.fork, self.draft = base, branch or f"change-{self.number}", fork, draft
        self.state, self.merged_at, self.merge_commit = "OPEN", None, None
        # GitHub's `base.sha`, which does not follow the branch.
        self.head = self.recorded_base = hub.tip(base)
        self.assignees, self.reviews, self.threads, self.events = [], [], [], []
        # The issues that GitHub links to it.
        self.closes = []
        # Who was asked for a review, each push as GitHub records it, and the layers of its stack.
        self.requested, self.activity, self.stack = [], [], []
        # Where its branch is. None stands for a fork that the token cannot see.
        self.source = f"{author}/fork" if fork else hub.name
        self.merged_by = None
        # Or CONFLICTING, or UNKNOWN.
        self.mergeable = "MERGEABLE"

    def _event(self, kind, by, **fields):
        self.events.append(SimpleNamespace(kind=kind, at=self.touch(), by=by or self.author, **fields))

    @locked
    def label(self, name, by="writer"):
        if name not in self.labels:
            self.labels.append(name)
            self._event("LabeledEvent", by, label=name)

    @locked
    def unlabel(self, name, by="writer"):
        self.labels.remove(name)
        self._event("UnlabeledEvent", by, label=name)

    @locked
    def request_review(self, name, by=None):
        """Of a login or an "@org/team"."""
        if name not in self.requested:
            self.requested.append(name)
            self._event("ReviewRequestedEvent", by, reviewer=name)

    @property
    def stack_base(self):
        return self.stack[0].base if self.stack else None

    @property
    def base_tip(self):
        return self.recorded_base if self.state == "MERGED" else self.hub.tip(self.base) or self.recorded_base

    @property
    def status(self):
        """The state of the newest `prjudge` status on the head, or None."""
        status = self.hub.status(self.head)
        return status and status.state

    def _commit(self, files, parent, author, message, merge=None):
        # A branch that no forge shows, so that a fork's commits are on none of the base repository's.
        return self.hub.commit(
            "scratch", files, parent=parent, author=author or self.author, message=message, merge=merge
        )

    @locked
    def move_to(self, commit, force=False, pusher=None):
        """Point the head at any commit. A force-push moves each review's commit along, as users report."""
        before, self.head = self.head if self.activity else None, commit
        self.hub.repo.set_ref(f"refs/pull/{self.number}/head", commit)
        if not self.fork:
            self.hub.repo.set_ref(f"refs/heads/{self.branch}", commit)
        kind = "branch_creation" if not before else "force_push" if force else "push"
        self.activity.append(
            SimpleNamespace(kind=kind, by=pusher or self.author, before=before, after=commit, at=self.touch())
        )
        if force:
            self._event("HeadRefForcePushedEvent", pusher, before=before)
            self._move_reviews(self.hub.force_push_moves_reviews)
        return commit

    def _move_reviews(self, moves):
        for review in self.reviews if moves else ():
            review.commit = self.head

    def _pusher(self, author, pusher):
        return pusher or (author if author in self.hub.users else None)

    @locked
    def push(self, files, author=None, message="Change", pusher=None):
        """`author` need have no account. It is the pusher too if it has one, and else the opener is."""
        commit = self._commit(files, self.head, author, message)
        return self.move_to(commit, pusher=self._pusher(author, pusher))

    @locked
    def force_push(self, files, author=None, message="Change again", pusher=None):
        """Replace the whole change by one commit of these files on the base's tip."""
        commit = self._commit(files, self.base_tip, author, message)
        return self.move_to(commit, True, self._pusher(author, pusher))

    @locked
    def rebase(self, author=None, pusher=None):
        """Force-push the same change as one commit on the base's tip."""
        tip = self.base_tip
        commit = self.hub.merged(tip, self.head, [tip], author or self.author, "Rebased")
        return self.move_to(commit, True, self._pusher(author, pusher))

    @locked
    def update_branch(self, author=None, pusher=None):
        """Merge the base into the head, as the button does. That too can move a review's commit."""
        parents = [self.head, self.base_tip]
        commit = self.hub.merged(*parents, parents, author or self.author, f"Merge {self.base}")
        self.move_to(commit, pusher=self._pusher(author, pusher))
        self._move_reviews(self.hub.update_branch_moves_reviews)
        return commit

    @locked
    def retarget(self, base, automatic=False):
        kind = "AutomaticBaseChangeSucceededEvent" if automatic else "BaseRefChangedEvent"
        self._event(kind, None, old=self.base, new=base)
        self.base, self.recorded_base = base, self.hub.tip(base)

    def close(self):
        self.state = "CLOSED"

    def reopen(self):
        self.state = "OPEN"

    @locked
    def merge(self, squash=False, by="writer"):
        tip = self.recorded_base = self.base_tip
        parents, message = [tip] if squash else [tip, self.head], f"{self.title} (#{self.number})"
        self.merge_commit = self.hub.merged(tip, self.head, parents, self.author, message)
        self.hub.branch(self.base, self.merge_commit)
        self.state, self.merged_at, self.merged_by = "MERGED", self.touch(), by
        if above := self.stack[1:]:
            self.hub.stack(*above)
            above[0].retarget(self.base, automatic=True)
        return self.merge_commit

    @locked
    def review(self, author, state="APPROVED", commit=None, body=""):
        self.reviews.append(
            Review(self.hub.next_id(), author, state.upper(), commit or self.head, self.touch(), body)
        )
        return self.reviews[-1]

    def approve(self, author="writer"):
        return self.review(author)

    @locked
    def thread(self, path, line, *comments, resolved=False):
        """A review thread of (author, body) pairs."""
        said = [Comment(self, self.hub.next_id(), author, body, self.touch()) for author, body in comments]
        name = f"thread{self.hub.next_id()}"
        self.threads.append(SimpleNamespace(id=name, path=path, line=line, comments=said, resolved=resolved))
        return self.threads[-1]

    @locked
    def enqueue(self):
        """Join the merge queue, behind any layers below that have not, and return the queue's commit."""
        queued = [entry.pull for entry in self.hub.queue]
        for layer in self.stack[: self.stack.index(self)] if self.stack else ():
            if layer not in queued:
                layer.enqueue()
        branch = self.stack_base or self.base
        ahead = [entry.commit for entry in self.hub.queue if entry.branch == branch]
        base = ahead[-1] if ahead else self.hub.tip(branch)
        commit = self.hub.merged(base, self.head, [base, self.head], "queue", f"Merge #{self.number}")
        self.hub.queue.append(SimpleNamespace(pull=self, branch=branch, base=base, commit=commit))
        return commit

    def dequeue(self):
        """Leave the queue. The entries behind keep their commits, as they do until GitHub rebuilds them."""
        self.hub.queue[:] = [entry for entry in self.hub.queue if entry.pull is not self]

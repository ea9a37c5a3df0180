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
            if repo != hub.name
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
        self.touch()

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
    def move_to(self, commit, force=False):
        """Point the head at any commit. A force-push moves each review's commit along, as users report."""
        self.head = commit
        self.hub.repo.set_ref(f"refs/pull/{self.number}/head", commit)
        if not self.fork:
            self.hub.repo.set_ref(f"refs/heads/{self.branch}", commit)
        at = self.touch()
        if force:
            self.events.append(("HeadRefForcePushedEvent", at))
            for review in self.reviews if self.hub.force_push_moves_reviews else ():
                review.commit = commit
        return commit

    @locked
    def push(self, files, author=None, message="Change"):
        return self.move_to(self._commit(files, self.head, author, message))

    @locked
    def force_push(self, files, author=None, message="Change again"):
        """Replace the whole change by one commit of these files on the base's tip."""
        return self.move_to(self._commit(files, self.base_tip, author, message), force=True)

    @locked
    def rebase(self, author=None):
        """Force-push the same change as one commit on the base's tip."""
        tip = self.base_tip
        return self.move_to(
            self.hub.merged(tip, self.head, [tip], author or self.author, "Rebased"), force=True
        )

    @locked
    def update_branch(self, author=None):
        """Merge the base into the head, as the button does."""
        parents = [self.head, self.base_tip]
        return self.move_to(self.hub.merged(*parents, parents, author or self.author, f"Merge {self.base}"))

    @locked
    def retarget(self, base, automatic=False):
        self.base, self.recorded_base = base, self.hub.tip(base)
        self.events.append(
            ("AutomaticBaseChangeSucceededEvent" if automatic else "BaseRefChangedEvent", self.touch())
        )

    def close(self):
        self.state = "CLOSED"

    def reopen(self):
        self.state = "OPEN"

    @locked
    def merge(self, squash=False):
        tip = self.recorded_base = self.base_tip
        parents, message = [tip] if squash else [tip, self.head], f"{self.title} (#{self.number})"
        self.merge_commit = self.hub.merged(tip, self.head, parents, self.author, message)
        self.hub.branch(self.base, self.merge_commit)
        self.state, self.merged_at = "MERGED", self.touch()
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
        """Join the base's merge queue, and return the queue's commit."""
        ahead = [entry.commit for entry in self.hub.queue if entry.pull.base == self.base]
        base = ahead[-1] if ahead else self.base_tip
        commit = self.hub.merged(base, self.head, [base, self.head], "queue", f"Merge #{self.number}")
        self.hub.queue.append(SimpleNamespace(pull=self, base=base, commit=commit))
        return commit

    def dequeue(self):
        """Leave the queue. The entries behind keep their commits, as they do until GitHub rebuilds them."""
        self.hub.queue[:] = [entry for entry in self.hub.queue if entry.pull is not self]

"""Gather what people said on a pull request, as the facts that `clearing` decides on."""

from collections.abc import Sequence
from functools import cached_property

from prjudge.clearing import Opinions, Override, Reviewer, guarded_areas, parse_override
from prjudge.errors import GitError
from prjudge.forges import Comment, Commit, Move, NotFound, Person, PullRequest, PullReview
from prjudge.git.replay import same_change
from prjudge.policy import Policy
from prjudge.policy.owners import is_among
from prjudge.pull.marks import is_us
from prjudge.pull.session import Session
from prjudge.verdict import Verdict


def last_reviews(reviews: Sequence[PullReview]) -> list[PullReview]:
    """Each person's last approval or request for changes. A plain comment changes neither."""
    last = {review.author.login.lower(): review for review in reviews if review.state != "commented"}
    return [review for review in last.values() if review.state != "dismissed"]


def override_comments(comments: Sequence[Comment]) -> list[Comment]:
    return [comment for comment in comments if parse_override(comment.body)]


class People:
    """Asks the forge only for what the reviews and comments at hand make necessary."""

    def __init__(self, session: Session, pull: PullRequest, verdict: Verdict, policy: Policy):
        self._forge, self._pull, self._verdict, self._policy = session.forge, pull, verdict, policy
        self._signer, self._ledger = session.signer, session.ledgers[pull.number]
        # Signed notes to add to the ledger.
        self.noted: tuple[str, ...] = ()
        self.unresolved_teams: set[str] = set()

    def opinions(self, reviews: Sequence[PullReview], comments: Sequence[Comment]) -> Opinions:
        overrides = [self._override(comment) for comment in override_comments(comments)]
        last = [review for review in last_reviews(reviews) if not self._is_machine(review.author)]
        if not any(review.state == "approved" for review in last):
            return Opinions(overrides=overrides)
        reviewers = [self._reviewer(review) for review in last]
        return Opinions(reviewers, overrides, commits_complete=self._commits is not None)

    def _override(self, comment: Comment) -> Override:
        commit, reason = parse_override(comment.body) or ("", "")
        login = comment.author.login
        named = not self._is_machine(comment.author) and self._among(login, self._policy.clearing.overriders)
        allowed = named and self._forge.can_write(login)
        retargeted = allowed and self._moved_since("retarget", comment.created_at)
        return Override(login, commit, reason, allowed, comment.edited, retargeted)

    def _reviewer(self, review: PullReview) -> Reviewer:
        pull, login, approves = self._pull, review.author.login, review.state == "approved"
        openers = (pull.author.login, *(pull.assignees if pull.author.bot else ()))
        opener = login.lower() in map(str.lower, openers)
        if opener or not self._forge.can_write(login):
            return Reviewer(login, approves, can_write=opener, opener=opener)
        areas = guarded_areas(self._verdict, self._policy)
        within = frozenset(area.name for area in areas if self._among(login, area.reviewers))
        about = ("approval", self._forge.repo, pull.number, review.id, login, review.submitted_at)
        noted = self._signer.find(about, self._ledger.approvals)
        approved = tuple(noted[0]) if noted else self._approved_change(review) if approves else None
        current = bool(approved and self._is_this_change(*approved))
        current = current and not self._moved_since("retarget", review.submitted_at)
        # Whoever rebases a change after approving it becomes its committer, and has changed nothing.
        only_rebased = bool(noted) and current
        contributor = any(
            self._changed_content(commit)
            for commit in self._commits or ()
            for name in (*commit.authors, None if only_rebased else commit.committer)
            if name and name.lower() == login.lower()
        )
        if approved and approved[0] and not noted and not contributor and self._commits is not None:
            self.noted += self._signer.sign(about, approved)
        return Reviewer(login, approves, True, contributor=contributor, current=current, areas=within)

    def _approved_change(self, review: PullReview) -> tuple[str | None, str] | None:
        """The merge base and head that the review was given for, as far as the forge can be believed."""
        moved = self._forge.moves_reviews and self._moved_since("force_push", review.submitted_at)
        if moved or not review.commit:
            return None
        if review.commit == self._pull.head:
            return self._verdict.base, review.commit
        base = self._merge_base(self._pull.base_tip, review.commit)
        return (base, review.commit) if base else None

    def _is_this_change(self, base: str | None, head: str) -> bool:
        now = self._verdict.base
        if not (base and now):
            return (base, head) == (now, self._pull.head)
        return self._same((base, head), (now, self._pull.head))

    def _changed_content(self, commit: Commit) -> bool:
        """False for an empty commit, and for a clean merge of the base such as "Update branch" makes."""
        own = {each.id for each in self._commits or ()}
        if len(commit.parents) == 1:
            return not self._same((commit.parents[0],) * 2, (commit.parents[0], commit.id))
        if len(commit.parents) != 2 or commit.parents[1] in own:
            return True
        branch, base = commit.parents
        fork = self._merge_base(base, branch)
        return not (fork and self._same((fork, branch), (base, commit.id)))

    def _merge_base(self, tip: str, head: str) -> str | None:
        """None if the commit is gone, or has no single one. That must not block other people's approvals."""
        try:
            return self._forge.merge_base(tip, head)
        except (NotFound, GitError):
            return None

    def _same(self, first: tuple[str, str], second: tuple[str, str]) -> bool:
        try:
            return same_change(self._forge.objects(), first, second, self._policy.limits.file_bytes)
        except NotFound:
            return False  # The forge no longer has the commit that was approved.

    def _among(self, login: str, names: Sequence[str]) -> bool:
        member, unresolved = is_among(login, names, self._policy, self._forge.in_team)
        self.unresolved_teams.update(unresolved)
        return member

    def _is_machine(self, person: Person) -> bool:
        return person.bot or is_us(self._forge, person)

    def _moved_since(self, kind: str, time: str) -> bool:
        # Times are to the second, so a tie counts as later.
        return any(move.kind == kind and move.at >= time for move in self._moves)

    @cached_property
    def _moves(self) -> list[Move]:
        return self._forge.moves(self._pull.number)

    @cached_property
    def _commits(self) -> list[Commit] | None:
        commits = self._forge.commits(self._pull.number)
        # A list that does not end in this head is some other change's.
        return commits if commits and any(commit.id == self._pull.head for commit in commits) else None

"""Gather what people said on a pull request, as the facts that `clearing` decides on."""

from collections.abc import Sequence
from functools import cached_property

from prjudge.clearing import Opinions, Override, Reviewer, parse_override
from prjudge.errors import GitError
from prjudge.forges import Comment, Commit, Move, NotFound, Person, PullRequest, PullReview, Push
from prjudge.git.replay import same_change
from prjudge.pull.approvers import Approvers, openers
from prjudge.pull.holds import last_reviews
from prjudge.pull.lookups import Lookups
from prjudge.pull.marks import is_us
from prjudge.pull.session import Rules, Session
from prjudge.verdict import Approver, Verdict

# A change, as its merge base and its head.
Version = tuple[str, str]


def override_comments(comments: Sequence[Comment]) -> list[Comment]:
    return [comment for comment in comments if parse_override(comment.body)]


class People:
    """Asks the forge only for what the reviews and comments at hand make necessary."""

    def __init__(self, session: Session, lookups: Lookups, pull: PullRequest, rules: Rules, verdict: Verdict):
        self._forge, self._lookups, self._pull, self._verdict = session.forge, lookups, pull, verdict
        self._policy, self._signer, self._ledger = rules.policy, session.signer, session.ledgers[pull.number]
        self.approvers = Approvers(lookups, pull, rules)
        # Signed notes to add to the ledger.
        self.noted: tuple[str, ...] = ()

    def opinions(
        self,
        needed: Sequence[Approver],
        reviews: Sequence[PullReview],
        comments: Sequence[Comment],
        too_early: set[int],
    ) -> Opinions:
        """`too_early` has the ids of what was given before an advisory was known."""
        approvals = [
            self._reviewer(review, needed)._replace(too_early=review.id in too_early)
            for review in last_reviews(reviews)
            if review.state == "approved" and not self._is_machine(review.author)
        ]
        overrides = [
            self._override(comment) for comment in override_comments(comments) if comment.id not in too_early
        ]
        return Opinions(needed, approvals, overrides, not approvals or self._commits is not None)

    def _override(self, comment: Comment) -> Override:
        commit, reason = parse_override(comment.body) or ("", "")
        login, overriders = comment.author.login, self._policy.clearing.overriders
        named = not self._is_machine(comment.author) and self.approvers.is_among(login, overriders)
        allowed = named and self._lookups.can_write(login)
        retargeted = allowed and bool(_since(self._lookups.moves, "retarget", comment.created_at))
        return Override(login, commit, reason, allowed, comment.edited, retargeted)

    def _reviewer(self, review: PullReview, needed: Sequence[Approver]) -> Reviewer:
        pull, login = self._pull, review.author.login
        opener = login.lower() in openers(pull)
        if opener or not self._lookups.can_write(login):
            return Reviewer(login, can_write=opener, opener=opener)
        meets = frozenset(each for each in needed if self.approvers.is_one(login, each))
        about = ("approval", self._forge.repo, pull.number, review.id, login, review.submitted_at)
        noted = self._signer.find(about, self._ledger.approvals)
        retargets = _since(self._lookups.moves, "retarget", review.submitted_at)
        approved = tuple(noted[0]) if noted else self._approved_change(review, retargets)
        # Only the retarget that follows the merge of the layer below leaves an approval standing.
        current = bool(approved and all(move.below for move in retargets) and self._is_this_change(*approved))
        must_be_outside = not self._policy.clearing.committers_may_approve
        contributor = must_be_outside and (
            self._committed(login, only_rebased=bool(noted) and current)
            or self._pushed(login, review, current)
        )
        # A record may never be whole, so someone must still be able to clear the stop.
        unsure = must_be_outside and self._lacks_a_push and not self._lookups.can_maintain(login)
        if approved and approved[0] and not noted and not contributor and self._commits is not None:
            self.noted += self._signer.sign(about, approved)
        return Reviewer(
            login, True, contributor=contributor, may_have_pushed=unsure, current=current, meets=meets
        )

    def _approved_change(self, review: PullReview, retargets: list[Move]) -> tuple[str | None, str] | None:
        """The merge base and head that the review was given for, as far as the forge can be believed."""
        head, tip = self._reviewed_commit(review), self._pull.base_tip
        if not head:
            return None
        if retargets and (below := retargets[0].below):
            # What the layer below dropped since then would pass for part of what was approved.
            if _since(self._forge.moves(below), "force_push", review.submitted_at):
                return None
            tip = self._forge.pull(below).head
        elif head == self._pull.head:
            return self._verdict.base, head
        base = self._merge_base(tip, head)
        return (base, head) if base else None

    def _reviewed_commit(self, review: PullReview) -> str | None:
        """A force-push or "Update branch" may move a review to the new head."""
        if not self._forge.moves_reviews:
            return review.commit
        if _since(self._lookups.moves, "force_push", review.submitted_at):
            return None
        commit = next((each for each in self._commits or () if each.id == review.commit), None)
        if commit and len(commit.parents) > 1 and commit.committed_at >= review.submitted_at:
            return next(
                (push.after for push in reversed(self._pushes or ()) if push.at < review.submitted_at), None
            )
        return review.commit

    def _is_this_change(self, base: str | None, head: str) -> bool:
        now = self._verdict.base
        if not (base and now):
            return (base, head) == (now, self._pull.head)
        return self._same((base, head), (now, self._pull.head))

    def _committed(self, login: str, only_rebased: bool) -> bool:
        """Whoever rebases a change after approving it becomes its committer, and has changed nothing."""
        return any(
            self._changed_content(commit)
            for commit in self._commits or ()
            for name in (*commit.authors, None if only_rebased else commit.committer)
            if name and name.lower() == login.lower()
        )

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

    def _pushed(self, login: str, review: PullReview, current: bool) -> bool:
        """Whether they pushed content, whoever its commits name. What they push after an approval that
        still holds is no content."""
        return any(
            self._brought_content(push)
            for push in self._pushes or ()
            if push.login.lower() == login.lower() and not (current and push.at > review.submitted_at)
        )

    def _brought_content(self, push: Push) -> bool:
        tip = self._pull.base_tip
        new_base = self._merge_base(tip, push.after)
        before = push.before or new_base
        old_base = self._merge_base(tip, before) if before else None
        return not (
            new_base and old_base and before and self._same((old_base, before), (new_base, push.after))
        )

    def _merge_base(self, tip: str, head: str) -> str | None:
        """None if the commit is gone, or has no single one. That must not block other people's approvals."""
        try:
            return self._forge.merge_base(tip, head)
        except (NotFound, GitError):
            return None

    def _same(self, first: Version, second: Version) -> bool:
        try:
            return same_change(self._forge.objects(), first, second, self._policy.limits.file_bytes)
        except NotFound:
            return False  # The forge no longer has the commit that was approved.

    def _is_machine(self, person: Person) -> bool:
        return person.bot or is_us(self._forge, person)

    @cached_property
    def _pushes(self) -> list[Push] | None:
        return self._forge.pushes(self._pull.number)

    @cached_property
    def _lacks_a_push(self) -> bool:
        """A whole record leads from the head back to the branch's creation, or to a commit of the base."""
        if self._pushes is None:
            return False
        if any(push.follows_a_gap for push in self._pushes):
            return True
        reached = self._pull.head
        for push in reversed(self._pushes):
            if push.after == reached:
                if not push.before:
                    return False
                reached = push.before
        return self._merge_base(self._pull.base_tip, reached) != reached

    @cached_property
    def _commits(self) -> list[Commit] | None:
        commits = self._forge.commits(self._pull.number)
        # A list that does not end in this head is some other change's.
        return commits if commits and any(commit.id == self._pull.head for commit in commits) else None


def _since(moves: Sequence[Move], kind: str, time: str) -> list[Move]:
    # Times are to the second, so a tie counts as later.
    return [move for move in moves if move.kind == kind and move.at >= time]

"""Publish a pull request's verdict, with those of the others on its head."""

import contextlib

from prjudge.errors import PrjudgeError
from prjudge.forges import ForgeError, PullRequest
from prjudge.publish import results
from prjudge.publish.comment import tag_for, write_comment
from prjudge.publish.publication import Mode, Publication, undoing
from prjudge.publish.status import CommitStatus, status_for
from prjudge.pull.confirm import Closed, Moved
from prjudge.pull.history import Entry, Tag
from prjudge.pull.judgement import Judgement, hear
from prjudge.pull.marks import CONTEXT, own_approvals
from prjudge.pull.memory import contradiction
from prjudge.pull.session import Rules, Session
from prjudge.pull.subject import target
from prjudge.verdict import UNJUDGED, Message, Reason, Verdict


def publish(session: Session, number: int, mode: Mode, head_hint: str | None = None) -> Verdict:
    """Raises only Closed. `head_hint` lets a green be withdrawn even if the pull request cannot be read."""
    return _PullPublication(session, mode, head_hint, number).run()


class _PullPublication(Publication):
    def __init__(self, session: Session, mode: Mode, head_hint: str | None, number: int):
        super().__init__(session, mode, head_hint)
        self._number = number
        # Whether this pull request gets a status. None until the policy has been read.
        self._guarded: bool | None = None
        self._may_have_approved = mode.approve
        self._own: Judgement | None = None
        # For a status after a failure, once the model has stopped something in this run.
        self._new_stop: list[Tag] = []

    def run(self) -> Verdict:
        try:
            return super().run()
        except Closed:
            # Otherwise closing it while the model answers, and opening it again, would drop the stop.
            if self._own and self._new_stop:
                with contextlib.suppress(PrjudgeError):
                    self._save_stops(self._own.verdict)
                    if self.status and self._guarded:
                        self.status.write(status_for(self._own.verdict, self._own.pull.url, self._new_stop))
            raise

    def attempt(self) -> Verdict:
        pull, pool = self.forge.pull(self._number), self.session.pool
        if not pull.open:
            raise Closed(f"{pull.url} is closed, so nothing was written: leave out --publish to judge it")
        self.verdict = UNJUDGED._replace(head=pull.head, pull_request=pull.url)
        self._guarded, self.status = None, None if self.mode.observe else CommitStatus(self.forge, pull.head)
        rules = self.session.rules(pull)
        self._guarded = bool(self.status) and rules.guards(pull)
        others = pool.submit(self._sharing_head, pull, rules)
        self._own = own = self.judge(pull, rules)
        self.verdict = own.verdict
        if any(Entry.of(text).stop for text in self.session.noted.intersection(own.ledger.history)):
            self._new_stop = [tag_for(own)]
        judged = [own, *(self.judge(each, rules) for each in self._read(others.result(), pull))]
        judged = _all_must_pass([self._hear(each) for each in judged])
        self.verdict = judged[0].verdict

        self._take_back(judged)
        written = [self._write(each) for each in judged]
        self.verdict, url, _ = written[0]
        verdict, tags = self.verdict, [tag for _, _, tag in written]
        self.write_and_confirm(status_for(verdict, url, tags) if self._guarded else None, judged, True)
        if verdict.approved and set(self._sharing_head(pull, rules)) - {each.pull.number for each in judged}:
            raise Moved("another pull request was opened on the same head")
        return verdict

    def _sharing_head(self, pull: PullRequest, rules: Rules) -> list[int]:
        """The other open pull requests that the status would speak for."""
        found = self.forge.open_pulls(pull.head) if self._guarded else []
        return sorted(o.number for o in found if o.number != pull.number and rules.guards(pull, o))

    def _read(self, numbers: list[int], pull: PullRequest) -> list[PullRequest]:
        others = [self.forge.pull(number) for number in numbers]
        if any(not other.open or other.head != pull.head for other in others):
            raise Moved("a pull request with the same head changed meanwhile")
        return others

    def _hear(self, judgement: Judgement) -> Judgement:
        try:
            return hear(self.session, judgement)
        except Closed:
            if judgement.pull.number == self._number:
                raise
            raise Moved("a pull request with the same head was closed meanwhile") from None

    def _take_back(self, judged: list[Judgement]) -> None:
        """Whatever takes a permission away is written first."""
        self._may_have_approved |= any(own_approvals(self.forge, each.reviews) for each in judged)
        if not (self.verdict.approved and self._guarded):
            self._withdraw_status()
        if self._guarded and not self.verdict.approved and self.status and self.status.seen:
            self._fail_in_queue(judged[0].pull)
        for each in judged:
            if not self.mode.observe and not (self._guarded and each.approved_by_us):
                results.dismiss_approvals(self.forge, each.pull.number, each.reviews, each.verdict.language)

    def _write(self, judgement: Judgement) -> tuple[Verdict, str, Tag]:
        """All but the status. Returns the verdict as it was shown, the comment's address and its tag."""
        judgement = judgement._replace(verdict=results.write_label(self.forge, judgement))
        if not self.mode.observe:
            judgement = judgement._replace(verdict=results.request_reviews(self.forge, judgement))
        comment, tag = write_comment(self.session, judgement, self.mode.observe, bool(self._guarded))
        if self._guarded and judgement.approved_by_us:
            if comment.body not in [old.body for old in judgement.comments]:
                self._confirm_no_stop_overwritten(judgement)
            if self.mode.approve:
                results.give_approval(self.forge, judgement)
        return judgement.verdict, comment.url, tag

    def _fail_in_queue(self, pull: PullRequest) -> None:
        """A merge queue's commit that holds it may be green already."""
        for commit in self.forge.queue_commits(target(pull), pull.number):
            status = CommitStatus(self.forge, commit)
            if status.read() and status.green:
                status.write(status_for(self.verdict, pull.url)._replace(state="failure"))

    def _confirm_no_stop_overwritten(self, judgement: Judgement) -> None:
        """No forge updates a comment on condition, so only its status shows that a rival run stopped it."""
        statuses = self.forge.statuses(judgement.pull.head, CONTEXT)
        if contradiction(judgement.ledger, judgement.pull, statuses):
            raise Moved("another run stopped this change meanwhile")
        if self.status:
            self.status.learn(statuses)

    def withdraw(self) -> None:
        self._withdraw_status()
        self._dismiss()

    def _withdraw_status(self) -> None:
        if self.status and self._owns(self.status):
            super().withdraw()

    def _owns(self, status: CommitStatus) -> bool:
        """Outside the guarded branches, only a status from before a retarget is this pull request's."""
        return self._guarded is not False or (
            bool(status.read()) and status.is_about(self.verdict.pull_request)
        )

    def _dismiss(self) -> None:
        if self._may_have_approved and not self.mode.observe:
            reviews = self.forge.reviews(self._number)
            results.dismiss_approvals(self.forge, self._number, reviews, self.verdict.language)

    def fail(self, verdict: Verdict) -> Verdict:
        shown = undoing(verdict, "green stands", lambda: self._show_failure(verdict))
        shown = undoing(shown, "approval stands", self._dismiss)
        with contextlib.suppress(PrjudgeError):
            self._save_stops(verdict)
        return shown

    def _show_failure(self, verdict: Verdict) -> None:
        if self.mode.observe:
            return
        if not (status := self.status):
            raise ForgeError("the pull request's head is not known")
        if self._guarded or (status.read() and status.green and self._owns(status)):
            status.show_failure(verdict, self._new_stop)

    def _save_stops(self, verdict: Verdict) -> None:
        """Otherwise a failure after the model's stop would let the next run ask again."""
        forge, number = self.forge, self._number
        if self._own and self._new_stop:
            comments = forge.comments(number)
            ledger = self.session.read_ledger(number, comments)
            if ledger.history != self.session.stored(number, comments).history:
                judgement = self._own._replace(verdict=verdict, ledger=ledger, comments=comments)
                write_comment(self.session, judgement, self.mode.observe, bool(self._guarded))


def _all_must_pass(judged: list[Judgement]) -> list[Judgement]:
    """A status belongs to a commit, so each pull request on that commit waits for the others."""
    stopped = tuple(each.pull.number for each in judged if not each.verdict.approved)

    def waiting(verdict: Verdict) -> Verdict:
        reasons = (Reason("shared-head", None, Message("shared head", numbers=stopped)), *verdict.reasons)
        return verdict._replace(approved=False, layer="machine", reasons=reasons, cleared_by=())

    return [
        each._replace(verdict=waiting(each.verdict)) if stopped and each.verdict.approved else each
        for each in judged
    ]

"""Publish a pull request's verdict, with those of the others on its head."""

import contextlib

from prjudge.errors import PrjudgeError
from prjudge.forges import ForgeError, PullRequest
from prjudge.publish import results
from prjudge.publish.publication import Mode, Publication, undoing
from prjudge.publish.status import CommitStatus, status_for, stop_tag
from prjudge.pull.confirm import Closed, Moved
from prjudge.pull.judgement import Judgement, hear
from prjudge.pull.ledger import Ledger, stop_key, stored_ledger
from prjudge.pull.marks import own_approvals
from prjudge.pull.session import Rules, Session
from prjudge.render.catalogue import words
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
        # The last judgement, until we have tried to put it into the comment.
        self._unwritten: Judgement | None = None

    def attempt(self) -> Verdict:
        pull, pool = self.forge.pull(self._number), self.session.pool
        if not pull.open:
            raise Closed(f"{pull.url} is closed, so nothing was written: leave out --publish to judge it")
        self.verdict = UNJUDGED._replace(head=pull.head, pull_request=pull.url)
        self._guarded, self.status = None, None if self.mode.observe else CommitStatus(self.forge, pull.head)
        rules = self.session.rules(pull)
        self._guarded = bool(self.status) and rules.guards(pull, pull.base_ref)
        others = pool.submit(self._sharing_head, pull, rules)
        self._unwritten = own = self.judge(pull, rules)
        self.verdict = own.verdict
        judged = [own, *(self.judge(each, rules) for each in self._read(others.result(), pull))]
        judged = _all_must_pass([self._hear(each) for each in judged])
        self.verdict = verdict = judged[0].verdict

        url = self._write_all_but_status(judged)
        tag = stop_tag(verdict) if judged[0].ledger.stop(verdict) else ""
        self.write_and_confirm(status_for(verdict, url, tag) if self._guarded else None, judged, True)
        if verdict.approved and set(self._sharing_head(pull, rules)) - {each.pull.number for each in judged}:
            raise Moved("another pull request was opened on the same head")
        return verdict

    def _sharing_head(self, pull: PullRequest, rules: Rules) -> list[int]:
        """The other open pull requests that the status would speak for."""
        found = self.forge.open_pulls(pull.head) if self._guarded else []
        return sorted(o.number for o in found if o.number != pull.number and rules.guards(pull, o.base_ref))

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

    def _write_all_but_status(self, judged: list[Judgement]) -> str:
        """Whatever takes a permission away comes first. Returns the address of the first one's comment."""
        self._may_have_approved |= any(own_approvals(self.forge, each.reviews) for each in judged)
        if not (self.verdict.approved and self._guarded):
            self._withdraw_status()
        if self._guarded and not self.verdict.approved:
            self._fail_in_queue(judged[0].pull)
        urls = []
        for judgement in judged:
            pull, verdict = judgement.pull, judgement.verdict
            deserves_approval = self._guarded and judgement.approved_by_us
            if not self.mode.observe and not deserves_approval:
                results.dismiss_approvals(self.forge, pull.number, judgement.reviews, verdict.language)
            self._unwritten = None
            comment = results.write_comment(self.forge, judgement, self.mode.observe)
            if deserves_approval and comment.body not in [old.body for old in judgement.comments]:
                self._confirm_no_stop_overwritten(judgement)
            urls.append(comment.url)
            results.write_label(self.forge, pull, verdict)
            if self.mode.approve and deserves_approval:
                results.give_approval(self.forge, judgement)
        return urls[0]

    def _fail_in_queue(self, pull: PullRequest) -> None:
        """A merge queue's commit that holds it may be green already."""
        for commit in self.forge.queue_commits(pull.base_ref, pull.number):
            status = CommitStatus(self.forge, commit)
            if status.read() and status.green:
                status.write(status_for(self.verdict, pull.url)._replace(state="failure"))

    def _confirm_no_stop_overwritten(self, judgement: Judgement) -> None:
        """No forge updates a comment on condition, so only its status shows that a rival run stopped it."""
        verdict, shown = judgement.verdict, self.status and self.status.read()
        if shown and shown.description.endswith(stop_tag(verdict)) and not judgement.ledger.stop(verdict):
            stop = f"{stop_key(verdict)} {words('rival stop', verdict.language)}"
            self.session.add_to_ledger(judgement.pull.number, Ledger(stops=(stop,)))
            raise Moved("another run stopped this change meanwhile")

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
            status.show_failure(verdict)

    def _save_stops(self, verdict: Verdict) -> None:
        """Otherwise a failure after the model's stop would let the next run ask again."""
        forge, number = self.forge, self._number
        if self._unwritten and self.session.ledgers[number].stops and forge.pull(number).open:
            comments = forge.comments(number)
            ledger = self.session.read_ledger(number, comments)
            if ledger.stops != stored_ledger(forge, comments).stops:
                judgement = self._unwritten._replace(verdict=verdict, ledger=ledger, comments=comments)
                results.write_comment(forge, judgement, self.mode.observe)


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

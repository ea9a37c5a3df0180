"""Judge a pull request and publish the result, so that green never outlives its reason."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.forges import Comment, ForgeError, PullRequest
from prjudge.publish import results
from prjudge.publish.guard import Closed, Moved
from prjudge.publish.results import CommitStatus
from prjudge.publish.standing import Referee, Rules, Standing
from prjudge.verdict import UNJUDGED, Reason, Verdict

ATTEMPTS = 3


class Mode(NamedTuple):
    # Write only the comment and the label.
    observe: bool = False
    # Also give an APPROVE review.
    approve: bool = False


def publish(referee: Referee, number: int, mode: Mode, head_hint: str | None = None) -> Verdict:
    """Raises only Closed. `head_hint` lets a green be withdrawn even if the pull request cannot be read."""
    run = _Run(referee, number, mode, head_hint)
    try:
        return until_unmoved(run.attempt, run.withdraw)
    except Closed:
        raise
    except (Exception, KeyboardInterrupt) as error:
        return run.fail(error)


def until_unmoved(attempt: Callable[[], Verdict], withdraw: Callable[[], None]) -> Verdict:
    """Drop a result whose ground has moved and start again, a bounded number of times."""
    for _ in range(ATTEMPTS):
        try:
            return attempt()
        except Moved as moved:
            withdraw()
            why = moved
    raise ForgeError(f"gave up after {ATTEMPTS} tries, since {why}: run prjudge again")


class _Run:
    def __init__(self, referee: Referee, number: int, mode: Mode, head_hint: str | None):
        self._referee, self._forge, self._number, self._mode = referee, referee.forge, number, mode
        self._status = CommitStatus(self._forge, head_hint) if head_hint and not mode.observe else None
        # Whether this pull request gets a status. None until the policy has been read.
        self._guarded: bool | None = None
        self._may_have_approved = mode.approve
        self._verdict = UNJUDGED._replace(head=head_hint)
        # The last judgement, until we have tried to put it into the comment.
        self._unwritten: Standing | None = None

    def attempt(self) -> Verdict:
        forge, referee = self._forge, self._referee
        pull = forge.pull(self._number)
        if not pull.open:
            raise Closed(f"{pull.url} is closed, so nothing was written: leave out --publish to judge it")
        self._verdict = UNJUDGED._replace(head=pull.head, pull_request=pull.url)
        self._guarded, self._status = None, None if self._mode.observe else CommitStatus(forge, pull.head)
        reading = referee.pool.submit(self._status.read) if self._status else None
        try:
            rules = referee.rules(pull)
        finally:
            if reading:
                reading.exception()
        self._guarded = bool(self._status) and rules.guards(pull, pull.base_ref)
        if reading:
            reading.result()

        others = referee.pool.submit(self._sharing_head, pull, rules)
        self._unwritten = own = referee.judge(pull, rules, self.withdraw)
        self._verdict = own.verdict
        judged = [
            own,
            *(referee.judge(each, rules, self.withdraw) for each in self._read(others.result(), pull)),
        ]
        standings = _all_must_pass([self._hear(each) for each in judged])
        self._verdict = verdict = standings[0].verdict

        self._write(standings)
        self._confirm(standings)
        return verdict

    def _sharing_head(self, pull: PullRequest, rules: Rules) -> list[int]:
        """The other open pull requests that the status would speak for."""
        found = self._forge.open_pulls(pull.head) if self._guarded else []
        return sorted(o.number for o in found if o.number != pull.number and rules.guards(pull, o.base_ref))

    def _read(self, numbers: list[int], pull: PullRequest) -> list[PullRequest]:
        others = [self._forge.pull(number) for number in numbers]
        if any(not other.open or other.head != pull.head for other in others):
            raise Moved("a pull request with the same head changed meanwhile")
        return others

    def _hear(self, standing: Standing) -> Standing:
        try:
            return self._referee.hear(standing)
        except Closed:
            if standing.pull.number == self._number:
                raise
            raise Moved("a pull request with the same head was closed meanwhile") from None

    def _write(self, standings: list[Standing]) -> None:
        """Whatever takes a permission away comes first, and success last."""
        verdict, urls = standings[0].verdict, []
        self._may_have_approved |= any(results.own_approvals(self._forge, s.reviews) for s in standings)
        if not (verdict.approved and self._guarded):
            self._withdraw_status()
        for standing in standings:
            pull, own = standing.pull, standing.verdict
            if not self._mode.observe and not self._deserves_approval(own):
                results.dismiss_approvals(self._forge, pull.number, standing.reviews, own.language)
            self._unwritten = None
            comment = results.write_comment(self._forge, standing, self._mode.observe)
            self._confirm_no_stop_overwritten(standing, comment)
            urls.append(comment.url)
            results.write_label(self._forge, pull, own)
            if self._mode.approve and self._deserves_approval(own):
                results.give_approval(self._forge, standing)
        if self._status and self._guarded:
            self._status.write(results.status_for(verdict, urls[0]))

    def _confirm_no_stop_overwritten(self, standing: Standing, comment: Comment) -> None:
        """No forge updates a comment on condition, so a rival's status is the only witness of its stop."""
        rewritten = any(old.id == comment.id and old.body != comment.body for old in standing.comments)
        witness = self._status if self._guarded and rewritten and standing.on_the_models_word else None
        if witness and witness.newly_stopped(standing.verdict, comment.url):
            self._referee.adopt_stop(standing)
            raise Moved("another run stopped this change meanwhile")

    def _confirm(self, standings: list[Standing]) -> None:
        """After the last write, read once more all that it rests on."""
        pool, first = self._referee.pool, standings[0]
        read_back = pool.submit(self._status.read_back) if self._status and self._guarded else None
        others = pool.submit(self._sharing_head, first.pull, first.rules) if first.verdict.approved else None
        try:
            for standing in standings:
                # Merged on our word, most likely.
                with contextlib.suppress(Closed):
                    self._referee.recheck(standing, commented=True)
        finally:
            if read_back:
                read_back.exception()
        if read_back:
            read_back.result()
        if others and set(others.result()) - {each.pull.number for each in standings}:
            raise Moved("another pull request was opened on the same head")

    def _deserves_approval(self, verdict: Verdict) -> bool:
        return bool(self._guarded) and verdict.approved and not verdict.cleared_by

    def withdraw(self) -> None:
        """Take back what cannot be confirmed at once."""
        self._withdraw_status()
        self._dismiss()

    def _withdraw_status(self) -> None:
        if self._status and self._owns(self._status):
            self._status.withdraw(self._verdict.language)

    def _owns(self, status: CommitStatus) -> bool:
        """Outside the guarded branches, only a status from before a retarget is this pull request's."""
        return self._guarded is not False or status.is_about(self._verdict.pull_request)

    def _dismiss(self) -> None:
        if self._may_have_approved and not self._mode.observe:
            reviews = self._forge.reviews(self._number)
            results.dismiss_approvals(self._forge, self._number, reviews, self._verdict.language)

    def fail(self, error: BaseException) -> Verdict:
        """Leave nothing green, or say that something may be."""
        failed = self._referee.failed(self._verdict, error)
        verdict = results.undoing(failed, "green status", lambda: self._show_failure(failed))
        verdict = results.undoing(verdict, "approval by prjudge", self._dismiss)
        with contextlib.suppress(PrjudgeError):
            self._save_stops(failed)
        return verdict

    def _show_failure(self, verdict: Verdict) -> None:
        if self._mode.observe:
            return
        if not (status := self._status):
            raise ForgeError("the pull request's head is not known")
        if self._guarded or (status.read() and status.green and self._owns(status)):
            status.show_failure(verdict)

    def _save_stops(self, verdict: Verdict) -> None:
        """Otherwise a failure after the model's stop would let the next run roll again."""
        forge, number = self._forge, self._number
        if self._unwritten and self._referee.learnt[number].stops and forge.pull(number).open:
            comments = forge.comments(number)
            ledger = self._referee.ledger(number, comments)
            standing = self._unwritten._replace(verdict=verdict, ledger=ledger, comments=comments)
            results.write_comment(forge, standing, self._mode.observe)


def _all_must_pass(standings: list[Standing]) -> list[Standing]:
    """A status belongs to a commit, so each pull request on that commit waits for the others."""
    stopped = [str(each.pull.number) for each in standings if not each.verdict.approved]
    message = f"pull request {', '.join(stopped)} has the same head commit, and is not approved"

    def waiting(verdict: Verdict) -> Verdict:
        reasons = (Reason("shared-head", None, message), *verdict.reasons)
        return verdict._replace(approved=False, layer="machine", reasons=reasons, cleared_by=())

    return [
        each._replace(verdict=waiting(each.verdict)) if stopped and each.verdict.approved else each
        for each in standings
    ]

"""Judge a pull request and publish the result, so that green never outlives its reason."""

from typing import NamedTuple

from prjudge.errors import PrjudgeError, explain
from prjudge.forges import ForgeError, PullRequest
from prjudge.publish import results
from prjudge.publish.guard import Closed, Moved
from prjudge.publish.ledger import Ledger
from prjudge.publish.results import CommitStatus
from prjudge.publish.standing import Bench, Rules, Standing
from prjudge.verdict import UNJUDGED, Reason, Verdict

ATTEMPTS = 3


class Mode(NamedTuple):
    # Write only the comment and the label.
    observe: bool = False
    # Also give an APPROVE review.
    approve: bool = False


def publish(bench: Bench, number: int, mode: Mode, head_hint: str | None = None) -> Verdict:
    """Raises only Closed. `head_hint` lets a green be withdrawn even if the pull request cannot be read."""
    run = _Run(bench, number, mode, head_hint)
    try:
        for _ in range(ATTEMPTS):
            try:
                return run.attempt()
            except Moved as moved:
                run.withdraw()
                why = moved
        raise ForgeError(f"gave up after {ATTEMPTS} tries, since {why}: run prjudge again")
    except Closed:
        raise
    except (Exception, KeyboardInterrupt) as error:
        return run.fail(error)


class _Run:
    def __init__(self, bench: Bench, number: int, mode: Mode, head_hint: str | None):
        self._bench, self._forge, self._number, self._mode = bench, bench.forge, number, mode
        self._status = CommitStatus(self._forge, head_hint) if head_hint and not mode.observe else None
        # Whether this pull request gets a status. None until the policy has been read.
        self._guarded: bool | None = None
        self._may_have_approved = mode.approve
        self._verdict = UNJUDGED._replace(head=head_hint)

    def attempt(self) -> Verdict:
        forge, bench = self._forge, self._bench
        pull = forge.pull(self._number)
        if not pull.open:
            raise Closed(f"{pull.url} is closed, so nothing was written: leave out --publish to judge it")
        self._verdict = UNJUDGED._replace(head=pull.head, pull_request=pull.url)
        self._guarded, self._status = None, None if self._mode.observe else CommitStatus(forge, pull.head)
        reading = bench.pool.submit(self._status.read) if self._status else None
        try:
            rules = bench.rules(pull)
        finally:
            if reading:
                reading.exception()
        self._guarded = bool(self._status) and rules.guards(pull, pull.base_ref)
        if reading:
            reading.result()

        others = bench.pool.submit(self._sharing_head, pull, rules)
        judged = [(pull, *bench.judge(pull, rules, self.withdraw))]
        self._verdict = judged[0][1]
        numbers = others.result()
        judged += [(each, *bench.judge(each, rules, self.withdraw)) for each in self._read(numbers, pull)]
        standings = _all_must_pass([self._hear(each, rules, own, seen) for each, own, seen in judged])
        self._verdict = verdict = standings[0].verdict

        self._write(standings)
        self._confirm(standings, rules, numbers)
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

    def _hear(self, pull: PullRequest, rules: Rules, verdict: Verdict, seen: Ledger) -> Standing:
        try:
            return self._bench.hear(pull, rules, verdict, seen)
        except Closed:
            if pull.number == self._number:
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
            urls.append(results.write_comment(self._forge, standing, self._mode.observe).url)
            results.write_label(self._forge, pull, own)
            if self._mode.approve and self._deserves_approval(own):
                results.give_approval(self._forge, standing)
        if self._status and self._guarded:
            self._status.write(results.status_for(verdict, urls[0]))

    def _confirm(self, standings: list[Standing], rules: Rules, numbers: list[int]) -> None:
        """After the last write, read once more all that it rests on."""
        pool, first = self._bench.pool, standings[0]
        read_back = pool.submit(self._status.read_back) if self._status and self._guarded else None
        others = pool.submit(self._sharing_head, first.pull, rules) if first.verdict.approved else None
        try:
            for standing in standings:
                self._bench.recheck(standing)
        except Closed:
            pass  # Merged on our word, most likely. Closing starts a run of its own for the rest.
        finally:
            if read_back:
                read_back.exception()
        if read_back:
            read_back.result()
        if others and set(others.result()) - set(numbers):
            raise Moved("another pull request was opened on the same head")

    def _deserves_approval(self, verdict: Verdict) -> bool:
        return bool(self._guarded) and verdict.approved and not verdict.cleared_by

    def withdraw(self) -> None:
        """Take back what cannot be confirmed at once."""
        self._withdraw_status()
        self._dismiss()

    def _withdraw_status(self) -> None:
        if self._status and self._status_is_ours():
            self._status.withdraw(self._verdict.language)

    def _status_is_ours(self) -> bool:
        """Outside the guarded branches, only a status from before a retarget is this pull request's."""
        if self._guarded is not False or not self._status:
            return True
        url = (self._status.seen.url if self._status.seen else None) or ""
        return url.partition("#")[0] == self._verdict.pull_request

    def _dismiss(self) -> None:
        if self._may_have_approved and not self._mode.observe:
            reviews = self._forge.reviews(self._number)
            results.dismiss_approvals(self._forge, self._number, reviews, self._verdict.language)

    def fail(self, error: BaseException) -> Verdict:
        """Leave nothing green, or say that something may be."""
        verdict = self._verdict.failed(*explain(error))
        for undo, what in ((self._show_error, "green status"), (self._dismiss, "approval by prjudge")):
            try:
                undo()
            except PrjudgeError as second:
                message = f"could not withdraw any earlier {what}, so it may still stand: {second}"
                verdict = verdict._replace(reasons=(*verdict.reasons, Reason("forge-failed", None, message)))
        return verdict

    def _show_error(self) -> None:
        if self._mode.observe:
            return
        if not self._status:
            raise ForgeError("the pull request's head is not known")
        status, failure = (
            self._status,
            results.status_for(self._verdict.failed("", ""), self._verdict.pull_request),
        )
        if self._guarded:
            try:
                status.write(failure)
            except ForgeError:
                if status.read() and status.green:
                    raise
        elif status.read() and status.green and self._status_is_ours():
            status.write(failure)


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

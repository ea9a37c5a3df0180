"""Judge, write and confirm, so that green never outlives its reason."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.forges import ForgeError, PullRequest, Status
from prjudge.forges.http import together
from prjudge.publish.status import CommitStatus
from prjudge.pull.confirm import Closed, Moved
from prjudge.pull.judgement import Judgement, ask, decide, recall, recheck
from prjudge.pull.session import Rules, Session
from prjudge.verdict import UNJUDGED, Message, Reason, Verdict

TRIES = 3


class Mode(NamedTuple):
    # Write only the comment and the label.
    observe: bool = False
    # Also give an APPROVE review.
    approve: bool = False


class Publication:
    """The way to one commit's status, for a pull request and for a merge queue alike."""

    def __init__(self, session: Session, mode: Mode, commit: str | None):
        self.session, self.forge, self.mode = session, session.forge, mode
        self.status = CommitStatus(self.forge, commit) if commit and not mode.observe else None
        # What is known so far, for a failure to report.
        self.verdict = UNJUDGED._replace(head=commit)

    def run(self) -> Verdict:
        """Drop a result whose ground has moved, and start again. Raises only Closed."""
        try:
            for _ in range(TRIES):
                try:
                    return self.attempt()
                except Moved as moved:
                    self.withdraw()
                    why = moved
            raise ForgeError(f"gave up after {TRIES} tries, since {why}: run prjudge again")
        except Closed:
            raise
        except (Exception, KeyboardInterrupt) as error:
            return self.fail(self.session.failed(self.verdict, error))

    def attempt(self) -> Verdict:
        raise NotImplementedError

    def judge(self, pull: PullRequest, rules: Rules) -> Judgement:
        vouched = rules.guards(pull) and not self.mode.observe
        judgement = recall(self.session, pull, rules, vouched)
        if vouched and self.status and self.status.commit == pull.head:
            self.status.learn(judgement.statuses)
        if judgement.examiner:
            self.withdraw()
            judgement = ask(self.session, judgement)
        return decide(self.session, judgement)

    def write_and_confirm(self, shown: Status | None, grounds: Sequence[Judgement], commented: bool) -> None:
        """Set the status, which is the last write, and then read once more all that it rests on."""
        checks: list[Callable[[], None]] = [partial(self._recheck, each, commented) for each in grounds]
        if self.status and shown:
            self.status.write(shown)
            checks.append(self.status.read_back)
        together(lambda check: check(), checks)

    def _recheck(self, judgement: Judgement, commented: bool) -> None:
        with contextlib.suppress(Closed):  # Merged on our word, most likely.
            recheck(self.session, judgement, commented)

    def withdraw(self) -> None:
        """Take back what cannot be confirmed at once."""
        if self.status:
            self.status.withdraw(self.verdict.language)

    def fail(self, verdict: Verdict) -> Verdict:
        """Leave nothing green, or say that something may be."""
        status = self.status
        return undoing(verdict, "green stands", lambda: status.show_failure(verdict)) if status else verdict


def undoing(verdict: Verdict, message: str, undo: Callable[[], object]) -> Verdict:
    """Take something back after a failure, or have the verdict say that it may still stand."""
    try:
        undo()
    except PrjudgeError as error:
        return may_stand(verdict, Message(message, cause=str(error)))
    return verdict


def may_stand(verdict: Verdict, message: Message) -> Verdict:
    return verdict._replace(reasons=(*verdict.reasons, Reason("forge-failed", None, message)))

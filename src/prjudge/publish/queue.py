"""A merge queue's commit is green only if it holds a pull request, and all that it holds pass now."""

from prjudge.forges import PullSummary
from prjudge.publish.many import publish_each
from prjudge.publish.publication import Mode, Publication
from prjudge.publish.status import status_for
from prjudge.pull.confirm import Closed, Moved
from prjudge.pull.judgement import Judgement, hear
from prjudge.pull.session import Session
from prjudge.pull.subject import target
from prjudge.verdict import UNJUDGED, Message, Reason, Verdict


def publish_queue(session: Session, branch: str, commit: str, mode: Mode) -> Verdict:
    publication = _QueuePublication(session, mode, commit, branch)
    verdict = publication.run()
    # Left green and with no record of the stop, they could be queued again until the model passes them.
    list(publish_each(session, list(publication.stopped.values()), mode))
    return verdict


class _QueuePublication(Publication):
    def __init__(self, session: Session, mode: Mode, commit: str, branch: str):
        super().__init__(session, mode, commit)
        self._branch, self._commit = branch, commit
        self.stopped: dict[int, PullSummary] = {}

    def attempt(self) -> Verdict:
        held = {each: self._judge(each) for each in self.forge.queued_pulls(self._branch, self._commit)}
        verdict = _verdict(held, self._branch)._replace(head=self._commit)
        if verdict.approved:
            self.write_and_confirm(status_for(verdict, None), list(held.values()), False)
        else:
            # Pending would hold up the whole queue until it times out.
            self.write_and_confirm(status_for(verdict, None)._replace(state="failure"), [], False)
        return verdict

    def _judge(self, queued: PullSummary) -> Judgement:
        pull = self.forge.pull(queued.number)
        try:
            judgement = hear(self.session, self.judge(pull, self.session.rules(pull)))
        except Closed:
            raise Moved(f"pull request {queued.number} left the queue meanwhile") from None
        if not judgement.verdict.approved:
            self.stopped[queued.number] = queued
        return judgement


def _verdict(held: dict[PullSummary, Judgement], branch: str) -> Verdict:
    faults = [fault for queued, judgement in held.items() if (fault := _fault(queued, judgement, branch))]
    if held and not faults:
        # The commit was made for the last one.
        return list(held.values())[-1].verdict
    failed = any(each.verdict.layer == "error" for each in held.values())
    reasons = tuple(Reason("merge-queue", None, fault) for fault in faults or [Message("queue untraced")])
    return UNJUDGED._replace(layer="error" if failed else "machine", reasons=reasons)


def _fault(queued: PullSummary, judgement: Judgement, branch: str) -> Message | None:
    if (judgement.pull.head, target(judgement.pull)) != (queued.head, branch):
        return Message("queue changed", number=queued.number)
    if judgement.verdict.approved:
        return None
    rules = tuple(dict.fromkeys(reason.rule for reason in judgement.verdict.reasons))
    return Message("queue stopped", number=queued.number, rules=rules)

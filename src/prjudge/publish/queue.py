"""A merge queue's commit is green only if it holds a pull request, and all that it holds pass now."""

import contextlib
from functools import partial

from prjudge.forges import PullSummary
from prjudge.publish.guard import Closed, Moved
from prjudge.publish.many import publish_each
from prjudge.publish.publisher import Mode, until_unmoved
from prjudge.publish.results import CommitStatus, status_for, undoing
from prjudge.publish.standing import Referee, Standing
from prjudge.verdict import UNJUDGED, Reason, Verdict


def publish_queue(referee: Referee, branch: str, commit: str, mode: Mode) -> Verdict:
    status = None if mode.observe else CommitStatus(referee.forge, commit)
    withdraw = status.withdraw if status else lambda: None
    stopped: dict[int, PullSummary] = {}

    def stand(queued: PullSummary) -> Standing:
        pull = referee.forge.pull(queued.number)
        try:
            standing = referee.hear(referee.judge(pull, referee.rules(pull), withdraw))
        except Closed:
            raise Moved(f"pull request {queued.number} left the queue meanwhile") from None
        if not standing.verdict.approved:
            stopped[queued.number] = queued
        return standing

    def attempt() -> Verdict:
        held = {queued: stand(queued) for queued in referee.forge.queued_pulls(branch, commit)}
        verdict = _verdict(held, branch)._replace(head=commit)
        if status:
            shown = status_for(verdict, None)
            # Pending would hold up the whole queue until it times out.
            status.write(shown if verdict.approved else shown._replace(state="failure"))
            status.read_back()
            for standing in held.values() if verdict.approved else ():
                with contextlib.suppress(Closed):
                    referee.recheck(standing, commented=False)
        return verdict

    try:
        verdict = until_unmoved(attempt, withdraw)
    except (Exception, KeyboardInterrupt) as error:
        verdict = referee.failed(UNJUDGED._replace(head=commit), error)
        if status:
            verdict = undoing(verdict, "green status", partial(status.show_failure, verdict))
    # Left green and with no record of the stop, they could be queued again until the model passes them.
    list(publish_each(referee, list(stopped.values()), mode))
    return verdict


def _verdict(held: dict[PullSummary, Standing], branch: str) -> Verdict:
    faults = [fault for queued, standing in held.items() if (fault := _fault(queued, standing, branch))]
    if held and not faults:
        # The commit was made for the last one.
        return list(held.values())[-1].verdict
    faults = faults or ["this commit could not be traced to any pull request in the queue"]
    failed = any(each.verdict.layer == "error" for each in held.values())
    reasons = tuple(Reason("merge-queue", None, fault) for fault in faults)
    return UNJUDGED._replace(layer="error" if failed else "machine", reasons=reasons)


def _fault(queued: PullSummary, standing: Standing, branch: str) -> str | None:
    if (standing.pull.head, standing.pull.base_ref) != (queued.head, branch):
        return f"pull request {queued.number} has changed since it was queued"
    if standing.verdict.approved:
        return None
    rules = ", ".join(dict.fromkeys(reason.rule for reason in standing.verdict.reasons))
    return f"pull request {queued.number} is not approved now ({rules})"

"""Events that concern several pull requests: a shared head, new rules, a merge queue."""

import contextlib
from collections.abc import Iterator

from prjudge.errors import explain
from prjudge.forges import Forge, ForgeError, NotFound, PullSummary, Status
from prjudge.policy.load import POLICY_PATHS
from prjudge.policy.owners import CODEOWNERS_PATHS
from prjudge.publish.guard import Closed
from prjudge.publish.publisher import Mode, publish
from prjudge.publish.results import CommitStatus, status_for
from prjudge.publish.standing import Bench, Standing
from prjudge.verdict import UNJUDGED, Reason, Verdict


def publish_each(bench: Bench, pulls: list[PullSummary], mode: Mode) -> Iterator[Verdict]:
    for pull in pulls:
        with contextlib.suppress(Closed):
            yield publish(bench, pull.number, mode, pull.head)


def publish_head(bench: Bench, head: str, mode: Mode) -> Iterator[Verdict]:
    """Every open pull request whose head is this commit."""
    try:
        pulls = bench.forge.open_pulls(head)
    except ForgeError:
        if not mode.observe:
            CommitStatus(bench.forge, head).withdraw()
        raise
    return publish_each(bench, pulls, mode)


def publish_or_pass_on(bench: Bench, number: int, mode: Mode) -> Verdict:
    """Publish one pull request. If it is closed, say so, once those that waited for it are judged again."""
    try:
        return publish(bench, number, mode)
    except Closed:
        list(publish_head(bench, bench.forge.pull(number).head, mode))
        raise


def rules_changed(forge: Forge, before: str, after: str) -> bool:
    """Whether a push changed the policy or CODEOWNERS. If that cannot be told, it did."""
    objects, paths = forge.objects(), (*POLICY_PATHS, *CODEOWNERS_PATHS)
    try:
        return not before.strip("0") or objects.entries(before, paths) != objects.entries(after, paths)
    except NotFound:
        return True


def publish_all(bench: Bench, base_ref: str | None, mode: Mode) -> Iterator[Verdict]:
    """Judge the open pull requests again. Every green goes first, in case this run cannot finish."""
    pulls = [pull for pull in bench.forge.open_pulls() if base_ref in (None, pull.base_ref)]
    green = set()
    for head in () if mode.observe else dict.fromkeys(pull.head for pull in pulls):
        status = CommitStatus(bench.forge, head)
        try:
            if status.read() and status.green:
                green.add(head)
                status.withdraw()
        except ForgeError:
            green.add(head)  # Its own run tries again, and reports what it cannot do.
    return publish_each(bench, sorted(pulls, key=lambda pull: pull.head not in green), mode)


def publish_queue(bench: Bench, branch: str, commit: str, mode: Mode) -> Verdict:
    """A merge queue's commit is green only if it holds a pull request, and all that it holds pass now."""
    status, verdict = CommitStatus(bench.forge, commit), UNJUDGED._replace(head=commit)
    try:
        withdraw = (lambda: None) if mode.observe else status.withdraw
        standings, faults = [], []
        for queued in bench.forge.queued_pulls(branch, commit):
            pull = bench.forge.pull(queued.number)
            rules = bench.rules(pull)
            standings.append(bench.hear(pull, rules, *bench.judge(pull, rules, withdraw)))
            faults += _queue_faults(queued, branch, standings[-1])
        if not standings:
            faults = ["this commit could not be traced to any pull request in the queue"]
        verdict = _queue_verdict(commit, standings, faults)
        if not mode.observe:
            # Pending would hold up the whole queue until it times out.
            shown = status_for(verdict, None)
            status.write(shown if verdict.approved else Status("failure", shown.description))
            status.read_back()
            for standing in standings if verdict.approved else ():
                with contextlib.suppress(Closed):
                    bench.recheck(standing)
    except (Exception, KeyboardInterrupt) as error:
        verdict = verdict.failed(*explain(error))
        try:
            if not mode.observe:
                status.write(status_for(verdict, None))
        except ForgeError as second:
            verdict = verdict.failed(second.rule, f"could not withdraw any earlier green status: {second}")
    return verdict


def _queue_faults(queued: PullSummary, branch: str, standing: Standing) -> list[str]:
    if (standing.pull.head, standing.pull.base_ref) != (queued.head, branch):
        return [f"pull request {queued.number} has changed since it was queued"]
    rules = ", ".join(dict.fromkeys(reason.rule for reason in standing.verdict.reasons))
    return (
        [] if standing.verdict.approved else [f"pull request {queued.number} is not approved now ({rules})"]
    )


def _queue_verdict(commit: str, standings: list[Standing], faults: list[str]) -> Verdict:
    if faults:
        reasons = tuple(Reason("merge-queue", None, fault) for fault in faults)
        failed = any(each.verdict.layer == "error" for each in standings)
        return UNJUDGED._replace(head=commit, layer="error" if failed else "machine", reasons=reasons)
    # The commit was made for the last one.
    return standings[-1].verdict._replace(head=commit)

"""Events that concern several pull requests: a shared head, or new rules."""

import contextlib
from collections.abc import Iterator

from prjudge.errors import PrjudgeError, explain
from prjudge.forges import Forge, ForgeError, PullSummary
from prjudge.policy.load import POLICY_PATHS
from prjudge.policy.owners import CODEOWNERS_PATHS
from prjudge.publish.guard import Closed, own_comments
from prjudge.publish.ledger import KIND, Ledger
from prjudge.publish.publisher import Mode, publish
from prjudge.publish.results import CommitStatus, dismiss_approvals, may_stand, undoing
from prjudge.publish.standing import Referee
from prjudge.verdict import UNJUDGED, Verdict


def publish_each(referee: Referee, pulls: list[PullSummary], mode: Mode) -> Iterator[Verdict]:
    for pull in pulls:
        if referee.cancelled:
            return
        with contextlib.suppress(Closed):
            yield publish(referee, pull.number, mode, pull.head)


def publish_head(referee: Referee, head: str, mode: Mode) -> Iterator[Verdict]:
    """Every open pull request whose head is this commit."""
    try:
        pulls = referee.forge.open_pulls(head)
    except ForgeError as error:
        failed, status = (
            UNJUDGED._replace(head=head).failed(*explain(error)),
            CommitStatus(referee.forge, head),
        )
        return iter([failed if mode.observe else undoing(failed, "green status", status.withdraw)])
    return publish_each(referee, pulls, mode)


def publish_or_pass_on(referee: Referee, number: int, mode: Mode) -> Verdict:
    """Publish one pull request. If it is closed, say so, once those that waited for it are judged again."""
    try:
        return publish(referee, number, mode)
    except Closed:
        list(publish_head(referee, referee.forge.pull(number).head, mode))
        raise


def rules_changed(forge: Forge, before: str, after: str) -> bool:
    """Whether a push changed the policy or CODEOWNERS. If that cannot be told, it did."""
    objects, paths = forge.objects(), (*POLICY_PATHS, *CODEOWNERS_PATHS)
    try:
        return not before.strip("0") or objects.entries(before, paths) != objects.entries(after, paths)
    except PrjudgeError:
        return True


def repair(referee: Referee, pulls: list[PullSummary], mode: Mode) -> None:
    """Withdraw a green beside our comment's stop, as a run leaves it that is killed while it writes."""
    forge = referee.forge
    for pull in () if mode.observe else pulls:
        status = CommitStatus(forge, pull.head)
        if status.read() and status.green and status.is_about(pull.url):
            for marker, comment in own_comments(forge, forge.comments(pull.number), KIND):
                record = Ledger.of(comment.body).record or {}
                if marker.head == pull.head and record.get("verdict") == "needs_human":
                    status.withdraw()
                    dismiss_approvals(forge, pull.number, forge.reviews(pull.number))


def publish_all(referee: Referee, base_ref: str | None, mode: Mode) -> Iterator[Verdict]:
    """Judge the open pull requests again. Every green goes first, in case this run cannot finish."""
    try:
        pulls = [pull for pull in referee.forge.open_pulls() if base_ref in (None, pull.base_ref)]
    except ForgeError as error:
        cause = "the open pull requests are not known, so run this job again"
        return iter([may_stand(UNJUDGED.failed(*explain(error)), "green status", cause)])
    green = set()
    for head in () if mode.observe else dict.fromkeys(pull.head for pull in pulls):
        status = CommitStatus(referee.forge, head)
        try:
            if status.read() and status.green:
                green.add(head)
                status.withdraw()
        except ForgeError:
            green.add(head)  # Its own run tries again, and reports what it cannot do.
    for pull in pulls if mode.approve else ():
        if pull.head in green:
            with contextlib.suppress(ForgeError):
                dismiss_approvals(referee.forge, pull.number, referee.forge.reviews(pull.number))
    return publish_each(referee, sorted(pulls, key=lambda pull: pull.head not in green), mode)

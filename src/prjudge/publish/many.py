"""Events that concern several pull requests: a shared head, or new rules."""

import contextlib
from collections.abc import Iterator, Sequence

from prjudge.errors import PrjudgeError, explain
from prjudge.forges import Forge, ForgeError, PullRequest, PullSummary
from prjudge.policy.load import rule_files
from prjudge.publish.publication import Mode, may_stand, undoing
from prjudge.publish.publisher import publish
from prjudge.publish.results import dismiss_approvals
from prjudge.publish.status import CommitStatus
from prjudge.pull.confirm import Closed
from prjudge.pull.ledger import stored_ledger
from prjudge.pull.session import Session
from prjudge.pull.subject import target
from prjudge.verdict import UNJUDGED, Message, Verdict


def publish_each(
    session: Session, pulls: Sequence[PullRequest | PullSummary], mode: Mode
) -> Iterator[Verdict]:
    for pull in pulls:
        if session.cancelled:
            return
        with contextlib.suppress(Closed):
            yield publish(session, pull.number, mode, pull.head)


def publish_head(session: Session, head: str, mode: Mode) -> Iterator[Verdict]:
    """Every open pull request whose head is this commit."""
    try:
        pulls = session.forge.open_pulls(head)
    except ForgeError as error:
        failed, status = UNJUDGED.failed(*explain(error)), CommitStatus(session.forge, head)
        failed = failed._replace(head=head)
        return iter([failed if mode.observe else undoing(failed, "green stands", status.withdraw)])
    return publish_each(session, pulls, mode)


def publish_or_pass_on(session: Session, number: int, mode: Mode) -> Verdict:
    """Publish one pull request. If it is closed, say so, once those that waited for it are judged again."""
    try:
        return publish(session, number, mode)
    except Closed:
        list(publish_head(session, session.forge.pull(number).head, mode))
        raise


def rules_changed(forge: Forge, before: str, after: str) -> bool:
    """Whether a push changed the policy or CODEOWNERS. If that cannot be told, it did."""
    objects = forge.objects()
    try:
        return not before.strip("0") or rule_files(objects, before) != rule_files(objects, after)
    except PrjudgeError:
        return True


def repair(session: Session, pull: PullRequest | PullSummary, mode: Mode) -> None:
    """Withdraw a green beside our comment's stop, as a run leaves it that is killed while it writes."""
    forge, status = session.forge, CommitStatus(session.forge, pull.head)
    if not mode.observe and status.read() and status.green and status.is_about(pull.url):
        record = stored_ledger(forge, forge.comments(pull.number)).record or {}
        if (record.get("head"), record.get("verdict")) == (pull.head, "needs_human"):
            status.withdraw()
            dismiss_approvals(forge, pull.number, forge.reviews(pull.number))


def publish_all(session: Session, base_ref: str | None, mode: Mode) -> Iterator[Verdict]:
    """Judge the open pull requests again, or those that this branch's rules apply to."""
    try:
        pulls = [pull for pull in session.forge.open_pulls() if base_ref in (None, target(pull))]
    except ForgeError as error:
        return iter([may_stand(UNJUDGED.failed(*explain(error)), Message("greens stand"))])
    return publish_afresh(session, pulls, mode)


def publish_afresh(
    session: Session, pulls: Sequence[PullRequest | PullSummary], mode: Mode
) -> Iterator[Verdict]:
    """Every green goes first, in case this run cannot finish."""
    green = set()
    for head in () if mode.observe else dict.fromkeys(pull.head for pull in pulls):
        status = CommitStatus(session.forge, head)
        try:
            if status.read() and status.green:
                green.add(head)
                status.withdraw()
        except ForgeError:
            green.add(head)  # Its own run tries again, and reports what it cannot do.
    for pull in pulls if mode.approve else ():
        if pull.head in green:
            with contextlib.suppress(ForgeError):
                dismiss_approvals(session.forge, pull.number, session.forge.reviews(pull.number))
    return publish_each(session, sorted(pulls, key=lambda pull: pull.head not in green), mode)

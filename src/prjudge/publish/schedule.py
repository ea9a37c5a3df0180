"""Judge what was waiting for time, and whatever has changed with no event to say so."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from prjudge.errors import PrjudgeError, explain
from prjudge.forges import ForgeError, Snapshot
from prjudge.forges.http import together
from prjudge.publish.many import publish_afresh, publish_each
from prjudge.publish.publication import Mode, may_stand
from prjudge.pull import memory
from prjudge.pull.basis import basis
from prjudge.pull.ledger import SPOILT, stored_ledger
from prjudge.pull.lookups import Lookups
from prjudge.pull.marks import CONTEXT
from prjudge.pull.published import agrees, status_matches
from prjudge.pull.session import Session
from prjudge.record import from_record
from prjudge.releases.watch import has_news
from prjudge.verdict import UNJUDGED, Message, Verdict

Record = Mapping[str, Any]


def publish_due(session: Session, mode: Mode) -> Iterator[Verdict]:
    """The scheduled run."""
    try:
        snapshots = session.forge.snapshots(CONTEXT)
    except ForgeError as error:
        yield may_stand(UNJUDGED.failed(*explain(error)), Message("greens stand"))
        return
    settled = together(lambda snapshot: _is_settled(session, snapshot, mode), snapshots)
    due = [snapshot for snapshot, done in zip(snapshots, settled, strict=True) if not done]
    green = [each for each in snapshots if each not in due and _record(session, each)["verdict"] == "approve"]
    due += _with_another_base(session, green)
    watched = [(each, _record(session, each)["basis"]["releases"]) for each in green if each not in due]
    unlisted = [each for each, releases in watched if releases and not releases["versions"]]
    failures = []
    for snapshot, releases in watched:
        try:
            if (
                releases
                and releases["versions"]
                and has_news(releases, session.settings.environ, session.forge)
            ):
                due.append(snapshot)
        except SPOILT:
            due.append(snapshot)
        except PrjudgeError as error:
            # Nothing says that these greens have lost their reason, so they stand, and the run fails.
            failures.append(UNJUDGED.failed("lookup-failed", str(error)))
            break
    _keep_answers(session, snapshots, [*due, *unlisted], mode)
    yield from publish_afresh(session, [snapshot.pull for snapshot in due], mode)
    yield from publish_each(session, [snapshot.pull for snapshot in unlisted], mode)
    yield from failures


def publish_unsound_greens(session: Session, mode: Mode) -> Iterator[Verdict]:
    """After a branch has moved: each green that is now another change, or that stands beside a stop."""
    snapshots = [] if mode.observe else session.forge.snapshots(CONTEXT)
    green = [each for each in snapshots if each.status and each.status.state == "success"]
    green = [each for each in green if _record(session, each).get("head") == each.pull.head]
    stopped = [each for each in green if _record(session, each).get("verdict") != "approve"]
    due = [
        each for each in stopped if each.status and (each.status.url or "").startswith(f"{each.pull.url}#")
    ]
    due += _with_another_base(session, [each for each in green if each not in stopped])
    _keep_answers(session, snapshots, due, mode)
    return publish_afresh(session, [snapshot.pull for snapshot in due], mode)


def _record(session: Session, snapshot: Snapshot) -> Record:
    return stored_ledger(session.forge, snapshot.comments).record or {}


def _with_another_base(session: Session, snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Once its base has taken in some of its commits, or was rewritten, a pull request is another change."""
    judged = [(each, _record(session, each).get("base")) for each in snapshots]
    moved = [(each, base) for each, base in judged if base != each.pull.base_tip]
    now = session.forge.merge_bases([(each.pull.base_tip, each.pull.head) for each, _ in moved])
    return [each for (each, base), today in zip(moved, now, strict=True) if not base or base != today]


def _is_settled(session: Session, snapshot: Snapshot, mode: Mode) -> bool:
    """Whether the pull request, its rules and its people are as they were. If that cannot be told, no."""
    pull, status, reviews, comments = snapshot
    try:
        rules, record = session.rules(pull), _record(session, snapshot)
        enforced = rules.guards(pull) and not mode.observe
        if record["enforced"] != enforced or _is_due(session, record, snapshot):
            return False
        if enforced and not (status and status_matches(record, status) and agrees(record, status)):
            return False
        then, lookups = record["basis"], Lookups(session.forge, pull.number)
        now = basis(lookups, pull, rules, (reviews, comments), then["stopped"], then["questions"])
        return bool(then == now | {"releases": then["releases"]})
    except (PrjudgeError, *SPOILT):
        return False


def _is_due(session: Session, record: Record, snapshot: Snapshot) -> bool:
    verdict = from_record(record)
    rules = {reason.rule for reason in verdict.reasons}
    times = [datetime.fromisoformat(reason.until).timestamp() for reason in verdict.reasons if reason.until]
    return not verdict.approved and (
        (bool(times) and max(times) <= session.now())
        or (verdict.layer == "error" and "bad-policy" not in rules)
        or "shared-head" in rules
        or ("no-model" in rules and bool(session.settings.examiner(session.rules(snapshot.pull).policy)))
    )


def _keep_answers(
    session: Session, snapshots: Sequence[Snapshot], due: Sequence[Snapshot], mode: Mode
) -> None:
    # Those that share a head are judged together.
    heads = {snapshot.pull.head for snapshot in due}
    for snapshot in snapshots:
        if snapshot.pull.head in heads:
            with contextlib.suppress(PrjudgeError, *SPOILT):
                _keep_answer(session, snapshot, mode)


def _keep_answer(session: Session, snapshot: Snapshot, mode: Mode) -> None:
    """With no key to sign with, an answer is still believed if a status of ours was set for its record."""
    forge, pull, record = session.forge, snapshot.pull, _record(session, snapshot)
    verdict = from_record(record)
    failed = verdict.layer == "error" or any(run.error for run in verdict.runs)
    if not verdict.examination or verdict.head != pull.head or failed:
        return
    if session.rules(pull).guards(pull) and not mode.observe:
        ours = (each for each in forge.statuses(pull.head, CONTEXT) if each.by.lower() == forge.me().lower())
        if not any(status_matches(record, status) for status in ours):
            return
    question = memory.question(session, pull.number, verdict, verdict.examination)
    session.answers[question] = verdict.examination._replace(reused=True)

"""The scheduled run: judge what was waiting for time, and whatever has changed with no event to say so."""

import contextlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from prjudge.errors import PrjudgeError, explain
from prjudge.forges import ForgeError, Snapshot
from prjudge.forges.http import together
from prjudge.publish.many import publish_afresh
from prjudge.publish.publication import Mode, may_stand
from prjudge.pull import memory
from prjudge.pull.basis import basis
from prjudge.pull.ledger import SPOILT, stored_ledger
from prjudge.pull.lookups import Lookups
from prjudge.pull.marks import CONTEXT
from prjudge.pull.published import agrees, status_matches
from prjudge.pull.session import Session
from prjudge.record import from_record
from prjudge.verdict import UNJUDGED, Message, Verdict


def publish_due(session: Session, mode: Mode) -> Iterator[Verdict]:
    try:
        snapshots = session.forge.snapshots(CONTEXT)
    except ForgeError as error:
        return iter([may_stand(UNJUDGED.failed(*explain(error)), Message("greens stand"))])
    settled = together(lambda snapshot: _is_settled(session, snapshot, mode), snapshots)
    due = [snapshot for snapshot, done in zip(snapshots, settled, strict=True) if not done]
    # Those that share a head are judged together.
    heads = {snapshot.pull.head for snapshot in due}
    for snapshot in snapshots:
        if snapshot.pull.head in heads:
            with contextlib.suppress(ForgeError, *SPOILT):
                _keep_answer(session, snapshot, mode)
    return publish_afresh(session, [snapshot.pull for snapshot in due], mode)


def _is_settled(session: Session, snapshot: Snapshot, mode: Mode) -> bool:
    """Whether judging it again would change nothing. If that cannot be told, it would."""
    pull, status, reviews, comments = snapshot
    try:
        rules = session.rules(pull)
        record = stored_ledger(session.forge, comments).record or {}
        enforced = rules.guards(pull) and not mode.observe
        if record["enforced"] != enforced or _is_due(session, record, snapshot):
            return False
        if enforced and not (status and status_matches(record, status) and agrees(record, status)):
            return False
        then, lookups = record["basis"], Lookups(session.forge, pull.number)
        return bool(
            then == basis(lookups, pull, rules, (reviews, comments), then["stopped"], then["questions"])
        )
    except (PrjudgeError, *SPOILT):
        return False


def _is_due(session: Session, record: Mapping[str, Any], snapshot: Snapshot) -> bool:
    verdict = from_record(record)
    rules = {reason.rule for reason in verdict.reasons}
    times = [datetime.fromisoformat(reason.until).timestamp() for reason in verdict.reasons if reason.until]
    if verdict.approved:
        return False
    return (
        (bool(times) and max(times) <= session.now())
        or (verdict.layer == "error" and "bad-policy" not in rules)
        or "shared-head" in rules
        or ("no-model" in rules and bool(session.settings.examiner(session.rules(snapshot.pull).policy)))
    )


def _keep_answer(session: Session, snapshot: Snapshot, mode: Mode) -> None:
    """With no key to sign with, an answer is still believed if a status of ours was set for its record."""
    forge, pull = session.forge, snapshot.pull
    record = stored_ledger(forge, snapshot.comments).record or {}
    verdict = from_record(record)
    if not verdict.examination or verdict.head != pull.head or any(run.error for run in verdict.runs):
        return
    if session.rules(pull).guards(pull) and not mode.observe:
        ours = (each for each in forge.statuses(pull.head, CONTEXT) if each.by.lower() == forge.me().lower())
        if not any(status_matches(record, status) for status in ours):
            return
    if verdict.layer != "error":
        question = memory.question(session, pull.number, verdict, verdict.examination)
        session.answers[question] = verdict.examination._replace(reused=True)

"""Our one comment on a pull request: the verdict in words, then the ledger with the published record."""

from collections.abc import Iterator, Sequence
from typing import Any

from prjudge.forges import Comment, ForgeError
from prjudge.publish import guard
from prjudge.pull.confirm import Moved
from prjudge.pull.history import Past, Tag, digest
from prjudge.pull.judgement import Judgement
from prjudge.pull.ledger import MAX_CHARACTERS, Ledger
from prjudge.pull.marks import VERDICT, Marker, own_posts
from prjudge.pull.published import Record, signature
from prjudge.pull.session import Session
from prjudge.record import to_record
from prjudge.render import escape
from prjudge.render.comment import to_markdown
from prjudge.verdict import Usage

_BY_A_MODEL = {
    "business-logic", "defect-probability", "low-confidence", "model-risk", "protected-meaning",
    "stopped-before", "too-many-attempts",
}  # fmt: skip
# These call for no person, so they add no label and are no stop in a report.
NO_STOPS = {"shared-head", "held", "dependency-young"}


def write_comment(
    session: Session, judgement: Judgement, observing: bool, enforced: bool
) -> tuple[Comment, Tag]:
    """Updated in place. Its text depends on the verdict alone, so a re-run writes nothing."""
    forge, pull, verdict = session.forge, judgement.pull, judgement.verdict
    marker = Marker(VERDICT, forge.repo, pull.number, verdict.base or "unknown", pull.head)
    for ledger in _ever_smaller(judgement.ledger, _record(judgement, enforced)):
        hidden = str(
            ledger._replace(signature=signature(session.signer, forge.repo, pull.number, ledger.record or {}))
        )
        if len(hidden) <= MAX_CHARACTERS:
            break
    text = f"{to_markdown(verdict, guard.room(forge, marker) - len(hidden) - 2, observing)}\n\n{hidden}"

    def ours(comments: Sequence[Comment]) -> list[Comment]:
        return own_posts(forge, comments, VERDICT)

    if existing := ours(judgement.comments):
        posted = guard.update(forge, existing[0], marker, text)
    else:
        posted = guard.create(forge, marker, text, ours)
    if posted.comment is None:
        raise ForgeError(f"it is unknown whether the comment on {pull.url} was written: run prjudge again")
    if posted.outcome == "exists" and not existing:
        raise Moved("another run wrote the comment first")
    for twin in existing[1:]:
        guard.delete(forge, twin)
    return posted.comment, tag_for(judgement)._replace(record=digest(ledger.record))


def tag_for(judgement: Judgement) -> Tag:
    history, verdict = judgement.ledger.history, judgement.verdict
    stopped = any(reason.rule in _BY_A_MODEL for reason in verdict.reasons)
    stopped |= any(not finding.fixed for finding in verdict.findings)
    past = Past(history)
    return Tag(
        judgement.pull.number, "", len(history), digest(history), stopped, not (past.stops or past.lost)
    )


def _record(judgement: Judgement, enforced: bool) -> Record:
    """Without what differs between two runs that reach the same verdict."""
    verdict, before = judgement.verdict, judgement.ledger.record or {}
    record = to_record(verdict)
    del record["time"], record["reused"]
    if _but_for_commits(before.get("policy")) == _but_for_commits(record["policy"]):
        record["policy"] = before.get("policy")
    stopped = any(reason.rule not in {*NO_STOPS, "draft"} for reason in verdict.reasons)
    record |= {
        "usage": Usage.total(run.usage for run in verdict.runs)._asdict(),
        "first_stopped_head": before.get("first_stopped_head") or (verdict.head if stopped else None),
        "enforced": enforced,
        "basis": judgement.basis and dict(judgement.basis),
    }
    masked: Any = escape.masked(record)
    return dict(masked)


def _but_for_commits(stamp: object) -> object:
    """A branch moves on while the policy in it stays the same."""
    if not isinstance(stamp, dict):
        return stamp
    return {key: _but_for_commits(value) for key, value in stamp.items() if key != "commit"}


def _ever_smaller(ledger: Ledger, record: Record) -> Iterator[Ledger]:
    """Old answers give way first, and the history never."""
    ledger = ledger._replace(record=record)
    yield ledger
    ledger = ledger._replace(findings=ledger.findings[-1:])
    yield ledger
    record = record | {"runs": [], "paths": record["paths"][:100], "bumps": record["bumps"][:100]}
    yield ledger._replace(record=record)
    for most, characters in ((100, 2000), (20, 200), (3, 40)):
        reasons = [each | {"message": each["message"][:characters]} for each in record["reasons"][:most]]
        approvers = [each | {"about": each["about"][:most]} for each in record["approvers"][:most]]
        brief = {"reasons": reasons, "approvers": approvers, "findings": [], "notes": record["notes"][:most]}
        lists = {key: record[key][:most] for key in ("paths", "bumps")}
        yield ledger._replace(findings=(), record=record | brief | lists)

"""The record that our comment publishes, for `prjudge status`, the schedule and an audit."""

import contextlib
import hmac
import json
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.forges import Comment, Forbidden, Forge, PullRequest, Status
from prjudge.pull.history import Tag, digest
from prjudge.pull.ledger import SPOILT, Ledger, Signer
from prjudge.pull.marks import CONTEXT, VERDICT, Marker
from prjudge.record import from_record, to_record
from prjudge.verdict import UNJUDGED

Record = dict[str, Any]
POLL_SECONDS = 10


class Published(NamedTuple):
    record: Record | None
    # "none": it carries no signature. "unchecked": we hold no key, or another than the one that signed.
    signature: Literal["valid", "invalid", "none", "unchecked"] = "none"


class NoVerdict(PrjudgeError):
    rule = "no-verdict"


def signature(signer: Signer, repo: str, number: int, record: Mapping[str, Any]) -> str:
    code = signer.code(("record", repo.lower(), number), json.dumps(record, sort_keys=True))
    return f"{signer.key_id} {code}" if signer.key else ""


def read_published(body: str, repo: str, number: int, signer: Signer) -> Published:
    """What a comment says, which any writer may have edited."""
    ledger = Ledger.of(body)
    record = dict(ledger.record) if ledger.record else None
    if not (record and ledger.signature):
        return Published(record)
    if not signer.key or ledger.signature.partition(" ")[0] != signer.key_id:
        return Published(record, "unchecked")
    valid = hmac.compare_digest(ascii(ledger.signature), ascii(signature(signer, repo, number, record)))
    return Published(record, "valid" if valid else "invalid")


def status_matches(record: Mapping[str, Any], status: Status) -> bool | None:
    """Whether the status was set for exactly this record. None if it names no record, as 0.1.0's do not."""
    named = [tag.record for tag in Tag.all_in(status.description) if tag.record]
    return digest(record) in named if named else None


def agrees(record: Mapping[str, Any], status: Status) -> bool:
    return (status.state == "success") == (record.get("verdict") == "approve")


def published_record(
    forge: Forge, number: int, wait_seconds: float = 0, sleep: Callable[[float], None] = time.sleep
) -> Record:
    """The record for the pull request's head as it is now. It needs only a token that reads."""
    while True:
        pull = forge.pull(number)
        if record := _find(forge, pull):
            return record
        if wait_seconds <= 0 or not pull.open:
            raise NoVerdict(f"prjudge has published no verdict on {pull.head[:12]}, the head of {pull.url}")
        sleep(min(POLL_SECONDS, wait_seconds))
        wait_seconds -= POLL_SECONDS


def _find(forge: Forge, pull: PullRequest) -> Record | None:
    status = forge.status(pull.head, CONTEXT)
    for comment in forge.comments(pull.number):
        marker = Marker.of(comment.body)
        stored = Ledger.of(comment.body).record if marker and marker.kind == VERDICT else None
        if stored and stored.get("head") == pull.head and _is_believed(forge, pull, comment, stored, status):
            with contextlib.suppress(*SPOILT):
                # 0.1.0 stored no messages.
                reasons = [{"message": f"see {comment.url}", **each} for each in stored["reasons"]]
                record = to_record(
                    from_record({**stored, "reasons": reasons})._replace(pull_request=pull.url)
                )
                return record | {
                    key: stored[key] for key in ("usage", "version", "enforced") if key in stored
                }
    if status and status.state == "error":
        failed = UNJUDGED._replace(head=pull.head, pull_request=pull.url)
        return to_record(
            failed.failed("forge-failed", "the last run could not publish a verdict: see its log")
        )
    return None


def _is_believed(
    forge: Forge, pull: PullRequest, comment: Comment, record: Mapping[str, Any], status: Status | None
) -> bool:
    """Anyone can post a look-alike, and a writer can edit ours. So wherever there is a status, it decides."""
    if status and any(tag.number == pull.number for tag in Tag.all_in(status.description)):
        return bool(status_matches(record, status)) and agrees(record, status)
    if record.get("enforced"):
        return False
    if status and "enforced" not in record:
        # As 0.1.0 left them.
        return status.url == comment.url and agrees(record, status)
    # A coding agent's token is not the workflow's, so the login that posts is not known.
    author = comment.author
    if author.login == pull.author.login:
        return author.login == forge.actions_login
    with contextlib.suppress(Forbidden):
        return author.bot or forge.can_write(author.login)
    return False

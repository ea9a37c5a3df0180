"""The record of one merged pull request, checked against its status history and our signature.

A writer can edit our comment, but cannot alter a status that the forge has stored, nor sign without the key.
"""

from collections.abc import Collection, Sequence

from prjudge.forges import Comment, MergedPull, Status
from prjudge.jsonl import Json
from prjudge.pull.history import Tag
from prjudge.pull.ledger import Signer
from prjudge.pull.marks import VERDICT, Marker
from prjudge.pull.published import Published, agrees, read_published, status_matches
from prjudge.record import to_record
from prjudge.render.escape import json_line
from prjudge.report.entries import to_entry
from prjudge.verdict import UNJUDGED

_NO_VERDICT = "no verdict of prjudge was found for the commit that merged"
_TAMPERED = "the record in the comment is missing, or disagrees with its signature or the commit's statuses"


def verdict_comments(pull: MergedPull) -> list[Comment]:
    """By anyone: only those by our own login count."""
    marked = ((Marker.of(comment.body), comment) for comment in pull.comments)
    return [
        comment
        for marker, comment in marked
        if marker and (marker.kind, marker.number) == (VERDICT, pull.number)
    ]


def audited(
    repo: str, pull: MergedPull, statuses: Sequence[Status], ours: Collection[str], signer: Signer
) -> Json:
    """`ours` are the logins that prjudge posts as, in small letters."""
    comment = next((each for each in verdict_comments(pull) if each.author.login.lower() in ours), None)
    stored, signature = (
        read_published(comment.body, repo, pull.number, signer) if comment else Published(None)
    )
    record = _readable(stored, pull.head)
    before = [status for status in statuses if status.at <= pull.merged_at]
    last = before[-1] if before else None
    green = last is not None and last.state == "success"
    # From the merge on. A run that was under way may have set one more.
    final = [
        status
        for status in statuses[max(len(before) - 1, 0) :]
        if _is_ours(status, ours) and _is_about(status, pull)
    ]
    if signature == "invalid":
        tampered = True
    elif green and last in final:
        tampered = not (record and _is_vouched_for(record, final))
    else:
        # A run that failed leaves the comment of an earlier one.
        earlier = [status for status in statuses if _is_ours(status, ours) and _is_about(status, pull)]
        tampered = bool(record and earlier and signature != "valid" and not _is_vouched_for(record, earlier))
    flags = {
        "tampered": tampered,
        "foreign-green": bool(last and green and not _is_ours(last, ours)),
        "no-green": not green,
        "no-verdict": not record and not tampered,
    }
    if tampered or not record:
        untrusted = UNJUDGED._replace(base=_first_parent(pull), head=pull.head)
        failure = ("tampered", _TAMPERED) if tampered else ("no-verdict", _NO_VERDICT)
        record = to_record(untrusted.failed(*failure))
    audit = {
        "flags": [flag for flag, raised in flags.items() if raised],
        # A record of an earlier head may be well signed, which says nothing of this one.
        "signature": "none" if flags["no-verdict"] else signature,
        "status": last and last.state,
        "status_by": last and last.by,
        "base_ref": pull.base_ref,
        "merge_commit": pull.merge_commit,
        "merged_by": pull.merged_by,
        "commits": len(pull.commits),
    }
    about = {"repository": repo, "pull_request": pull.url, "subject": pull.title, "date": pull.merged_at}
    # A comment has no say in what only this command, or the clone, can know.
    unknown: Json = {"defect": None, "settled": False, "evidence": [], "skipped": False}
    record = {key: value for key, value in record.items() if key != "basis"}
    return record | about | unknown | {"untouched": _is_untouched(pull, record), "audit": audit}


def _readable(stored: Json | None, head: str) -> Json | None:
    try:
        json_line(stored)
        entry = to_entry(stored or {})
    except (ValueError, RecursionError):
        return None
    return stored if entry.base and entry.head == head else None


def _is_ours(status: Status, ours: Collection[str]) -> bool:
    # Gitea names nobody for a status that its Actions set.
    return not status.by or status.by.lower() in ours


def _is_about(status: Status, pull: MergedPull) -> bool:
    """Several pull requests can have one head."""
    named = any(tag.number == pull.number for tag in Tag.all_in(status.description))
    return named or (status.url or "").partition("#")[0] == pull.url


def _is_vouched_for(record: Json, statuses: Sequence[Status]) -> bool:
    """By its digest. The statuses of 0.1.0 have none, so only their state can be compared."""
    matches = [status_matches(record, status) for status in statuses]
    if all(match is None for match in matches):
        return any(agrees(record, status) for status in statuses)
    return any(matches)


def _first_parent(pull: MergedPull) -> str:
    parents = (parent for each in pull.commits.values() for parent in each)
    return next((parent for parent in parents if parent not in pull.commits), pull.head)


def _is_untouched(pull: MergedPull, record: Json) -> bool | None:
    """Whether it merged with no comment or further change. None if it never went to a person."""
    stage, first_stopped = to_entry(record).stage, record.get("first_stopped_head")
    if stage == "error":
        return None
    if stage in ("pass", "inert"):
        # If it was stopped at first, a change was what got it through.
        return False if first_stopped else None
    return not (_was_discussed(pull) or _was_changed(pull, first_stopped or pull.head))


def _was_discussed(pull: MergedPull) -> bool:
    said = (each for each in (*pull.comments, *pull.inline_comments) if not each.author.bot)
    reviews = (each for each in pull.reviews if not (each.author.bot or Marker.of(each.body)))
    return any(
        not (Marker.of(each.body) or each.body.strip().startswith("/prjudge ")) for each in said
    ) or any(review.state != "approved" or review.body.strip() for review in reviews)


def _was_changed(pull: MergedPull, stopped_at: str) -> bool:
    """Merging the base in is no change. Whatever cannot be told apart from one, such as a rebase, is."""
    parents, head = dict(pull.commits), pull.head
    while head != stopped_at and len(pair := parents.pop(head, ())) == 2 and pair[1] not in parents:
        head = pair[0]
    return head != stopped_at

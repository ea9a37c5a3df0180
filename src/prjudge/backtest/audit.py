"""The record of one merged pull request, checked against its status history and our signature.

A writer can edit our comment, but cannot alter a status that the forge has stored, nor sign without the key.
"""

from collections.abc import Collection, Sequence

from prjudge.forges import Comment, MergedPull, Status
from prjudge.jsonl import Json
from prjudge.pull.ledger import Signer
from prjudge.pull.marks import VERDICT, Marker
from prjudge.pull.published import published_record, status_matches
from prjudge.record import SCHEMA, to_record
from prjudge.render.escape import json_line
from prjudge.report.entries import to_entry
from prjudge.verdict import UNJUDGED

_NO_VERDICT = "no verdict of prjudge was found for the commit that merged"
_TAMPERED = "the record in the comment disagrees with its signature or with the commit's statuses"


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
        published_record(comment.body, repo, pull.number, signer) if comment else (None, "none")
    )
    record = _readable(stored, pull.head)
    last = next((status for status in reversed(statuses) if status.at <= pull.merged_at), None)
    # Gitea names nobody for a status that its Actions set.
    own = [status for status in statuses if not status.by or status.by.lower() in ours]
    green = last is not None and last.state == "success"
    about_it = [
        status for status in own if (status.url or "").partition("#")[0].partition("?")[0] == pull.url
    ]
    tampered = signature == "invalid" or (
        green and last in about_it and not (record and record["verdict"] == "approve")
    )
    if record and about_it and signature != "valid":
        tampered |= not any(_agrees(record, status) for status in about_it)
    flags = {
        "tampered": tampered,
        "foreign-green": green and last not in own,
        "no-green": not green,
        "no-verdict": not record and not tampered,
    }
    if tampered or not record:
        untrusted = UNJUDGED._replace(base=_first_parent(pull), head=pull.head)
        failure = ("tampered", _TAMPERED) if tampered else ("no-verdict", _NO_VERDICT)
        record = to_record(untrusted.failed(*failure))
    audit = {
        "flags": [flag for flag, raised in flags.items() if raised],
        "signature": signature,
        "status": last and last.state,
        "status_by": last and last.by,
        "base_ref": pull.base_ref,
        "merge_commit": pull.merge_commit,
        "merged_by": pull.merged_by,
        "commits": len(pull.commits),
    }
    about = {"repository": repo, "pull_request": pull.url, "subject": pull.title, "date": pull.merged_at}
    # A comment has no say in what only this command, or the clone, can know.
    unknown = {"defect": None, "settled": False, "evidence": []}
    return record | about | unknown | {"untouched": _is_untouched(pull, record), "audit": audit}


def _readable(stored: Json | None, head: str) -> Json | None:
    record = {"schema": SCHEMA, **(stored or {})}
    try:
        json_line(record)
        entry = to_entry(record)
    except (ValueError, RecursionError):
        return None
    return record if entry.base and entry.head == head else None


def _agrees(record: Json, status: Status) -> bool:
    exact = status_matches(record, status)
    return (status.state == "success") == (record["verdict"] == "approve") if exact is None else exact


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

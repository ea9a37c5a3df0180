"""The verdicts that prjudge gave a repository's merged pull requests, read back from its comments."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from prjudge.backtest.progress import Progress
from prjudge.backtest.store import Store
from prjudge.forges import Comment, Forge, PullSummary
from prjudge.jsonl import Json
from prjudge.pull.ledger import Ledger
from prjudge.pull.marks import VERDICT, Marker
from prjudge.render.escape import json_line
from prjudge.render.stderr import tell
from prjudge.report.document import counted
from prjudge.report.entries import to_entry


def collect(forge: Forge, out: str, last: int, logins: Collection[str]) -> list[Json]:
    """Add those that `out` lacks, and return all that it then holds."""
    # Whoever collects seldom holds the token that the workflow posted with.
    ours = {login.lower() for login in logins or (forge.actions_login, forge.me())}
    others: Counter[str] = Counter()
    missing, progress = 0, Progress("pull requests")
    with Store(out, {"collected": f"{forge.kind}:{forge.repo.lower()}"}) as store:
        known = {record.get("pull_request") for record in store.records.values()}
        pulls = [pull for pull in islice(forge.merged_pulls(), last) if pull.url not in known]
        for done, pull in enumerate(reversed(pulls), 1):
            comments = forge.comments(pull.number)
            marked = [comment for comment in comments if _is_verdict(comment, pull)]
            own = next((comment for comment in marked if comment.author.login.lower() in ours), None)
            others.update(comment.author.login for comment in marked if not own)
            if record := own and _stored_record(own):
                store.add(record | _about(forge, pull, record, comments))
            else:
                missing += 1
            progress(done, len(pulls))
        store.rewrite(())
    if missing:
        tell(f"no verdict of prjudge was found on {counted(missing, 'merged pull request')}")
    if missing and others:
        tell(f"some have one by {others.most_common(1)[0][0]}: if prjudge posts as that, pass it to --login")
    return list(store.records.values())


def _is_verdict(comment: Comment, pull: PullSummary) -> bool:
    marker = Marker.of(comment.body)
    return bool(marker and marker.kind == VERDICT and marker.number == pull.number)


def _stored_record(comment: Comment) -> Json | None:
    """A writer can edit the comment, so it may hold anything."""
    record = {"schema": 1, **(Ledger.of(comment.body).record or {})}
    try:
        json_line(record)
        return record if all(to_entry(record).key) else None
    except (ValueError, RecursionError):
        return None


def _about(forge: Forge, pull: PullSummary, record: Json, comments: Sequence[Comment]) -> Json:
    if to_entry(record).stage in ("pass", "inert"):
        # If it was stopped at first, a change was what got it through.
        untouched = False if record.get("first_stopped_head") else None
    else:
        stopped_at = record.get("first_stopped_head") or record["head"]
        untouched = not (_was_discussed(forge, pull, comments) or _was_changed(forge, pull, stopped_at))
    about = {"repository": forge.repo, "pull_request": pull.url, "subject": forge.pull(pull.number).title}
    return about | {"date": pull.merged_at, "untouched": untouched}


def _was_discussed(forge: Forge, pull: PullSummary, comments: Sequence[Comment]) -> bool:
    def by_a_person(comment: Comment) -> bool:
        return not (
            comment.author.bot or Marker.of(comment.body) or comment.body.strip().startswith("/prjudge ")
        )

    return (
        any(map(by_a_person, comments))
        or any(
            review.state != "approved" or review.body.strip()
            for review in forge.reviews(pull.number)
            if not (review.author.bot or Marker.of(review.body))
        )
        or any(by_a_person(comment) for thread in forge.threads(pull.number) for comment in thread.comments)
    )


def _was_changed(forge: Forge, pull: PullSummary, stopped_at: str) -> bool:
    """Merging the base in is no change. Whatever cannot be told apart from one, such as a rebase, is."""
    if pull.head == stopped_at:
        return False
    parents = {commit.id: commit.parents for commit in forge.commits(pull.number) or ()}
    head = pull.head
    while head != stopped_at and len(pair := parents.pop(head, ())) == 2 and pair[1] not in parents:
        head = pair[0]
    return head != stopped_at

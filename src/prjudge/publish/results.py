"""What a verdict writes on the pull request itself: the comment, the label and our own approval."""

from collections.abc import Sequence
from typing import Any

from prjudge.forges import Comment, Forge, ForgeError, PullRequest, PullReview
from prjudge.publish import guard
from prjudge.publish.guard import confirmed
from prjudge.pull.confirm import Moved
from prjudge.pull.judgement import Judgement
from prjudge.pull.marks import APPROVAL, LABEL, VERDICT, Marker, own_approvals, own_posts
from prjudge.record import to_record
from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.render.comment import to_markdown
from prjudge.render.wording import headline
from prjudge.verdict import Usage, Verdict

_BRIEF = ("schema", "verdict", "route", "layer", "base", "head", "files", "lines", "model", "cleared_by")


def write_comment(forge: Forge, judgement: Judgement, observing: bool) -> Comment:
    """One comment, updated in place. Its text depends on the verdict alone, so a re-run writes nothing."""
    pull, verdict = judgement.pull, judgement.verdict
    marker = Marker(VERDICT, forge.repo, pull.number, verdict.base or "unknown", pull.head)
    ledger = str(judgement.ledger._replace(record=_brief(judgement)))
    room = guard.room(forge, marker) - len(ledger) - 2
    text = f"{to_markdown(verdict, room, observing)}\n\n{ledger}"

    def ours(comments: Sequence[Comment]) -> list[Comment]:
        return own_posts(forge, comments, VERDICT)

    existing = ours(judgement.comments)
    if existing:
        posted = guard.update(forge, existing[0], marker, text)
    else:
        posted = guard.create(forge, marker, text, ours)
    if posted.comment is None:
        raise ForgeError(f"it is unknown whether the comment on {pull.url} was written: run prjudge again")
    if posted.outcome == "exists" and not existing:
        raise Moved("another run wrote the comment first")
    for twin in existing[1:]:
        guard.delete(forge, twin)
    return posted.comment


def _brief(judgement: Judgement) -> Any:
    """The record in short, for `prjudge collect`."""
    verdict, record = judgement.verdict, to_record(judgement.verdict)
    reasons = dict.fromkeys((reason.rule, reason.path) for reason in verdict.reasons)
    first_stopped = (judgement.ledger.record or {}).get("first_stopped_head")
    stopped = verdict.reasons and not any(reason.rule == "draft" for reason in verdict.reasons)
    brief = {key: record[key] for key in _BRIEF} | {
        "reasons": [{"rule": rule, "path": path} for rule, path in list(reasons)[:50]],
        "usage": Usage.total(run.usage for run in verdict.runs)._asdict(),
        "first_stopped_head": first_stopped or (verdict.head if stopped else None),
    }
    return escape.masked(brief)


def write_label(forge: Forge, pull: PullRequest, verdict: Verdict) -> None:
    """The label follows our own verdict: it stays when a person clears, and another's stop adds none."""
    wanted = any(reason.rule != "shared-head" for reason in verdict.reasons)

    def is_right(state: PullRequest) -> bool:
        return wanted == (LABEL in map(str.lower, state.labels))

    if not is_right(pull):
        write = forge.add_label if wanted else forge.remove_label
        confirmed(lambda: write(pull.number, LABEL), lambda: is_right(forge.pull(pull.number)))


def give_approval(forge: Forge, judgement: Judgement) -> None:
    pull, verdict = judgement.pull, judgement.verdict
    marker = Marker(APPROVAL, forge.repo, pull.number, verdict.base or "unknown", pull.head)

    def stands(reviews: Sequence[PullReview]) -> bool:
        return any(Marker.of(review.body) == marker for review in own_approvals(forge, reviews))

    if not stands(judgement.reviews):
        body = f"{marker}\n{escape.prose(headline(verdict))}"
        confirmed(
            lambda: forge.create_review(pull.number, pull.head, body, approve=True),
            lambda: stands(forge.reviews(pull.number)),
        )


def dismiss_approvals(forge: Forge, number: int, reviews: Sequence[PullReview], language: str = "en") -> None:
    def dismiss(review: PullReview) -> None:
        confirmed(
            lambda: forge.dismiss_review(number, review.id, words("dismissed", language)),
            lambda: review.id not in [each.id for each in own_approvals(forge, forge.reviews(number))],
        )

    for review in own_approvals(forge, reviews):
        dismiss(review)

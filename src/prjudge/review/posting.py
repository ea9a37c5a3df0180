"""Write a review to its pull request: one comment, and if asked, its findings on their own lines."""

from collections.abc import Sequence

from prjudge.change import Change
from prjudge.errors import PrjudgeError
from prjudge.forges import Comment, Forge, InlineComment, PullRequest, WriteUnknown
from prjudge.publish.guard import confirmed, create, room, update
from prjudge.pull.confirm import confirm_unmoved
from prjudge.pull.marks import Marker, find_posted, is_us
from prjudge.review.markdown import to_comment, to_inline
from prjudge.review.result import Place, Review
from prjudge.review.stored import SUPERSEDED_ROOM, PostedReview, hidden_line
from prjudge.review.writer import Writer

# The most severe come first, and all are in the comment.
MAX_INLINE = 30
MESSAGES = {
    "posted": "posted",
    "exists": "this change has its review",
    "unknown": "it is unknown whether the review was posted: the forge did not confirm the write",
}


def post_review(
    forge: Forge,
    pull: PullRequest,
    marker: Marker,
    review: Review,
    tickets: str,
    earlier: Sequence[PostedReview],
    inline: Change | None,
) -> tuple[str, str, str | None]:
    """The status, its message and the comment's URL. `inline` is the change whose lines get comments."""
    known = {each.comment.id for each in earlier}

    def rivals(comments: list[Comment]) -> list[Comment]:
        return [each for each in find_posted(forge, marker, comments) if each.id not in known]

    if found := rivals(forge.comments(pull.number)):
        return "exists", MESSAGES["exists"], found[0].url
    hidden = hidden_line(review, tickets)
    text = to_comment(review, room(forge, marker) - len(hidden) - SUPERSEDED_ROOM, forge.file_url)
    posted = create(forge, marker, f"{hidden}\n{text}", rivals)
    message = MESSAGES[posted.outcome]
    if posted.outcome == "posted" and posted.comment:
        try:
            for each in earlier:
                _supersede(forge, each, posted.comment.url, review.language)
        except PrjudgeError as error:
            message += f", but an earlier review is not marked as superseded: {error}"
    if inline and posted.outcome == "posted":
        try:
            _post_inline(forge, pull, marker, review, inline)
        except WriteUnknown:
            message += ", but it is unknown whether its inline comments were"
        except PrjudgeError as error:
            message += f", but without inline comments: {error}"
    return posted.outcome, message, posted.comment.url if posted.comment else None


def _supersede(forge: Forge, old: PostedReview, url: str, language: str) -> None:
    text = old.superseded_by(url, language)
    # One that 0.1.0 filled to the limit is left whole, and so is another login's.
    if text and is_us(forge, old.comment.author) and len(text) <= room(forge, old.marker):
        update(forge, old.comment, old.marker, text)


def _post_inline(forge: Forge, pull: PullRequest, marker: Marker, review: Review, change: Change) -> None:
    # A later review of the same head has other findings.
    last = max((each.finding.number for each in review.assessment.earlier), default=0)
    marker = marker._replace(kind=f"review-inline-after-{last}" if last else "review-inline")

    def is_there() -> bool:
        marked = (each for each in forge.reviews(pull.number) if Marker.of(each.body) == marker)
        return any(each.author.login.lower() == forge.me().lower() for each in marked)

    changed = {Place(file.path, line.number) for file in change.files for line in file.added()}
    findings = [each for each in review.assessment.findings if each.located and each.place in changed]
    findings = [each for each in findings if each.number > last][:MAX_INLINE]
    if not findings or is_there():
        return
    comments = [
        InlineComment(each.place.path, each.place.line, f"{marker}\n{to_inline(review, each)}")
        for each in findings
        if each.place and each.place.line
    ]
    say = Writer(review.language)
    body = f"{marker}\n{say('inline', say.join([each.id for each in findings]))}"
    confirm_unmoved(forge, pull, marker.base)
    confirmed(lambda: forge.create_review(pull.number, pull.head, body, False, comments), is_there)
    if not is_there():
        raise WriteUnknown

"""Write a review to its pull request: one comment, and if asked, its findings on their own lines."""

from prjudge.change import Change
from prjudge.errors import PrjudgeError
from prjudge.forges import Forge, InlineComment, PullRequest, WriteUnknown
from prjudge.publish.guard import confirmed, post_once, room
from prjudge.pull.confirm import confirm_unmoved
from prjudge.pull.marks import Marker
from prjudge.review.markdown import to_comment, to_inline
from prjudge.review.result import Place, Review
from prjudge.review.writer import Writer

# The most severe come first, and all are in the comment.
MAX_INLINE = 30
MESSAGES = {
    "posted": "posted",
    "exists": "this change has its review",
    "unknown": "it is unknown whether the review was posted: the forge did not confirm the write",
}


def post_review(
    forge: Forge, pull: PullRequest, marker: Marker, review: Review, inline: Change | None
) -> tuple[str, str, str | None]:
    """The status, its message and the comment's URL. `inline` is the change whose lines get comments."""
    posted = post_once(forge, marker, to_comment(review, room(forge, marker), forge.file_url))
    message = MESSAGES[posted.outcome]
    if inline and posted.outcome == "posted":
        try:
            _post_inline(forge, pull, marker._replace(kind="review-inline"), review, inline)
        except WriteUnknown:
            message += ", but it is unknown whether its inline comments were"
        except PrjudgeError as error:
            message += f", but without inline comments: {error}"
    return posted.outcome, message, posted.comment.url if posted.comment else None


def _post_inline(forge: Forge, pull: PullRequest, marker: Marker, review: Review, change: Change) -> None:
    def is_there() -> bool:
        marked = (each for each in forge.reviews(pull.number) if Marker.of(each.body) == marker)
        return any(each.author.login.lower() == forge.me().lower() for each in marked)

    changed = {Place(file.path, line.number) for file in change.files for line in file.added()}
    findings = [each for each in review.assessment.findings if each.located and each.place in changed]
    findings = findings[:MAX_INLINE]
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

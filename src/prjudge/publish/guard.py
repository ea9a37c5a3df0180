"""The guarded write that `judge` and `review` share."""

import contextlib
from collections.abc import Callable
from typing import Literal, NamedTuple

from prjudge.forges import Comment, Forge, ForgeError, NotFound, WriteUnknown
from prjudge.pull.confirm import Moved
from prjudge.pull.marks import Marker, find_posted


class Posted(NamedTuple):
    outcome: Literal["posted", "exists", "unknown"]
    # None when the outcome is unknown.
    comment: Comment | None


def post_once(forge: Forge, marker: Marker, text: str) -> Posted:
    """Post `text` under the marker unless that is already there. See `room` for how long it may be."""
    if existing := find_posted(forge, marker):
        return Posted("exists", existing[0])
    return create(forge, marker, text, lambda comments: find_posted(forge, marker, comments))


def create(
    forge: Forge, marker: Marker, text: str, rivals: Callable[[list[Comment]], list[Comment]]
) -> Posted:
    """Post, then read back. Of comments that `rivals` picks, the oldest stays: a racing run may have won."""
    body, created = _body(forge, marker, text), None
    with contextlib.suppress(WriteUnknown):
        created = forge.create_comment(marker.number, body)
    try:
        found = rivals(forge.comments(marker.number))
    except ForgeError:
        return Posted("unknown", None)
    ours = [c for c in found if (c.id == created.id if created else same_text(c.body, body))]
    if not ours or not same_text(ours[-1].body, body):
        return Posted("unknown", None)
    if ours[-1].id == found[0].id:
        return Posted("posted", found[0])
    delete(forge, ours[-1])
    return Posted("exists", found[0])


def update(forge: Forge, comment: Comment, marker: Marker, text: str) -> Posted:
    """Rewrite our comment in place, then read it back."""
    body, sure = _body(forge, marker, text), False
    if same_text(comment.body, body):
        return Posted("exists", comment)
    try:
        with contextlib.suppress(WriteUnknown):
            forge.update_comment(comment.id, body)
            sure = True
        now = forge.comment(comment.id)
    except NotFound:
        raise Moved("our comment was deleted meanwhile") from None
    if same_text(now.body, body):
        return Posted("posted", now)
    if sure:
        raise Moved("someone else rewrote our comment meanwhile")
    return Posted("unknown", None)


def delete(forge: Forge, comment: Comment) -> None:
    with contextlib.suppress(NotFound):
        confirmed(lambda: forge.delete_comment(comment.id), lambda: not forge.comment(comment.id))


def confirmed(write: Callable[[], object], took_effect: Callable[[], bool]) -> None:
    """After a timeout or a 5xx, look instead of sending again."""
    try:
        write()
    except WriteUnknown:
        if not took_effect():
            raise


def room(forge: Forge, marker: Marker) -> int:
    """How many characters of text fit under the marker."""
    return forge.max_comment_characters - len(str(marker)) - 1


def same_text(posted: str, sent: str) -> bool:
    return posted.replace("\r\n", "\n").strip() == sent.strip()


def _body(forge: Forge, marker: Marker, text: str) -> str:
    return f"{marker}\n{text[: room(forge, marker)]}"

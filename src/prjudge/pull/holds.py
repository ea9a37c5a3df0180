"""A writer keeps any pull request from green, by a request for changes or by our label."""

from collections.abc import Sequence

from prjudge.forges import Person, PullRequest, PullReview
from prjudge.pull.lookups import Lookups
from prjudge.pull.marks import LABEL, is_us
from prjudge.verdict import Message, Reason


def last_reviews(reviews: Sequence[PullReview]) -> list[PullReview]:
    """Each person's last approval or request for changes. A plain comment changes neither."""
    last = {review.author.login.lower(): review for review in reviews if review.state != "commented"}
    return [review for review in last.values() if review.state != "dismissed"]


def has_label(pull: PullRequest) -> bool:
    return LABEL in map(str.lower, pull.labels)


def labelled_by(lookups: Lookups, pull: PullRequest) -> Person | None:
    """The person who added the label that it has now. None if it has none, or if a program added it."""
    moves = lookups.moves if has_label(pull) else []
    adders = [move.by for move in moves if move.kind == "label" and move.name.lower() == LABEL]
    person = adders[-1] if adders else None
    return person if person and not person.bot and not is_us(lookups.forge, person) else None


def holds(lookups: Lookups, pull: PullRequest, reviews: Sequence[PullReview]) -> list[Reason]:
    messages = [
        Message("held by review", login=review.author.login)
        for review in last_reviews(reviews)
        if review.state == "changes_requested" and lookups.can_write(review.author.login)
    ]
    if (person := labelled_by(lookups, pull)) and lookups.can_write(person.login):
        messages.append(Message("held by label", login=person.login))
    return [Reason("held", None, message) for message in messages]

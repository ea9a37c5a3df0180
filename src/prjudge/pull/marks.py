"""How we know what we wrote ourselves."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from prjudge.forges import Comment, Forge, Person, PullReview

CONTEXT = "prjudge"
LABEL = "needs_human"
# Kinds of marker.
VERDICT, APPROVAL = "judge", "approval"

Post = TypeVar("Post", Comment, PullReview)


class Marker(NamedTuple):
    """The hidden first line of what we post."""

    kind: str
    repo: str
    number: int
    base: str
    head: str

    def __str__(self) -> str:
        where = f"repo={self.repo} number={self.number} base={self.base} head={self.head}"
        return f"<!-- prjudge v1 kind={self.kind} {where} -->"

    @staticmethod
    def of(body: str) -> "Marker | None":
        """Only the first line counts: other workflows share our login, and may quote anyone's text."""
        found = re.match(
            r"<!-- prjudge v1 kind=(\S+) repo=(\S+) number=(\d{1,18}) base=(\S+) head=(\S+) -->", body
        )
        return Marker(found[1], found[2], int(found[3]), found[4], found[5]) if found else None


def is_us(forge: Forge, person: Person) -> bool:
    return person.login.lower() == forge.me().lower()


def own_posts(forge: Forge, posts: Iterable[Post], kind: str) -> list[Post]:
    """Our own login's comments or reviews with a marker of this kind."""
    return [
        post
        for post in posts
        if (marker := Marker.of(post.body)) and marker.kind == kind and is_us(forge, post.author)
    ]


def own_approvals(forge: Forge, reviews: Iterable[PullReview]) -> list[PullReview]:
    return [review for review in own_posts(forge, reviews, APPROVAL) if review.state == "approved"]


def find_posted(forge: Forge, marker: Marker, comments: Iterable[Comment] | None = None) -> list[Comment]:
    """Our comments with exactly this marker, oldest first."""
    comments = forge.comments(marker.number) if comments is None else comments
    return [each for each in own_posts(forge, comments, marker.kind) if Marker.of(each.body) == marker]

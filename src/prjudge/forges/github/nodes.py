"""GitHub's GraphQL nodes, in our own words."""

from collections.abc import Iterable, Mapping
from typing import Any

from prjudge.forges import Comment, Commit, Move, Person, PullRequest, PullReview, PullSummary, Status

Node = Mapping[str, Any]


def person(actor: Mapping[str, str] | None) -> Person:
    if not actor:
        return Person("ghost")
    # Without the suffix, which GraphQL leaves off, an App could pass for the user of the same name.
    bot = actor["__typename"] == "Bot"
    return Person(actor["login"].removesuffix("[bot]") + "[bot]" if bot else actor["login"], bot)


def summary(node: Node) -> PullSummary:
    return PullSummary(
        node["number"],
        node["url"],
        node["baseRefName"],
        node["headRefOid"],
        _stack_base(node),
    )


def comment(node: Node) -> Comment:
    author, edited = person(node["author"]), node["lastEditedAt"] is not None
    return Comment(int(node["fullDatabaseId"]), node["url"], author, node["body"], node["createdAt"], edited)


def commit(node: Node) -> Commit:
    authors = dict.fromkeys(actor["user"]["login"] for actor in node["authors"]["nodes"] if actor["user"])
    committer = ((node["committer"] or {}).get("user") or {}).get("login")
    parents = tuple(parent["oid"] for parent in node["parents"]["nodes"])
    return Commit(node["oid"], parents, tuple(authors), committer, node["message"], node["committedDate"])


def _stack_base(node: Node) -> str | None:
    return node["stack"]["baseRefName"] if node.get("stack") else None


def pull(repository: Node, node: Node) -> PullRequest:
    # A base that has merged the change, or is gone, is taken as it last stood.
    stands = node["baseRef"] and node["state"] != "MERGED"
    return PullRequest(
        number=node["number"],
        url=node["url"],
        title=node["title"],
        body=node["body"],
        open=node["state"] == "OPEN",
        draft=node["isDraft"],
        author=person(node["author"]),
        assignees=tuple(user["login"] for user in node["assignees"]["nodes"]),
        labels=tuple(label["name"] for label in node["labels"]["nodes"]),
        base_ref=node["baseRefName"],
        base_tip=node["baseRef"]["target"]["oid"] if stands else node["baseRefOid"],
        head_ref=node["headRefName"],
        head=node["headRefOid"],
        fork=node["isCrossRepository"],
        default_branch=repository["defaultBranchRef"]["name"],
        default_tip=repository["defaultBranchRef"]["target"]["oid"],
        private=repository["isPrivate"],
        stack_base=_stack_base(node),
    )


def reviews(found: Iterable[Node]) -> list[PullReview]:
    submitted = (
        PullReview(
            int(node["fullDatabaseId"]),
            person(node["author"]),
            node["state"].lower(),
            node["commit"] and node["commit"]["oid"],
            node["submittedAt"],
            node["body"],
        )
        for node in found
    )
    # GitHub orders them by when their drafts were begun.
    return sorted(submitted, key=lambda review: review.submitted_at)


def status(of_commit: Node) -> Status | None:
    node = (of_commit["status"] or {}).get("context")
    if not node:
        return None
    by = person(node["creator"]).login
    return Status(node["state"].lower(), node["description"] or "", node["targetUrl"], by, node["createdAt"])


def move(node: Node) -> Move:
    at, by = node["createdAt"], person(node["actor"])
    match node["__typename"]:
        case "HeadRefForcePushedEvent":
            return Move("force_push", at, by)
        case "LabeledEvent":
            return Move("label", at, by, node["label"]["name"])
        case "ReviewRequestedEvent":
            asked = node["requestedReviewer"] or {}
            name = f"@{asked['combinedSlug']}" if "combinedSlug" in asked else asked.get("login", "")
            return Move("review_request", at, by, name)
    return Move("retarget", at, by)

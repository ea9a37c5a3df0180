"""A digest of all that a verdict rests on, by which a scheduled run knows that nothing has changed."""

from collections.abc import Iterable, Sequence
from typing import Any

from prjudge.forges import Comment, PullRequest, PullReview
from prjudge.policy.load import rule_files
from prjudge.policy.places import is_codeowners_path
from prjudge.pull.approvers import openers
from prjudge.pull.history import digest
from prjudge.pull.holds import holds, last_reviews
from prjudge.pull.lookups import Lookups
from prjudge.pull.marks import is_us
from prjudge.pull.people import override_comments
from prjudge.pull.session import Rules
from prjudge.pull.subject import owners_commit
from prjudge.render.catalogue import say


def basis(
    lookups: Lookups,
    pull: PullRequest,
    rules: Rules,
    said: tuple[Sequence[PullReview], Sequence[Comment]],
    stopped: bool,
    questions: Iterable[Sequence[str]],
) -> dict[str, Any]:
    """`stopped` is whether approvals and overrides bear on it. `questions` are those of `Lookups`."""
    forge, (reviews, comments), asked = lookups.forge, said, sorted(map(list, questions))
    files = rule_files(forge.objects(), owners_commit(pull))
    facts: list[object] = [
        (pull.head, pull.base_ref, pull.draft, pull.private),
        # No event tells a layer that the one below it was rewritten.
        pull.stack_base and (pull.stack_base, pull.base_tip),
        (rules.policy.stamp.hash, str(rules.error)),
        {path: entry.id for path, entry in files.items() if is_codeowners_path(path)},
        [say(reason.message) for reason in holds(lookups, pull, reviews)],
        [lookups.answer(question) for question in asked],
    ]
    approvals = [
        each.id
        for each in last_reviews(reviews)
        if each.state == "approved" and not is_us(forge, each.author)
    ]
    overrides = [(each.id, each.body, each.edited) for each in override_comments(comments)]
    if stopped and (approvals or overrides):
        retargets = [move.at for move in lookups.moves if move.kind == "retarget"]
        facts += [approvals, overrides, retargets, sorted(openers(pull))]
    return {"stopped": stopped, "questions": asked, "digest": digest(facts)}

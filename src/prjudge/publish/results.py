"""What a verdict writes beside its status and comment: the label, review requests and our own approval."""

from collections.abc import Sequence

from prjudge.forges import Forge, ForgeError, PullReview
from prjudge.policy import plain_name
from prjudge.publish.comment import NO_STOPS
from prjudge.publish.guard import confirmed
from prjudge.pull.approvers import openers
from prjudge.pull.holds import has_label
from prjudge.pull.judgement import Judgement
from prjudge.pull.marks import APPROVAL, LABEL, Marker, own_approvals
from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.render.wording import headline
from prjudge.verdict import Verdict


def write_label(forge: Forge, judgement: Judgement) -> Verdict:
    """The label follows our own verdict, and stays when a person clears it. It is never worth the verdict,
    so a failure becomes a note."""
    number, verdict = judgement.pull.number, judgement.verdict
    wanted = judgement.labelled_by_hand or any(reason.rule not in NO_STOPS for reason in verdict.reasons)
    if wanted != has_label(judgement.pull):
        write = forge.add_label if wanted else forge.remove_label
        try:
            confirmed(lambda: write(number, LABEL), lambda: wanted == has_label(forge.pull(number)))
        except ForgeError as error:
            return verdict.noting("label-not-added" if wanted else "label-not-removed", (str(error),))
    return verdict


def request_reviews(forge: Forge, judgement: Judgement) -> Verdict:
    """Ask each area's reviewers, once: whoever has answered, or was taken off the list, is left alone."""
    pull, verdict = judgement.pull, judgement.verdict
    names = dict.fromkeys(name for each in verdict.approvers if each.kind == "area" for name in each.names)
    # After a failure any area may be touched, and a wait needs nobody.
    if not names or verdict.layer == "error" or verdict.waits_until:
        return verdict
    done = {plain_name(move.name) for move in judgement.lookups.moves if move.kind == "review_request"}
    done |= openers(pull) | {review.author.login.lower() for review in judgement.reviews}
    failed = []
    for name in map(plain_name, names):
        # A token that cannot see teams is not told which one was asked.
        if name not in done and not ("/" in name and "" in done):
            try:
                forge.request_review(pull.number, f"@{name}" if "/" in name else name)
            except ForgeError:
                failed.append(name)
    return verdict.noting("review-not-requested", tuple(failed))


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

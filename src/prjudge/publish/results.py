"""The four things that a verdict writes: status, comment, label and our own approval."""

from collections.abc import Callable, Sequence
from typing import Any

from prjudge.errors import PrjudgeError
from prjudge.forges import Comment, Forge, ForgeError, PullRequest, Review, Status
from prjudge.publish import guard
from prjudge.publish.guard import Marker, Moved, confirmed
from prjudge.publish.ledger import KIND
from prjudge.publish.standing import Standing
from prjudge.record import to_record
from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.render.comment import to_markdown
from prjudge.render.wording import headline
from prjudge.verdict import Reason, Usage, Verdict

CONTEXT = "prjudge"
LABEL = "needs_human"
_APPROVAL = "approval"
_BRIEF = ("schema", "verdict", "route", "layer", "base", "head", "files", "lines", "model", "cleared_by")


def status_for(verdict: Verdict, url: str | None) -> Status:
    return Status(
        ("success", "pending", "error")[verdict.exit_code], escape.line(headline(verdict))[:140], url
    )


class CommitStatus:
    """The status `prjudge` on one commit, as last seen."""

    def __init__(self, forge: Forge, commit: str):
        self._forge, self.commit = forge, commit
        self.seen: Status | None = None
        # False until it has been read, and while a write is in doubt.
        self.known = False

    @property
    def green(self) -> bool:
        return self.seen is not None and self.seen.state == "success"

    def is_about(self, pull_url: str | None) -> bool:
        """Whether it links to this pull request, and so not to another on the same commit."""
        return self.seen is not None and (self.seen.url or "").partition("#")[0] == pull_url

    def read(self) -> Status | None:
        self.seen, self.known = self._forge.status(self.commit, CONTEXT), True
        return self.seen

    def write(self, status: Status) -> None:
        if self.known and self.seen == status:
            return
        self.known = False
        confirmed(lambda: self._forge.set_status(self.commit, CONTEXT, status), lambda: self.read() == status)
        self.seen, self.known = status, True

    def read_back(self) -> None:
        written = self.seen
        if (now := self.read()) is None or written is None or now.state != written.state:
            raise Moved(f"the status of {self.commit[:12]} did not read back as it was written")

    def withdraw(self, language: str = "en") -> None:
        """Turn a success into pending."""
        if not self.known:
            self.read()
        if self.seen and self.green:
            self.write(Status("pending", words("judging", language), self.seen.url))

    def show_failure(self, verdict: Verdict) -> None:
        """Raises only if a green may still stand."""
        try:
            self.write(status_for(verdict, verdict.pull_request))
        except ForgeError:
            if self.read() and self.green:
                raise

    def newly_stopped(self, verdict: Verdict, url: str) -> bool:
        """Whether, since we last looked, a run has said that the model stopped the pull request at `url`."""
        before = self.seen
        stops = (verdict._replace(approved=False, layer=layer) for layer in ("model", "decision"))
        return self.read() != before and self.seen in [status_for(stop, url) for stop in stops]


def undoing(verdict: Verdict, what: str, undo: Callable[[], object]) -> Verdict:
    """Take something back after a failure, or have the verdict say that it may still stand."""
    try:
        undo()
    except PrjudgeError as error:
        return may_stand(verdict, what, error)
    return verdict


def may_stand(verdict: Verdict, what: str, cause: object) -> Verdict:
    message = f"could not withdraw any earlier {what}, so it may still stand: {cause}"
    return verdict._replace(reasons=(*verdict.reasons, Reason("forge-failed", None, message)))


def write_comment(forge: Forge, standing: Standing, observing: bool) -> Comment:
    """One comment, updated in place. Its text depends on the verdict alone, so a re-run writes nothing."""
    pull, verdict = standing.pull, standing.verdict
    marker = Marker(KIND, forge.repo, pull.number, verdict.base or "unknown", pull.head)
    ledger = str(standing.ledger._replace(record=_brief(standing)))
    room = guard.room(forge, marker) - len(ledger) - 2
    text = f"{to_markdown(verdict, room, observing)}\n\n{ledger}"

    def ours(comments: Sequence[Comment]) -> list[Comment]:
        return [comment for _, comment in guard.own_comments(forge, comments, KIND)]

    existing = ours(standing.comments)
    posted = (
        guard.update(forge, existing[0], marker, text)
        if existing
        else guard.create(forge, marker, text, ours)
    )
    if posted.comment is None:
        raise ForgeError(f"it is unknown whether the comment on {pull.url} was written: run prjudge again")
    if posted.outcome == "exists" and not existing:
        raise Moved("another run wrote the comment first")
    for twin in existing[1:]:
        guard.delete(forge, twin)
    return posted.comment


def _brief(standing: Standing) -> Any:
    """The record in short, for `prjudge collect`."""
    verdict, record = standing.verdict, to_record(standing.verdict)
    reasons = dict.fromkeys((reason.rule, reason.path) for reason in verdict.reasons)
    first_stopped = (standing.ledger.record or {}).get("first_stopped_head")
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


def own_approvals(forge: Forge, reviews: Sequence[Review]) -> list[Review]:
    """By marker as well as login, since other workflows approve under the same one."""
    marked = ((Marker.of(review.body), review) for review in reviews if review.state == "approved")
    return [
        review
        for marker, review in marked
        if marker and marker.kind == _APPROVAL and review.author.login.lower() == forge.me().lower()
    ]


def give_approval(forge: Forge, standing: Standing) -> None:
    pull, verdict = standing.pull, standing.verdict
    marker = Marker(_APPROVAL, forge.repo, pull.number, verdict.base or "unknown", pull.head)

    def stands(reviews: Sequence[Review]) -> bool:
        return any(Marker.of(review.body) == marker for review in own_approvals(forge, reviews))

    if not stands(standing.reviews):
        body = f"{marker}\n{escape.prose(headline(verdict))}"
        confirmed(
            lambda: forge.create_review(pull.number, pull.head, body, approve=True),
            lambda: stands(forge.reviews(pull.number)),
        )


def dismiss_approvals(forge: Forge, number: int, reviews: Sequence[Review], language: str = "en") -> None:
    def dismiss(review: Review) -> None:
        confirmed(
            lambda: forge.dismiss_review(number, review.id, words("dismissed", language)),
            lambda: review.id not in [each.id for each in own_approvals(forge, forge.reviews(number))],
        )

    for review in own_approvals(forge, reviews):
        dismiss(review)

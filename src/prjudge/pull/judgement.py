"""A pull request's verdict, in steps that a caller takes in order: recall, ask, decide, hear, recheck."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from prjudge.clearing import clear, was_read
from prjudge.forges import Comment, Forge, PullRequest, PullReview
from prjudge.judge import Plan, conclude, plan, unjudged
from prjudge.model.settings import ModelSettings
from prjudge.pull import memory
from prjudge.pull.confirm import Moved, confirm_verdict
from prjudge.pull.ledger import Ledger, stored_ledger
from prjudge.pull.people import People, last_reviews, override_comments
from prjudge.pull.session import Rules, Session
from prjudge.pull.subject import pull_subject
from prjudge.verdict import UNJUDGED, Examination, Verdict

if TYPE_CHECKING:
    from prjudge.model.examiner import Examiner

_NO_MODEL = Examination("none", "", "quick")


class Judgement(NamedTuple):
    """A verdict with all that it rests on. A failure or a crash is one too, so that a person can clear it."""

    pull: PullRequest
    rules: Rules
    verdict: Verdict
    # None after a failure.
    plan: Plan | None = None
    # The ledger that the verdict took into account.
    ledger: Ledger = Ledger()
    examination: Examination | None = None
    # Set while the model is still to be asked.
    examiner: "Examiner | None" = None
    # Empty until `hear`.
    comments: Sequence[Comment] = ()
    reviews: Sequence[PullReview] = ()

    @property
    def approved_by_us(self) -> bool:
        return self.verdict.approved and not self.verdict.cleared_by


def current_verdict(
    forge: Forge, number: int, settings: ModelSettings, policy_name: str | None = None
) -> Verdict:
    """The verdict on a pull request, with nothing written."""
    session, pull = Session(forge, settings, policy_name), forge.pull(number)
    judgement = decide(session, ask(session, recall(session, pull, session.rules(pull))))
    return (hear(session, judgement) if pull.open else judgement).verdict


def recall(session: Session, pull: PullRequest, rules: Rules) -> Judgement:
    """Run the gates, and look up what the model said of this change before."""
    about = UNJUDGED._replace(head=pull.head, pull_request=pull.url, language=rules.policy.language)
    try:
        subject = pull_subject(session.forge, pull, rules.policy)
        if rules.error:
            about = unjudged(subject)._replace(policy=None, pull_request=pull.url)
            raise rules.error
        planned = plan(subject)
        about = planned.verdict._replace(pull_request=pull.url, contents_read=was_read(subject.change))
        planned = planned._replace(verdict=about)
        if not planned.asks_model:
            return Judgement(pull, rules, about, planned)
        examiner = session.settings.examiner(rules.policy)
        ledger = session.read_ledger(pull.number, session.forge.comments(pull.number))
        # Even with no model, since an inert change that one has stopped would then pass.
        known = memory.known_answer(session, planned, examiner.blank if examiner else _NO_MODEL, ledger)
        return Judgement(pull, rules, about, planned, ledger, known, None if known else examiner)
    except Exception as error:
        return Judgement(pull, rules, session.failed(about, error))


def ask(session: Session, judgement: Judgement) -> Judgement:
    if not (judgement.plan and judgement.examiner):
        return judgement
    try:
        answer = judgement.examiner.examine(judgement.plan)
    except Exception as error:
        return judgement._replace(verdict=session.failed(judgement.verdict, error), plan=None)
    session.answers[memory.question(session, judgement.verdict, answer)] = answer
    return judgement._replace(examination=answer, examiner=None)


def decide(session: Session, judgement: Judgement) -> Judgement:
    """Our own verdict. If it is a stop, the ledger has it from now on."""
    if not judgement.plan:
        return judgement
    verdict = conclude(judgement.plan, judgement.examination)
    ledger = session.add_to_ledger(judgement.pull.number, memory.to_remember(session, verdict))
    return judgement._replace(verdict=verdict, ledger=ledger)


def hear(session: Session, judgement: Judgement) -> Judgement:
    """Raise Moved if the pull request is no longer what was judged; else let people clear it."""
    judgement = _read_again(session, judgement)
    pull, verdict, ledger, policy = (
        judgement.pull,
        judgement.verdict,
        judgement.ledger,
        judgement.rules.policy,
    )
    if not verdict.approved and not pull.draft:
        people = People(session, pull, verdict, policy)
        verdict = clear(verdict, people.opinions(judgement.reviews, judgement.comments), policy)
        if not verdict.approved:
            verdict = verdict.noting("unresolved-teams", tuple(sorted(people.unresolved_teams)))
        ledger = session.add_to_ledger(pull.number, Ledger(approvals=people.noted))
    return judgement._replace(verdict=verdict, ledger=ledger)


def recheck(session: Session, judgement: Judgement, commented: bool) -> None:
    """Raise Moved if anything that the verdict rests on has changed since `hear`."""
    now, verdict = _read_again(session, judgement), judgement.verdict
    if (
        commented
        and now.ledger.stop(verdict)
        and not stored_ledger(session.forge, now.comments).stop(verdict)
    ):
        raise Moved("another run overwrote the stop in our comment")
    overrides_count = judgement.rules.policy.clearing.overriders
    if not judgement.approved_by_us and (
        last_reviews(now.reviews) != last_reviews(judgement.reviews)
        or (overrides_count and override_comments(now.comments) != override_comments(judgement.comments))
    ):
        raise Moved(f"the reviews or overrides of {now.pull.url} changed meanwhile")


def _read_again(session: Session, judgement: Judgement) -> Judgement:
    forge, number, verdict = session.forge, judgement.pull.number, judgement.verdict
    comments, reviews = (
        session.pool.submit(forge.comments, number),
        session.pool.submit(forge.reviews, number),
    )
    pull = confirm_verdict(forge, judgement.pull, verdict)
    ledger = session.read_ledger(number, comments.result())
    if judgement.approved_by_us and ledger.stop(verdict) and not judgement.ledger.stop(verdict):
        raise Moved("another run stopped this change meanwhile")
    return judgement._replace(pull=pull, ledger=ledger, comments=comments.result(), reviews=reviews.result())

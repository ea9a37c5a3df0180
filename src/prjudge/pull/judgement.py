"""A pull request's verdict, in steps that a caller takes in order: recall, ask, decide, hear, recheck."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from prjudge import releases
from prjudge.clearing import clear, was_read
from prjudge.decision import area_reasons, risk_reason
from prjudge.forges import Comment, Forbidden, Forge, PullRequest, PullReview, Status
from prjudge.judge import History, Plan, conclude, plan, unjudged
from prjudge.model.settings import ModelSettings
from prjudge.pull import memory
from prjudge.pull.basis import basis
from prjudge.pull.confirm import Moved, confirm_verdict
from prjudge.pull.history import Entry, Past, Stop
from prjudge.pull.holds import holds, labelled_by, last_reviews
from prjudge.pull.ledger import Ledger
from prjudge.pull.likeness import as_now, matching_stop, still_named
from prjudge.pull.lookups import Lookups
from prjudge.pull.people import People, override_comments
from prjudge.pull.session import Rules, Session
from prjudge.pull.subject import has_schedule, pull_subject
from prjudge.releases.watch import to_watch
from prjudge.render.catalogue import words
from prjudge.verdict import UNJUDGED, Examination, Message, Note, Reason, Verdict

if TYPE_CHECKING:
    from prjudge.model.examiner import Examiner


class Judgement(NamedTuple):
    """A verdict with all that it rests on. A failure or a crash is one too, so that a person can clear it."""

    pull: PullRequest
    rules: Rules
    lookups: Lookups
    verdict: Verdict
    # None if the change or the policy could not be read.
    plan: Plan | None = None
    # The ledger that the verdict took into account.
    ledger: Ledger = Ledger()
    # Of the head, oldest first, if statuses vouch for the ledger.
    statuses: Sequence[Status] = ()
    # The earlier stop that holds for this version too.
    stop: Stop | None = None
    examination: Examination | None = None
    # Set while the model is still to be asked.
    examiner: "Examiner | None" = None
    # The versions whose advisories a scheduled run looks up again.
    releases: Mapping[str, Any] | None = None
    # The rest is filled in by `hear`.
    comments: Sequence[Comment] = ()
    reviews: Sequence[PullReview] = ()
    labelled_by_hand: bool = False
    basis: Mapping[str, Any] | None = None

    @property
    def approved_by_us(self) -> bool:
        return self.verdict.approved and not self.verdict.cleared_by

    def failed(self, session: Session, error: Exception) -> "Judgement":
        verdict = session.failed(self.verdict, error)
        return self._replace(
            verdict=verdict, plan=self.plan and self.plan._replace(verdict=verdict), examiner=None
        )


def current_verdict(
    forge: Forge,
    number: int,
    settings: ModelSettings,
    policy_name: str | None = None,
    extends: str | None = None,
) -> Verdict:
    """The verdict on a pull request, with nothing written."""
    session, pull = Session(forge, settings, policy_name, extends), forge.pull(number)
    rules, session.only_reads = session.rules(pull), True
    try:
        judgement = recall(session, pull, rules, vouched=rules.guards(pull))
    except Forbidden:
        # A token need not read statuses to judge.
        judgement = recall(session, pull, rules, vouched=False)
    judgement = decide(session, ask(session, judgement))
    return (hear(session, judgement) if pull.open else judgement).verdict


def recall(session: Session, pull: PullRequest, rules: Rules, vouched: bool) -> Judgement:
    """Run the gates, and look up what the model said before. `vouched` is whether statuses are set."""
    reading = session.pool.submit(memory.read_history, session, pull, vouched)
    judgement = _run_gates(session, pull, rules)
    ledger, statuses = reading.result()
    judgement = judgement._replace(ledger=ledger, statuses=statuses)
    if not (planned := judgement.plan):
        return judgement
    past = Past(judgement.ledger.history)
    history = History(
        bool(past.stops), tuple(past.findings.values()), still_named(past, planned.subject.change)
    )
    judgement = judgement._replace(plan=(planned := planned._replace(history=history)))
    try:
        return _recall_answer(session, judgement, planned, past) if planned.asks_model else judgement
    except Exception as error:
        return judgement.failed(session, error)


def _run_gates(session: Session, pull: PullRequest, rules: Rules) -> Judgement:
    forge, lookups = session.forge, Lookups(session.forge, pull.number)
    where: dict[str, Any] = {"pull_request": pull.url, "file_url": _file_url(forge)}
    about = UNJUDGED._replace(head=pull.head, language=rules.policy.language, **where)
    try:
        subject = pull_subject(forge, pull, rules.policy)._replace(in_team=lookups.in_team)
        if pull.fork:
            lookups.can_write(pull.author.login)
        if rules.error:
            about = unjudged(subject)._replace(policy=None, **where)
            raise rules.error
        planned = plan(subject)
    except Exception as error:
        return Judgement(pull, rules, lookups, session.failed(about, error))
    about = planned.verdict._replace(contents_read=was_read(subject.change), **where)
    return Judgement(pull, rules, lookups, about, planned._replace(verdict=about))


def _file_url(forge: Forge) -> str:
    return forge.file_url("COMMIT", "PATH").removesuffix("COMMIT/PATH") + "{commit}/{path}"


def _recall_answer(session: Session, judgement: Judgement, planned: Plan, past: Past) -> Judgement:
    """Even with no model, since an inert change that one has stopped would then pass."""
    pull, policy = judgement.pull, judgement.rules.policy
    examiner = session.settings.examiner(policy)
    blank = examiner.blank if examiner else memory.NO_MODEL
    if past.lost:
        return judgement._replace(examination=memory.refused(blank, "stopped-before", Message(past.lost)))
    stop, change = matching_stop(planned, past), planned.subject.change
    if not stop and memory.stopped_elsewhere(pull, judgement.statuses):
        # It was judged before that stop, so only this version is held to it.
        why = words("stopped elsewhere", policy.language)
        stop = as_now(Stop(policy.stamp.hash, change.fingerprint, why=why), change)
        past = Past(session.note(pull.number, Entry(stop=stop)).history)
    if stop:
        findings = (
            each._replace(fixed=False, evidence="") if each.id in past.stops[stop] else each
            for each in planned.history.findings
        )
        planned = planned._replace(history=planned.history._replace(findings=tuple(findings)))
    elif past.attempts >= policy.limits.attempts:
        message = Message("attempts spent", count=past.attempts)
        return judgement._replace(examination=memory.refused(blank, "too-many-attempts", message))

    known = memory.known_answer(session, pull.number, planned, blank, stop)
    stays_stopped = bool(stop) and not conclude(planned, known and memory.without_fixes(known)).approved
    if (examiner or known) and not stays_stopped:
        clock = memory.Clock(past, change.fingerprint, now := session.now())
        lookup = releases.for_pull(session.settings.environ, session.forge, pull, clock.first_seen, now)
        planned = releases.check(planned, lookup)
        judgement = judgement._replace(releases=to_watch(lookup.answered or {}))
        session.note(pull.number, clock.entry())
    asks = planned.asks_model and not known
    return judgement._replace(
        verdict=planned.verdict,
        plan=planned,
        stop=stop,
        examination=known,
        examiner=examiner if asks else None,
    )


def ask(session: Session, judgement: Judgement) -> Judgement:
    if not (judgement.plan and judgement.examiner):
        return judgement
    try:
        answer = memory.as_stored(judgement.examiner.examine(judgement.plan))
    except Exception as error:
        return judgement.failed(session, error)
    session.answers[memory.question(session, judgement.pull.number, judgement.verdict, answer)] = answer
    return judgement._replace(examination=answer, examiner=None)


def decide(session: Session, judgement: Judgement) -> Judgement:
    """Our own verdict. What it brings that is new, the ledger has from now on."""
    planned, stop, answer, number = (
        judgement.plan,
        judgement.stop,
        judgement.examination,
        judgement.pull.number,
    )
    if not planned:
        return judgement
    verdict = conclude(planned, memory.without_fixes(answer) if stop and answer else answer)
    if stop and verdict.examination:
        verdict = _as_kept(verdict._replace(examination=answer), stop)
    ledger = memory.remember(session, number, planned, verdict, stop)
    past = Past(ledger.history)
    if not planned.asks_model:
        # Whoever clears a stop at the gates must know of these, and a named area keeps its reviewers.
        still_open = () if verdict.waits_until else planned.history.open
        earlier = (
            *(risk_reason(each.risk, each.id) for each in still_open),
            *area_reasons(planned.history.areas),
        )
        verdict = verdict._replace(reasons=(*verdict.reasons, *earlier))
    if past.lost and not any(reason.rule == "stopped-before" for reason in verdict.reasons):
        lost = Reason("stopped-before", None, Message(past.lost))
        verdict = verdict._replace(approved=False, reasons=(*verdict.reasons, lost))
    if past.attempts:
        verdict = verdict._replace(attempts=(past.attempts, judgement.rules.policy.limits.attempts))
    if verdict.waits_until and not has_schedule(session.forge, judgement.pull):
        verdict = verdict._replace(notes=(*verdict.notes, Note("no-schedule")))
    return judgement._replace(verdict=verdict, ledger=ledger)


def _as_kept(verdict: Verdict, stop: Stop) -> Verdict:
    # The bare fact of a stop is worth saying only when nothing else is left of it.
    reasons = tuple(reason for reason in verdict.reasons if reason.rule != "stopped-before")
    notes = () if stop.fingerprint == verdict.fingerprint else (Note("stop-kept"),)
    return verdict._replace(reasons=reasons or verdict.reasons, notes=(*verdict.notes, *notes))


def hear(session: Session, judgement: Judgement) -> Judgement:
    """Raise Moved if the pull request is no longer what was judged; else let people clear it, or hold it."""
    judgement = _read_again(session, judgement)
    pull, rules, lookups, verdict = judgement.pull, judgement.rules, judgement.lookups, judgement.verdict
    reviews, comments, stopped = judgement.reviews, judgement.comments, not verdict.approved
    if stopped and not pull.draft:
        people = People(session, lookups, pull, rules, verdict)
        needed = people.approvers.needed(verdict, areas_known=not Past(judgement.ledger.history).lost)
        given = [each.id for each in reviews] + [each.id for each in override_comments(comments)]
        too_early = memory.given_before_advisories(session, pull.number, verdict, given)
        verdict = clear(verdict, people.opinions(needed, reviews, comments, too_early))
        if not verdict.approved:
            verdict = verdict.noting("unresolved-teams", tuple(sorted(people.approvers.unresolved_teams)))
        session.add_to_ledger(pull.number, Ledger(approvals=people.noted))
    if held := holds(lookups, pull, reviews):
        # Nothing outweighs a hold: neither our approval, nor a person's, nor an override.
        own = judgement.verdict if verdict.cleared_by else verdict
        layer = own.layer if stopped else "reviewer"
        verdict = own._replace(approved=False, layer=layer, reasons=(*own.reasons, *held))
    # A stop that nobody has approved stays one, whoever may write.
    questions = set(lookups.asked) if verdict.approved or reviews or override_comments(comments) else set()
    return judgement._replace(
        verdict=verdict,
        ledger=session.ledgers[pull.number],
        labelled_by_hand=bool(labelled_by(lookups, pull)),
        basis=basis(lookups, pull, rules, (reviews, comments), stopped, questions)
        | {"releases": judgement.releases},
    )


def recheck(session: Session, judgement: Judgement, commented: bool) -> None:
    """Raise Moved if anything that the verdict rests on has changed since `hear`."""
    now, url = _read_again(session, judgement), judgement.pull.url
    if commented and session.stored(now.pull.number, now.comments).history != now.ledger.history:
        raise Moved("another run overwrote our comment")
    if judgement.approved_by_us:
        if holds(Lookups(session.forge, now.pull.number), now.pull, now.reviews):
            raise Moved(f"{url} was put on hold meanwhile")
    elif _opinions(now) != _opinions(judgement):
        raise Moved(f"the reviews or overrides of {url} changed meanwhile")


def _opinions(judgement: Judgement) -> object:
    overrides_count = judgement.rules.policy.clearing.overriders
    us = judgement.lookups.forge.me().lower()
    reviews = [each for each in last_reviews(judgement.reviews) if each.author.login.lower() != us]
    return reviews, overrides_count and override_comments(judgement.comments)


def _read_again(session: Session, judgement: Judgement) -> Judgement:
    forge, number = session.forge, judgement.pull.number
    comments, reviews = (
        session.pool.submit(forge.comments, number),
        session.pool.submit(forge.reviews, number),
    )
    pull = confirm_verdict(forge, judgement.pull, judgement.verdict)
    ledger = session.read_ledger(number, comments.result())
    if ledger.history != judgement.ledger.history:
        raise Moved("another run judged it meanwhile")
    return judgement._replace(pull=pull, ledger=ledger, comments=comments.result(), reviews=reviews.result())

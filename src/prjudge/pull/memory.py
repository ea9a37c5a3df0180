"""Fixing leads to green, and trying again does not: what we recall before asking, and note down after."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from prjudge import __version__
from prjudge.forges import PullRequest, Status
from prjudge.forges.http import together
from prjudge.judge import Plan, conclude
from prjudge.pull.history import Entry, Past, Stop, Tag, digest
from prjudge.pull.ledger import MAX_CHARACTERS, SPOILT, Ledger
from prjudge.pull.likeness import as_now, name_area
from prjudge.pull.marks import CONTEXT
from prjudge.pull.session import Session
from prjudge.record import run_from_json, run_to_json
from prjudge.render.catalogue import say
from prjudge.render.escape import masked, shorten
from prjudge.syntax.digest import code_digest
from prjudge.verdict import Examination, Findings, Message, Reason, Verdict

NO_MODEL = Examination("none", "", "quick")
_THRESHOLDS = {"low-confidence", "defect-probability", "business-logic"}
# Past this many, the clock runs for a version of the pull request as a whole.
MAX_RELEASES = 500


def read_history(session: Session, pull: PullRequest, vouched: bool) -> tuple[Ledger, list[Status]]:
    """The ledger, checked against the forge's own history, and the head's statuses."""
    forge, number = session.forge, pull.number
    # A run writes its comment before its status, so they are read the other way round.
    reads = partial(forge.statuses, pull.head), partial(forge.earlier_statuses, number)
    here, earlier = together(lambda read: read(CONTEXT), reads) if vouched else ([], [])
    tagged = (each for each in (*here, *earlier) if any(tag.number == number for tag in _tags([each])))
    session.publishers[number] = {status.by.lower() for status in tagged}
    ledger = session.read_ledger(number, forge.comments(number))
    if vouched and not Past(ledger.history).lost:
        ledger = session.note(number, _doubts(session, ledger, pull, here, earlier))
    return ledger, here


def _doubts(
    session: Session, ledger: Ledger, pull: PullRequest, here: list[Status], earlier: list[Status]
) -> Entry:
    if lost := contradiction(ledger, pull, here, earlier):
        return Entry(lost=lost)
    us = session.forge.me().lower()
    ours = _tags([status for status in (*here, *earlier) if session.only_reads or status.by.lower() == us])
    start = max(
        (tag.entries for tag in ours if tag.number == pull.number and tag.fits(ledger.history)), default=0
    )
    unvouched = [Entry.of(text) for text in ledger.history[start:] if text not in session.noted]
    lifts = any(entry.fixed or entry.seen or entry.before_advisory for entry in unvouched)
    return Entry(doubted_from=start) if lifts else Entry()


def contradiction(
    ledger: Ledger, pull: PullRequest, here: Sequence[Status], earlier: Sequence[Status] = ()
) -> str:
    """What statuses show that the ledger lacks, as a message's id. `here` are those of the head."""
    own = [tag for tag in _tags((*here, *earlier)) if tag.number == pull.number]
    if not all(tag.dispensable or tag.fits(ledger.history) for tag in own):
        return "history edited"
    # It was opened on a commit that was stopped already, with findings that it would never have to fix.
    return "commit stopped" if not own and stopped_elsewhere(pull, here) else ""


def stopped_elsewhere(pull: PullRequest, here: Sequence[Status]) -> bool:
    return any(tag.stopped and tag.number != pull.number for tag in _tags(here))


def _tags(statuses: Sequence[Status]) -> list[Tag]:
    return [tag for status in statuses for tag in Tag.all_in(status.description)]


def given_before_advisories(
    session: Session, number: int, verdict: Verdict, given: Sequence[int]
) -> set[int]:
    """Whoever approved a bump, perhaps only to skip its wait, did not accept an advisory that came later."""
    advisories = [digest(say(each.message)) for each in verdict.reasons if each.rule == "dependency-advisory"]
    known = Past(session.ledgers[number].history).before_advisory
    new = {advisory: tuple(given) for advisory in advisories if advisory not in known}
    session.note(number, Entry(before_advisory=new))
    return {id for advisory in advisories for id in (known | new)[advisory]}


class Clock:
    """When we first saw each release on a pull request."""

    def __init__(self, past: Past, fingerprint: str, now: float):
        self._known, self._version, self._now = past.first_seen, digest(fingerprint), now
        self._new: dict[str, None] = {}

    def first_seen(self, release: str) -> float:
        at = self._known.get(digest(release), self._known.get(self._version))
        if at is None:
            self._new[digest(release)] = None
        return self._now if at is None else at

    def entry(self) -> Entry:
        if not self._new:
            return Entry()
        fits = len(self._known) + len(self._new) <= MAX_RELEASES
        return Entry(seen=tuple(self._new) if fits else (self._version,), seen_at=self._now)


def question(session: Session, number: int, verdict: Verdict, asked: Examination) -> tuple[object, ...]:
    """All that an answer of the model depends on."""
    change = session.forge.repo.lower(), number, verdict.fingerprint, verdict.policy and verdict.policy.hash
    return ("findings", *change, asked.model, asked.prompt_hash, asked.depth, __version__)


def known_answer(
    session: Session, number: int, planned: Plan, blank: Examination, stop: Stop | None
) -> Examination | None:
    """What was said of this change before, or None if the model may be asked."""
    about, ledger = question(session, number, planned.verdict, blank), session.ledgers[number]
    own, signed = session.answers.get(about), session.signer.find(about, ledger.findings)
    if not stop:
        # Racing runs may each have stored an answer. Any one's concern counts.
        stored = blank._replace(
            runs=tuple(run for each in signed for run in _examination(each).runs), reused=True
        )
        return own or (stored if _settles(planned, stored) else None)
    if own and not conclude(planned, own).approved:
        return own
    # Our own signature lets the decision run again in full, as after a change of CODEOWNERS.
    for answer in signed:
        if digest(answer) == stop.answer:
            return _examination(answer)
    for text in ledger.findings:
        with contextlib.suppress(*SPOILT):
            if digest(answer := json.loads(text.partition(" ")[2])) == stop.answer:
                kept = _examination(answer)
                if not conclude(planned, without_fixes(kept)).approved:
                    return kept
    return refused(blank, "stopped-before", Message("stopped before", why=stop.why))


def _settles(planned: Plan, stored: Examination) -> bool:
    answers = [run.findings for run in stored.runs if run.findings]
    wanted = {finding.id for finding in planned.history.open}
    whole = bool(answers) and planned.next_look(stored.depth, stored.runs) is None
    return whole and all(wanted <= {each.id for each in answer.earlier} for answer in answers)


def _examination(answer: Mapping[str, Any]) -> Examination:
    runs = tuple(map(run_from_json, answer["runs"]))
    return Examination(answer["model"], answer["prompt_hash"], answer["depth"], runs, reused=True)


def refused(blank: Examination, rule: str, message: Message) -> Examination:
    return blank._replace(refusal=Reason(rule, None, message))


def without_fixes(examination: Examination) -> Examination:
    """A stopped version's answer fixed what it fixed when it was given. It fixes nothing later."""
    runs = (
        run._replace(findings=run.findings and run.findings._replace(earlier=())) for run in examination.runs
    )
    return examination._replace(runs=tuple(runs))


def as_stored(examination: Examination) -> Examination:
    """With credentials masked, so that a finding reads the same when it is recalled."""
    stored: Any = masked([run_to_json(run) for run in examination.runs])
    runs = (
        run._replace(findings=run.findings and run_from_json(each).findings)
        for run, each in zip(examination.runs, stored, strict=True)
    )
    return examination._replace(runs=tuple(runs))


def remember(session: Session, number: int, planned: Plan, verdict: Verdict, kept: Stop | None) -> Ledger:
    """Add to the ledger what this verdict brings that is new."""
    ledger, asked, change = session.ledgers[number], verdict.examination, planned.subject.change
    past = Past(ledger.history)
    changed = [each for each in verdict.findings if each != past.findings.get(each.id)]
    entry = Entry(
        opened=tuple(each for each in changed if not each.fixed),
        fixed={each.id: each.evidence for each in changed if each.fixed},
    )
    if (
        kept
        and kept.fingerprint != change.fingerprint
        and all(stop.head != change.head for stop in past.stops)
    ):
        entry = entry._replace(stop=as_now(kept, change))
    if asked and asked.runs and not (asked.reused or kept):
        runs = [run_to_json(run) for run in asked.runs if run.findings]
        answer = {"model": asked.model, "prompt_hash": asked.prompt_hash, "depth": asked.depth, "runs": runs}
        stored = session.signer.sign(question(session, number, verdict, asked), answer)
        if _is_stop(planned, verdict):
            why = shorten("; ".join(say(reason.message, verdict.language) for reason in verdict.reasons), 240)
            version = planned.subject.policy.stamp.hash, change.fingerprint, change.base, change.head
            named = (area for run in asked.runs if run.findings for area in run.findings.areas)
            counted = {reason.area for reason in verdict.reasons}
            entry = entry._replace(
                stop=Stop(*version, code_digest(change), digest(answer), why),
                areas=tuple(dict.fromkeys(name_area(area, change) for area in named if area.name in counted)),
            )
            # It needs no signature to keep a change stopped.
            stored = stored or (f"- {json.dumps(answer)}",)
        if entry.stop or verdict.approved:
            session.add_to_ledger(number, Ledger(findings=stored))
    if len(str(Ledger(history=(*ledger.history, str(entry))))) > MAX_CHARACTERS * 3 // 4 and entry != Entry():
        entry = Entry(lost="history too long")
    return session.note(number, entry)


def _is_stop(planned: Plan, verdict: Verdict) -> bool:
    """A failure is no opinion on the change. But another run's objection beside it is one."""
    if verdict.layer != "error":
        return not verdict.approved

    def objects(answer: Findings) -> bool:
        fixed = {each.id for each in answer.earlier if each.fixed}
        stands = any(finding.id not in fixed for finding in planned.history.open)
        return stands or bool(answer.areas) or any(risk.severity != "suggestion" for risk in answer.risks)

    unmet = any(reason.rule in _THRESHOLDS for reason in verdict.reasons)
    return unmet or any(objects(run.findings) for run in verdict.runs if run.findings)

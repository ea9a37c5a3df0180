"""The same change gets the same answer: signed findings are reused, and a stop is not asked about again."""

from prjudge import __version__
from prjudge.judge import Plan, conclude
from prjudge.pull.ledger import Ledger, stop_key
from prjudge.pull.session import Session
from prjudge.record import run_from_json, run_to_json
from prjudge.render.catalogue import say
from prjudge.render.escape import masked, shorten
from prjudge.render.wording import place
from prjudge.verdict import Examination, Message, Reason, Verdict

# A failure is no opinion on the change, so it does not stick.
_STICKY = {"model-risk", "low-confidence", "defect-probability", "business-logic", "protected-meaning"}


def question(session: Session, verdict: Verdict, asked: Examination) -> tuple[str, ...]:
    """All that an answer of the model depends on."""
    repo = session.forge.repo.lower()
    return ("findings", repo, stop_key(verdict), asked.model, asked.prompt_hash, asked.depth, __version__)


def known_answer(session: Session, planned: Plan, blank: Examination, ledger: Ledger) -> Examination | None:
    """What was said of this change before, or None if the model may be asked."""
    stop, about = ledger.stop(planned.verdict), question(session, planned.verdict, blank)
    if (own := session.answers.get(about)) and not (stop and conclude(planned, own).approved):
        return own
    # Racing runs may each have stored an answer. Any one's concern counts.
    stored = session.signer.find(about, ledger.findings)
    runs = tuple(run_from_json(run) for each in stored for run in each["runs"])
    if runs and (not stop or any(each["stopped"] for each in stored)):
        return blank._replace(runs=runs, reused=True)
    if not stop:
        return None
    message = Message("stopped before", why=stop.partition(" ")[2])
    return blank._replace(refusal=Reason("stopped-before", None, message))


def to_remember(session: Session, verdict: Verdict) -> Ledger:
    """What to add to the ledger after this verdict."""
    examination, sticky = verdict.examination, [each for each in verdict.reasons if each.rule in _STICKY]
    if not examination or examination.reused or not (sticky or verdict.approved):
        return Ledger()
    said = (f"{place(each.path, each.line)} {say(each.message, verdict.language)}".strip() for each in sticky)
    stops = (f"{stop_key(verdict)} {shorten('; '.join(said), 240)}",) if sticky else ()
    payload = {
        "runs": [run_to_json(run) for run in examination.runs if run.findings],
        "stopped": bool(sticky),
    }
    signed = session.signer.sign(question(session, verdict, examination), masked(payload))
    return Ledger(stops=stops, findings=signed)

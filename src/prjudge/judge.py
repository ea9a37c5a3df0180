"""The pipeline: machine gates, then inert, then the model, then the decision."""

from collections.abc import Callable
from typing import Protocol

from prjudge import gates
from prjudge.errors import PrjudgeError
from prjudge.policy import Policy
from prjudge.policy.owners import ownership
from prjudge.subject import Subject
from prjudge.verdict import UNJUDGED, Examination, Layer, Reason, Verdict


class Examiner(Protocol):
    @property
    def blank(self) -> Examination:
        """Who would answer (model, prompt and depth), with no runs yet."""

    def examine(self, subject: Subject, runs: int) -> Examination:
        """Gather context and ask. A run that fails is a Run with its error, not an exception."""


# Called only on the model route. None means that no model is set up.
ChooseExaminer = Callable[[Policy], Examiner | None]


def judge(subject: Subject, choose_examiner: ChooseExaminer) -> Verdict:
    """Cheap layers run first, and a stop skips the rest."""
    change, policy = subject.change, subject.policy
    verdict = unjudged(subject)
    if stops := gates.stops(change, policy):
        return verdict._replace(layer="machine", reasons=tuple(stops))
    if gates.is_inert(change, policy):
        return verdict._replace(approved=True, route="inert", layer="inert")
    verdict = verdict._replace(route="model")
    try:
        return _ask_and_decide(subject, choose_examiner, verdict)
    except PrjudgeError as error:
        return verdict.failed(error.rule, str(error))


def _ask_and_decide(subject: Subject, choose_examiner: ChooseExaminer, verdict: Verdict) -> Verdict:
    examiner = choose_examiner(subject.policy)
    if examiner is None:
        message = (
            "the machine gates found nothing, but only a model can approve this change and none was asked"
        )
        return verdict._replace(layer="model", reasons=(Reason("no-model", None, message),))

    from prjudge.decision import decide, out_of_reach, set_bar

    change, policy = subject.change, subject.policy
    owned = ownership(subject.repository, subject.owners_commit, change, policy, subject.in_team)
    bar = set_bar(change.paths, gates.lines_to_read(change), owned.owns_all, policy)
    verdict = verdict._replace(bar=bar).noting("unresolved-teams", owned.unresolved_teams)
    if hopeless := out_of_reach(bar):
        return verdict._replace(layer="decision", reasons=tuple(hopeless))

    examination = examiner.examine(subject, bar.runs)
    verdict = verdict._replace(examination=examination).noting("left-out", examination.left_out)
    if examination.refusal:
        return verdict._replace(layer="model", reasons=(examination.refusal,))
    reasons = decide(examination.runs, bar)
    return verdict._replace(approved=not reasons, layer=_layer(reasons), reasons=tuple(reasons))


def _layer(reasons: list[Reason]) -> Layer:
    rules = {reason.rule for reason in reasons}
    return "error" if "model-failed" in rules else "model" if "model-risk" in rules else "decision"


def unjudged(subject: Subject) -> Verdict:
    """The facts of a change, in a verdict that approves nothing yet."""
    change = subject.change
    return UNJUDGED._replace(
        base=change.base,
        head=change.head,
        paths=change.paths,
        files=len(change.files),
        lines=change.lines_changed,
        fingerprint=change.fingerprint,
        policy=subject.policy.stamp,
        language=subject.policy.language,
    )

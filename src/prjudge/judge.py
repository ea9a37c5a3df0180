"""The two pure ends of a judgement: `plan` before the model is asked, and `conclude` after."""

from collections.abc import Sequence
from typing import NamedTuple

from prjudge import gates
from prjudge.decision import decide, out_of_reach, set_bar
from prjudge.errors import PrjudgeError
from prjudge.policy.owners import ownership
from prjudge.subject import Subject
from prjudge.verdict import UNJUDGED, Bar, Depth, Examination, Layer, Message, Reason, Run, Verdict


class Look(NamedTuple):
    """One question to the model, asked this many times at once."""

    depth: Depth
    runs: int


class Plan(NamedTuple):
    subject: Subject
    # The facts and the route. It approves nothing, and has reasons only if the change is already stopped.
    verdict: Verdict
    # What the model's findings must meet. None if the gates stop the change.
    bar: Bar | None = None
    unresolved_teams: tuple[str, ...] = ()

    @property
    def asks_model(self) -> bool:
        """Whether a model, if there is one, must read the change."""
        return self.bar is not None and not self.verdict.reasons

    def stopped(self, reasons: Sequence[Reason]) -> "Plan":
        """With what a check between the gates and the model objects to, if anything."""
        if not reasons:
            return self
        return self._replace(verdict=self.verdict._replace(layer="machine", reasons=tuple(reasons)))

    def next_look(self, depth: Depth, runs: Sequence[Run]) -> Look | None:
        """What is still to be asked after these runs, with `model.depth` set to `depth`."""
        if self.bar is None or self.verdict.reasons or len(runs) >= self.bar.runs:
            return None
        return Look("quick" if self.verdict.route == "inert" else depth, self.bar.runs - len(runs))


def plan(subject: Subject) -> Plan:
    """Cheap layers run first, and a stop skips the rest."""
    change, policy = subject.change, subject.policy
    verdict = unjudged(subject)
    if stops := gates.stops(change, policy):
        return Plan(subject, verdict).stopped(stops)
    inert = gates.is_inert(change, policy)
    verdict = verdict._replace(route="inert" if inert else "model")
    try:
        owned = ownership(subject.repository, subject.owners_commit, change, policy, subject.in_team)
    except PrjudgeError as error:
        return Plan(subject, verdict.failed(error.rule, str(error)))
    # One run reads prose, however long it is.
    bar = set_bar(change.paths, 0 if inert else gates.lines_to_read(change), owned.owns_all, policy)
    if not inert and (hopeless := out_of_reach(bar)):
        verdict = verdict._replace(layer="decision", reasons=tuple(hopeless), bar=bar)
        verdict = verdict.noting("unresolved-teams", owned.unresolved_teams)
    return Plan(subject, verdict, bar, owned.unresolved_teams)


def conclude(planned: Plan, examination: Examination | None) -> Verdict:
    """`examination` is None only if the plan asks no model, or if none is set up."""
    verdict, bar = planned.verdict, planned.bar
    if bar is None or verdict.reasons:
        return verdict
    if examination is None:
        if verdict.route == "inert":
            return verdict._replace(approved=True, layer="inert")
        return verdict._replace(layer="model", reasons=(Reason("no-model", None, Message("no-model-asked")),))
    verdict = verdict._replace(bar=bar, examination=examination)
    verdict = verdict.noting("unresolved-teams", planned.unresolved_teams)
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
        removed_paths=change.removed_paths,
        files=len(change.files),
        lines=change.lines_changed,
        fingerprint=change.fingerprint,
        policy=subject.policy.stamp,
        language=subject.policy.language,
    )

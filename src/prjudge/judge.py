"""The two ends of a judgement: `plan` before the model is asked, and `conclude` after. Neither writes."""

from collections.abc import Sequence
from typing import NamedTuple

from prjudge import gates
from prjudge.decision import (
    area_reasons,
    decide,
    first_look_settles,
    follow_findings,
    out_of_reach,
    risk_reason,
    set_bar,
    split_looks,
)
from prjudge.errors import PrjudgeError
from prjudge.policy.owners import ownership
from prjudge.subject import Subject
from prjudge.verdict import (
    UNJUDGED,
    Bar,
    Depth,
    Examination,
    Finding,
    Layer,
    Message,
    NamedArea,
    Note,
    Reason,
    Run,
    Verdict,
)


class Look(NamedTuple):
    """One question to the model, asked this many times at once."""

    depth: Depth
    runs: int


class History(NamedTuple):
    """What a model said of a pull request's earlier versions."""

    stopped: bool = False
    findings: tuple[Finding, ...] = ()
    # Named in files whose edit is still the same.
    areas: tuple[NamedArea, ...] = ()

    @property
    def open(self) -> list[Finding]:
        return [each for each in self.findings if not each.fixed]


class Plan(NamedTuple):
    subject: Subject
    # The facts and the route. It approves nothing, and has reasons only if the change is already stopped.
    verdict: Verdict
    # What the model's findings must meet. None if the gates stop the change.
    bar: Bar | None = None
    unresolved_teams: tuple[str, ...] = ()
    history: History = History()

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
        if self.bar is None or self.verdict.reasons:
            return None
        bar = _at_depth(self.bar, depth)
        first, close = split_looks(runs, bar)
        doubted = self.history.stopped or bool(self.history.open)
        if depth != "quick" and not close:
            if first_look_settles(first, bar) and (not doubted or decide(first, bar)):
                return None
            gets_first_look = depth == "auto" or self.verdict.route == "inert"
            if gets_first_look and bar.runs == 1 and not first and not doubted:
                return Look("quick", 1)
        lacking = bar.runs - len(close)
        return Look("quick" if depth == "quick" else "thorough", lacking) if lacking > 0 else None


def plan(subject: Subject, history: History | None = None) -> Plan:
    """Cheap layers run first, and a stop skips the rest."""
    change, policy = subject.change, subject.policy
    planned = Plan(subject, unjudged(subject), history=history or History())
    if stops := gates.stops(change, policy):
        return planned.stopped(stops)
    inert = gates.is_inert(change, policy)
    verdict = planned.verdict._replace(route="inert" if inert else "model")
    try:
        owned = ownership(subject.repository, subject.owners_commit, change, policy, subject.in_team)
    except PrjudgeError as error:
        return planned._replace(verdict=verdict.failed(error.rule, str(error)))
    # One run reads prose, however long it is.
    bar = set_bar(change.paths, 0 if inert else gates.lines_to_read(change), owned.owns_all, policy)
    if not inert and (hopeless := out_of_reach(bar)):
        verdict = verdict._replace(layer="decision", reasons=tuple(hopeless), bar=bar)
        verdict = verdict.noting("unresolved-teams", owned.unresolved_teams)
    return planned._replace(verdict=verdict, bar=bar, unresolved_teams=owned.unresolved_teams)


def conclude(planned: Plan, examination: Examination | None) -> Verdict:
    """`examination` is None only if the plan asks no model, or if none is set up."""
    verdict, history = planned.verdict._replace(findings=planned.history.findings), planned.history
    if planned.bar is None or verdict.reasons:
        return verdict
    if examination is None:
        reasons = [] if verdict.route == "inert" else [Reason("no-model", None, Message("no-model-asked"))]
    else:
        bar = _at_depth(planned.bar, examination.depth)
        findings = follow_findings(history.findings, examination.runs, bar)
        verdict = verdict._replace(bar=bar, examination=examination, findings=findings)
        verdict = verdict.noting("unresolved-teams", planned.unresolved_teams)
        if examination.failure:
            return verdict._replace(layer="error", reasons=(examination.failure,))
        reasons = [examination.refusal] if examination.refusal else decide(examination.runs, bar)
    named = {(reason.area, reason.path) for reason in reasons}
    reasons = [
        # Every warning is among the findings, with its id.
        *(risk_reason(each.risk, each.id) for each in verdict.findings if not each.fixed),
        *area_reasons(area for area in history.areas if (area.name, area.path) not in named),
        *(reason for reason in reasons if reason.rule != "model-risk"),
    ]
    reasons.sort(key=lambda reason: reason.rule != "model-failed")
    return verdict._replace(approved=not reasons, layer=_layer(reasons, examination), reasons=tuple(reasons))


def _at_depth(bar: Bar, depth: Depth) -> Bar:
    return bar._replace(first_look=None) if depth == "quick" else bar


def _layer(reasons: Sequence[Reason], examination: Examination | None) -> Layer:
    rules = {reason.rule for reason in reasons}
    if "model-failed" in rules:
        return "error"
    if examination is None or examination.refusal:
        return "model" if reasons else "inert"
    return "model" if rules & {"model-risk", "protected-meaning"} else "decision"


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
        notes=(Note("uncommitted-edits"),) if change.uncommitted and change.files else (),
    )

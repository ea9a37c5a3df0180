"""The pure function that decides. The model only supplies its input."""

from collections.abc import Sequence
from decimal import Decimal

from prjudge.policy import Policy
from prjudge.verdict import Bar, Findings, Message, Reason, Risk, Run

_RISK_WORDS = (
    *("warning", "critical", "correctness", "design", "performance", "error_handling", "concurrency"),
    *("compatibility", "security", "data", "tests"),
)


def set_bar(paths: Sequence[str], lines: int, author_owns_all: bool, policy: Policy) -> Bar:
    """What the policy asks of the findings for a change to these paths."""
    limits = policy.thresholds
    critical = tuple(area.name for area in policy.critical if any(area.covers(path) for path in paths))
    confidence = max(limits.confidence, limits.critical_confidence) if critical else limits.confidence
    extra = 0 if author_owns_all else limits.non_owner_extra
    return Bar(
        runs=3 if critical or lines > limits.three_runs_over_lines else 1,
        confidence=float(_exact(confidence) + _exact(extra)),
        defect_probability=limits.defect_probability,
        business_logic_must_stay=limits.business_logic == "everywhere" or bool(critical),
        critical_areas=critical,
        author_owns_all=author_owns_all,
    )


def out_of_reach(bar: Bar) -> list[Reason]:
    """Object to a bar that no answer can meet, before anyone pays for one."""
    if bar.confidence <= 1:
        return []
    where = Message("in-critical-area", areas=bar.critical_areas) if bar.critical_areas else ""
    who = "" if bar.author_owns_all else Message("from-non-owner")
    message = Message("confidence-out-of-reach", where=where, who=who, needed=bar.confidence)
    return [Reason("unreachable-threshold", None, message)]


def decide(runs: Sequence[Run], bar: Bar) -> list[Reason]:
    """Every reason not to approve. Runs aggregate by OR: any one's concern counts."""
    valid = [run.findings for run in runs if run.findings and _in_range(run.findings)]
    reasons = [
        Reason(
            "model-failed",
            None,
            Message("quoted", text=run.error) if run.error else Message("number-out-of-range"),
        )
        for run in runs
        if not (run.findings and _in_range(run.findings))
    ]
    if len(runs) < bar.runs:
        message = Message("too-few-runs", needed=bar.runs, runs=len(runs))
        reasons.append(Reason("missing-runs", None, message))
    reasons += [
        Reason("model-risk", risk.path, _describe(risk), risk.line)
        for findings in valid
        for risk in findings.risks
        if risk.severity != "suggestion"
    ]
    if valid:
        reasons += _unmet_thresholds(valid, bar)
    return list(dict.fromkeys(reasons))


def _describe(risk: Risk) -> Message:
    # A stored answer may hold a word that today's schema lacks.
    severity, category = (
        Message(f"risk-{word}") if word in _RISK_WORDS else word for word in (risk.severity, risk.category)
    )
    return Message("risk-found", severity=severity, category=category, text=risk.message)


def _unmet_thresholds(valid: Sequence[Findings], bar: Bar) -> list[Reason]:
    reasons = []
    confidence = min(findings.confidence for findings in valid)
    if _exact(confidence) < _exact(bar.confidence):
        who = "" if bar.author_owns_all else Message("when-non-owner")
        message = Message("confidence-too-low", found=confidence, needed=bar.confidence, who=who)
        reasons.append(Reason("low-confidence", None, message))
    probability = max(findings.defect_probability for findings in valid)
    if bar.defect_probability is not None and _exact(probability) > _exact(bar.defect_probability):
        message = Message("probability-too-high", found=probability, needed=bar.defect_probability)
        reasons.append(Reason("defect-probability", None, message))
    changed = next((findings for findings in valid if findings.business_logic_changed), None)
    if changed and bar.business_logic_must_stay:
        evidence = changed.business_logic_evidence or Message("no-evidence-given")
        reasons.append(Reason("business-logic", None, Message("logic-changed", evidence=evidence)))
    return reasons


def _in_range(findings: Findings) -> bool:
    # NaN fails every comparison, so it fails here too.
    numbers = (findings.confidence, findings.defect_probability)
    return all(type(number) in (int, float) and 0 <= number <= 1 for number in numbers)


def _exact(number: float) -> Decimal:
    """The number as it was written, so that 0.8 + 0.1 is 0.9."""
    return Decimal(repr(number))

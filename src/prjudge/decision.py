"""The pure function that decides. The model only supplies its input."""

from collections.abc import Sequence
from decimal import Decimal

from prjudge.policy import Policy
from prjudge.verdict import Bar, Findings, Reason, Run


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
    where = f" in the critical area {', '.join(bar.critical_areas)}" if bar.critical_areas else ""
    who = "" if bar.author_owns_all else " from an author who does not own every file"
    message = f"a change{where}{who} needs a confidence of {bar.confidence:g}, which no answer can reach"
    return [Reason("unreachable-threshold", None, message)]


def decide(runs: Sequence[Run], bar: Bar) -> list[Reason]:
    """Every reason not to approve. Runs aggregate by OR: any one's concern counts."""
    valid = [run.findings for run in runs if run.findings and _in_range(run.findings)]
    reasons = [
        Reason("model-failed", None, run.error or "a number in the answer is not between 0 and 1")
        for run in runs
        if not (run.findings and _in_range(run.findings))
    ]
    if len(runs) < bar.runs:
        message = f"this change needs {bar.runs} runs, and has {len(runs)}"
        reasons.append(Reason("missing-runs", None, message))
    reasons += [
        Reason("model-risk", risk.path, f"{risk.severity}, {risk.category}: {risk.message}", risk.line)
        for findings in valid
        for risk in findings.risks
        if risk.severity != "suggestion"
    ]
    if valid:
        reasons += _unmet_thresholds(valid, bar)
    return list(dict.fromkeys(reasons))


def _unmet_thresholds(valid: Sequence[Findings], bar: Bar) -> list[Reason]:
    reasons = []
    confidence = min(findings.confidence for findings in valid)
    if _exact(confidence) < _exact(bar.confidence):
        who = "" if bar.author_owns_all else " when the author does not own every file"
        message = f"confidence is {confidence}; approval needs at least {bar.confidence}{who}"
        reasons.append(Reason("low-confidence", None, message))
    probability = max(findings.defect_probability for findings in valid)
    if bar.defect_probability is not None and _exact(probability) > _exact(bar.defect_probability):
        message = f"defect probability is {probability}; approval needs at most {bar.defect_probability}"
        reasons.append(Reason("defect-probability", None, message))
    changed = next((findings for findings in valid if findings.business_logic_changed), None)
    if changed and bar.business_logic_must_stay:
        evidence = changed.business_logic_evidence or "the model gave no evidence"
        reasons.append(Reason("business-logic", None, f"business logic changed: {evidence}"))
    return reasons


def _in_range(findings: Findings) -> bool:
    # NaN fails every comparison, so it fails here too.
    numbers = (findings.confidence, findings.defect_probability)
    return all(type(number) in (int, float) and 0 <= number <= 1 for number in numbers)


def _exact(number: float) -> Decimal:
    """The number as it was written, so that 0.8 + 0.1 is 0.9."""
    return Decimal(repr(number))

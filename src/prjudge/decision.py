"""The pure functions that decide. The model only supplies their input."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from prjudge.policy import Policy
from prjudge.verdict import Bar, Earlier, Finding, Findings, Message, NamedArea, Reason, Risk, Run

FIRST_LOOK_CONFIDENCE = 0.8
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
        first_look=limits.first_look,
    )


def out_of_reach(bar: Bar) -> list[Reason]:
    """Object to a bar that no answer can meet, before anyone pays for one. Only a non-owner's can be."""
    if bar.confidence <= 1:
        return []
    areas = bar.critical_areas
    message = Message("critical-needs-owner", areas=areas) if areas else Message("policy-needs-owner")
    return [Reason("unreachable-threshold", None, message)]


def split_looks(runs: Sequence[Run], bar: Bar) -> tuple[list[Run], list[Run]]:
    """The runs of the first look, and those whose numbers decide if it does not."""
    if bar.first_look is None:
        return [], list(runs)
    return [run for run in runs if run.depth == "quick"], [run for run in runs if run.depth != "quick"]


def first_look_settles(first: Sequence[Run], bar: Bar) -> bool:
    """Whether these runs stop the change, or approve it by themselves."""
    if _objections(first):
        return True
    if bar.first_look is None or len(first) < bar.runs:
        return False
    own_bar = bar._replace(confidence=FIRST_LOOK_CONFIDENCE, defect_probability=bar.first_look)
    return not _unmet_thresholds(_valid(first), bar) and not _unmet_thresholds(_valid(first), own_bar)


def decide(runs: Sequence[Run], bar: Bar) -> list[Reason]:
    """Every reason not to approve. Any one run's concern counts, but only a close look's numbers do."""
    reasons = _objections(runs)
    first, close = split_looks(runs, bar)
    if close or not first_look_settles(first, bar):
        if len(close) < bar.runs:
            key = "no-close-look" if first and not close else "too-few-runs"
            reasons.append(Reason("missing-runs", None, Message(key, needed=bar.runs, runs=len(close))))
        reasons += _unmet_thresholds(_valid(close), bar)
    return list(dict.fromkeys(reasons))


def follow_findings(known: Sequence[Finding], runs: Sequence[Run], bar: Bar) -> tuple[Finding, ...]:
    """The pull request's findings after these runs. A warning made again keeps its id, and is open."""
    answers = _valid(runs)
    whole = len(answers) == len(runs) >= bar.runs
    fixed = called_fixed([answer.earlier for answer in answers]) if whole else {}
    findings = {each.id: each for each in known}
    for each in known:
        if each.id in fixed and not each.fixed:
            findings[each.id] = each._replace(fixed=True, evidence=fixed[each.id])
    number = max((int(each.id[1:]) for each in known if each.id[1:].isdecimal()), default=0)
    unclaimed = list(known)
    for risk in dict.fromkeys(_warnings(answers)):
        same = [
            each for each in unclaimed if (each.risk.path, each.risk.message) == (risk.path, risk.message)
        ]
        if same:
            again = next((each for each in same if each.risk == risk), same[0])
            unclaimed.remove(again)
            findings[again.id] = Finding(again.id, risk)
        else:
            number += 1
            findings[f"F{number}"] = Finding(f"F{number}", risk)
    return tuple(findings.values())


def called_fixed(answers: Sequence[Sequence[Earlier]]) -> dict[str, str]:
    """The evidence for each id that every run calls fixed. Silence or one "no" lets a finding stand."""
    denied = {each.id for answer in answers for each in answer if each.fixed is not True}
    said = [{each.id: each.evidence for each in answer if each.id not in denied} for answer in answers]
    return {id: why for one in said[:1] for id, why in one.items() if all(id in other for other in said)}


def risk_reason(risk: Risk, finding: str | None = None) -> Reason:
    # A stored answer may hold a word that today's schema lacks.
    severity, category = (
        Message(f"risk-{word}") if word in _RISK_WORDS else word for word in (risk.severity, risk.category)
    )
    message = Message("risk-found", severity=severity, category=category, text=risk.message)
    return Reason("model-risk", risk.path, message, risk.line, finding=finding)


def area_reasons(areas: Iterable[NamedArea]) -> list[Reason]:
    """One for each area in each file, however many runs name it."""
    evidence: dict[tuple[str, str | None], str] = {}
    for area in areas:
        evidence.setdefault((area.name, area.path), area.evidence)
    return [
        Reason("protected-meaning", path, Message("area-altered", area=name, evidence=text), area=name)
        for (name, path), text in evidence.items()
    ]


def _objections(runs: Sequence[Run]) -> list[Reason]:
    """What no other answer overrules: failures, warnings and named areas."""
    errors = (run.error for run in runs if not _valid([run]))
    failures = [
        Reason(
            "model-failed", None, Message("quoted", text=error) if error else Message("number-out-of-range")
        )
        for error in errors
    ]
    answers = _valid(runs)
    named = area_reasons(area for answer in answers for area in answer.areas)
    return [*failures, *map(risk_reason, _warnings(answers)), *named]


def _warnings(answers: Sequence[Findings]) -> list[Risk]:
    return [risk for answer in answers for risk in answer.risks if risk.severity != "suggestion"]


def _unmet_thresholds(answers: Sequence[Findings], bar: Bar) -> list[Reason]:
    reasons = []
    confidence = min((answer.confidence for answer in answers), default=None)
    if confidence is not None and _exact(confidence) < _exact(bar.confidence):
        who = "" if bar.author_owns_all else Message("when-non-owner")
        message = Message("confidence-too-low", found=confidence, needed=bar.confidence, who=who)
        reasons.append(Reason("low-confidence", None, message))
    probability = max((answer.defect_probability for answer in answers), default=0)
    if bar.defect_probability is not None and _exact(probability) > _exact(bar.defect_probability):
        message = Message("probability-too-high", found=probability, needed=bar.defect_probability)
        reasons.append(Reason("defect-probability", None, message))
    changed = next((answer for answer in answers if answer.business_logic_changed), None)
    if changed and bar.business_logic_must_stay:
        evidence = changed.business_logic_evidence or Message("no-evidence-given")
        reasons.append(Reason("business-logic", None, Message("logic-changed", evidence=evidence)))
    return reasons


def _valid(runs: Sequence[Run]) -> list[Findings]:
    return [run.findings for run in runs if run.findings and _in_range(run.findings)]


def _in_range(findings: Findings) -> bool:
    # NaN fails every comparison, so it fails here too.
    numbers = (findings.confidence, findings.defect_probability)
    return all(type(number) in (int, float) and 0 <= number <= 1 for number in numbers)


def _exact(number: float) -> Decimal:
    """The number as it was written, so that 0.8 + 0.1 is 0.9."""
    return Decimal(repr(number))

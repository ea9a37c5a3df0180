"""What other thresholds would have made of the stored findings, by the real decision."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from prjudge.decision import decide, set_bar
from prjudge.policy.load import named_policy
from prjudge.report.entries import Entry
from prjudge.verdict import Bar, Findings, NamedArea, Risk, Run

THRESHOLDS = tuple(step / 100 for step in range(101))
SIZES = (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 2000, 5000, 10**15)
_WARNING, _AREA = (Risk("", "warning", None, None, ""),), (NamedArea("", None, ""),)
_POLICY_ROWS = {name: f"the {name} policy's thresholds" for name in ("strict", "default")}
_Gist = tuple[tuple[bool, float, float, bool, bool], ...]


class Point(NamedTuple):
    """How many changes, and how many defects among them, a rule lets through at one setting."""

    setting: float
    changes: float
    defects: float


class Curve(NamedTuple):
    # Each change that some setting lets through, with the lowest such setting.
    passing: list[tuple[float, Entry]]
    settings: Sequence[float]

    def through(self, setting: float) -> list[Entry]:
        return [entry for level, entry in self.passing if level <= setting]

    def points(self) -> list[Point]:
        changes, defects = [0.0] * (len(self.settings) + 1), [0.0] * (len(self.settings) + 1)
        for level, entry in self.passing:
            place = bisect_left(self.settings, level)
            changes[place] += entry.weight
            if entry.defect:
                defects[place] += entry.weight
        return list(map(Point, self.settings, accumulate(changes), accumulate(defects)))


@cache
def bundled_bar(name: str) -> Bar:
    """For one run, by an owner, outside any critical area."""
    return set_bar((), 0, True, named_policy(name))


def threshold_curve(entries: Sequence[Entry], in_force: float | None) -> Curve:
    """The limit on defect probability moves, and all else stays as it was recorded."""
    limits = sorted({*THRESHOLDS, in_force or 0})

    @cache
    def lowest(gist: _Gist, bar: Bar) -> float | None:
        runs = _as_only_look(gist)

        def approves(limit: float) -> bool:
            return not decide(runs, bar._replace(defect_probability=limit))

        return limits[bisect_left(limits, True, key=approves)] if approves(1) else None

    def needed(entry: Entry) -> float | None:
        if entry.runs:
            return lowest(_gist(entry), entry.bar or bundled_bar("default"))
        return 0 if entry.stage == "inert" else None

    return _curve(entries, needed, limits)


def size_curve(entries: Sequence[Entry]) -> Curve:
    """The rule to beat: no machine gate objects, and the change has at most so many lines."""
    return _curve(entries, lambda entry: None if entry.stage == "gates" else entry.lines, SIZES)


def _curve(
    entries: Sequence[Entry], needed: Callable[[Entry], float | None], settings: Sequence[float]
) -> Curve:
    return Curve([(level, entry) for entry in entries if (level := needed(entry)) is not None], settings)


def approved_under(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """By each condition alone, and by each bundled policy's thresholds."""
    default = bundled_bar("default")
    conditions = {
        "model-risk": "no warning",
        "low-confidence": f"confidence at least {default.confidence:.2f} alone",
        "defect-probability": f"defect probability at most {default.defect_probability} alone",
        "business-logic": "business logic unchanged alone",
    }

    @cache
    def met(gist: _Gist) -> list[str]:
        runs = _as_only_look(gist)
        unmet = {reason.rule for reason in decide(runs, default._replace(business_logic_must_stay=True))}
        names = [name for rule, name in conditions.items() if rule not in unmet]
        return names + [row for name, row in _POLICY_ROWS.items() if not decide(runs, bundled_bar(name))]

    found: dict[str, list[Entry]] = {name: [] for name in (*conditions.values(), *_POLICY_ROWS.values())}
    for entry in entries:
        for name in met(_gist(entry)):
            found[name].append(entry)
    return found


def _gist(entry: Entry) -> _Gist:
    """The look that settled it, without its prose. Many are then alike, and are decided once."""
    return tuple(
        (
            found.business_logic_changed,
            found.confidence,
            found.defect_probability,
            any(risk.severity != "suggestion" for risk in found.risks),
            bool(found.areas),
        )
        for found in entry.answers
    )


def _as_only_look(gist: _Gist) -> list[Run]:
    return [
        Run(
            Findings(
                "", logic, "", confidence, probability, _WARNING if warns else (), _AREA if names else ()
            )
        )
        for logic, confidence, probability, warns, names in gist
    ]

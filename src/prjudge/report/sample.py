"""A set of records, with weights that make a capped backtest stand for the whole one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from prjudge.report.document import percent
from prjudge.report.entries import Entry, Stage
from prjudge.report.stats import Draw, Interval, Rate, extrapolate

Name = TypeVar("Name", bound=Hashable)
# With fewer known defects, the intervals are too wide to tell a good rule from none.
MIN_DEFECTS = 20
_STAGE_NAMES: dict[Stage, str] = {
    "gates": "stopped by a machine gate",
    "model": "stopped by the model's findings",
    "decision": "stopped by a threshold",
    "pass": "approved after the model",
    "inert": "approved as inert, with no model",
    "unasked": "would reach the model",
    "unjudged": "not judged",
    "error": "could not be judged",
}


class Sample:
    """A cap spares no change the gates, and picks those for the model by chance. So in each repository, the
    changes that the model was asked about share out the weight of those that it was not."""

    def __init__(self, records: Sequence[Entry]):
        self.records = records
        skipped = Counter(entry.repository for entry in records if entry.skipped)
        asked = Counter(entry.repository for entry in records if entry.drawn and entry.repository in skipped)
        self.draws = {name: Draw(0, count, count + skipped[name]) for name, count in asked.items()}
        # Those that count. Their weights add up to the number of records.
        self.entries = list(filter(None, map(self._weighed, records))) if self.draws else records
        self.stages = grouped(self.entries, lambda entry: [entry.stage])
        # With no model nothing may be called approved, since the model would stop much of what is left.
        self.with_model = any(
            entry.model or entry.runs or entry.stage in ("pass", "model", "decision") for entry in records
        )
        self.passed_word = "approved" if self.with_model else "passed the gates"
        passing = ("inert", "pass") if self.with_model else ("inert", "unasked")
        self.passed = [entry for entry in self.entries if entry.stage in passing]
        self.stopped = [entry for entry in self.entries if entry.stopped]
        self.judged = self.passed + self.stopped
        self.rated = [entry for entry in self.judged if entry.rated]
        self.defects = sum(bool(entry.defect) for entry in self.rated)
        self.conclusive = MIN_DEFECTS <= self.defects < len(self.rated)
        self.stage_names = dict(_STAGE_NAMES)
        if not self.with_model:
            self.stage_names["inert"] = "inert: needs no model"

    def _weighed(self, entry: Entry) -> Entry | None:
        draw = self.draws.get(entry.repository)
        if draw and entry.drawn:
            return entry._replace(weight=draw.among / draw.drawn)
        return None if draw and entry.skipped else entry

    def share(self, entries: Sequence[Entry], whole: float | None = None) -> Interval:
        """Of all changes, or of `whole`, how many would be like these if every one had been judged."""
        hits = Counter(entry.repository for entry in entries if entry.weight != 1)
        draws = [draw._replace(hits=hits[name]) for name, draw in self.draws.items()]
        count = extrapolate(len(entries) - hits.total(), draws)
        return Interval(*(min(number / (whole or len(self.records)), 1) for number in count))

    def share_text(self, entries: Sequence[Entry], exact: bool = False, whole: float | None = None) -> str:
        """`exact` says that the model's answers have no bearing on it."""
        value, low, high = self.share(entries, whole)
        if exact or not self.draws:
            return percent(value)
        return f"{percent(value)} ({percent(low)} to {percent(high)})"

    @cached_property
    def repositories(self) -> dict[str, "Sample"]:
        groups = grouped(self.records, lambda entry: [entry.repository])
        if len(groups) == 1:
            return dict.fromkeys(groups, self)
        return {name: Sample(groups[name]) for name in sorted(groups)}

    @cached_property
    def days(self) -> int:
        days = [entry.day for entry in self.records if entry.day]
        return (max(days) - min(days)).days if days else 0

    def setup(self) -> str:
        policies = sorted({f"policy {entry.policy}" for entry in self.records if entry.policy})
        models = sorted({f"model {entry.model}" for entry in self.records if entry.model})
        return "; ".join(policies + (models if self.with_model else ["no model"]))


def grouped(entries: Iterable[Entry], names: Callable[[Entry], Iterable[Name]]) -> dict[Name, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        for name in names(entry):
            groups[name].append(entry)
    return groups


def weight(entries: Iterable[Entry]) -> float:
    """How many changes these stand for."""
    return sum(entry.weight for entry in entries)


def amount(entries: Sequence[Entry]) -> str:
    total = weight(entries)
    return f"{total:,.0f}" if total == len(entries) else f"about {total:,.0f}"


def defective(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.defect and entry.settled]


def defect_rate(entries: Iterable[Entry]) -> Rate:
    return Rate.weighted((bool(entry.defect), entry.weight) for entry in entries)

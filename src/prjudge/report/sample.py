"""A set of records, and the words that are true of it."""

from collections import Counter
from collections.abc import Sequence

from prjudge.report.entries import Entry, Stage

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
    def __init__(self, entries: Sequence[Entry]):
        self.entries = entries
        self.stages = Counter(entry.stage for entry in entries)
        # With no model nothing may be called approved, since the model would stop much of what is left.
        self.with_model = any(
            entry.model or entry.runs or entry.stage in ("pass", "model", "decision") for entry in entries
        )
        self.passed_word = "approved" if self.with_model else "passed the gates"
        passing = ("inert", "pass") if self.with_model else ("inert", "unasked")
        self.passed = [entry for entry in entries if entry.stage in passing]
        self.stopped = [entry for entry in entries if entry.stopped]
        self.judged = self.passed + self.stopped
        self.rated = [entry for entry in self.judged if entry.rated]
        self.defects = sum(bool(entry.defect) for entry in self.rated)
        self.conclusive = MIN_DEFECTS <= self.defects < len(self.rated)
        self.stage_names = dict(_STAGE_NAMES)
        if not self.with_model:
            self.stage_names["inert"] = "inert: needs no model"

    @property
    def days(self) -> int:
        days = [entry.day for entry in self.entries if entry.day]
        return (max(days) - min(days)).days if days else 0

    def named(self, what: str) -> list[str]:
        """The repositories, policies or models that the records name."""
        return sorted({getattr(entry, what) for entry in self.entries} - {""})

    def setup(self) -> str:
        policies = [f"policy {name}" for name in self.named("policy")]
        models = [f"model {name}" for name in self.named("model")] if self.with_model else ["no model"]
        return "; ".join(policies + models)

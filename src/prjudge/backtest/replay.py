"""The runs and labels of earlier records, to decide again without a model."""

import hashlib
from typing import NamedTuple

from prjudge import jsonl
from prjudge.backtest.outcomes import Outcome
from prjudge.backtest.selection import Named, Selected
from prjudge.errors import PrjudgeError
from prjudge.jsonl import Json, field
from prjudge.judge import Plan
from prjudge.report.entries import Key, to_entry
from prjudge.verdict import Depth, Examination, Run

_UNPRICED: Json = {"usage": {"cost_usd": None}}
_NO_RUNS = Examination("", "", "quick", reused=True)


class StoredRuns(NamedTuple):
    changes: list[Named]
    # The depth is "auto" wherever the runs came from asking at both.
    examinations: dict[Key, Examination]
    # Those that a cap left out.
    skipped: set[Key]

    def of(self, change: Selected, depth: Depth | None) -> Examination:
        found = self.examinations.get(change.key) or self.examinations.get(change.written, _NO_RUNS)
        return found._replace(depth=depth or found.depth)

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(sorted(self.examinations.items())).encode()).hexdigest()


def read_findings(path: str) -> StoredRuns:
    found = StoredRuns([], {}, set())

    def keep(line: Json) -> None:
        # A line may be one answer of the model with its base, head and depth.
        is_answer = "verdict" not in line and "confidence" in line
        entry = to_entry(line | {"verdict": "needs_human", "runs": [_UNPRICED | line]} if is_answer else line)
        if not all(entry.key):
            return
        found.changes.append(Named(*entry.key, Outcome.given(entry.defect, entry.settled, entry.evidence)))
        if entry.skipped:
            found.skipped.add(entry.key)
        if entry.runs:
            model, prompt = (field(line, name, str) or "" for name in ("model", "prompt_hash"))
            runs = tuple(run._replace(depth=run.depth or "quick") for run in entry.runs)
            new = Examination(model, prompt, line.get("depth") or runs[0].depth or "quick", runs, reused=True)
            old = found.examinations.setdefault(entry.key, new)
            if old is new or (old == new and not is_answer):
                return
            if not is_answer and {run.depth for run in old.runs} & {run.depth for run in runs}:
                raise ValueError(
                    f"{entry.head[:12]} already has other findings at that depth: keep one record"
                )
            depth = old.depth if old.depth == new.depth else "auto"
            found.examinations[entry.key] = old._replace(depth=depth, runs=old.runs + runs)

    list(jsonl.read(path, keep))
    if not found.examinations:
        raise PrjudgeError(f"{path} holds no findings: give the records of a backtest that asked a model")
    return found


def replay(planned: Plan, stored: Examination) -> Examination | None:
    """The stored runs of each look that the pipeline asks for. None for an inert change without any."""
    runs: tuple[Run, ...] = ()
    while look := planned.next_look(stored.depth, runs):
        unused = [run for run in stored.runs if run not in runs]
        found = [run for run in unused if run.depth == look.depth]
        # The close look can do without a first one.
        if not found and look.depth == "quick" and stored.depth != "quick":
            found = unused
        if not found:
            break
        runs += tuple(found)
    return None if planned.verdict.route == "inert" and not runs else stored._replace(runs=runs)

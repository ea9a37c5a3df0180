"""The runs and labels of earlier records, to decide again without a model."""

import hashlib
from typing import NamedTuple

from prjudge import jsonl
from prjudge.backtest.outcomes import Outcome
from prjudge.backtest.selection import Named, Selected
from prjudge.errors import PrjudgeError
from prjudge.jsonl import Json, field
from prjudge.report.entries import Key, to_entry
from prjudge.verdict import Examination


class StoredRuns(NamedTuple):
    changes: list[Named]
    examinations: dict[Key, Examination]

    def of(self, change: Selected) -> Examination:
        found = self.examinations.get(change.key) or self.examinations.get((change.tip, change.head))
        return found or Examination("", "", "quick", reused=True)

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(sorted(self.examinations.items())).encode()).hexdigest()


def read_findings(path: str) -> StoredRuns:
    found = StoredRuns([], {})

    def keep(record: Json) -> None:
        entry = to_entry(record)
        if not all(entry.key):
            return
        found.changes.append(Named(*entry.key, Outcome.given(entry.defect, entry.settled, entry.evidence)))
        if entry.runs:
            model, prompt = (field(record, name, str) or "" for name in ("model", "prompt_hash"))
            stored = Examination(model, prompt, record.get("depth") or "quick", entry.runs, reused=True)
            if found.examinations.setdefault(entry.key, stored) != stored:
                raise ValueError(f"{entry.head[:12]} already has other findings: give one backtest's records")

    list(jsonl.read(path, keep))
    if not found.examinations:
        raise PrjudgeError(f"{path} holds no findings: give the records of a backtest that asked a model")
    return found

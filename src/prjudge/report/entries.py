"""A stored record, checked and reduced to what a report or a comparison reads."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple, get_args

from prjudge import jsonl
from prjudge.errors import PrjudgeError
from prjudge.jsonl import Json, field, items
from prjudge.record import SCHEMA, run_from_json
from prjudge.verdict import Bar, Findings, Layer, Route, Run, Usage

# Where a change ended. "unasked" would have reached a model, had there been one.
Stage = Literal["gates", "inert", "unasked", "model", "decision", "pass", "unjudged", "error"]
_ROUTES, _LAYERS = get_args(Route), get_args(Layer)
# Once a person has cleared or held a change, only its rules tell where it had ended.
_MODEL_RULES = {"model-risk", "protected-meaning", "stopped-before", "too-many-attempts"}
_LATE_GATES = {"dependency-advisory", "dependency-young", "action-pin", "held"}
_NO_USAGE = Usage()
_LOOKS = ("quick", "thorough")
# A change's base and head.
Key = tuple[str, str]
# An outcome is settled once so much later history was there to look at.
WINDOW_DAYS = 180
_EVIDENCE_WORDS = {
    "revert": "reverted",
    "explicit": "named as a cause",
    "szz": "its lines needed a fix",
    "given": "labelled in the list of changes",
}
_SHARED_PATHS = 0.1


class StoredReason(NamedTuple):
    rule: str
    path: str | None
    message: str
    area: str


class Evidence(NamedTuple):
    kind: str
    # The later change that gives it.
    commit: str
    subject: str
    path: str | None = None

    def __str__(self) -> str:
        words = _EVIDENCE_WORDS.get(self.kind, self.kind)
        return f"{words}: {self.commit[:10]} {self.subject}".rstrip().removesuffix(":")


class Cause(NamedTuple):
    """A rule, with the area that it speaks for, if any."""

    rule: str
    area: str

    def __str__(self) -> str:
        return f"{self.rule} ({self.area})" if self.area else self.rule


class Audit(NamedTuple):
    flags: tuple[str, ...]
    signature: str
    # The state of our status at the merge. Empty if there was none.
    status: str
    merged_by: str


class Entry(NamedTuple):
    base: str
    head: str
    verdict: str
    route: str
    layer: str
    stage: Stage
    reasons: tuple[StoredReason, ...]
    causes: tuple[Cause, ...]
    runs: tuple[Run, ...]
    bar: Bar | None
    # What its runs cost, whichever judgement paid for them.
    usage: Usage
    estimate: Usage | None
    seconds: float | None
    paths: tuple[str, ...]
    lines: int | None
    files: int | None
    subject: str
    day: date | None
    url: str
    repository: str
    policy: str
    policy_hash: str
    model: str
    # The kinds of its notes.
    notes: tuple[str, ...]
    defect: bool | None
    settled: bool
    evidence: tuple[Evidence, ...]
    # Of a live record that went to a person: whether it was merged with no comment or further change.
    untouched: bool | None
    cleared_by: tuple[str, ...]
    # Those of a pull request, each as one line.
    findings: tuple[str, ...]
    audit: Audit | None
    # A cap left it out by chance, so the changes that were asked about can stand for it.
    skipped: bool
    # How many changes it stands for.
    weight: float = 1

    @property
    def key(self) -> Key:
        return self.base, self.head

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(reason.rule for reason in self.reasons))

    @property
    def drawn(self) -> bool:
        """Whether it is among those that the model was asked about, and that no cap cut off."""
        return bool(self.runs) and not self.skipped

    @property
    def answers(self) -> list[Findings]:
        """Those whose numbers decided."""
        return [run.findings for run in self.runs if run.findings and run.depth == self.runs[-1].depth]

    @property
    def look(self) -> str:
        """Which settled it."""
        if not self.runs or self.stage in ("error", "unjudged"):
            return ""
        return {"quick": "first", "thorough": "close"}.get(self.runs[-1].depth or "", "")

    @property
    def stopped(self) -> bool:
        return self.stage in ("gates", "model", "decision")

    @property
    def rated(self) -> bool:
        """Whether its outcome counts in a defect rate."""
        return self.defect is not None and self.settled


def load(paths: Iterable[str]) -> tuple[list[Entry], int]:
    """The last record of each change, and how many earlier ones those replaced."""
    found: list[Entry] = []
    # For each folder's name: what its repositories are called here, and the commits and paths of each.
    namesakes: dict[str, dict[str, tuple[set[str], set[str]]]] = defaultdict(dict)
    files = []
    for path in paths:
        if not (own := list(jsonl.read(path, to_entry))):
            raise PrjudgeError(f"{path} holds no records: write some with `prjudge backtest`")
        files.append((own, _repositories(path, own, namesakes)))
    for own, names in files:
        renamed = {name: longer for name, longer in names.items() if len(namesakes[name]) > 1}
        for entry in own:
            longer = renamed.get(entry.repository)
            found.append(entry._replace(repository=longer) if longer else entry)
    last = {
        (entry.audit and entry.url) or (entry.head and entry.key) or index: entry
        for index, entry in enumerate(found)
    }
    return list(last.values()), len(found) - len(last)


def _repositories(
    path: str, entries: list[Entry], namesakes: dict[str, dict[str, tuple[set[str], set[str]]]]
) -> dict[str, str]:
    """A longer name for each that goes by a folder's, since clones of two may have the same.

    Two files tell of one repository if they share a commit, or a fair part of their paths.
    """
    names = {}
    for name in {entry.repository for entry in entries if entry.repository and "/" not in entry.repository}:
        own = [entry for entry in entries if entry.repository == name]
        commits = {commit for entry in own for commit in entry.key}
        paths = {each for entry in own for each in entry.paths}
        alike = (
            longer
            for longer, (their_commits, theirs) in namesakes[name].items()
            if commits & their_commits or len(paths & theirs) >= _SHARED_PATHS * min(len(paths), len(theirs))
        )
        names[name] = next(alike, f"{name} ({path})")
        namesakes[name].setdefault(names[name], (commits, paths))
    return names


def to_entry(record: Json) -> Entry:
    if record.get("kind") == "review":
        raise ValueError("this is a review, which has no verdict: `prjudge compare` reads reviews")
    if record.get("verdict") not in ("approve", "needs_human"):
        raise ValueError(
            "this is not a record, whose verdict is approve or needs_human: "
            "give the output of `backtest`, `collect` or `judge --format json`"
        )
    if (field(record, "schema", int) or SCHEMA) > SCHEMA:
        raise ValueError(f"schema {record['schema']} is newer than this prjudge: upgrade it")
    reasons = tuple(
        StoredReason(
            _text(item, "rule") or "unnamed",
            field(item, "path", str),
            _text(item, "message"),
            _text(item, "area"),
        )
        for item in items(record, "reasons", dict)
    )
    rules, runs = {reason.rule for reason in reasons}, stored_runs(record)
    usage = runs[0].usage if len(runs) == 1 else Usage.total(run.usage for run in runs)
    estimate, setup = field(record, "estimate", dict), field(record, "setup", dict) or {}
    model = (_text(source, name) for source in [record if runs else setup] for name in ("model", "depth"))
    policy = record["policy"] if isinstance(record.get("policy"), dict) else {}
    stage, skipped = _stage(record, rules), field(record, "skipped", bool)
    if skipped is None:
        skipped = not setup.get("findings")
    return Entry(
        base=_text(record, "base"),
        head=_text(record, "head"),
        verdict=record["verdict"],
        route=_one_of(record, "route", _ROUTES),
        layer=_one_of(record, "layer", _LAYERS),
        stage=stage,
        reasons=reasons,
        causes=tuple(dict.fromkeys(Cause(reason.rule, reason.area) for reason in reasons)),
        runs=runs,
        bar=_bar(field(record, "thresholds", dict)),
        usage=usage if usage != _NO_USAGE else usage_of(field(record, "usage", dict) or {}),
        estimate=usage_of(estimate) if estimate else None,
        seconds=_amount(record, "seconds"),
        paths=tuple(items(record, "paths", str)),
        # Past the file limit, no line was counted.
        lines=None if "too-large" in rules and not record.get("lines") else _count(record, "lines"),
        files=_count(record, "files"),
        subject=_text(record, "subject"),
        day=_day(_text(record, "date")),
        url=_text(record, "pull_request"),
        repository=_text(record, "repository"),
        policy=_text(policy, "source"),
        policy_hash=_text(policy, "hash"),
        model=", ".join(filter(None, model)),
        notes=tuple(_text(note, "kind") for note in items(record, "notes", dict)),
        defect=field(record, "defect", bool),
        settled=field(record, "settled", bool) is not False,
        evidence=_evidence(record),
        untouched=field(record, "untouched", bool),
        cleared_by=tuple(_text(item, "login") for item in items(record, "cleared_by", dict)),
        findings=tuple(map(_finding, items(record, "findings", dict))),
        audit=_audit(field(record, "audit", dict)),
        skipped=skipped and stage == "unjudged",
    )


def stored_runs(record: Json) -> tuple[Run, ...]:
    runs = []
    for stored in items(record, "runs", dict):
        _amount(stored, "seconds")
        if not field(stored, "error", str):
            _check_answer(stored)
        usage = usage_of(field(stored, "usage", dict) or {})
        # Before 0.2.0 only the record named the depth.
        depth = _one_of(stored, "depth", _LOOKS) or _one_of(record, "depth", (*_LOOKS, "auto")).removeprefix(
            "auto"
        )
        try:
            runs.append(run_from_json(stored | {"usage": usage._asdict(), "depth": depth or None}))
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"a run is not an answer of the model: check {error}") from None
    return tuple(runs)


def _check_answer(stored: Json) -> None:
    for name in ("confidence", "defect_probability"):
        if (value := field(stored, name, float)) is None or not 0 <= value <= 1:
            raise ValueError(f"a run's {name} must be a number from 0 to 1")
    if field(stored, "business_logic_changed", bool) is None:
        raise ValueError("a run's business_logic_changed must be true or false")
    items(stored, "risks", dict)


def _stage(record: Json, rules: set[str]) -> Stage:
    layer, route = record.get("layer"), record.get("route")
    # A person's approval is not ours: such a change counts where it was stopped.
    if record["verdict"] == "approve" and layer != "reviewer":
        return "inert" if route == "inert" and not record.get("runs") else "pass"
    if layer == "error" or "model-failed" in rules:
        return "error"
    if route == "human" or layer == "machine":
        return "gates"
    if "no-model" in rules:
        return "unasked"
    if "missing-runs" in rules:
        return "unjudged"
    if layer == "model" or rules & _MODEL_RULES:
        return "model"
    return "gates" if rules and rules <= _LATE_GATES else "decision"


def _text(record: Json, name: str) -> str:
    value = record.get(name)
    return value if type(value) is str else field(record, name, str) or ""


def _one_of(record: Json, name: str, known: tuple[str, ...]) -> str:
    value = _text(record, name)
    if value and value not in known:
        raise ValueError(f"{name} must be one of {', '.join(known)}, not {value[:60]!r}")
    return value


def _day(text: str) -> date | None:
    """In UTC, if it names a zone."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        raise ValueError(f"date must be written as 2026-01-31, not {text[:60]!r}") from None


def _amount(record: Json, name: str) -> float | None:
    value = field(record, name, float)
    if value is not None and not 0 <= value < 1e15:
        raise ValueError(f"{name} cannot be {value}")
    return value


def _count(record: Json, name: str) -> int | None:
    value = _amount(record, name)
    return None if value is None else math.ceil(value)


def usage_of(stored: Json) -> Usage:
    cost = _amount(stored, "cost_usd") if "cost_usd" in stored else 0
    return Usage(_count(stored, "input_tokens") or 0, _count(stored, "output_tokens") or 0, cost)


def _bar(stored: Json | None) -> Bar | None:
    if not stored or stored.get("confidence") is None:
        return None
    return Bar(
        field(stored, "runs", int) or 1,
        field(stored, "confidence", float) or 0,
        field(stored, "defect_probability", float),
        bool(field(stored, "business_logic_must_stay", bool)),
        tuple(items(stored, "critical_areas", str)),
        field(stored, "author_owns_all", bool) is not False,
    )


def _finding(item: Json) -> str:
    state = "fixed" if field(item, "fixed", bool) else "open"
    return f"{_text(item, 'id')} ({state}) {_text(item, 'path')}: {_text(item, 'message')}"


def _audit(stored: Json | None) -> Audit | None:
    if not stored:
        return None
    texts = (_text(stored, name) for name in ("signature", "status", "merged_by"))
    return Audit(tuple(items(stored, "flags", str)), *texts)


def _evidence(record: Json) -> tuple[Evidence, ...]:
    # Someone's own labels may give just the kind.
    if isinstance(record.get("evidence"), str):
        return (Evidence(record["evidence"], "", ""),)
    return tuple(
        Evidence(_text(item, "kind"), _text(item, "commit"), _text(item, "subject"), field(item, "path", str))
        for item in items(record, "evidence", dict)
    )

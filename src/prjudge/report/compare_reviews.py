"""Two runs of `review --format json` on the same changes, by findings and by requirements."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from prjudge.jsonl import Json, field, items
from prjudge.report.compare import NOT_QUALITY, shared_keys, spending
from prjudge.report.document import Document, Section, Table, counted, percent
from prjudge.report.entries import Key, usage_of
from prjudge.verdict import Usage

T = TypeVar("T")
NEAR_LINES = 3
# The share of letter pairs that two texts must have in common. Pairs work in languages without spaces too.
ALIKE = 0.5
_LABELS = ("must", "question", "suggestion", "nitpick")


class StoredFinding(NamedTuple):
    title: str
    label: str
    perspective: str
    path: str
    line: int | None

    def __str__(self) -> str:
        place = f" {self.path}{f':{self.line}' if self.line else ''}" if self.path else ""
        return f"[{self.label}]{place} {self.title}"


class StoredRequirement(NamedTuple):
    text: str
    status: str

    def __str__(self) -> str:
        return f"requirement [{self.status}] {self.text}"


class StoredReview(NamedTuple):
    key: Key
    model: str
    usage: Usage
    # False if the review was not made, or may not be shown.
    made: bool
    findings: list[StoredFinding]
    requirements: list[StoredRequirement]


class Matching(NamedTuple, Generic[T]):
    both: list[tuple[T, T]]
    only_first: list[T]
    only_second: list[T]


def to_review(record: Json) -> StoredReview:
    def texts(source: Json, *names: str) -> list[str]:
        return [field(source, name, str) or "" for name in names]

    def finding(item: Json) -> StoredFinding:
        title, label, perspective, where = texts(item, "title", "label", "perspective", "path")
        return StoredFinding(title, label, perspective, where, field(item, "line", int))

    base, head, model = texts(record, "base", "head", "model")
    findings = [finding(item) for item in items(record, "findings", dict)]
    requirements = [
        StoredRequirement(*texts(item, "text", "status")) for item in items(record, "requirements", dict)
    ]
    usage = usage_of(field(record, "usage", dict) or {})
    return StoredReview(
        (base, head), model, usage, record.get("findings") is not None, findings, requirements
    )


def compare_reviews(names: Sequence[str], *files: Sequence[StoredReview]) -> Document:
    first, second = ({review.key: review for review in reviews if review.made} for reviews in files)
    shared, caveats = shared_keys(first, second)
    sides = [[reviews[key] for key in shared] for reviews in (first, second)]
    findings = [_match(first[key].findings, second[key].findings, _same_finding) for key in shared]
    requirements = [
        _match(first[key].requirements, second[key].requirements, _same_requirement) for key in shared
    ]
    rows = [
        _overlap("findings", findings, lambda one, other: one.label == other.label),
        _overlap("requirements", requirements, lambda one, other: one.status == other.status),
    ]
    method = (
        f"Findings are paired by file, line (within {NEAR_LINES}), perspective and wording, and "
        "requirements by wording, so one point put in two ways can show as two."
    )
    overlap = Table(("", "Both", "Only A", "Only B", "Overlap", "Same label or status"), rows)
    labels = [Counter(item.label for review in side for item in review.findings) for side in sides]
    counts = [(f"{label} findings", *(f"{side[label]:,}" for side in labels)) for label in _LABELS]
    totals = Table(("", "A", "B"), [*counts, *spending((review.usage for review in side) for side in sides)])
    sections = [Section("Agreement", [overlap, method, NOT_QUALITY]), Section("Side by side", [totals])]
    differences = [
        (head[:12], *row)
        for (_, head), found, required in zip(shared, findings, requirements, strict=True)
        for row in _differences(found, required)
    ]
    if differences:
        sections.append(
            Section("Where they differ", [Table(("Change", "In", ""), differences, words=(0, 1, 2))])
        )
    models = (", ".join(sorted({review.model for review in side})) for side in sides)
    about = "; ".join(
        f"{side} is {name} ({model})" for side, name, model in zip("AB", names, models, strict=True)
    )
    return Document(f"prjudge compare: reviews of {counted(len(shared), 'change')}", about, caveats, sections)


def _overlap(name: str, matchings: Sequence[Matching[T]], same: Callable[[T, T], bool]) -> tuple[str, ...]:
    both = [pair for matching in matchings for pair in matching.both]
    counts = (
        len(both),
        sum(len(each.only_first) for each in matchings),
        sum(len(each.only_second) for each in matchings),
    )
    alike = f"{sum(same(*pair) for pair in both):,} of {len(both):,}"
    return name, *(f"{count:,}" for count in counts), percent(len(both), sum(counts)), alike


def _differences(
    findings: Matching[StoredFinding], requirements: Matching[StoredRequirement]
) -> Iterator[tuple[str, str]]:
    for finding, again in findings.both:
        if finding.label != again.label:
            yield "both", f"{finding}; B says {again.label}"
    for requirement, twin in requirements.both:
        if requirement.status != twin.status:
            yield "both", f"{requirement}; B says {twin.status}"
    yield from (("A only", str(item)) for item in (*findings.only_first, *requirements.only_first))
    yield from (("B only", str(item)) for item in (*findings.only_second, *requirements.only_second))


def _match(first: list[T], second: list[T], closeness: Callable[[T, T], float]) -> Matching[T]:
    """One to one, the closest first. A closeness of 0 is no match."""
    scores = [(-closeness(one, other), i, j) for i, one in enumerate(first) for j, other in enumerate(second)]
    left, right, both = dict(enumerate(first)), dict(enumerate(second)), []
    for score, i, j in sorted(scores):
        if score and i in left and j in right:
            both.append((left.pop(i), right.pop(j)))
    return Matching(both, list(left.values()), list(right.values()))


def _same_finding(one: StoredFinding, other: StoredFinding) -> float:
    likeness = _likeness(one.title, other.title)
    near = bool(one.line and other.line and abs(one.line - other.line) <= NEAR_LINES)
    signs = near + (one.perspective == other.perspective) + (likeness >= ALIKE)
    return signs + likeness if one.path == other.path and signs >= 2 else 0


def _same_requirement(one: StoredRequirement, other: StoredRequirement) -> float:
    likeness = _likeness(one.text, other.text)
    return likeness if likeness >= ALIKE else 0


def _likeness(one: str, other: str) -> float:
    first, second = (set(re.findall(r"(?=(\w\w|\d))", text.casefold())) for text in (one, other))
    return 1 if one == other else 2 * len(first & second) / (len(first) + len(second) or 1)

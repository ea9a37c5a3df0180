"""A checked review, as frozen data. Its texts are untrusted, and masked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from prjudge.verdict import Note, Usage

# Each of these is in the order in which it is shown or ranked.
PERSPECTIVES = (
    "spec_fit",
    "stray_code",
    "side_effects",
    "separation_of_concerns",
    "validation",
    "security",
    "database",
    "performance",
    "errors_and_logs",
    "constants_and_config",
    "tests",
    "integrations",
    "readability",
    "robustness",
    "similar_code",
)
LABELS = ("must", "question", "suggestion", "nitpick")
SEVERITIES = ("high", "medium", "low")
EARLIER_STATUSES = ("open", "deferred", "fixed")
STATUSES = ("implemented", "not_implemented", "partial", "needs_confirmation", "out_of_scope")
DETAILS = ("trigger", "actual", "expected", "impact", "evidence", "fix")
BLOCKING = ("must", "question")


class Place(NamedTuple):
    path: str
    line: int | None

    def __str__(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"


class Source(NamedTuple):
    name: Note
    text: str


def source_title(name: Note) -> str:
    return " ".join((name.kind.removeprefix("from-"), *name.names))


class Brief(NamedTuple):
    """All that says what a change is for, and what could not be read."""

    sources: tuple[Source, ...]
    checks: tuple[tuple[str, str], ...] = ()
    gaps: tuple[Note, ...] = ()
    # A ticket is among the sources.
    private: bool = False
    # Some requirements may be missing.
    partial: bool = False
    # With the base, by the forge's account. None when it does not know.
    mergeable: bool | None = None


class ReviewFinding(NamedTuple):
    id: str
    title: str
    label: str
    severity: str
    perspective: str
    requirement: str | None
    place: Place | None
    # The place exists.
    located: bool
    trigger: str
    actual: str
    expected: str
    impact: str
    evidence: str
    fix: str
    # The earlier head that it was found on, and that its place is of. None for a new finding.
    found_at: str | None = None

    @property
    def number(self) -> int:
        return int(self.id.removeprefix("F-"))

    @property
    def blocking(self) -> bool:
        return self.label in BLOCKING


class EarlierFinding(NamedTuple):
    """A finding of an earlier review, and what has become of it."""

    finding: ReviewFinding
    status: str = "open"
    # The model's evidence, and for a deferred one the source that defers it.
    reason: str = ""
    deferred_by: Note | None = None


class Requirement(NamedTuple):
    id: str
    text: str
    sources: tuple[Note, ...]
    state: str
    status: str
    code: tuple[Place, ...]
    tests: tuple[Place, ...]
    findings: tuple[str, ...]
    note: str


class Perspective(NamedTuple):
    name: str
    result: str
    findings: tuple[str, ...]
    evidence: str


class Assessment(NamedTuple):
    """What the model said, once it is numbered and checked."""

    findings: tuple[ReviewFinding, ...]
    requirements: tuple[Requirement, ...]
    perspectives: tuple[Perspective, ...]
    summary: tuple[str, ...]
    unverified: tuple[str, ...]
    remaining_risk: str
    # Where the checks disagreed with the model.
    corrections: tuple[Note, ...]
    # Those that are still open are among `findings` too.
    earlier: tuple[EarlierFinding, ...] = ()

    def labelled(self, label: str) -> list[ReviewFinding]:
        return [finding for finding in self.findings if finding.label == label]


class Scope(NamedTuple):
    """What was reviewed, by our own account. The kind of each Note is an id of the catalogue."""

    pull_request: str | None
    base_ref: str
    base: str
    head_ref: str
    head: str
    lines: int
    files: tuple[str, ...]
    # Deleted files, whose lines are numbered as of the base.
    deleted: frozenset[str]
    context: tuple[str, ...]
    sources: tuple[Note, ...]
    # Each check's name and result.
    checks: tuple[tuple[str, str], ...]
    gaps: tuple[Note, ...]
    partial: bool = False
    mergeable: bool | None = None
    # Set if the head is the work tree, on top of this commit.
    last_commit: str | None = None


class Review(NamedTuple):
    assessment: Assessment
    scope: Scope
    language: str
    model: str
    depth: str
    prompt_hash: str
    usage: Usage


class ReviewOutcome(NamedTuple):
    """What became of a review. Every field may be shown where the caller said that it would be."""

    # posted, exists, preview, closed, partial, private, or one of the failures below.
    status: str
    message: str
    url: str | None = None
    review: Review | None = None
    markdown: str = ""
    base: str | None = None
    head: str | None = None
    # For `exists`, the JSON of the review that stands, if its comment holds that.
    stored: Mapping[str, Any] | None = None

    @property
    def failed(self) -> bool:
        return self.status in ("unknown", "forbidden", "moved", "failed")

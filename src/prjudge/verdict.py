"""The frozen outcome of a judgement, and what it rests on."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Route = Literal["human", "model", "inert"]
Layer = Literal["machine", "inert", "model", "decision", "reviewer", "error"]
Depth = Literal["auto", "quick", "thorough"]
Who = Literal["author", "reviewer", "time"]

# An author lifts these by changing the pull request. Any other stop is for a reviewer, or for time.
_FOR_THE_AUTHOR = frozenset({
    "credential", "dependency-advisory", "draft", "empty-change", "invisible-character", "made-executable",
    "model-risk", "moved-on-base", "schema-unreadable", "too-large",
})  # fmt: skip


class Message:
    """An id of the catalogue in render/messages/, with its arguments."""

    def __init__(self, id: str, /, **arguments: "Argument"):
        self.id, self.arguments = id, arguments

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.id, self.arguments) == (other.id, other.arguments)

    def __hash__(self) -> int:
        return hash((self.id, frozenset(self.arguments.items())))

    def __repr__(self) -> str:
        return f"Message({self.id!r}, **{self.arguments!r})"


# A string is shown as it is in every language, so it is a name or a quotation, never words of ours.
Argument = str | int | float | Message | tuple["Argument", ...]


class Reason(NamedTuple):
    """One objection. Its message may quote the change, but never a secret."""

    rule: str
    path: str | None
    message: Message
    line: int | None = None
    # The policy's name for the area that objects, if one does.
    area: str | None = None
    # The id of the finding that it stands for.
    finding: str | None = None
    # When it lifts by itself, in UTC.
    until: str | None = None

    @property
    def who(self) -> Who:
        """Who can lift it."""
        if self.until or self.rule == "no-verdict":
            return "time"
        return "author" if self.rule in _FOR_THE_AUTHOR else "reviewer"


class Note(NamedTuple):
    """Something that the reader should know, which does not bear on the verdict."""

    kind: str
    names: tuple[str, ...] = ()


class Risk(NamedTuple):
    category: str
    severity: str
    path: str | None
    line: int | None
    message: str


class NamedArea(NamedTuple):
    """A protected area whose behaviour the change alters, in the model's opinion."""

    name: str
    path: str | None
    evidence: str


class Earlier(NamedTuple):
    """The model's word on a finding that was open."""

    id: str
    fixed: bool
    evidence: str


class Finding(NamedTuple):
    """A warning, under the id that it keeps for the life of a pull request."""

    id: str
    risk: Risk
    fixed: bool = False
    evidence: str = ""


class Findings(NamedTuple):
    """One valid answer of the model."""

    summary: str
    business_logic_changed: bool
    business_logic_evidence: str
    confidence: float
    defect_probability: float
    risks: tuple[Risk, ...]
    areas: tuple[NamedArea, ...] = ()
    earlier: tuple[Earlier, ...] = ()


class Usage(NamedTuple):
    # Cached input counts as input.
    input_tokens: int = 0
    output_tokens: int = 0
    # None when the model's price is not known.
    cost_usd: float | None = 0

    @staticmethod
    def total(parts: Iterable["Usage"]) -> "Usage":
        inputs, outputs, costs = zip(Usage(), *parts, strict=True)
        return Usage(sum(inputs), sum(outputs), None if None in costs else round(sum(costs), 6))


class Run(NamedTuple):
    """One attempt to ask the model: findings, or why there are none."""

    findings: Findings | None
    error: str | None = None
    usage: Usage = Usage()
    seconds: float = 0
    # None in what 0.1.0 stored, where the record's depth holds for every run.
    depth: Depth | None = None


class Examination(NamedTuple):
    """What came of asking the model, or of looking up what it said before."""

    model: str
    prompt_hash: str
    depth: Depth
    runs: tuple[Run, ...] = ()
    # The runs were paid for by an earlier judgement.
    reused: bool = False
    # Why the model was not asked. It ends the judgement in needs_human.
    refusal: Reason | None = None
    # Why the next look could not be prepared. The runs before it were paid for, so they stay.
    failure: Reason | None = None


class Bar(NamedTuple):
    """What the findings must meet for this change."""

    runs: int
    confidence: float
    defect_probability: float | None
    business_logic_must_stay: bool
    critical_areas: tuple[str, ...] = ()
    author_owns_all: bool = True
    # The highest defect probability at which the first look approves by itself.
    first_look: float | None = None


class PolicyStamp(NamedTuple):
    source: str
    commit: str | None
    hash: str
    # The organisation's policy, which this one extends.
    shared: "PolicyStamp | None" = None


class Clearance(NamedTuple):
    login: str
    kind: Literal["approval", "override"]
    reason: str = ""


class Approver(NamedTuple):
    """An approval that a stop still needs."""

    kind: Literal["writer", "area", "owners", "maintainer"]
    # The area's name, or the paths that have these owners.
    about: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


class Bump(NamedTuple):
    """A new version of a direct dependency."""

    name: str
    old: str
    new: str
    # In UTC. None if no service knows.
    published: str | None = None
    # The advisories that only the old version has.
    fixes: tuple[str, ...] = ()


class Verdict(NamedTuple):
    approved: bool
    route: Route
    layer: Layer
    reasons: tuple[Reason, ...] = ()
    base: str | None = None
    head: str | None = None
    paths: tuple[str, ...] = ()
    files: int = 0
    lines: int = 0
    fingerprint: str | None = None
    # False when only paths are known, so that no area can be ruled out by content.
    contents_read: bool = False
    policy: PolicyStamp | None = None
    language: str = "en"
    bar: Bar | None = None
    examination: Examination | None = None
    notes: tuple[Note, ...] = ()
    pull_request: str | None = None
    cleared_by: tuple[Clearance, ...] = ()
    # Open and fixed, oldest first.
    findings: tuple[Finding, ...] = ()
    # The versions of the pull request that a model stopped, and the policy's limit on them.
    attempts: tuple[int, int] | None = None
    # All of these must approve. Empty when no approval can help.
    approvers: tuple[Approver, ...] = ()
    bumps: tuple[Bump, ...] = ()
    # The paths that only the base has.
    removed_paths: tuple[str, ...] = ()
    # The forge's address of a file, with {commit} and {path} to fill in.
    file_url: str | None = None

    @property
    def word(self) -> str:
        return "approve" if self.approved else "needs_human"

    @property
    def exit_code(self) -> int:
        return 0 if self.approved else 2 if self.layer == "error" else 1

    @property
    def waits_until(self) -> str | None:
        """When it passes by itself, if time alone stands in its way."""
        times = [reason.until for reason in self.reasons if reason.until]
        return max(times) if times and len(times) == len(self.reasons) else None

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.examination.runs if self.examination else ()

    @property
    def usage(self) -> Usage:
        """What this judgement spent."""
        reused = self.examination and self.examination.reused
        return Usage.total(() if reused else (run.usage for run in self.runs))

    def noting(self, kind: str, names: tuple[str, ...]) -> "Verdict":
        """With a note on these names, if there are any."""
        return self._replace(notes=(*self.notes, Note(kind, names))) if names else self

    def failed(self, rule: str, message: str) -> "Verdict":
        """The same facts, with the news that the judgement could not be finished."""
        reasons = (Reason(rule, None, Message("quoted", text=message)), *self.reasons)
        return self._replace(approved=False, layer="error", reasons=reasons, cleared_by=())


UNJUDGED = Verdict(approved=False, route="human", layer="error")

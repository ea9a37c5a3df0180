"""A team's rules, as frozen data. policies/default.yml explains each field."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from prjudge.policy.paths import matching_glob, matching_word
from prjudge.verdict import Depth, PolicyStamp


class Area(NamedTuple):
    name: str
    reason: str
    words: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()

    def match(self, path: str) -> str | None:
        """The glob or word that puts this path in the area."""
        found = matching_glob(self.paths, path) or matching_word(self.words, path)
        return None if found and matching_glob(self.exclude, path) else found

    def covers(self, path: str) -> bool:
        return self.match(path) is not None


class Limits(NamedTuple):
    files: int
    diff_bytes: int
    file_bytes: int


class Thresholds(NamedTuple):
    confidence: float
    critical_confidence: float
    non_owner_extra: float
    defect_probability: float | None
    business_logic: Literal["critical", "everywhere"]
    three_runs_over_lines: int


class ModelPolicy(NamedTuple):
    provider: str
    name: str
    effort: str
    depth: Depth
    deadline_seconds: float
    max_cost_usd: float
    max_tokens: int
    context_characters: int
    house_rules: str
    hidden_paths: tuple[str, ...]
    # Model id -> {"input": dollars, "output": dollars} per million tokens.
    prices: Mapping[str, Mapping[str, float]]

    def hides(self, path: str) -> bool:
        return matching_glob(self.hidden_paths, path) is not None


class Clearing(NamedTuple):
    overriders: tuple[str, ...]
    committers_may_approve: bool


class ReviewPolicy(NamedTuple):
    inline: bool
    tickets_in_public: bool


class Policy(NamedTuple):
    stamp: PolicyStamp
    language: Literal["en", "ja"]
    protected: tuple[Area, ...]
    critical: tuple[Area, ...]
    steering: tuple[str, ...]
    assets: tuple[str, ...]
    action_bumps: tuple[str, ...]
    human_authors: tuple[str, ...]
    # "@org/team" -> logins.
    teams: Mapping[str, tuple[str, ...]]
    guarded_branches: tuple[str, ...]
    limits: Limits
    thresholds: Thresholds
    model: ModelPolicy
    clearing: Clearing
    review: ReviewPolicy
    examples: tuple[Mapping[str, Any], ...]

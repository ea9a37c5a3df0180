"""A team's rules, as frozen data. policies/default.yml explains each field."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from prjudge.policy.paths import matching_glob, matching_word
from prjudge.verdict import Depth, Message, PolicyStamp

# Given OWNER/REPO, a path and a ref: that file's bytes, and the commit that they come from.
ReadShared = Callable[[str, str, str], tuple[bytes, str]]


def plain_name(name: str) -> str:
    """A login or team as it is compared: with or without "@", in any case."""
    return name.removeprefix("@").lower()


class Match(NamedTuple):
    """The entry of an area that covers a file: the name of its list, and the item."""

    key: str
    item: str


class Area(NamedTuple):
    name: str
    reason: str = "the policy asks for a person here"
    words: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    # Kinds of file that are known by what they hold: see areas/contents.py.
    contents: tuple[str, ...] = ()
    # Texts of guards and of exemptions from them: see areas/guards.py.
    removed_lines: tuple[str, ...] = ()
    added_lines: tuple[str, ...] = ()
    spare_tests: bool = False
    # The catalogue's id for a reason that we wrote. A team's own is shown as it stands.
    reason_id: str | None = None

    @property
    def reason_message(self) -> Message | str:
        return Message(self.reason_id, reason=self.reason) if self.reason_id else self.reason

    @property
    def matches_by_content(self) -> bool:
        """Whether a file that was not read could be in this area, whatever its path."""
        return bool(self.contents or self.removed_lines or self.added_lines)

    def match(self, path: str) -> Match | None:
        """What puts this path in the area. `paths` come first, since only they cover prose too."""
        if glob := matching_glob(self.paths, path):
            found = Match("paths", glob)
        elif "/" in path and (glob := matching_glob(self.folders, path.rpartition("/")[0] + "/")):
            found = Match("folders", glob)
        elif word := matching_word(self.words, path):
            found = Match("words", word)
        else:
            return None
        return None if self.excludes(path) else found

    def excludes(self, path: str) -> bool:
        return matching_glob(self.exclude, path) is not None

    def covers(self, path: str) -> bool:
        return self.match(path) is not None


class Limits(NamedTuple):
    files: int
    diff_bytes: int
    file_bytes: int
    attempts: int


class Dependencies(NamedTuple):
    min_age_days: float
    lookup: Literal["public", "always", "never"]
    trusted: tuple[str, ...]

    def trusts(self, package: str) -> bool:
        return any(fnmatchcase(package.lower(), pattern.lower()) for pattern in self.trusted)


class Thresholds(NamedTuple):
    confidence: float
    critical_confidence: float
    non_owner_extra: float
    defect_probability: float | None
    first_look: float
    business_logic: Literal["critical", "everywhere"]
    three_runs_over_lines: int


class ModelPolicy(NamedTuple):
    provider: str
    name: str
    effort: str | None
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
    code_owners: bool


class ReviewPolicy(NamedTuple):
    inline: bool
    tickets_in_public: bool


class Policy(NamedTuple):
    stamp: PolicyStamp
    language: Literal["en", "ja"]
    protected: tuple[Area, ...]
    critical: tuple[Area, ...]
    steering: tuple[str, ...]
    skip_needless_stops: bool
    assets: tuple[str, ...]
    action_bumps: tuple[str, ...]
    dependencies: Dependencies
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

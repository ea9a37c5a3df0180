"""Manifests, lock files and registry settings, and the summary that stands in for a lock file's diff.

Each format has a small reader into one shape (`inventory`), and the rules and the summary are written once
on that shape. For a quick start, only the table of file names is imported until a change has such a file.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from prjudge.change import Change, ChangedFile
from prjudge.dependencies.formats import dependency_files, format_in, format_of

if TYPE_CHECKING:
    from prjudge.policy import Policy

_SETTINGS_IN = {".cargo/": ".cargo/config.toml"}


class Arrival(NamedTuple):
    """A package version that a change brings in."""

    path: str
    # The type of its package URL, or "generic".
    ecosystem: str
    # As its registry has it, in small letters for NuGet and Swift. A property may stand for its packages.
    name: str
    version: str
    # The versions that the base has.
    replaces: tuple[str, ...]
    direct: bool
    # False if the repository may take it from anywhere but the public registry. Then its name is private.
    public: bool
    # Tells apart other bytes under the same version, where the file has hashes.
    pin: str


def manifest_paths(changed: Sequence[str], folders: Mapping[str, frozenset[str]]) -> Iterator[str]:
    """The manifests and settings that apply to changed dependency files, from their folders or above."""
    reached = {
        (path[:end], found.ecosystem)
        for path in changed
        if (found := format_of(path))
        for end in (0, *(at + 1 for at, letter in enumerate(path) if letter == "/"))
    }
    for folder, ecosystem in sorted(reached):
        for name in sorted(folders.get(folder.rstrip("/"), ())):
            path = folder + _SETTINGS_IN.get(name, name)
            if (found := format_of(path)) and found.ecosystem == ecosystem and found.kind != "lock":
                yield path


def is_lock_file(path: str) -> bool:
    """By name alone, whether or not we can read it."""
    found = format_of(path)
    return found is not None and found.kind == "lock"


def is_summarised(file: ChangedFile, change: Change) -> bool:
    """Whether the model gets `lock_summary` in place of this file's diff."""
    found = format_in(change, file.path)
    if not found or not found.reader or not change.contents_read:
        return False
    return found.kind == "lock" or (found.kind == "list" and "--hash" in (file.sides[-1].text or ""))


def lock_summary(file: ChangedFile, change: Change) -> str | None:
    """What changed in a lock file, as lines of untrusted text. None for any other file, or a damaged one."""
    if not is_summarised(file, change):
        return None
    from prjudge.dependencies.summary import summary_of

    return summary_of(file, change)


def routine_files(change: Change, policy: "Policy") -> frozenset[str]:
    """Where nothing changes but the file's own version, and dependencies that the rules pass."""
    if not _has_files(change):
        return frozenset()
    from prjudge.dependencies.stops import routine

    return frozenset(routine(change, policy))


def arrivals(change: Change, policy: "Policy") -> list[Arrival]:
    """Indirect ones too. The repository's own packages are left out."""
    if not _has_files(change):
        return []
    from prjudge.dependencies.arriving import arrivals_in

    return arrivals_in(change)


def ecosystems_to_survey(change: Change, policy: "Policy") -> set[str]:
    """Those whose manifests, anywhere in the repository, bear on this change."""
    if not _has_files(change):
        return set()
    from prjudge.dependencies.reading import needs_survey

    files = dependency_files(change)
    return {
        format.ecosystem for file, format in files if needs_survey(file, format, policy.skip_needless_stops)
    }


def _has_files(change: Change) -> bool:
    return change.contents_read and any(dependency_files(change))

"""The gate on manifests, lock files and registry settings, and the summary that stands in for a lock file.

Each format has a small reader into one shape (`inventory`), and the rules and the summary are written once
on that shape. Nothing but the table of file names is imported until a change has such a file.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from prjudge.change import Change, ChangedFile
from prjudge.gates.dependencies.formats import format_in, format_of, manifest_beside
from prjudge.verdict import Reason

if TYPE_CHECKING:
    from prjudge.policy import Policy


def dependency_changes(change: Change, policy: "Policy") -> list[Reason]:
    if not change.contents_read or not any(format_in(change, path) for path in change.paths):
        return []
    from prjudge.gates.dependencies.assess import assess

    return list(assess(change).reasons)


def manifest_paths(changed: Sequence[str], folders: Mapping[str, frozenset[str]]) -> Iterator[str]:
    """The manifests beside changed lock files that do not say which packages are direct."""
    for manifest in filter(None, map(manifest_beside, changed)):
        folder, _, name = manifest.rpartition("/")
        if name in folders.get(folder, ()):
            yield manifest


def is_lock_file(path: str) -> bool:
    """By name alone, whether or not we can read it."""
    found = format_of(path)
    return found is not None and found.kind == "lock"


def lock_summary(file: ChangedFile, change: Change) -> str | None:
    """What changed in a lock file that we read whole, as lines of untrusted text. None for any other file."""
    found = format_in(change, file.path)
    if not found or found.kind not in ("lock", "list") or not change.contents_read:
        return None
    from prjudge.gates.dependencies.assess import assess

    return assess(change).summaries.get(file.path)


def is_summarised(file: ChangedFile, change: Change) -> bool:
    """Whether the model gets `lock_summary` in place of this file's diff."""
    return lock_summary(file, change) is not None

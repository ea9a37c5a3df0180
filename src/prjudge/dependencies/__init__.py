"""Manifests, lock files and registry settings, and the summary that stands in for a lock file's diff.

Each format has a small reader into one shape (`inventory`), and the rules and the summary are written once
on that shape. For a quick start, only the table of file names is imported until a change has such a file.
"""

from collections.abc import Iterator, Mapping, Sequence

from prjudge.change import Change, ChangedFile
from prjudge.dependencies.formats import format_in, format_of, manifest_beside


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

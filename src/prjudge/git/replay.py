"""Whether one change is another, replayed onto a different base."""

import os
import tempfile

from prjudge.errors import GitError
from prjudge.git.reader import listed_files
from prjudge.git.repository import Entry, Repository

# Past this many files that both sides edited, a person approves again.
MAX_MERGES = 100


def same_change(
    repository: Repository, first: tuple[str, str], second: tuple[str, str], max_bytes: int
) -> bool:
    """Each is (merge base, head). True if every file of the second is git's clean merge of the first's."""
    if first == second:
        return True
    before, after = _edits(repository, *first), _edits(repository, *second)
    # A file that dropped out of the change is fine only if the new base already has that very edit.
    new_base = repository.entries(second[0], before.keys() - after.keys())
    merges = []
    for path in before.keys() | after.keys():
        if path not in before:
            return False
        (old, approved), (base, head) = before[path], after.get(path, (new_base.get(path),) * 2)
        if old == base or approved == base:
            if head != approved:
                return False
        elif old and approved and base and head and _mode_fits(old, approved, base, head):
            merges.append((approved.id, old.id, base.id, head.id))
        else:
            return False
    return len(merges) <= MAX_MERGES and _merge_cleanly(repository, merges, max_bytes)


def _edits(repository: Repository, base: str, head: str) -> dict[str, tuple[Entry | None, Entry | None]]:
    return {
        file.path: (
            file.old and Entry(file.old.mode, file.old.blob),
            file.new and Entry(file.new.mode, file.new.blob),
        )
        for file in listed_files(repository, base, head)
    }


def _mode_fits(old: Entry, approved: Entry, base: Entry, head: Entry) -> bool:
    regular = all(entry.mode.startswith("100") for entry in (old, approved, base, head))
    return regular and head.mode == (base.mode if approved.mode == old.mode else approved.mode)


def _merge_cleanly(repository: Repository, merges: list[tuple[str, str, str, str]], max_bytes: int) -> bool:
    wanted = {blob for merge in merges for blob in merge}
    contents = repository.blobs_within(sorted(wanted), max_bytes)
    if not wanted <= contents.keys():
        return False
    with tempfile.TemporaryDirectory(dir=repository.folder) as folder:
        for blob in wanted:
            with open(os.path.join(folder, blob), "wb") as file:
                file.write(contents[blob])
        for *sides, head in merges:
            try:
                merged = repository.run("merge-file", "--stdout", *(os.path.join(folder, b) for b in sides))
            except GitError:
                return False  # A conflict, or a binary file.
            if merged != contents[head]:
                return False
    return True

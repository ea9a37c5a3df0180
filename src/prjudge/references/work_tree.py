"""A folder on disk in place of git's objects, for asking about files that are in no commit yet."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from prjudge.change import FOLDER, REGULAR, SYMLINK
from prjudge.git.repository import Entry


class WorkTree:
    """A file's id is its path. `files` are those that git does not ignore."""

    def __init__(self, root: Path, files: Sequence[str]):
        self._root, self._files = root, files

    def listing(self, commit: str, most: int | None = None) -> dict[str, Entry] | None:
        if most is not None and len(self._files) > most:
            return None
        return {path: self._entry(path) for path in self._files if os.path.lexists(self._root / path)}

    def folders(self, commit: str, paths: Iterable[str]) -> dict[str, dict[str, Entry]]:
        return {
            path: {name: self._entry(f"{path}/{name}".lstrip("/")) for name in os.listdir(full)}
            for path in paths
            if os.path.isdir(full := self._root / path) and full.resolve() == full
        }

    def blobs_within(self, blobs: Sequence[str], max_bytes: int) -> dict[str, bytes]:
        found = {}
        for path in blobs:
            full = self._root / path
            if full.is_symlink():
                found[path] = os.fsencode(os.readlink(full))
            elif full.is_file() and full.stat().st_size <= max_bytes:
                found[path] = full.read_bytes()
        return found

    def _entry(self, path: str) -> Entry:
        full = os.path.join(self._root, path)
        return Entry(SYMLINK if os.path.islink(full) else FOLDER if os.path.isdir(full) else REGULAR, path)

"""The frozen facts of a change: all that the gates may know."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

REGULAR, EXECUTABLE, SYMLINK, SUBMODULE, FOLDER = "100644", "100755", "120000", "160000", "40000"


class Side(NamedTuple):
    """A file as it stands before or after the change."""

    path: str
    mode: str
    blob: str
    # None for whatever is not UTF-8 text, and for whatever was not read. A BOM stays in.
    text: str | None = None
    # The bytes of a file that was read whole but is not text.
    binary: bytes | None = None


class Line(NamedTuple):
    number: int
    text: str


class ChangedFile(NamedTuple):
    old: Side | None
    new: Side | None
    # Unified hunks with three lines of context, from the first "@@". Empty unless both sides are text.
    patch: str = ""
    generated: bool = False
    # The tip of the base branch no longer has the old path.
    gone_from_base: bool = False

    @property
    def sides(self) -> tuple[Side, ...]:
        return tuple(side for side in (self.old, self.new) if side)

    @property
    def path(self) -> str:
        return self.sides[-1].path

    @property
    def paths(self) -> tuple[str, ...]:
        """Both names of a renamed file, the new one first."""
        return tuple(dict.fromkeys(side.path for side in reversed(self.sides)))

    @property
    def status(self) -> str:
        if not self.old or not self.new:
            return "added" if self.new else "deleted"
        return "modified" if self.old.path == self.new.path else "renamed"

    @property
    def lines_changed(self) -> int:
        return self.patch.count("\n+") + self.patch.count("\n-")

    def added(self) -> Iterator[Line]:
        """Added lines, numbered as of the head."""
        return self._lines("+")

    def removed(self) -> Iterator[Line]:
        """Removed lines, numbered as of the base."""
        return self._lines("-")

    def _lines(self, sign: str) -> Iterator[Line]:
        start, number = re.compile(rf" \{sign}(\d+)"), 0
        for line in self.patch.split("\n"):
            mark = line[:1]
            if mark == sign:
                yield Line(number, line[1:])
            if mark in (sign, " "):
                number += 1
            elif mark == "@" and (header := start.search(line)):
                number = int(header[1])


class Reference(NamedTuple):
    """How a changed file is reached from another file, in any number of hops."""

    # An agent's instructions load it or merely name it; a manifest includes it, or runs or applies it.
    how: Literal["loads", "names", "includes", "runs"]
    # The instructions or the manifest where the chain starts.
    source: str
    # For an included file, a name that has the same format, such as "requirements.txt".
    like: str = ""


class Change(NamedTuple):
    """`base...head`, where `base` is the merge base."""

    base: str
    head: str
    files: tuple[ChangedFile, ...]
    # Past a size limit only paths, modes and blob ids are known.
    contents_read: bool = True
    # The names in each folder that leads to a changed file, as of the head. A subfolder ends in "/".
    folders: Mapping[str, frozenset[str]] = MappingProxyType({})
    # Unchanged files that a gate asked for, such as the manifest beside a changed lock file.
    # None stands for one that exists but could not be read as text.
    companions: Mapping[str, str | None] = MappingProxyType({})
    # By changed path, old and new.
    references: Mapping[str, tuple[Reference, ...]] = MappingProxyType({})
    # Files whose references could not be read.
    unfollowed: tuple[str, ...] = ()
    author: str | None = None
    draft: bool = False
    # From a fork, by someone without write permission.
    outsider: bool = False
    # The local work tree has edits that are in no commit.
    uncommitted: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(path for file in self.files for path in file.paths)

    @property
    def removed_paths(self) -> tuple[str, ...]:
        kept = {file.new.path for file in self.files if file.new}
        return tuple(path for path in self.paths if path not in kept)

    @property
    def lines_changed(self) -> int:
        return sum(file.lines_changed for file in self.files)

    @property
    def fingerprint(self) -> str:
        """The same for the same edit to the same files, whatever commits carry it."""
        entries = sorted(
            (side.path, age, side.mode, side.blob)
            for file in self.files
            for age, side in (("old", file.old), ("new", file.new))
            if side
        )
        return hashlib.sha256(ascii(entries).encode()).hexdigest()

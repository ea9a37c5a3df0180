"""Git objects, read through a scratch git directory.

No configuration, hook or attribute of the user's or of the repository's is in reach there, so nothing
that they name can run or change what we see.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from prjudge.change import EXECUTABLE, FOLDER, REGULAR
from prjudge.errors import GitError
from prjudge.git.process import TIMEOUT_SECONDS, CatFile, DiffTree, run_git, to_path

# However the limits are set, one read holds no more than this in memory.
MAX_TOTAL_BYTES = 256 * 2**20
_MOST_LISTED_FOLDERS = 4096
_SEALED = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class Entry(NamedTuple):
    mode: str
    id: str


# A folder's files by their whole paths, and the prefix and id of each folder in it.
_Listed = tuple[dict[str, Entry], list[tuple[str, str]]]


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, down to the root, which is ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Repository:
    """A store of objects: another repository's if `objects` names its folder, else an empty one.

    A forge's store overrides the readers to bring objects when asked.
    """

    def __init__(self, environ: Mapping[str, str], objects: str | None = None, hash_name: str = "sha1"):
        self._scratch = tempfile.TemporaryDirectory(prefix="prjudge-")
        self.folder = self._scratch.name
        self._id_bytes = 32 if hash_name == "sha256" else 20
        for name in ("objects", "refs"):
            os.mkdir(os.path.join(self.folder, name))
        config = f"[core]\nbare=true\nrepositoryformatversion=1\n[extensions]\nobjectformat={hash_name}\n"
        for name, text in (("HEAD", "ref: refs/heads/none\n"), ("config", config)):
            with open(os.path.join(self.folder, name), "w") as file:
                file.write(text)
        self.environment = {
            **{name: environ[name] for name in ("PATH", "SYSTEMROOT", "GIT_EXEC_PATH") if name in environ},
            **_SEALED,
            "GIT_DIR": self.folder,
            "GIT_OBJECT_DIRECTORY": objects or os.path.join(self.folder, "objects"),
        }
        self._checker, self._reader = CatFile(self.environment, False), CatFile(self.environment, True)
        self._differs: dict[tuple[str, ...], DiffTree] = {}
        # In a backtest, one commit shares nearly all its folders with the next.
        self._listed: dict[tuple[str, str], _Listed] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_readers()
        self._scratch.cleanup()

    def _close_readers(self) -> None:
        """They start again when they are next needed."""
        for reader in (self._checker, self._reader, *self._differs.values()):
            reader.close()

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        ok: tuple[int, ...] = (0,),
        timeout: float = TIMEOUT_SECONDS,
        environment: Mapping[str, str] | None = None,
    ) -> bytes:
        """Run git on these objects. Name commits by id, since no ref is in reach."""
        return run_git(
            arguments, {**self.environment, **(environment or {})}, self.folder, stdin, ok, timeout
        )

    def diff(self, options: tuple[str, ...], trees: tuple[str, str], paths: Sequence[str] = ()) -> bytes:
        """What `git diff-tree` prints. A backtest asks twice for each change, so the process is kept."""
        found = {} if paths else self._checker.read(trees)
        if all(tree in found for tree in trees):
            differ = self._differs.setdefault(options, DiffTree(self.environment, options))
            if (output := differ.compare(*(found[tree].id for tree in trees))) is not None:
                return output
        # Only a process of its own takes paths, or tells what went wrong.
        return self.run("diff-tree", *options, *trees, "--", *paths)

    def tree(self, commit: str) -> str:
        """What to pass to git for this commit's tree."""
        return f"{commit}^{{tree}}"

    def trees(self, base: str, head: str) -> tuple[str, str]:
        """What to pass to git to compare two commits. Only the folders that differ need be here."""
        return self.tree(base), self.tree(head)

    def complete(self, merge_base: str) -> None:
        """Make every blob of the merge base, and so of a head whose change was read, available to git."""

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """The size of each blob that can be had."""
        return {
            blob: found.size for blob, found in self._checker.read(blobs).items() if found.kind == b"blob"
        }

    def blobs(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """The content of each blob that can be had whole. Afterwards git can read them too."""
        return self._contents(blobs)

    def blobs_within(self, blobs: Sequence[str], max_bytes: int) -> dict[str, bytes]:
        """Those that are small enough, the first ones first."""
        sizes, room, fitting = self.sizes(blobs), MAX_TOTAL_BYTES, []
        for blob in dict.fromkeys(blobs):
            if blob in sizes and sizes[blob] <= min(max_bytes, room):
                fitting.append(blob)
                room -= sizes[blob]
        return self.blobs(fitting)

    def folders(self, commit: str, paths: Iterable[str]) -> dict[str, dict[str, Entry]]:
        """The entries of each of these folders that the commit has. The root is ""."""
        tree = self.tree(commit)
        # `cat-file` reads a name a line, so a folder with a line break in its name is asked for alone.
        names = {
            path: f"{tree}:{path}" if path.isprintable() else self._resolve(f"{tree}:{path}")
            for path in paths
        }
        found = self._contents(filter(None, names.values()), b"tree")
        return {path: _entries(found[name], self._id_bytes) for path, name in names.items() if name in found}

    def entries(self, commit: str, paths: Iterable[str]) -> dict[str, Entry]:
        """The entry of each of these paths that the commit has."""
        parts = {path: path.rpartition("/") for path in paths}
        folders = self.folders(commit, {folder for folder, _, _ in parts.values()})
        return {
            path: entry
            for path, (folder, _, name) in parts.items()
            if (entry := folders.get(folder, {}).get(name))
        }

    def files(self, commit: str, paths: Iterable[str], max_bytes: int) -> dict[str, bytes | None]:
        """Each of these paths that the commit has. None stands for a link, a folder or too large a file."""
        entries = self.entries(commit, paths)
        regular = [entry.id for entry in entries.values() if entry.mode in (REGULAR, EXECUTABLE)]
        contents = self.blobs_within(regular, max_bytes)
        return {path: contents.get(entry.id) for path, entry in entries.items()}

    def listing(self, commit: str, most: int | None = None) -> dict[str, Entry] | None:
        """Every file of the commit by its path. None, and soon, if there are more than `most`."""
        if len(self._listed) > _MOST_LISTED_FOLDERS:
            self._listed = {}
        files: dict[str, Entry] = {}
        waiting = [("", self.tree(commit))]
        while waiting:
            folder = waiting.pop()
            inside, below = self._listed[folder] = self._listed.get(folder) or self._list_folder(*folder)
            files |= inside
            waiting += below
            if most is not None and len(files) > most:
                return None
        return files

    def _list_folder(self, prefix: str, tree: str) -> _Listed:
        content = self._contents([tree], b"tree").get(tree)
        if content is None:
            raise GitError(f"the folder {tree[:12]} is missing from this clone: fetch it first")
        entries = _entries(content, self._id_bytes).items()
        files = {prefix + name: entry for name, entry in entries if entry.mode != FOLDER}
        return files, [(f"{prefix}{name}/", entry.id) for name, entry in entries if entry.mode == FOLDER]

    def _resolve(self, name: str) -> str:
        return self.run("rev-parse", "--quiet", "--verify", name, ok=(0, 1)).decode().strip()

    def _contents(self, names: Iterable[str], kind: bytes = b"blob") -> dict[str, bytes]:
        return {name: found.content for name, found in self._reader.read(names).items() if found.kind == kind}


@lru_cache(maxsize=256)
def _entries(tree: bytes, id_bytes: int) -> dict[str, Entry]:
    entries, start = {}, 0
    while start < len(tree):
        end = tree.index(b"\0", start)
        mode, _, name = tree[start:end].partition(b" ")
        start = end + 1 + id_bytes
        entries[to_path(name)] = Entry(mode.decode().lstrip("0"), tree[end + 1 : start].hex())
    return entries

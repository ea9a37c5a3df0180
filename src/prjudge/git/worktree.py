"""A work tree as a commit, which exists only in the scratch directory.

Git runs there, on copies of the index, so no filter, hook or file monitor of the repository's runs, and
nothing in the repository changes.
"""

import glob
import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence

from prjudge.git.process import from_path, to_path
from prjudge.git.repository import Repository

# The settings that decide what `git add` would store. None of them names a program.
_SETTINGS = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)$"
_UPDATE = ("update-index", "--add", "--remove", "--replace", "--force-write-index", "-z")


class WorkTree:
    def __init__(self, repository: Repository, ask: Callable[..., str], top: str, index: str, head: str):
        """`ask` runs git in the repository itself."""
        self._repository, self._ask, self._top, self._own_index = repository, ask, top, index
        self._head = head
        self._settings: list[str] = []
        self.objects = os.path.join(repository.folder, "objects")
        for shared in glob.glob(os.path.join(glob.escape(os.path.dirname(index)), "sharedindex.*")):
            shutil.copy2(shared, repository.folder)
        self._index = self._copy_of_index("index")
        compare = ("diff-index", "-z", "--name-status", "--no-renames", "--ignore-submodules=dirty", head)
        fields = self._git(*compare)
        rows = list(zip(fields[::2], fields[1::2], strict=True))
        self._deleted = [path for status, path in rows if status == "D"]
        # By their times and sizes: some may turn out to be the same.
        self._touched = [path for status, path in rows if status != "D"]
        # The repository itself is asked, since the user's own lists of ignored files count.
        others = ask("-C", top, "-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--exclude-standard")
        self._new = [path for path in others.split("\0")[:-1] if not path.endswith("/")]

    def has_edits(self) -> bool:
        return bool(self._new or self._deleted or (self._touched and self._stage()))

    def commit(self, parents: Sequence[str]) -> str:
        """The head itself if nothing differs."""
        changed = self._stage()
        if not changed:
            return self._head
        # A filter may be what keeps a file secret, or out of git. It is not run, so the file is not read.
        fields = self._git("check-attr", "-z", "--stdin", "filter", paths=changed)
        answers = zip(fields[::3], fields[2::3], strict=True)
        filtered = {path for path, value in answers if value not in ("unspecified", "unset")}
        # Storing an object that the repository has would touch its file there.
        stored = self._repository.sizes(changed.values())
        due = [path for path, blob in changed.items() if blob not in stored and path not in filtered]
        present = [path for path in due if os.path.lexists(os.path.join(self._top, path))]
        self._git(*_UPDATE, "--stdin", paths=present, index=self._copy_of_index("index-for-storing"))

        alone = {"GIT_OBJECT_DIRECTORY": self.objects, "GIT_INDEX_FILE": self._index}
        tree = self._repository.run("write-tree", "--missing-ok", environment=alone).decode().strip()
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"{role} prjudge <> 0 +0000" for role in ("author", "committer")]
        text = "\n".join([*lines, "", "Uncommitted edits", ""]).encode()
        store = ("hash-object", "-t", "commit", "-w", "--stdin")
        return self._repository.run(*store, stdin=text, environment=alone).decode().strip()

    def _stage(self) -> dict[str, str]:
        """Bring our index up to date, storing nothing. The new blob id of each path that differs."""
        for setting in self._ask("config", "--get-regexp", _SETTINGS, ok=(0, 1)).splitlines():
            self._settings += ["-c", setting.replace(" ", "=", 1)]
        self._git(*_UPDATE, "--force-remove", "--stdin", paths=self._deleted)
        self._git(*_UPDATE, "--info-only", "--stdin", paths=self._touched + self._new)
        fields = self._git("diff-index", "--cached", "-z", "--no-renames", "--no-abbrev", self._head)
        return {path: facts.split()[3] for facts, path in zip(fields[::2], fields[1::2], strict=True)}

    def _copy_of_index(self, name: str) -> str:
        return shutil.copy2(self._own_index, os.path.join(self._repository.folder, name))

    def _git(self, *arguments: str, paths: Iterable[str] = (), index: str | None = None) -> list[str]:
        environment = {
            "GIT_WORK_TREE": self._top,
            "GIT_INDEX_FILE": index or self._index,
            "GIT_OBJECT_DIRECTORY": self.objects,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(self._repository.environment["GIT_OBJECT_DIRECTORY"]),
        }
        names = from_path("".join(f"{path}\0" for path in paths))
        command = ("-C", self._top, *self._settings, *arguments)
        return to_path(self._repository.run(*command, stdin=names, environment=environment)).split("\0")[:-1]


def quoted(folder: str) -> str:
    """For a list of folders in git's environment, where a colon would part it."""
    return json.dumps(folder, ensure_ascii=False)

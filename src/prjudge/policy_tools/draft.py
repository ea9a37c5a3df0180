"""The policy as it stands in the work tree, and the files around it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from prjudge.change import REGULAR, SYMLINK, Change, ChangedFile, Side
from prjudge.errors import GitError, PolicyError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.git.reader import to_text
from prjudge.policy.bundled import bundled_path
from prjudge.policy.codeowners import MAX_CODEOWNERS_BYTES, CodeOwners
from prjudge.policy.document import Document, Place, entry_at
from prjudge.policy.load import policy_of, policy_text, read_layers
from prjudge.policy.paths import matching_glob
from prjudge.policy.places import RULE_FOLDERS, codeowners_among, policy_among
from prjudge.policy_tools.origin import shared_reader
from prjudge.references import with_references
from prjudge.references.work_tree import WorkTree
from prjudge.syntax.assets import is_image_or_font


class Draft:
    def __init__(
        self, folder: str, policy_name: str | None, environ: Mapping[str, str], extends: str | None = None
    ):
        if not os.path.isdir(folder):
            raise PrjudgeError(f"{folder} is not a folder: pass the repository to --repo")
        self.folder = Path(folder).resolve()
        self.root = next(
            (up for up in (self.folder, *self.folder.parents) if (up / ".git").exists()), self.folder
        )
        self._environ = environ
        top = os.listdir(self.root)
        folders = [name for name in top if name.lower() in RULE_FOLDERS and (self.root / name).is_dir()]
        self._near = top + [f"{up}/{name}" for up in folders for name in os.listdir(self.root / up)]
        self.name = policy_name or policy_among(self._near) or "default"
        in_repository = not policy_name and self.name != "default"
        if in_repository and (self.root / self.name).is_symlink():
            raise PolicyError(f"{self.name} must be a regular file, not a link")
        content = policy_text(str(self.root / self.name) if in_repository else self.name)
        layers = read_layers(content, self.name, None, extends, shared_reader(str(self.root), environ))
        self.policy = policy_of(layers)
        self._documents = [layer.document for layer in layers]
        self.document = self._documents[0]

    @cached_property
    def _layers(self) -> list[Document]:
        """The files that make up the policy, from the top."""
        is_strict = any(entry_at(document.data, ("extends",)) == "strict" for document in self._documents)
        names = ("strict.yml", "default.yml") if is_strict else ("default.yml",)
        below = (Document(Path(bundled_path(name)).read_bytes(), f"policies/{name}") for name in names)
        return [*self._documents, *below]

    def origin(self, place: Place, item: str | None = None) -> str | None:
        """The file and line that set the value at `place`, or put this item in the list there."""
        for document in self._layers:
            value = entry_at(document.data, place)
            if value is not None and (item is None or item in value):
                line = document.problem((*place, value.index(item)) if item else place, "").line
                return f"{document.source}:{line}"
        return None

    @cached_property
    def owners(self) -> tuple[str, CodeOwners] | None:
        """The CODEOWNERS file that GitHub would pick, and its rules."""
        path = codeowners_among(path for path in self._near if (self.root / path).is_file())
        if path is None:
            return None
        with open(self.root / path, "rb") as file:
            return path, CodeOwners(file.read(MAX_CODEOWNERS_BYTES + 1))

    def files(self, *pathspecs: str) -> list[str] | None:
        """Every path that is tracked or could be. None outside a repository."""
        try:
            with LocalRepository(str(self.root), self._environ) as repository:
                listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *pathspecs)
                return repository.ask("-c", "core.fsmonitor=false", *listing).split("\0")[:-1]
        except GitError:
            return None

    def files_at(self, typed: str) -> list[str]:
        """A path as typed in the current folder, spelled from the root. A folder gives the files in it."""
        full = Path(os.path.normpath(self.folder / typed))
        full = full.parent.resolve() / full.name if os.path.isabs(typed) else full
        if not full.is_relative_to(self.root):
            raise PrjudgeError(
                f"{typed} is outside {self.root}: give a path in the repository, or pass --repo"
            )
        path = full.relative_to(self.root).as_posix()
        if os.path.islink(full) or not (typed.endswith("/") or os.path.isdir(full)):
            return [path]
        inside = [file for file in self.files() or () if path == "." or file.startswith(f"{path}/")]
        return sorted(inside) or [f"{path}/*".removeprefix("./")]

    def touching(self, paths: Sequence[str]) -> Iterator[Change]:
        """For each path, a change that holds that one file, with its text and neighbours if it exists."""
        sides = (Side(path, REGULAR, "") for path in paths)
        whole = Change("", "", tuple(ChangedFile(side, side) for side in sides))
        tree = WorkTree(self.root, self.files() or ())
        references = with_references(tree, whole, "", self.policy).references
        names_in = cache(self._names_in)
        for path in paths:
            *above, name = path.split("/")
            folders = {up: names_in(up) for up in ("/".join(above[:n]) for n in range(len(above) + 1))}
            folders["/".join(above)] |= {name}
            side = self._side(path)
            yield Change("", "", (ChangedFile(side, side),), folders=folders, references=references)

    def _names_in(self, folder: str) -> frozenset[str]:
        entries = os.scandir(self.root / folder) if os.path.isdir(self.root / folder) else ()
        return frozenset(f"{entry.name}/" if entry.is_dir() else entry.name for entry in entries)

    def _side(self, path: str) -> Side:
        full = self.root / path
        if os.path.islink(full):
            return Side(path, SYMLINK, "", "")
        if not os.path.isfile(full):
            is_binary = is_image_or_font(path) and not matching_glob(self.policy.assets, path)
            return Side(path, REGULAR, "", None, b"\0") if is_binary else Side(path, REGULAR, "", "")
        content = full.read_bytes() if full.stat().st_size <= self.policy.limits.file_bytes else None
        text = to_text(content)
        return Side(path, REGULAR, "", text, content if text is None else None)

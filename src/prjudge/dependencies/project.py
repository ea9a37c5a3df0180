"""What the repository's manifests and settings say about a package: whose it is, and where it is from."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from prjudge.change import Change
from prjudge.dependencies import versions
from prjudge.dependencies.ids import SOURCE
from prjudge.dependencies.inventory import VARIABLE, Inventory, Requirement, Setting
from prjudge.dependencies.quoting import addresses_in
from prjudge.dependencies.reading import manifests_of
from prjudge.filekinds import kind_of, name_words

_PATH = re.compile(r"(?:path=|file:|link:|portal:)([\w.][^\s\\]*)")
# Go's way to take a module from a folder.
LOCAL_REPLACE = re.compile(r"replace (\S+) => (\.\.?(?:/\S*)?)")
_PROPERTY = re.compile(r"\$[({]([\w.-]++)")
# A manifest with more counts as having a private one of its own.
_MAX_REGISTRIES = 32
_SAMPLES = ("example", "examples", "sample", "samples", "demo", "demos", "template", "templates")
# The settings that say where packages are looked up. A file that we read as a whole has the empty name.
_REGISTRY = re.compile(r"(?i)(?<!publishConfig\.)registry|index|repositories|sources?$|find-links|^-[if] ?")
# A version that is left to a central list.
_INHERITED = {"npm": r"catalog:[\w-]*", "cargo": "workspace:", "maven": "", "nuget": ""}


def is_in_use(path: str) -> bool:
    """What only a fixture, a sample or a vendored copy asks for is not installed with the project."""
    folder = posixpath.dirname(path)
    return kind_of(f"{folder}/") == "source" and not any(word in _SAMPLES for word in name_words(folder))


class Project:
    """The files of one ecosystem, as far as the change holds them."""

    def __init__(self, change: Change, ecosystem: str) -> None:
        self._change, self.ecosystem = change, ecosystem
        self._registries: dict[str, dict[str, set[str]]] = {}

    @cached_property
    def base(self) -> Mapping[str, Inventory]:
        return _readable(manifests_of(self._change, self.ecosystem, in_head=False))

    @cached_property
    def head(self) -> Mapping[str, Inventory]:
        return _readable(manifests_of(self._change, self.ecosystem, in_head=True))

    @cached_property
    def before(self) -> "Project":
        """The project as the base has it."""
        project = Project(self._change, self.ecosystem)
        project.head = self.base
        return project

    def provides(self, name: str) -> bool:
        return name in self._providers

    @cached_property
    def _providers(self) -> Mapping[str, list[tuple[str, str]]]:
        """The folder and version of each package that the repository itself holds, by name."""
        found: dict[str, list[tuple[str, str]]] = {}
        for path, manifest in self.head.items():
            if manifest.provides and kind_of(f"{posixpath.dirname(path)}/") not in ("test data", "vendored"):
                name, version = manifest.provides
                found.setdefault(name, []).append((posixpath.dirname(path), version))
        return found

    @cached_property
    def _users(self) -> Mapping[str, list[tuple[str, Requirement]]]:
        found: dict[str, list[tuple[str, Requirement]]] = {}
        for path, manifest in self.base.items():
            # A constraint installs nothing.
            for had in manifest.requirements if is_in_use(path) and "constraints" not in path else ():
                if had.direct and not had.scope.endswith("peerDependencies"):
                    found.setdefault(had.name, []).append((path, had))
        return found

    @cached_property
    def _modules(self) -> set[str]:
        """The folders that Maven builds together. Any other pom.xml is just a file that claims a name."""
        folders = [""]
        for folder in folders:
            manifest = self.head.get(posixpath.join(folder, "pom.xml"), Inventory())
            listed = {posixpath.normpath(posixpath.join(folder, one)) for one in manifest.workspaces}
            folders += listed.difference(folders, ["."])
        return set(folders) if folders[1:] else set()

    def is_own(self, wanted: Requirement, path: str) -> bool:
        """Whether the manifest at this path gets the repository's own package, and never a download."""
        folder = posixpath.dirname(path)
        for home, version in self._providers.get(wanted.name, ()):
            if place := _PATH.fullmatch(wanted.source):
                found = _joined(folder, place[1]) == home
            elif self.ecosystem == "npm" and wanted.source != "workspace:":
                # Any other range may miss the package's version, and is then met from the registry.
                starts_there = version[:1].isdigit() and wanted.versions.lstrip("^~") == version
                fits = starts_there or (wanted.versions == "*" and "-" not in version)
                found = fits and not wanted.source and self._are_linked(folder, home)
            elif self.ecosystem == "pub":
                found = not wanted.source and self._are_linked(folder, home)
            elif self.ecosystem == "go":
                found = self._takes_module_from(home, wanted.name, path)
            elif self.ecosystem == "maven":
                fits = wanted.versions in ("${project.version}", version)
                found = fits and not wanted.source and {folder, home} <= self._modules
            elif self.ecosystem == "python":
                sources = [
                    one.value for name, one in self._settings(path) if name == f"sources: {wanted.name}"
                ]
                found = (
                    not wanted.source and bool(sources) and all(one == {"workspace": True} for one in sources)
                )
            else:
                found = self.ecosystem == "npm"
            if found:
                return True
        return False

    def _are_linked(self, *folders: str) -> bool:
        """Whether one workspace holds both. pnpm links only what says "workspace:", and so may Yarn."""
        from wcmatch import glob

        if any("enableTransparentWorkspaces" in manifest.settings for manifest in self.head.values()):
            return False
        for path, manifest in self.head.items():
            root = posixpath.dirname(path)
            if manifest.workspaces and posixpath.join(root, "pnpm-workspace.yaml") not in self.head:
                patterns = [pattern.removeprefix("./").rstrip("/") for pattern in manifest.workspaces]
                inside = (posixpath.relpath(f"/{folder}", f"/{root}") for folder in folders)
                flags = glob.GLOBSTAR | glob.NEGATE
                if all(one == "." or glob.globmatch(one, patterns, flags=flags) for one in inside):
                    return True
        return False

    def _takes_module_from(self, home: str, name: str, path: str) -> bool:
        """Whether a `replace` in this go.mod, or a go.work above it, leads the module to that folder."""
        folder = posixpath.dirname(path)
        for setting in self.head.get(path, Inventory()).settings:
            if (found := LOCAL_REPLACE.fullmatch(setting)) and found[1] == name:
                return _joined(folder, found[2]) == home
        return any(
            {folder, home} <= {_joined(posixpath.dirname(other), used) for used in manifest.workspaces}
            for other, manifest in self.head.items()
            if path.startswith(_reach(other))
        )

    def use_elsewhere(self, wanted: Requirement, path: str) -> Requirement | None:
        """Another manifest's use of the package in the base, from the same source and at the same major."""
        inherits = not wanted.versions and re.fullmatch(_INHERITED.get(self.ecosystem, "(?!)"), wanted.source)
        for other, had in self._users.get(wanted.name, ()):
            if wanted.may_run and not had.may_run:
                continue
            # Without a central list, NuGet takes the oldest release.
            if inherits and (self.ecosystem != "nuget" or had.scope.startswith("packageversion")):
                if self._look_alike(other, path, had.name):
                    return had
            elif (
                had.source == wanted.source
                and not versions.objection(had.versions, wanted.versions, self.ecosystem)
                and self.means_the_same(had, other, path)
            ):
                return had
        return None

    def means_the_same(self, had: Requirement, old_path: str, path: str) -> bool:
        """Whether a requirement of one manifest in the base gets the same code in another at the head."""
        if self.before.is_own(had, old_path):
            return self.is_own(had, path)
        is_relative = re.search(r"path=|^(?:file|link|portal):|^\.", had.source)
        if is_relative and posixpath.dirname(old_path) != posixpath.dirname(path):
            return False
        return self._look_alike(old_path, path, had.name)

    def _look_alike(self, old_path: str, path: str, package: str) -> bool:
        return self.before._places(old_path, package) == self._places(path, package)

    def _places(self, path: str, package: str) -> tuple[set[str], set[str]]:
        """Where the manifest looks for the package. pip's options hold only for the file that has them."""
        settings = self.head.get(path, Inventory()).settings
        options = {name for name in settings if name.startswith("-") and _REGISTRY.search(name)}
        return options, self.registries(path, package)

    @cached_property
    def used_properties(self) -> set[str]:
        """Those that the name or version of another's package is made of, in any number of steps."""
        names: list[str] = []
        for manifest in (*self.base.values(), *self.head.values()):
            names += manifest.mentions
            for wanted in manifest.requirements:
                if wanted.direct and wanted.name not in self._providers:
                    names += _PROPERTY.findall(f"{wanted.name} {wanted.versions}")
        return self._with_their_parts(names)

    @cached_property
    def run_properties(self) -> set[str]:
        """Those that a build's commands are made of, in any number of steps."""
        return self._with_their_parts([name for manifest in self.head.values() for name in manifest.runs])

    def _with_their_parts(self, names: list[str]) -> set[str]:
        values: dict[str, list[str]] = {}
        for manifest in (*self.base.values(), *self.head.values()):
            for wanted in manifest.requirements:
                if wanted.name.startswith(VARIABLE):
                    values.setdefault(wanted.name.removeprefix(VARIABLE), []).append(wanted.versions)
        for name in names:
            names += _PROPERTY.findall(" ".join(values.pop(name, ())))
        return {VARIABLE + name for name in names}

    @cached_property
    def users_of_properties(self) -> Mapping[str, set[str]]:
        """By property, the packages whose version it is."""
        found: dict[str, set[str]] = {}
        for manifest in self.head.values():
            for wanted in manifest.requirements:
                if reference := re.fullmatch(r"\$[({]?([\w.-]++)[)}]?", wanted.versions):
                    for name in (reference[1], reference[1].rpartition(".")[2]):
                        found.setdefault(VARIABLE + name, set()).add(wanted.name)
        return found

    def registries(self, path: str, package: str) -> set[str]:
        """Where settings send the manifest at this path for this package: addresses, or else the setting."""
        if path not in self._registries:
            self._registries[path] = self._read_registries(path)
        found = self._registries[path]
        return {place for key in ("*", package, package.partition("/")[0]) for place in found.get(key, ())}

    def _read_registries(self, path: str) -> dict[str, set[str]]:
        """By the package or the scope that they are for. "*" is for all."""
        found: dict[str, set[str]] = defaultdict(set)
        for name, (_, value, _) in self._settings(path):
            if name == "npmScopes" and isinstance(value, dict):
                for scope, options in value.items():
                    found[f"@{scope}"] |= addresses_in(options) or {repr(options)}
            # An option of pip's has its value in its name.
            elif value or name.startswith("-"):
                addresses = addresses_in((name, value))
                if name.startswith("@"):
                    keys = [name.removesuffix(":registry")]
                elif _REGISTRY.search(name.partition("://")[0]) or (not name and addresses):
                    keys = ["*"]
                else:
                    # A patch, a replacement or a source names its package.
                    keys = [*name.split()[:4], name.rpartition(".")[2]]
                for key in keys:
                    found[key] |= addresses or {f"{name} {value}"}
        return {key: places if len(places) <= _MAX_REGISTRIES else {path} for key, places in found.items()}

    def _settings(self, path: str) -> Iterator[tuple[str, Setting]]:
        """Those on sources in the files of this folder and of the folders above it."""
        for other, manifest in self.head.items():
            if other == path or path.startswith(_reach(other)):
                for name, setting in manifest.settings.items():
                    if setting.rule == SOURCE or name == "repositories":
                        yield name, setting


def _joined(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _reach(path: str) -> str:
    """The folder that a file applies to. Some tools keep their settings one folder down."""
    return re.sub(r"(?:^|(?<=/))(?:\.\w+/)?[^/]+$", "", path)


def _readable(files: Mapping[str, Inventory | None]) -> dict[str, Inventory]:
    """A file that we cannot read may name any registry."""
    unknown = Inventory(settings={"registry": Setting(SOURCE, "unknown")})
    return {path: found or unknown for path, found in files.items()}

"""When a dependency that is new to one file brings no new code, or a major bump is one only by its number."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from prjudge.dependencies.ids import MAJOR, NEW, SOURCE, UNORDERED
from prjudge.dependencies.inventory import VARIABLE, Requirement
from prjudge.dependencies.project import LOCAL_REPLACE, Project, is_in_use
from prjudge.dependencies.quoting import shown
from prjudge.dependencies.reading import Reading
from prjudge.dependencies.rules import Objection, Surroundings
from prjudge.verdict import Message

if TYPE_CHECKING:
    from prjudge.policy import Policy

# pnpm's lock file adds the folder that it links.
_LINK = re.compile(r"(?:^| -> )(link:[\w.@][\w.@/-]*)$")
# The Go project tags these monthly as v0.N.0, so a fix too comes as a minor version below 1.0.
_GO_LIBRARY = re.compile(
    r"golang\.org/x/(?:arch|crypto|image|mod|net|oauth2|sync|sys|term|text|time|tools) v0\.\d+\.\d+"
)


class Excuser:
    """For the changed files of one ecosystem. It remembers what it excused in manifests, for lock files."""

    def __init__(self, project: Project, readings: list[Reading], policy: "Policy") -> None:
        self.project, self._policy = project, policy
        self._moved: dict[str, list[tuple[str, Requirement]]] = defaultdict(list)
        self._released: set[tuple[str, str]] = set()
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._ranges: dict[str, list[str]] = {}
        self._own: set[str] = set()
        for file, format, (old, new, _) in readings:
            if format.ecosystem != project.ecosystem or format.kind == "lock":
                continue
            for had in old.requirements if is_in_use(file.path) else ():
                if had.name not in new.pins:
                    self._moved[had.name].append((file.path, had))
            if (
                format.ecosystem == "maven"
                and old.provides
                and new.provides
                and old.provides[0] == new.provides[0]
            ):
                self._released.add(new.provides)

    def surroundings_of(self, reading: Reading) -> Surroundings:
        if reading.format.kind == "lock":
            moved = partial(self._moved_to, None)
            follows = partial(self._follows_manifest, reading.file.path)
            return Surroundings(moved, self._trusts, accepts=follows, accepted=self._ranges)
        moved = partial(self._moved_to, reading.file.path)
        accepts = partial(self._accepts, reading.file.path)
        return Surroundings(moved, self._trusts, lambda name: name in self.project.used_properties, accepts)

    def _moved_to(self, path: str | None, name: str) -> list[Requirement]:
        """A lock file has no path here: it follows its manifest, which is judged by its own."""
        return [
            had
            for old_path, had in self._moved.get(name, ())
            # A constraint installs nothing.
            if path is None or "constraints" in path or "constraints" not in old_path
            if path is None or self.project.means_the_same(had, old_path, path)
        ]

    def is_own_source(self, found: Objection, reading: Reading) -> bool:
        """uv and Go take a package of the workspace by a setting beside the requirement."""
        setting = re.fullmatch("sources: (.+)", found.subject) or LOCAL_REPLACE.fullmatch(found.subject)
        if found.rule != SOURCE or not setting or not self._policy.skip_needless_stops:
            return False
        old, new, _ = reading.difference
        name, path = setting[1], reading.file.path
        is_set = found.subject in new.settings
        wanted = Requirement(name, source=f"path={setting[2]}" if setting.re is LOCAL_REPLACE else "")
        # Go's replacement also holds for what other modules ask for.
        replaces = setting.re is LOCAL_REPLACE or name in old.pins
        return is_set and self._is_own(wanted, path, replaces)

    def _is_own(self, wanted: Requirement, path: str, replaces: bool) -> bool:
        """A package that this very change creates may not take the place of a published one."""
        is_known = not replaces or self.project.before.provides(wanted.name)
        return is_known and self.project.is_own(wanted, path)

    def _trusts(self, name: str) -> bool:
        # What does not parse stands for itself, and must not match a pattern by how it begins.
        is_name = re.fullmatch(r"[@\w][\w.:/~-]*", name) and ".." not in name
        return bool(is_name) and self._policy.dependencies.trusts(name)

    def _accepts(self, path: str, wanted: Requirement, rule: str) -> bool:
        # A release gives the project's Maven modules a new version.
        if rule in (MAJOR, UNORDERED) and (wanted.name, wanted.versions) in self._released:
            return True
        if not self._policy.skip_needless_stops:
            return False
        if self._is_own(wanted, path, replaces=rule != NEW):
            self._own.add(wanted.name)
            allowed = ""
        elif rule == MAJOR and self._is_go_library(wanted):
            allowed = wanted.versions
        elif (
            rule == NEW
            and not wanted.name.startswith(VARIABLE)
            and (had := self.project.use_elsewhere(wanted, path))
        ):
            allowed = wanted.versions or had.versions
        else:
            return False
        self._ranges.setdefault(wanted.name, []).append(allowed)
        self._sources[wanted.name] |= {"", wanted.source}
        return True

    def _is_go_library(self, wanted: Requirement) -> bool:
        is_listed = _GO_LIBRARY.fullmatch(f"{wanted.name} {wanted.versions}")
        return self.project.ecosystem == "go" and bool(is_listed)

    def _follows_manifest(self, path: str, wanted: Requirement, rule: str) -> bool:
        sources = self._sources.get(wanted.name, ())
        if wanted.name not in self._own:
            return wanted.source in sources and rule == NEW
        if link := _LINK.search(wanted.source):
            manifest = posixpath.join(
                posixpath.dirname(path), wanted.scope.rpartition(" ")[0], "package.json"
            )
            is_home = self.project.is_own(wanted._replace(source=link[1]), manifest)
            return is_home and _LINK.sub("", wanted.source) in sources
        is_download = wanted.source == "workspace:" and wanted.pinned[:1].isdigit()
        return wanted.source in sources and not is_download

    def downloads_of_own(self, reading: Reading) -> Iterator[Objection]:
        """A lock file may not fetch what a manifest was excused for as the repository's own."""
        for move in reading.difference.moves if reading.format.kind == "lock" else ():
            if move.name in self._own and any(update.package.hashes for update in move.updates):
                yield Objection(
                    SOURCE, move.name, Message("dependency-own-downloaded", name=shown(move.name))
                )

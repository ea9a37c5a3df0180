"""When a dependency that is new to one file brings no new code into the repository."""

import re
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from prjudge.dependencies.ids import MAJOR, NEW, SOURCE, UNORDERED
from prjudge.dependencies.inventory import VARIABLE, Requirement
from prjudge.dependencies.project import Project, is_in_use
from prjudge.dependencies.reading import Reading
from prjudge.dependencies.rules import Objection, Surroundings

if TYPE_CHECKING:
    from prjudge.policy import Policy

# pnpm's lock file adds the folder that it links.
_LINK = re.compile(r"(?:^| -> )link:[\w.@][\w.@/-]*$")


class Excuser:
    """For the changed files of one ecosystem. It remembers what it excused in manifests, for lock files."""

    def __init__(self, project: Project, readings: list[Reading], policy: "Policy") -> None:
        self._project, self._policy = project, policy
        self._moved: dict[str, list[Requirement]] = defaultdict(list)
        self._released: set[tuple[str, str]] = set()
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._ranges: dict[str, list[str]] = {}
        for file, format, (old, new, _) in readings:
            if format.ecosystem != project.ecosystem or format.kind == "lock":
                continue
            for had in old.requirements if is_in_use(file.path) else ():
                if had.name not in new.pins:
                    self._moved[had.name].append(had)
            if (
                format.ecosystem == "maven"
                and old.provides
                and new.provides
                and old.provides[0] == new.provides[0]
            ):
                self._released.add(new.provides)

    def surroundings_of(self, reading: Reading) -> Surroundings:
        if reading.format.kind == "lock":
            return Surroundings(
                self._moved, self._trusts, accepts=self._follows_manifest, accepted=self._ranges
            )
        accepts = partial(self._accepts, reading.file.path)
        return Surroundings(
            self._moved, self._trusts, lambda name: name in self._project.used_properties, accepts
        )

    def is_own_source(self, found: Objection, reading: Reading) -> bool:
        """uv takes a package of the workspace by a setting beside the requirement."""
        name = found.subject.removeprefix("sources: ")
        if found.rule != SOURCE or name == found.subject or not self._policy.skip_needless_stops:
            return False
        is_set = found.subject in reading.difference.new.settings
        return is_set and self._project.is_own(Requirement(name), reading.file.path)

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
        if self._project.is_own(wanted, path):
            allowed = ""
        elif (
            rule == NEW
            and not wanted.name.startswith(VARIABLE)
            and (had := self._project.use_elsewhere(wanted, path))
        ):
            allowed = wanted.versions or had.versions
        else:
            return False
        self._ranges.setdefault(wanted.name, []).append(allowed)
        self._sources[wanted.name] |= {"", wanted.source}
        return True

    def _follows_manifest(self, wanted: Requirement, rule: str) -> bool:
        is_own = "" in self._ranges.get(wanted.name, ())
        source = _LINK.sub("", wanted.source) if is_own else wanted.source
        return source in self._sources.get(wanted.name, ()) and (is_own or rule == NEW)

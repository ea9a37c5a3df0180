"""The one shape that every format is read into."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from prjudge.verdict import Message

LAYOUT = Message("dependency-layout")
TOO_LARGE = Message("dependency-too-large")
UNKNOWN_FORMAT = Message("dependency-unknown-format")
# Before the name of a property that holds some package's version.
VARIABLE = "properties: "
# A source that is a folder, or that comes with the language, and so is never downloaded.
IN_REPOSITORY = re.compile(
    r"(?:^|@)(?:workspace|file|link|portal):|^PATH |^(?:path|sdk|editable|virtual|directory|:path)[= ]"
)
_MAX_NAME = 1024


class Unreadable(Exception):
    """The text is not what its format allows. The message quotes none of it."""

    def __init__(self, message: Message = LAYOUT) -> None:
        self.message = message


class Requirement(NamedTuple):
    """What the project itself asks for."""

    name: str
    # The constraint. Empty allows any version.
    versions: str = ""
    # A URL, path, alias or named registry. Empty for the default registry.
    source: str = ""
    # The group, platform or workspace that asks, which pairs an old entry with its new one.
    scope: str = ""
    direct: bool = True
    # The version or range by which a lock file finds the package that meets it.
    pinned: str = ""
    # False where the manifest keeps the package's build steps from running.
    may_run: bool = True


class Package(NamedTuple):
    """What a lock file pins, under the name by which it is installed."""

    name: str
    version: str
    # Where it comes from, with its own name and version taken out, so that an honest bump leaves it equal.
    sources: frozenset[str] = frozenset()
    # None where the format keeps no hash for this kind of package.
    hashes: frozenset[str] | None = None
    runs_script: bool = False
    # Its own dependencies, with the range or version of each.
    needs: Mapping[str, str] = MappingProxyType({})
    # Every field that the above do not account for.
    fields: Mapping[str, Any] = MappingProxyType({})
    # Tells apart the separately hashed builds of one version.
    build: str = ""
    # The ranges that it meets, where the lock file looks packages up by range.
    ranges: frozenset[str] = frozenset()
    # What a newcomer must share with some package of the base, if less than `sources`.
    hosts: frozenset[str] | None = None

    @property
    def origins(self) -> frozenset[str]:
        return self.sources if self.hosts is None else self.hosts


class Setting(NamedTuple):
    """Anything else that bears on what is installed. Any change to it falls under `rule`.

    It is filed under its name in the file's own notation. The empty name stands for all the rest of the file.
    """

    rule: str
    value: object = True
    # Taking it away only installs or runs less.
    removable: bool = False


class Inventory:
    """A manifest has requirements and settings. A lock file also has entries.

    Entries stay raw, and are compared raw: only those that differ, and their namesakes, become packages.
    """

    # A change to any other field of a package stops.
    known_fields: Collection[str] = ()
    # Whether `Package.needs` is filled in.
    has_graph = True
    # Whether its indirect requirements are only properties that hold no version.
    has_properties = False
    # The name and version under which the project's other manifests can depend on this one.
    provides: tuple[str, str] | None = None
    # All that a manifest says besides its own version and its requirements, if its reader keeps that.
    rest: object = None
    # The words that a build script may take a package's name or version from.
    mentions: Collection[str] = ()
    # The properties that its commands are made of, which another file may set.
    runs: Collection[str] = ()
    # The patterns of the folders that this manifest's package manager links instead of downloading.
    workspaces: Sequence[str] = ()

    def __init__(
        self,
        requirements: Iterable[Requirement] = (),
        settings: Mapping[str, Setting] = MappingProxyType({}),
        entries: Mapping[str, Any] = MappingProxyType({}),
    ) -> None:
        self.requirements = list(dict.fromkeys(requirements))
        self.settings = settings
        self.entries = entries
        self._read: dict[str, tuple[Package, ...]] = {}
        if not all(isinstance(text, str) for wanted in self.requirements for text in wanted[:4]):
            raise Unreadable

    def read_entry(self, key: str) -> Iterable[Package]:
        """By default the entries are packages already."""
        return (self.entries[key],)

    def name_of(self, key: str) -> str:
        """The name of an entry's package, told without reading the entry."""
        return key.partition(" ")[0]

    def keys_named(self, names: Collection[str]) -> Iterable[str]:
        return [key for key in self.entries if self.name_of(key) in names]

    def is_direct(self, package: Package, manifest: "Inventory | None") -> bool:
        """`manifest` is the one beside a lock file that needs it."""
        return self.asks_for(package) or (manifest is not None and package.name in manifest.pins)

    def admits_indirect(self) -> bool:
        """Whether, with this as the base, a new requirement that calls itself indirect is believed."""
        return bool(self.requirements)

    def packages(self, key: str) -> tuple[Package, ...]:
        if key not in self._read:
            self._read[key] = tuple(self.read_entry(key))
            for package in self._read[key]:
                bounded(package.name + package.version)
        return self._read[key]

    def all_packages(self) -> Iterator[Package]:
        return (package for key in self.entries for package in self.packages(key))

    def asks_for(self, package: Package) -> bool:
        pins = self.pins.get(package.name)
        return pins is not None and not pins.isdisjoint(("", package.version, *package.ranges))

    @cached_property
    def pins(self) -> Mapping[str, set[str]]:
        found: dict[str, set[str]] = {}
        for wanted in self.requirements:
            if wanted.direct:
                found.setdefault(wanted.name, set()).add(wanted.pinned)
        return found


class ManifestLock(Inventory):
    """A lock file that does not say what the project asks for. With no manifest, everything may be direct."""

    def is_direct(self, package: Package, manifest: Inventory | None) -> bool:
        return manifest is None or not manifest.pins or package.name in manifest.pins


def bounded(name: str) -> str:
    """For a name that is copied once for each item under it, which would let a small file fill the memory."""
    if len(name) > _MAX_NAME:
        raise Unreadable(TOO_LARGE)
    return name


def registry_name(name: str, source: str = "") -> str:
    """The package that a requirement installs: an alias's real name, or the last name in an override."""
    if source.startswith("npm:"):
        return source[4:].partition(" ")[0]
    if name.startswith(("overrides: ", "constraints: ", "packageManager: ", "BUNDLED WITH ")):
        selector = re.split(r">(?=[@a-zA-Z])", name.partition(": ")[2] or name.rpartition(" ")[2])[-1]
        names: list[str] = re.findall(r"(?:^|/)((?:@[\w.-]++/)?[\w.-]++)(?:@[^/]*+)?$", selector)
        return names[0] if names else name
    return name

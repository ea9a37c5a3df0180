"""Gradle's version catalogues, its lock files and its list of checksums."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import described, dig, flattened, load_toml, load_xml, without
from prjudge.dependencies.ids import HASH
from prjudge.dependencies.inventory import (
    VARIABLE,
    Inventory,
    ManifestLock,
    Package,
    Requirement,
    Setting,
    Unreadable,
)
from prjudge.dependencies.readers.programs import plugin_name

_BOUNDS = ("strictly", "require", "prefer")


def read(text: str) -> Inventory:
    catalogue = load_toml(text)
    named, used = dig(catalogue, "versions"), set()
    requirements = []
    for section in ("libraries", "plugins"):
        for alias, entry in dig(catalogue, section).items():
            version: Any
            if isinstance(entry, str):
                parts, length = entry.split(":"), 2 if section == "libraries" else 1
                name, version, rest = ":".join(parts[:length]), ":".join(parts[length:]), {}
            else:
                name = entry.get("module") or entry.get("id") or f"{entry['group']}:{entry['name']}"
                version = entry.get("version", "")
                rest = without(entry, ("module", "id", "group", "name", "version"))
                if isinstance(version, dict) and "ref" in version:
                    used.add(version["ref"])
                    version = named[version["ref"]]
            name = plugin_name(name) if section == "plugins" else name
            requirements += _requirements(name, version, described(rest), alias)
    # Build scripts read these directly.
    for name, version in without(named, used).items():
        requirements += _requirements(VARIABLE + name, version, "", "")
    inventory = Inventory(requirements)
    inventory.rest = without(catalogue, ("versions", "libraries", "plugins"))
    return inventory


def _requirements(name: str, version: str | Mapping[str, Any], source: str, alias: str) -> list[Requirement]:
    # "a!!b" is short for strictly a, preferably b.
    bounds = version.split("!!") if isinstance(version, str) else [version.get(key) for key in _BOUNDS]
    return [Requirement(name, bound, source, alias) for bound in [*filter(None, bounds)] or [""]]


class GradleLock(ManifestLock):
    """Each entry is one line: "group:name:version=configurations". It has no sources and no hashes."""

    has_graph = False

    def __init__(self, text: str) -> None:
        lines = (line.strip() for line in re.split(r"[\r\n]", text))
        locked = [line for line in lines if line and not line.startswith(("#", "empty="))]
        if not all(re.fullmatch(r"[\w.-]++:[\w.-]++:[\w.+-]++(?:=[\w, .-]*+)?", line) for line in locked):
            raise Unreadable
        super().__init__(entries=dict.fromkeys(locked))

    def name_of(self, key: str) -> str:
        return key.rpartition(":")[0]

    def read_entry(self, key: str) -> Iterator[Package]:
        name, _, version = key.partition("=")[0].rpartition(":")
        yield Package(name, version)


class Checksums(Inventory):
    """verification-metadata.xml. It holds every version ever trusted, and does not say which are in use."""

    has_graph = False

    def __init__(self, text: str) -> None:
        root = load_xml(text)
        entries: dict[str, list[Any]] = {}
        for component in root.iterfind("components/*"):
            if component.tag != "component":
                raise Unreadable
            key = "{group}:{name} {version}".format_map(component.attrib)
            entries.setdefault(key, []).extend(map(flattened, component))
        trust = [flattened(part) for part in root if part.tag != "components"]
        super().__init__((), {"configuration": Setting(HASH, trust)}, entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        name, _, version = key.partition(" ")
        for _, artifact, _, *checks in self.entries[key]:
            hashes, fields = set(), {}
            for kind, attributes, _, *alternatives in checks:
                if kind in ("md5", "sha1", "sha256", "sha512", "pgp"):
                    values = (attributes, *(other[1] for other in alternatives))
                    hashes |= {f"{kind}:{value['value']}" for value in values}
                else:
                    fields[kind] = alternatives
            yield Package(name, version, hashes=frozenset(hashes), fields=fields, build=artifact["name"])

"""Gradle's version catalogues."""

from collections.abc import Mapping
from typing import Any

from prjudge.gates.dependencies.documents import dig, load_toml
from prjudge.gates.dependencies.inventory import Inventory, Requirement, described, without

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
            requirements += _requirements(name, version, described(rest), alias)
    # Build scripts read these directly.
    for name, version in without(named, used).items():
        requirements += _requirements(f"the version {name}", version, "", "")
    return Inventory(requirements)


def _requirements(name: str, version: str | Mapping[str, Any], source: str, alias: str) -> list[Requirement]:
    # "a!!b" is short for strictly a, preferably b.
    bounds = version.split("!!") if isinstance(version, str) else [version.get(key) for key in _BOUNDS]
    return [Requirement(name, bound, source, alias) for bound in [*filter(None, bounds)] or [""]]

"""Dart's pubspec.yaml and pubspec.lock."""

from collections.abc import Iterator
from typing import Any

from prjudge.dependencies.documents import described, dig, keyed, load_yaml, settings_of, without
from prjudge.dependencies.ids import NOTED, SCRIPT, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Package, Requirement

_GROUPS = {"dependencies": "", "dev_dependencies": "", "dependency_overrides": "overrides: "}


def read_manifest(text: str) -> Inventory:
    manifest = load_yaml(text)
    requirements = [
        _requirement(prefix + name, spec, group)
        for group, prefix in _GROUPS.items()
        for name, spec in dig(manifest, group).items()
    ]
    inventory = Inventory(requirements, settings_of(manifest, {"hooks": SCRIPT}))
    inventory.provides = manifest.get("name", ""), manifest.get("version", "")
    inventory.workspaces = manifest.get("workspace") or ()
    inventory.rest = without(manifest, (*_GROUPS, "version"))
    return inventory


def _requirement(name: str, spec: Any, group: str) -> Requirement:
    table = {"version": spec} if isinstance(spec, str) else spec
    versions = table.get("version", "")
    source = described(without(table, ["version"]))
    return Requirement(name, "" if versions in ("any", "null") else versions, source, group)


class PubLock(Inventory):
    known_fields = ("dependency",)
    has_graph = False

    def __init__(self, text: str) -> None:
        document = load_yaml(text)
        packages = document.pop("packages", None) or {}
        direct = (name for name, entry in packages.items() if entry.get("dependency") != "transitive")
        settings = settings_of(document, {"sdks": NOTED, "sdk": NOTED}, UNREADABLE)
        super().__init__(map(Requirement, direct), settings, keyed(packages.items()))

    def is_direct(self, package: Package, manifest: Inventory | None) -> bool:
        # The lock file of a workspace calls its members' dependencies transitive.
        return package.name in self.pins or (manifest is not None and package.name in manifest.pins)

    def read_entry(self, key: str) -> Iterator[Package]:
        entry, name = self.entries[key], self.name_of(key)
        kind, place = entry["source"], entry["description"]
        hashes = None
        if isinstance(place, str):
            source = f"{kind}={place}"
        elif kind == "hosted" and place["name"] == name and not without(place, ("name", "url", "sha256")):
            source, hashes = (
                place["url"],
                frozenset([f"sha256:{place['sha256']}"] if "sha256" in place else []),
            )
        else:
            source = f"{kind} {described(place)}"
        fields = without(entry, ("source", "description", "version"))
        yield Package(name, entry["version"], frozenset([source]), hashes, fields=fields)

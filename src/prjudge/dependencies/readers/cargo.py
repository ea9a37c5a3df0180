"""Cargo.toml and Cargo.lock."""

from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import TomlLock, described, dig, load_toml, settings_of, without
from prjudge.dependencies.ids import NOTED, SCRIPT, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Package, Requirement, Setting, bounded

_GROUPS = ("dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies")
_PLAIN = ("version", "features", "default-features", "default_features", "optional", "public")


def read_manifest(text: str) -> Inventory:
    document = load_toml(text)
    tables = {"": document, "workspace": dig(document, "workspace"), **dig(document, "target")}
    requirements = [
        _requirement(name, spec, f"{bounded(where)} {group}".strip())
        for where, table in tables.items()
        for group in _GROUPS
        for name, spec in dig(table, group).items()
    ]
    settings = settings_of(dig(document, "replace"), {}, SOURCE, "replace.")
    for registry, patches in dig(document, "patch").items():
        settings |= settings_of(patches, {}, SOURCE, f"patch.{bounded(registry)}.")
    for key in ("build", "metabuild"):
        if script := (dig(document, "package") or dig(document, "project")).get(key):
            settings[f"package.{key}"] = Setting(SCRIPT, script, removable=True)
    inventory = Inventory(requirements, settings)
    package = dig(document, "package")
    inventory.provides = str(package.get("name")), str(package.get("version"))
    features = {
        (where, group, name): chosen
        for where, table in tables.items()
        for group in _GROUPS
        for name, spec in dig(table, group).items()
        if isinstance(spec, dict) and (chosen := without(spec, ("version", "workspace", "path")))
    }
    parts = (*_GROUPS, "package", "workspace", "target")
    others = {where: kept for where, table in tables.items() if (kept := without(table, parts))}
    inherited = without(dig(document, "workspace", "package"), ["version"])
    inventory.rest = others, without(package, ["version"]), inherited, features
    return inventory


def _requirement(name: str, spec: str | Mapping[str, Any], scope: str) -> Requirement:
    table = {"version": spec} if isinstance(spec, str) else spec
    source = described(without(table, _PLAIN)).replace("workspace=True", "workspace:")
    return Requirement(name, table.get("version", ""), source, scope)


class CargoLock(TomlLock):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        # Version 1 keeps the checksums at the end, under [metadata].
        self.checksums = self.frame.pop("metadata", {})
        self.entries = {key: self._listed_checksum(key) for key in self.entries}
        self.settings = settings_of(self.frame, {"version": NOTED}, UNREADABLE)
        # The project's own crates have no source.
        members = [self.table(key) for key in self.entries if "\nsource = " not in key]
        self.requirements = [
            Requirement(name, scope=table["name"], pinned=version.partition(" ")[0])
            for table in members
            for name, _, version in (need.partition(" ") for need in dig(table, "dependencies"))
        ]

    def _listed_checksum(self, key: str) -> str | None:
        if not self.checksums:
            return None
        table = self.table(key)
        found: str | None = self.checksums.get(
            f"checksum {table['name']} {table['version']} ({table.get('source')})"
        )
        return found

    def read_entry(self, key: str) -> Iterator[Package]:
        table = self.table(key)
        source, checksum = table.get("source", ""), table.get("checksum") or self.entries[key]
        needs = dict(need.partition(" ")[::2] for need in dig(table, "dependencies"))
        fields = without(table, ("name", "version", "source", "checksum", "dependencies"))
        unhashed: frozenset[str] | None = frozenset() if source.startswith(("registry+", "sparse+")) else None
        hashes = frozenset([f"sha256:{checksum}"]) if checksum and checksum != "<none>" else unhashed
        version = table["version"] if source else ""
        yield Package(
            table["name"], version, frozenset([source or "workspace:"]), hashes, False, needs, fields
        )

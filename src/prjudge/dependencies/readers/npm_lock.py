"""package-lock.json and npm-shrinkwrap.json, versions 1 to 3."""

from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import dig, load_json, settings_of, without
from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import (
    UNKNOWN_FORMAT,
    Inventory,
    Package,
    Requirement,
    Unreadable,
    bounded,
)
from prjudge.dependencies.readers import npm

_FOLDER = "node_modules/"
# Version 2 holds the tree twice, and npm 6 installs from the older copy, so both are read.
_LEGACY = "\0"
_NEEDS = (*npm.GROUPS, "requires")
_READ = ("name", "version", "resolved", "integrity", "hasInstallScript", "link", *_NEEDS)
_FRAME = dict.fromkeys(("name", "version", "lockfileVersion", "requires"), NOTED)


def read(text: str) -> Inventory:
    document = load_json(text)
    if document.get("lockfileVersion", 1) not in (1, 2, 3):
        raise Unreadable(UNKNOWN_FORMAT)
    entries = document.pop("packages", {})
    requirements = list(_requirements(entries))
    has_root = "" in entries
    _flatten(document.pop("dependencies", {}), _LEGACY, entries)
    lock = NpmLock(requirements, settings_of(document, _FRAME, UNREADABLE), entries)
    lock.has_root = has_root
    return lock


def _requirements(entries: Mapping[str, Any]) -> Iterator[Requirement]:
    """Of the root and each workspace, with the copy that Node.js would find from there."""
    for folder in [key for key in entries if _FOLDER not in key]:
        for wanted in npm.declared(entries[folder], folder):
            parts = folder.split("/") if folder else []
            places = ("/".join([*parts[:n], _FOLDER + wanted.name]) for n in range(len(parts), -1, -1))
            found: Mapping[str, str] = next((entries[place] for place in places if place in entries), {})
            yield wanted._replace(pinned=found.get("version", ""))


def _flatten(tree: Mapping[str, Any], parent: str, entries: dict[str, Any]) -> None:
    for name, entry in tree.items():
        key = parent + _FOLDER + name
        if key in entries or _FOLDER in name:
            raise Unreadable
        entries[key] = entry
        if "dependencies" in entry:
            _flatten(entry.pop("dependencies"), bounded(key + "/"), entries)


class NpmLock(Inventory):
    known_fields = (
        *("dev", "optional", "devOptional", "peer", "extraneous", "engines", "os", "cpu", "libc", "license"),
        *("funding", "deprecated", "peerDependenciesMeta", "devEngines", "from", "inBundle", "bundled"),
        *("bundleDependencies", "bin", "workspaces", "hasShrinkwrap", "acceptDependencies"),
    )
    has_root = False

    def name_of(self, key: str) -> str:
        return key.rpartition(_FOLDER)[2] or "."

    def is_direct(self, package: Package, manifest: Inventory | None) -> bool:
        # The lock file's own list of what is direct may be missing, or may leave a name out.
        asked = package.name in manifest.pins if manifest else not self.has_root
        on_top = (self.entries.get(start + _FOLDER + package.name, {}) for start in ("", _LEGACY))
        return self.asks_for(package) or (
            asked and any(entry.get("version", "").rpartition("@")[2] == package.version for entry in on_top)
        )

    def read_entry(self, key: str) -> Iterator[Package]:
        entry = self.entries[key]
        name = self.name_of(key)
        real, version, url = entry.get("name", name), entry.get("version", ""), entry.get("resolved") or ""
        needs = {other: spec for group in _NEEDS for other, spec in dig(entry, group).items()}
        script, fields = bool(entry.get("hasInstallScript")), without(entry, _READ)
        if _FOLDER not in key:
            # The root or a workspace, whose own version and scripts are in its package.json.
            fields |= {field: entry[field] for field in ("resolved", "integrity", "link") if field in entry}
            yield Package(name, "", fields=fields)
            return
        if key.startswith(_LEGACY) and version.startswith("npm:"):
            real, version = npm.split_name(version[4:])
        hashes: frozenset[str] | None = npm.integrity(entry.get("integrity", ""))
        sources = {npm.tarball_source(url, name, real, version)}
        if entry.get("link") or version.startswith("file:"):
            sources, hashes = {f"file:{url or version[5:]}"}, hashes or None
        elif (entry.get("inBundle") or entry.get("bundled")) and sources == {""}:
            # It comes inside its parent's tarball.
            sources, hashes = set(), hashes or None
        sources |= npm.sources_of_needs(needs)
        yield Package(name, version, frozenset(sources), hashes, script, needs, fields)

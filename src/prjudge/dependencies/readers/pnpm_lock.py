"""pnpm-lock.yaml, versions 5 to 9."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import described, dig, load_yaml, settings_of, without
from prjudge.dependencies.ids import NOTED, SCRIPT, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import (
    UNKNOWN_FORMAT,
    Inventory,
    Package,
    Requirement,
    Setting,
    Unreadable,
    bounded,
)
from prjudge.dependencies.readers import npm

_GROUPS = (*npm.GROUPS[:3], "configDependencies", "packageManagerDependencies")
_READ = ("resolution", "name", "version", "requiresBuild", "prepare", "dependencies", "optionalDependencies")
_FRAME = {
    **dict.fromkeys(("lockfileVersion", "settings", "time", "ignoredOptionalDependencies"), NOTED),
    **dict.fromkeys(("neverBuiltDependencies", "onlyBuiltDependencies", "pnpmfileChecksum"), SCRIPT),
    "packageExtensionsChecksum": SOURCE,
}
_SECTION = re.compile(r"\n(?=[^\s#])")
# A key of over 1,024 characters is written "? key", and its value follows ": ".
_BLOCK = re.compile(r"\n(?=  [^\s#:])")
_HEADER = re.compile(r"""  (?:\? )?['"]?([^\n'"(]*?)(?:[('"]|:?\n|: |:?$)""")
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]*", re.ASCII)


def read(text: str) -> Inventory:
    """The two long sections are cut into one block for each package. The rest is parsed at once."""
    # One frame for each YAML document: pnpm's own version is locked in a document ahead of the project's.
    frames: list[list[str]] = [[]]
    blocks: list[tuple[str, str]] = []
    for section in _SECTION.split(text):
        if section.startswith(("packages:\n", "snapshots:\n")):
            title, *found = _BLOCK.split(section)
            if title.split() not in (["packages:"], ["snapshots:"]):
                raise Unreadable
            blocks += ((title[0], block.rstrip()) for block in found)
        elif section.strip() == "---":
            frames.append([])
        else:
            frames[-1].append(section)
    documents = [document for frame in frames if (document := load_yaml("\n".join(frame)))]
    if not documents or any(dig(d, "packages") or dig(d, "snapshots") for d in documents):
        raise Unreadable
    generation = documents[-1]["lockfileVersion"].partition(".")[0]
    if generation not in ("5", "6", "7", "9"):
        raise Unreadable(UNKNOWN_FORMAT)
    return PnpmLock(documents, blocks, slashes=generation == "5")


class PnpmLock(Inventory):
    known_fields = (
        *("engines", "cpu", "os", "libc", "deprecated", "dev", "optional", "hasBin", "patched", "id"),
        *("peerDependencies", "peerDependenciesMeta", "transitivePeerDependencies", "bundledDependencies"),
    )

    def __init__(self, documents: list[dict[str, Any]], blocks: list[tuple[str, str]], slashes: bool) -> None:
        # Version 5 writes /name/version_peers, and later ones name@version(peers).
        self.slashes = slashes
        # A package's entry is all its blocks: what it is, and a snapshot for each set of peers.
        entries = self.entries = defaultdict(list)
        for block in blocks:
            header = _HEADER.match(block[1])
            if not header:
                raise Unreadable
            entries[self._identity(header[1])].append(block)
        requirements: list[Requirement] = []
        settings: dict[str, Setting] = {}
        for number, document in enumerate(reversed(documents)):
            wanted, found = self._frame(document)
            requirements += wanted
            settings |= {(f"pnpm: {name}" if number else name): setting for name, setting in found.items()}
        super().__init__(requirements, settings, dict(entries))

    def _identity(self, key: str) -> str:
        key = key.partition("(")[0]
        if self.slashes and (found := re.fullmatch(r"/((?:@[^/]+/)?[^/]+)/([^/_]+)(?:_.*)?", key)):
            return f"{found[1]}@{found[2]}"
        return key.removeprefix("/")

    def _target(self, name: str, reference: str) -> tuple[str, str]:
        """The version that a dependency resolves to, and its source unless that is its own name's entry."""
        version = reference.partition("(")[0].partition("_" if self.slashes else "(")[0]
        if _VERSION.fullmatch(version):
            return version, ""
        real, version = npm.split_name(self._identity(reference))
        if _VERSION.fullmatch(version):
            return version, f"npm:{real}" if real != name else ""
        return "", reference.partition("(")[0]

    def _frame(self, document: Mapping[str, Any]) -> tuple[list[Requirement], dict[str, Setting]]:
        own = (*_GROUPS, "specifiers", "dependenciesMeta", "publishDirectory")
        importers = {
            ".": {key: document[key] for key in own if key in document},
            **dig(document, "importers"),
        }
        requirements = list(npm.overrides(dig(document, "overrides")))
        read = (*own, "importers", "overrides", "catalogs", "patchedDependencies", "packages", "snapshots")
        settings = settings_of(without(document, read), _FRAME, UNREADABLE)
        settings |= npm.tool_settings({"patchedDependencies": dig(document, "patchedDependencies")})
        tables: list[tuple[str, Any, Any]] = [
            (f"catalog {name}", table, {}) for name, table in dig(document, "catalogs").items()
        ]
        for folder, importer in importers.items():
            rules = {"dependenciesMeta": NOTED, "publishDirectory": SOURCE}
            rest = without(importer, (*_GROUPS, "specifiers"))
            settings |= settings_of(rest, rules, UNREADABLE, f"{bounded(folder)}: ")
            tables += [
                (f"{folder} {group}".removeprefix(". "), dig(importer, group), dig(importer, "specifiers"))
                for group in _GROUPS
            ]
        for scope, table, specifiers in tables:
            for name, entry in table.items():
                if isinstance(entry, str):
                    entry = {"specifier": specifiers.get(name, ""), "version": entry}  # noqa: PLW2901
                if without(entry, ("specifier", "version")):
                    raise Unreadable
                wanted = npm.requirement(name, entry["specifier"], scope)
                version, source = self._target(name, entry["version"])
                if not (source or scope.startswith("catalog ") or f"{name}@{version}" in self.entries):
                    raise Unreadable
                sources = dict.fromkeys(filter(None, (wanted.source, source)))
                requirements.append(wanted._replace(source=" -> ".join(sources), pinned=version))
        return requirements, settings

    def name_of(self, key: str) -> str:
        return npm.split_name(key)[0]

    def read_entry(self, key: str) -> Iterator[Package]:
        name, version = npm.split_name(key)
        sources: set[str] = set()
        hashes: set[str] = set()
        needs: dict[str, set[str]] = defaultdict(set)
        fields: dict[str, Any] = {}
        script = unhashed = False
        for section, block in self.entries[key]:
            ((written, entry),) = load_yaml(block).items()
            if self._identity(written) != key:
                raise Unreadable
            if section == "p" or "resolution" in entry:
                resolution = dig(entry, "resolution")
                found = npm.integrity(resolution.get("integrity", ""))
                hashes |= found
                unhashed |= not found
                rest = without(resolution, ("integrity", "tarball"))
                real, exact = entry.get("name", name), entry.get("version", version)
                sources.add(npm.tarball_source(resolution.get("tarball", ""), name, real, exact))
                sources.update([described(rest)] if rest else [], [key] if exact != version else [])
            for other, reference in (dig(entry, "dependencies") | dig(entry, "optionalDependencies")).items():
                target, source = self._target(other, reference)
                needs[other].add(target)
                sources.update([f"{other}@{source}"] if source else [])
            script |= "requiresBuild" in entry or "prepare" in entry
            fields |= without(entry, _READ)
        joined = {other: ", ".join(sorted(targets)) for other, targets in needs.items()}
        yield Package(
            name, version, frozenset(sources), frozenset(() if unhashed else hashes), script, joined, fields
        )

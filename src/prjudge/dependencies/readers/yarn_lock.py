"""yarn.lock: the format of Yarn 1, and the YAML of Yarn 2 and later."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from prjudge.dependencies.documents import dig, load_yaml, settings_of, without
from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import TOO_LARGE, Inventory, Package, Requirement, Unreadable
from prjudge.dependencies.readers import npm

_MAX_ALIASES = 16
# A long key is written "? key", and its value follows ":".
_BLOCK = re.compile(r"\n(?=[^\s#:])")
_WORD = r'(?:"[^"\\]*+"|[^\s",:#][^\s",:]*+)'
_HEADER = re.compile(rf"{_WORD}(?:, {_WORD})*+:")
_FIELD = re.compile(rf"(  |    )({_WORD})(?::| ({_WORD}))")
# Yarn's own fixes for TypeScript and a few others, whose hash follows Yarn's version.
_BUILT_IN_PATCH = r"patch:{0}@npm%3A{1}#(?:optional!|~)?builtin<compat/{0}>::version={1}&hash=\w+"


def read(text: str) -> Inventory:
    """Each entry is one block's text, parsed only when it is needed."""
    preamble, *blocks = _BLOCK.split("\n" + text)
    if not all(map(_is_blank, preamble.splitlines())):
        raise Unreadable
    entries = dict.fromkeys(map(str.rstrip, blocks))
    if blocks and blocks[0].startswith("__metadata:"):
        return BerryLock(entries)
    return ClassicLock(entries=entries)


def _is_blank(line: str) -> bool:
    return line.strip()[:1] in ("", "#")


def _descriptors(header: str) -> list[tuple[str, str]]:
    return [npm.split_name(text.strip('"? ')) for text in header.removesuffix(":").split(", ")]


def _ranges(header: str) -> Mapping[str, frozenset[str]]:
    """One block can serve a package under its own name and under aliases."""
    found: dict[str, set[str]] = {}
    for name, spec in _descriptors(header):
        found.setdefault(name, set()).add(spec)
    if len(found) > _MAX_ALIASES:
        raise Unreadable(TOO_LARGE)
    return {name: frozenset(specs) for name, specs in found.items()}


def _needs(entry: Mapping[str, Any]) -> dict[str, str]:
    needs = dig(entry, "dependencies") | dig(entry, "optionalDependencies")
    return {name: spec.removeprefix("npm:") for name, spec in needs.items()}


class _YarnLock(Inventory):
    def keys_named(self, names: Collection[str]) -> Iterator[str]:
        for key in self.entries:
            header = key[: key.find("\n")]
            if ", " in header:
                if any(name in names for name, _ in _descriptors(header)):
                    yield key
            elif header[: header.find("@", 2)].lstrip('"') in names or header[0] == "?":
                yield key


class ClassicLock(_YarnLock):
    known_fields = ("uid",)

    def is_direct(self, package: Package, manifest: Inventory | None) -> bool:
        if manifest and manifest.asks_for(package):
            return True
        # The manifests of workspaces are not at hand, but only they ask for what no package does.
        unseen = manifest is None or bool(manifest.workspaces)
        return unseen and any(f"{package.name} {spec}" not in self._edges for spec in package.ranges)

    @cached_property
    def _edges(self) -> set[str]:
        return set(re.findall(r"\n    (.+)", "\n".join(self.entries).replace('"', "")))

    def read_entry(self, key: str) -> Iterator[Package]:
        header, entry = _parse_classic(key)
        version = entry["version"]
        url, _, digest = entry.get("resolved", "").partition("#")
        hashes = npm.integrity(entry.get("integrity", ""))
        if url.endswith((".tgz", f"-{version}")) or "/download/" in url:
            hashes = hashes or frozenset([f"sha1:{digest}"] if digest else [])
        else:
            url = entry.get("resolved", "")
        read = ("name", "version", "resolved", "integrity", "dependencies", "optionalDependencies")
        for name, ranges in _ranges(header).items():
            wanted = [npm.requirement(name, spec) for spec in ranges]
            real = next((npm.split_name(s[4:])[0] for s in sorted(ranges) if s.startswith("npm:")), name)
            sources = {npm.tarball_source(url, name, entry.get("name", real), version)}
            sources |= {one.source for one in wanted} - {"", f"npm:{real}"}
            fields = without(entry, read)
            yield Package(name, version, frozenset(sources), hashes, False, _needs(entry), fields, "", ranges)


def _parse_classic(block: str) -> tuple[str, dict[str, Any]]:
    header, *lines = (line.rstrip() for line in block.split("\n") if not _is_blank(line))
    if not _HEADER.fullmatch(header) or "\r" in block:
        raise Unreadable
    entry: dict[str, Any] = {}
    inner = None
    for line in lines:
        field = _FIELD.fullmatch(line)
        table = entry if field and field[1] == "  " else inner
        if not field or table is None or (name := field[2].strip('"')) in table:
            raise Unreadable
        table[name] = field[3].strip('"') if field[3] else {}
        if table is entry:
            inner = None if field[3] else table[name]
    return header, entry


class BerryLock(_YarnLock):
    known_fields = (
        *("languageName", "linkType", "conditions", "peerDependencies", "peerDependenciesMeta"),
        *("bin", "dependenciesMeta"),
    )

    def __init__(self, entries: dict[str, None]) -> None:
        first = next(iter(entries))
        del entries[first]
        ((_, metadata),) = load_yaml(first).items()
        rules = {"version": NOTED, "cacheKey": NOTED}
        workspaces = [key for key in entries if "@workspace:" in key]
        requirements = (wanted for key in workspaces for wanted in _workspace_requirements(key))
        super().__init__(requirements, settings_of(metadata, rules, UNREADABLE), entries)

    def is_direct(self, package: Package, manifest: Inventory | None) -> bool:
        if manifest and package.name in manifest.pins and package.name not in self.pins:
            return True
        return self.asks_for(package) or package.name in self._redirected

    @cached_property
    def _redirected(self) -> set[str]:
        """Names for which a resolution or a catalog stands between the range asked for and the one locked."""
        headers = (key[: key.find("\n")].strip('"?: ') for key in self.entries)
        locked = {descriptor for header in headers for descriptor in header.split(", ")}
        return {
            name for name, pins in self.pins.items() if any(f"{name}@{pin}" not in locked for pin in pins)
        }

    def read_entry(self, key: str) -> Iterator[Package]:
        ((header, entry),) = load_yaml(key).items()
        if _descriptors(header) != _descriptors(key[: key.find("\n")]):
            raise Unreadable
        version = entry["version"]
        real, reference = npm.split_name(entry["resolution"])
        checksum = entry.get("checksum")
        # Yarn keeps no checksum for a package that only some platforms install.
        exempt = "conditions" in entry or reference.startswith(("workspace:", "link:", "portal:"))
        hashes = frozenset([f"sha512:{checksum}"]) if checksum else None if exempt else frozenset()
        fields = without(entry, ("version", "resolution", "checksum", "dependencies"))
        meta = {
            name: without(flags, ["optional"]) for name, flags in fields.pop("dependenciesMeta", {}).items()
        }
        if any(meta.values()):
            fields["dependenciesMeta"] = {name: flags for name, flags in meta.items() if flags}
        needs = {} if reference.startswith("workspace:") else _needs(entry)
        for name, ranges in _ranges(header).items():
            source, build = _berry_source(name, real, reference, version)
            script = "node-gyp" in needs
            yield Package(name, version, frozenset([source]), hashes, script, needs, fields, build, ranges)


def _workspace_requirements(key: str) -> Iterable[Requirement]:
    ((_, entry),) = load_yaml(key).items()
    name, reference = npm.split_name(entry["resolution"])
    for other, spec in dig(entry, "dependencies").items() if reference.startswith("workspace:") else ():
        wanted = npm.requirement(other, re.sub(r"^npm:(?=(?:[~\d][^@]*|latest|next)$)", "", spec), name)
        # Before Yarn 4, only the block's header names the protocol.
        yield wanted._replace(pinned=spec if ":" in spec else f"npm:{spec}")


def _berry_source(name: str, real: str, reference: str, version: str) -> tuple[str, str]:
    """The source, and the build that is hashed."""
    registry, _, archive = reference.partition("::__archiveUrl=")
    if registry == f"npm:{version}" and "&" not in archive:
        return npm.tarball_source(unquote(archive), name, real, version), ""
    pattern = _BUILT_IN_PATCH.format(re.escape(real), re.escape(version))
    if reference.startswith("patch:") and re.fullmatch(pattern, reference):
        return npm.tarball_source("", name, real, version), reference
    return f"{real}@{reference}", ""

"""uv.lock and poetry.lock."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from prjudge.dependencies.documents import TomlLock, described, dig, load_toml, settings_of, without
from prjudge.dependencies.ids import NOTED, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import UNKNOWN_FORMAT, ManifestLock, Package, Requirement, Unreadable
from prjudge.dependencies.readers.pip import normalised

_UV_FRAME = dict.fromkeys(
    (
        *("version", "revision", "requires-python", "resolution-markers", "supported-markers"),
        *("required-markers", "conflicts", "options", "manifest"),
    ),
    NOTED,
)
_UV_FILE = ("url", "path", "filename", "hash", "size", "upload-time", "upload_time")
_OWN = re.compile(r"\nsource = \{ (?:editable|virtual) = ")
_FILE_NAME = re.compile(
    r"(?P<name>[\w.-]+?)-(?P<version>\d[\w.+!]*?)(?:(?:-[\w.]+){3,4}\.whl|\.tar\.\w+|\.zip|\.tgz)"
)
# Python's indexes file each download under pieces of its digest.
_DIGEST = re.compile("[0-9a-f]+")


def is_built_here(files: Iterable[Mapping[str, Any]]) -> bool:
    """A package without wheels is built from source, which runs its code."""
    names = [file.get("url") or file.get("file") or file.get("path", "") for file in files]
    return bool(names) and not any(name.endswith(".whl") for name in names)


def file_hashes(files: list[Mapping[str, Any]]) -> frozenset[str]:
    """One file without a hash undoes the others'."""
    return (
        frozenset(file["hash"] for file in files) if all(file.get("hash") for file in files) else frozenset()
    )


class UvLock(TomlLock):
    known_fields = ("resolution-markers", "metadata")

    def __init__(self, text: str) -> None:
        super().__init__(text)
        if self.frame.get("version", 1) != 1:
            raise Unreadable(UNKNOWN_FORMAT)
        self.settings = settings_of(self.frame, _UV_FRAME, UNREADABLE)
        members = [self.table(key) for key in self.entries if _OWN.search(key)]
        # A workspace whose root is no package keeps the root's groups here.
        loose = [
            need for group in dig(self.frame, "manifest", "dependency-groups").values() for need in group
        ]
        # So does a script.
        loose += dig(self.frame, "manifest", "requirements")
        self.requirements = [
            Requirement(need["name"], scope=scope, pinned=need.get("version", ""))
            for scope, needs in (("", loose), *((table["name"], _uv_needs(table)) for table in members))
            for need in needs
        ]

    def read_entry(self, key: str) -> Iterator[Package]:
        table = self.table(key)
        name, version, source = table["name"], table.get("version", ""), table["source"]
        files = [*dig(table, "wheels"), *([table["sdist"]] if "sdist" in table else [])]
        groups = ("dependencies", "optional-dependencies", "dev-dependencies")
        fields = without(table, ("name", "version", "source", "sdist", "wheels", *groups))
        fields |= {field: True for file in files for field in without(file, _UV_FILE)}
        index = source["registry"] if list(source) == ["registry"] else described(source)
        places = {download_place(file.get("url") or file.get("path", ""), name, version) for file in files}
        sources = frozenset([index, *(f"{index} -> {place}" for place in places if place)])
        needs = {
            need["name"]: " ".join(map(str, without(need, ("name", "source")).values()))
            for need in _uv_needs(table)
        }
        if _OWN.search(key):
            version, needs = "", dict.fromkeys(needs, "")
        yield Package(
            name, version, sources, file_hashes(files) if files else None, is_built_here(files), needs, fields
        )


def _uv_needs(table: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield from dig(table, "dependencies")
    for group in (*dig(table, "optional-dependencies").values(), *dig(table, "dev-dependencies").values()):
        yield from group


def download_place(url: str, name: str, version: str) -> str:
    """A download's folder, if the file is of just this package and version; else the whole URL."""
    folder, _, file = url.rpartition("/")
    found = _FILE_NAME.fullmatch(unquote(file)[:512])
    if (
        not found
        or normalised(found["name"]) != name
        or found["version"] != version
        or "?" in url
        or "#" in url
    ):
        return url
    parts = folder.split("/")
    while parts[3:] and _DIGEST.fullmatch(parts[-1]):
        parts.pop()
    return "/".join(parts[:3] + [part for part in parts[3:] if part != version and normalised(part) != name])


class PoetryLock(TomlLock, ManifestLock):
    known_fields = (
        *("description", "category", "optional", "python-versions"),
        *("groups", "markers", "extras", "develop"),
    )

    def __init__(self, text: str) -> None:
        # Before version 2, all files are listed at the end. Each list joins its package's entry.
        text, _, listing = text.partition("\n[metadata.files]\n")
        super().__init__(text)
        metadata = dict(self.frame.pop("metadata", {}))
        if metadata.get("lock-version", "1").partition(".")[0] not in ("1", "2"):
            raise Unreadable(UNKNOWN_FORMAT)
        metadata.pop("content-hash", None)
        rules = {"lock-version": NOTED, "python-versions": NOTED, "extras": NOTED, "hashes": SOURCE}
        self.settings = settings_of(self.frame | metadata, rules, UNREADABLE)
        if listing:
            lists, names = {}, set(map(self.name_of, self.entries))
            for block in re.split(r"\n(?=[^\s\]])", listing.strip()):
                name = normalised(block.partition(" = [")[0].strip('"'))
                if name in lists or name not in names or not re.match(r'(?:[\w-]+|"[\w.-]+") = \[', block):
                    raise Unreadable
                lists[name] = block
            self.entries = {key: lists.get(self.name_of(key)) for key in self.entries}

    def normalised(self, name: str) -> str:
        return normalised(name)

    def read_entry(self, key: str) -> Iterator[Package]:
        table = self.table(key)
        (listed,) = load_toml(self.entries[key]).values() if self.entries[key] else ([],)
        files = [*dig(table, "files"), *listed]
        fields = without(table, ("name", "version", "source", "files", "dependencies"))
        fields |= {field: True for file in files for field in without(file, ("file", "hash"))}
        sources, needs = {described(dig(table, "source"))}, {}
        for other, value in dig(table, "dependencies").items():
            specs = [
                {"version": s} if isinstance(s, str) else s
                for s in (value if isinstance(value, list) else [value])
            ]
            needs[normalised(other)] = " or ".join(spec.get("version", "") for spec in specs)
            elsewhere = (
                without(spec, ("version", "markers", "extras", "optional", "python", "platform", "develop"))
                for spec in specs
            )
            sources |= {f"{other}@{described(spec)}" for spec in elsewhere if spec}
        unhashable = dig(table, "source").get("type") in ("git", "directory")
        hashes = None if unhashable and not files else file_hashes(files)
        yield Package(
            normalised(table["name"]),
            table["version"],
            frozenset(sources),
            hashes,
            is_built_here(files),
            needs,
            fields,
        )

"""pylock.toml and pdm.lock. Neither says which packages are direct."""

from collections.abc import Iterator

from prjudge.dependencies.documents import described, dig, keyed, load_toml, settings_of, without
from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import UNKNOWN_FORMAT, ManifestLock, Package, Unreadable
from prjudge.dependencies.readers.pip import normalised, requirement
from prjudge.dependencies.readers.python_lock import download_place, file_hashes, is_built_here

_PYLOCK_FRAME = dict.fromkeys(
    (
        *("lock-version", "created-by", "requires-python", "environments"),
        *("extras", "dependency-groups", "default-groups", "tool"),
    ),
    NOTED,
)
_PYLOCK_FILE = ("name", "url", "path", "hashes", "size", "upload-time")
_PDM_SOURCE = ("git", "hg", "svn", "bzr", "url", "path", "ref", "revision", "subdirectory", "editable")


class PyLock(ManifestLock):
    known_fields = ("marker", "requires-python", "dependencies", "attestation-identities", "tool")
    has_graph = False

    def __init__(self, text: str) -> None:
        document = load_toml(text)
        if document["lock-version"].partition(".")[0] != "1":
            raise Unreadable(UNKNOWN_FORMAT)
        entries = keyed((normalised(table["name"]), table) for table in document.pop("packages", ()))
        super().__init__((), settings_of(document, _PYLOCK_FRAME, UNREADABLE), entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        table, name = self.entries[key], self.name_of(key)
        version, index = table.get("version", ""), table.get("index", "")
        files = [*dig(table, "wheels"), *([table["sdist"]] if "sdist" in table else [])]
        places = (file[field] for file in files for field in ("url", "path") if field in file)
        sources = {
            f"{index} -> {download_place(place, name, version)}".removeprefix(" -> ") for place in places
        }
        kinds = ("vcs", "directory", "archive")
        sources |= {f"{kind} {described(table[kind])}" for kind in kinds if kind in table}
        hashes = {f"{kind}:{digest}" for file in files for kind, digest in dig(file, "hashes").items()}
        if not all(file.get("hashes") for file in files):
            hashes = set()
        fields = without(table, ("name", "version", "index", "wheels", "sdist", *kinds))
        fields |= {field: True for file in files for field in without(file, _PYLOCK_FILE)}
        yield Package(
            name,
            version,
            frozenset(sources | {index} if index else sources),
            frozenset(hashes) if files else None,
            is_built_here(files),
            fields=fields,
        )


class PdmLock(ManifestLock):
    known_fields = ("summary", "groups", "marker", "requires_python", "extras")

    def __init__(self, text: str) -> None:
        document = load_toml(text)
        tables = document.pop("package", ())
        # Before version 4.3, all files are listed at the end.
        listed = document.get("metadata", {}).pop("files", {})
        for table in tables:
            table["files"] = [*dig(table, "files"), *dig(listed, f"{table['name']} {table.get('version')}")]
        entries = keyed((normalised(table["name"]), table) for table in tables)
        super().__init__((), settings_of(document, {"metadata": NOTED}, UNREADABLE), entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        table, name = self.entries[key], self.name_of(key)
        version, files = table.get("version", ""), table["files"]
        elsewhere = described({field: table[field] for field in _PDM_SOURCE if field in table})
        needs = [requirement(need) for need in dig(table, "dependencies")]
        sources = {
            elsewhere,
            *(download_place(file["url"], name, version) for file in files if "url" in file),
        }
        sources |= {f"{need.name}@{need.source}" for need in needs if need.source}
        fields = without(table, ("name", "version", "files", "dependencies", *_PDM_SOURCE))
        fields |= {field: True for file in files for field in without(file, ("file", "url", "hash"))}
        yield Package(
            name,
            version,
            frozenset(sources),
            None if elsewhere and not files else file_hashes(files),
            is_built_here(files),
            {need.name: need.versions for need in needs},
            fields,
        )

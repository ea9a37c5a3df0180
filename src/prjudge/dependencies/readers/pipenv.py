"""Pipfile and Pipfile.lock."""

from collections.abc import Iterator

from prjudge.dependencies.documents import described, dig, keyed, load_json, load_toml, settings_of, without
from prjudge.dependencies.ids import NOTED, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import Inventory, ManifestLock, Package, Requirement, bounded
from prjudge.dependencies.readers.pip import normalised

# What says when a package is needed, in the notation of Pipenv or as a marker's own name.
_WHEN = (
    *("extras", "markers", "os_name", "sys_platform", "platform_system", "platform_machine"),
    *("platform_python_implementation", "implementation_name", "python_version", "python_full_version"),
)
_NOT_GROUPS = {"source": SOURCE, "pipenv": SOURCE, "requires": NOTED, "scripts": NOTED}


def read_manifest(text: str) -> Inventory:
    document = load_toml(text)
    requirements = []
    for group, packages in without(document, _NOT_GROUPS).items():
        for name, value in packages.items():
            spec = {"version": value} if isinstance(value, str) else value
            source = described(without(spec, ("version", *_WHEN)))
            requirements.append(
                Requirement(normalised(name), spec.get("version", "*"), source, bounded(group))
            )
    inventory = Inventory(requirements, settings_of(document, _NOT_GROUPS))
    inventory.rest = inventory.settings
    return inventory


class PipfileLock(ManifestLock):
    known_fields = _WHEN
    has_graph = False

    def __init__(self, text: str) -> None:
        document = load_json(text)
        meta = document.pop("_meta")
        self.indexes = {source.get("name"): source["url"] for source in dig(meta, "sources")}
        rules = dict.fromkeys(("hash", "pipfile-spec", "requires", "host-environment-markers"), NOTED)
        entries = keyed(
            (normalised(name), entry) for group in document.values() for name, entry in group.items()
        )
        super().__init__((), settings_of(meta, rules | {"sources": SOURCE}, UNREADABLE), entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        entry = self.entries[key]
        # A package that names no index comes from the first.
        index = self.indexes.get(entry["index"], entry["index"]) if "index" in entry else None
        elsewhere = described(without(entry, ("version", "hashes", "index", *_WHEN)))
        source = elsewhere or index or next(iter(self.indexes.values()), "")
        hashes = frozenset(entry.get("hashes", ()))
        yield Package(
            self.name_of(key),
            entry.get("version", "").removeprefix("=="),
            frozenset([source]),
            None if elsewhere and not hashes else hashes,
            fields={field: entry[field] for field in _WHEN if field in entry},
        )

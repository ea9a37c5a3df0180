"""bun.lock, which is JSON with trailing commas."""

from collections.abc import Iterator
from typing import Any

from prjudge.dependencies.documents import dig, load_jsonc, settings_of, without
from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import UNKNOWN_FORMAT, Inventory, Package, Unreadable
from prjudge.dependencies.readers import npm

_FRAME = dict.fromkeys(("lockfileVersion", "configVersion"), NOTED)
_GUARDED = ("trustedDependencies", "patchedDependencies")


class BunLock(Inventory):
    """An entry's key is the path of names by which it is reached, such as "a/@scope/b"."""

    known_fields = ("bin", "binDir", "os", "cpu", "libc", "optionalPeers", "bundled")

    def __init__(self, text: str) -> None:
        document = load_jsonc(text)
        if document["lockfileVersion"] not in (0, 1, 2):
            raise Unreadable(UNKNOWN_FORMAT)
        entries = dig(document, "packages")
        requirements = [*npm.overrides(dig(document, "overrides")), *npm.catalogs(document)]
        for folder, workspace in dig(document, "workspaces").items():
            for wanted in npm.declared(workspace, folder):
                own_copy = entries.get(f"{workspace.get('name')}/{wanted.name}") if folder else None
                locked = own_copy or entries.get(wanted.name) or [""]
                requirements.append(wanted._replace(pinned=npm.split_name(locked[0])[1]))
        frame = without(document, ("packages", "workspaces", "overrides", "catalog", "catalogs", *_GUARDED))
        guarded = npm.tool_settings({key: document[key] for key in _GUARDED if key in document})
        super().__init__(requirements, settings_of(frame, _FRAME, UNREADABLE) | guarded, entries)

    def name_of(self, key: str) -> str:
        parents, _, name = key.rpartition("/")
        scope = parents.rpartition("/")[2]
        return f"{scope}/{name}" if scope.startswith("@") else name

    def read_entry(self, key: str) -> Iterator[Package]:
        resolution, *rest = self.entries[key]
        name, (real, version) = self.name_of(key), npm.split_name(resolution)
        details: dict[str, Any] = next((part for part in rest if isinstance(part, dict)), {})
        hashes = None
        if version[:1].isdigit():
            url, details, integrity = rest
            sources, hashes = {npm.tarball_source(url, name, real, version)}, npm.integrity(integrity)
        else:
            # A workspace, a folder, a repository or a tarball, with whatever pins it.
            sources = {" ".join((version, *(part for part in rest if isinstance(part, str))))}
        needs = {other: spec for group in npm.GROUPS for other, spec in dig(details, group).items()}
        if not version.startswith("workspace:"):
            sources |= npm.sources_of_needs(needs)
        fields = without(details, npm.GROUPS)
        yield Package(name, version, frozenset(sources), hashes, False, needs, fields)

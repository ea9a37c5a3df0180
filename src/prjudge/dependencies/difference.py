"""What differs between the two sides of one file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from prjudge.dependencies.inventory import Inventory, Package, Setting


class Update(NamedTuple):
    """An entry that is new or changed."""

    package: Package
    # What it takes the place of: the same entry, or else the same version, or else any version.
    previous: Package | None


class Move(NamedTuple):
    """All the copies of one package, of which at least one came, went or changed."""

    name: str
    before: list[Package]
    after: list[Package]
    updates: list[Update]
    # The versions that the project itself asks for.
    direct_before: set[str]
    direct_after: set[str]
    # Whether the project asks for it at the head, locked or not.
    wanted: bool


class Difference(NamedTuple):
    old: Inventory
    new: Inventory
    moves: list[Move]

    def __hash__(self) -> int:
        return hash((self.old, self.new))

    def settings(self) -> Iterator[tuple[str, Setting | None, Setting | None]]:
        old, new = self.old.settings, self.new.settings
        for name in {**old, **new}:
            if old.get(name) != new.get(name):
                yield name, old.get(name), new.get(name)


# The gate, the check of releases and the prompt each ask for it.
@lru_cache(maxsize=4)
def difference(
    old: Inventory, new: Inventory, old_manifest: Inventory | None, new_manifest: Inventory | None
) -> Difference:
    entries, absent = old.entries, object()
    came = [key for key, entry in new.entries.items() if entries.get(key, absent) != entry]
    went = [key for key in entries if key not in new.entries]
    names = {package.name for key in came for package in new.packages(key)}
    names.update(package.name for key in (*came, *went) if key in entries for package in old.packages(key))
    # A requirement can move to a version that was locked already.
    names.update(wanted.name for wanted in set(new.requirements).difference(old.requirements))
    if not names:
        return Difference(old, new, [])

    old_keys = list(old.keys_named(names))
    before = _by_name(old, old_keys)
    after = _by_name(new, dict.fromkeys((*(key for key in old_keys if key in new.entries), *came)))
    versions = {(p.name, p.version, p.build): p for copies in before.values() for p in copies}
    kept = {(p.name, p.version) for copies in after.values() for p in copies}
    # A version that has gone is the likelier predecessor.
    replaced = {p.name: p for p in sorted(versions.values(), key=lambda p: (p.name, p.version) not in kept)}
    updates = defaultdict(list)
    for key in came:
        in_place = {(p.name, p.build): p for p in old.packages(key)} if key in entries else {}
        for package in new.packages(key):
            name = package.name
            same = in_place.get((name, package.build)) or versions.get((name, package.version, package.build))
            updates[name].append(Update(package, same or replaced.get(name)))
    moves = [
        Move(
            name,
            before[name],
            after[name],
            updates[name],
            {package.version for package in before[name] if old.is_direct(package, old_manifest)},
            {package.version for package in after[name] if new.is_direct(package, new_manifest)},
            name in new.pins or (new_manifest is not None and name in new_manifest.pins),
        )
        for name in sorted(names)
        if before[name] or after[name]
    ]
    return Difference(old, new, moves)


def _by_name(inventory: Inventory, keys: Iterable[str]) -> Mapping[str, list[Package]]:
    found = defaultdict(list)
    for key in keys:
        for package in inventory.packages(key):
            found[package.name].append(package)
    return found

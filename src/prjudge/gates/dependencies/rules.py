"""The dependency rules, written once for every format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from prjudge.gates.dependencies import versions
from prjudge.gates.dependencies.difference import Difference, Move, Update
from prjudge.gates.dependencies.ids import HASH, NEW, SCRIPT, SOURCE, UNREADABLE
from prjudge.gates.dependencies.inventory import Inventory, Package, Requirement
from prjudge.gates.dependencies.wording import addresses_in, listed, shown

# How many old entries of one name a new one is tried against. Trying fewer can only stop more.
_MAX_CANDIDATES = 16
_STRENGTHS = {"md5": 0, "sha1": 1}


class Objection(NamedTuple):
    rule: str
    # The package or setting.
    subject: str
    message: str


def objections(
    difference: Difference, ecosystem: str, moved: Mapping[str, Sequence[Requirement]]
) -> Iterator[Objection]:
    """`moved` holds, by name, the requirements that the change takes out of other manifests."""
    yield from _requirements(difference, ecosystem, moved)
    yield from _settings(difference)
    base = _Base(difference.old)
    for move in difference.moves:
        yield from _direct_versions(move, difference, ecosystem)
        yield from _sources(move, base)
        yield from _hashes(move, base)
        yield from _scripts(move)
        for update in move.updates:
            yield from _unknown_fields(update, difference.new)


def _requirements(
    difference: Difference, ecosystem: str, moved: Mapping[str, Sequence[Requirement]]
) -> Iterator[Objection]:
    by_name, by_scope = defaultdict(list), defaultdict(list)
    for had in difference.old.requirements:
        by_name[had.name].append(had)
        by_scope[had.name, had.scope].append(had)
    unchanged = set(difference.old.requirements)
    believed = difference.old.admits_indirect()
    for claimed in difference.new.requirements:
        if claimed not in unchanged:
            name, wanted = claimed.name, claimed if believed else claimed._replace(direct=True)
            candidates = by_scope[name, wanted.scope] or by_name[name] or moved.get(name, ())
            found = [_requirement(had, wanted, ecosystem) for had in candidates[:_MAX_CANDIDATES]]
            found = found or [_requirement(None, wanted, ecosystem)]
            if all(found):
                yield from filter(None, found[:1])


def _requirement(had: Requirement | None, wanted: Requirement, ecosystem: str) -> Objection | None:
    name = wanted.name
    if wanted.direct and not (had and had.direct):
        what = " ".join(filter(None, (name, wanted.versions, wanted.source and f"from {wanted.source}")))
        return Objection(NEW, name, f"{shown(what)} is {'now a direct dependency' if had else 'new'}")
    if wanted.source != (had.source if had else ""):
        return _source_changed(name, [had.source if had else ""], [wanted.source])
    return _version_move(name, had.versions, wanted.versions, ecosystem) if had and had.direct else None


def _version_move(name: str, old: str, new: str, ecosystem: str) -> Objection | None:
    found = versions.objection(old, new, ecosystem)
    if found is None:
        return None
    old, new = (shown(text) or "any version" for text in (old, new))
    return Objection(found[0], name, f"{shown(name)} goes from {old} to {new}{found[1]}")


def _source_changed(name: str, old: Iterable[str], new: Iterable[str]) -> Objection:
    was, now = _places(old), _places(new)
    how = f"now comes from {now}, not {was}" if was else f"now also uses {now}"
    return Objection(SOURCE, name, f"{shown(name)} {how}")


def _places(sources: Iterable[str]) -> str:
    return listed(source or "the default registry" for source in sources)


def _settings(difference: Difference) -> Iterator[Objection]:
    for name, old, new in difference.settings():
        if new and new.rule:
            fresh = addresses_in(new.value) - addresses_in(old and old.value)
            where = f": {listed(fresh)}" if fresh else ""
            yield Objection(new.rule, name, f"{shown(name)} {'changes' if old else 'is new'}{where}")
        elif old and old.rule and not old.removable:
            yield Objection(old.rule, name, f"{shown(name)} is removed")


def _direct_versions(move: Move, difference: Difference, ecosystem: str) -> Iterator[Objection]:
    """A lock file can move a direct dependency further than its manifest shows."""
    name, locked = move.name, {package.version for package in move.before}
    # A package does not escape by ceasing to look direct in the same change.
    arrived = {package.version for package in move.after} - locked if move.direct_before else set()
    now = move.direct_after - move.direct_before if move.direct_after else arrived
    earlier = move.direct_before - move.direct_after or move.direct_before or locked
    candidates = sorted(earlier, key=versions.sort_key, reverse=True)[:_MAX_CANDIDATES]
    for version in sorted(now):
        found = [_version_move(name, old, version, ecosystem) for old in candidates]
        if found and all(found):
            yield from filter(None, found[:1])
        # Where the lock file has requirements, those have told whether it is new.
        elif not found and name not in difference.new.pins:
            yield Objection(NEW, name, f"{shown(name)} {shown(version)} is new")


class _Base:
    """What the base's lock file uses anywhere. It is read only as far as each question needs."""

    def __init__(self, inventory: Inventory) -> None:
        self._unread = inventory.all_packages()
        self._origins: set[str] = set()
        self._hashed = False

    def _read_one(self) -> bool:
        for package in islice(self._unread, 1):
            self._origins |= package.origins
            self._hashed |= bool(package.hashes)
            return True
        return False

    def uses(self, origin: str) -> bool:
        while origin not in self._origins and self._read_one():
            pass
        return origin in self._origins

    def keeps_hashes(self) -> bool:
        while not self._hashed and self._read_one():
            pass
        return self._hashed


def _sources(move: Move, base: _Base) -> Iterator[Objection]:
    # A package keeps to its own sources: a private one must not turn up from the public registry.
    had = {source for package in move.before for source in package.sources}
    for package, previous in move.updates:
        if previous and had:
            if fresh := package.sources - had:
                yield _source_changed(move.name, previous.sources - package.sources, fresh)
        elif fresh := frozenset(origin for origin in package.origins if not base.uses(origin)):
            message = f"{_titled(package)} uses {_places(fresh)}, which the base does not"
            yield Objection(SOURCE, move.name, message)


def _hashes(move: Move, base: _Base) -> Iterator[Objection]:
    if move.wanted and not move.after:
        yield Objection(HASH, move.name, f"{shown(move.name)} is still asked for, but no longer locked")
    known: dict[tuple[str, str], set[str]] = defaultdict(set)
    for package in move.before:
        known[package.version, package.build].update(package.hashes or ())
    for package, previous in move.updates:
        hashes, same_version = package.hashes or frozenset(), known[package.version, package.build]
        had = previous.hashes if previous else None
        if same_version and not hashes <= same_version:
            problem = "has a new hash for the same version"
        elif had and not hashes:
            problem = "no longer has a hash"
        # Only a release that is older than the base's may predate the stronger kind.
        elif previous and had and _strength(hashes) < _strength(had) and not _is_older(package, previous):
            problem = "has a weaker kind of hash than before"
        elif had is None and package.hashes == frozenset() and base.keeps_hashes():
            problem = "has no hash, unlike the packages of the base"
        else:
            continue
        yield Objection(HASH, move.name, f"{_titled(package)} {problem}")


def _is_older(package: Package, other: Package) -> bool:
    return versions.sort_key(package.version) < versions.sort_key(other.version)


def _strength(hashes: frozenset[str]) -> int:
    """Readers write each hash as "algorithm:digest", and leave out those that the installer would ignore."""
    return min(_STRENGTHS.get(found.partition(":")[0], 2) for found in hashes)


def _scripts(move: Move) -> Iterator[Objection]:
    if not any(package.runs_script for package in move.before):
        for package, previous in move.updates:
            if package.runs_script:
                verb = "now runs" if previous else "is new and runs"
                yield Objection(SCRIPT, move.name, f"{_titled(package)} {verb} code when it is installed")


def _unknown_fields(update: Update, lock: Inventory) -> Iterator[Objection]:
    package = update.package
    if unknown := [field for field in _changed_fields(update) if field not in lock.known_fields]:
        message = f"{_titled(package)} changes a field that we do not know: {listed(unknown)}"
        yield Objection(UNREADABLE, package.name, message)


def _changed_fields(update: Update) -> list[str]:
    old, new = update.previous.fields if update.previous else {}, update.package.fields
    return [name for name in {**old, **new} if (name in old, old.get(name)) != (name in new, new.get(name))]


def _titled(package: Package) -> str:
    return shown(f"{package.name} {package.version}".strip())

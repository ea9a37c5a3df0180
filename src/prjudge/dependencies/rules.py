"""The dependency rules, written once for every format."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from prjudge.dependencies import versions
from prjudge.dependencies.difference import Difference, Move, Update
from prjudge.dependencies.ids import HASH, NEW, SCRIPT, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import (
    IN_REPOSITORY,
    VARIABLE,
    Inventory,
    Package,
    Requirement,
    registry_name,
)
from prjudge.dependencies.quoting import addresses_in, listed, named, shown
from prjudge.verdict import Message

# How many old entries of one name a new one is tried against. Trying fewer can only stop more.
_MAX_CANDIDATES = 16
# The default registry, or one that a manifest calls by its name.
_REGISTRY = re.compile(r"(?:(?:registry|source|index|hosted)=\S+)?")
_STRENGTHS = {"md5": 0, "sha1": 1}


class Objection(NamedTuple):
    rule: str
    # The package or setting.
    subject: str
    message: Message


class Surroundings(NamedTuple):
    """What the policy and the repository's other files add to what one file says."""

    # By name, the requirements that the change takes out of other manifests.
    moved: Callable[[str], Sequence[Requirement]] = lambda name: ()
    trusts: Callable[[str], bool] = lambda name: False
    # Whether some dependency is made of this property, whatever it looks like.
    is_used: Callable[[str], bool] = lambda name: False
    # Given a requirement and the rule that objects to it.
    accepts: Callable[[Requirement, str], bool] = lambda wanted, rule: False
    # By name, the ranges that manifests of this change were excused for, which a lock file may follow.
    accepted: Mapping[str, Sequence[str]] = MappingProxyType({})


def objections(difference: Difference, ecosystem: str, around: Surroundings) -> Iterator[Objection]:
    yield from _requirements(difference, ecosystem, around)
    yield from _settings(difference)
    base = _Base(difference.old)
    for move in difference.moves:
        yield from _direct_versions(move, difference, ecosystem, around)
        yield from _sources(move, base, around.trusts)
        yield from _hashes(move, base)
        yield from _scripts(move)
        for update in move.updates:
            yield from _unknown_fields(update, difference.new)


def _requirements(difference: Difference, ecosystem: str, around: Surroundings) -> Iterator[Objection]:
    by_name, by_scope = defaultdict(list), defaultdict(list)
    for had in difference.old.requirements:
        by_name[had.name].append(had)
        by_scope[had.name, had.scope].append(had)
    unchanged = set(difference.old.requirements)
    believed = difference.old.admits_indirect() or difference.new.has_properties
    for claimed in difference.new.requirements:
        if claimed in unchanged:
            continue
        name, wanted = claimed.name, claimed if believed else claimed._replace(direct=True)
        candidates = by_scope[name, wanted.scope] or by_name[name] or around.moved(name)
        if name.startswith(VARIABLE) and around.is_used(name):
            wanted, candidates = (
                wanted._replace(direct=True),
                [had._replace(direct=True) for had in candidates],
            )
        trusted = around.trusts(registry_name(name, wanted.source))
        if trusted and not candidates:
            candidates = _siblings(wanted, difference.old, around.trusts)
        found = [_requirement(had, wanted, ecosystem, trusted) for had in candidates[:_MAX_CANDIDATES]]
        found = found or [_requirement(None, wanted, ecosystem, trusted)]
        if all(found) and found[0] and not around.accepts(wanted, found[0].rule):
            yield found[0]


def _siblings(wanted: Requirement, old: Inventory, trusts: Callable[[str], bool]) -> list[Requirement]:
    """A team's new package must come from the registry that its others come from."""
    sources = {had.source for had in old.requirements if trusts(had.name)}
    return [wanted._replace(source=source) for source in sorted(sources) if _REGISTRY.fullmatch(source)]


def _requirement(
    had: Requirement | None, wanted: Requirement, ecosystem: str, trusted: bool
) -> Objection | None:
    name = wanted.name
    if wanted.direct and not (had and had.direct) and not trusted:
        what = named(f"{name} {wanted.versions}".strip())
        if wanted.source:
            what = Message("dependency-from", name=what, source=shown(wanted.source))
        return Objection(
            NEW, name, Message("dependency-now-direct" if had else "dependency-is-new", name=what)
        )
    if wanted.source != (had.source if had else ""):
        return _source_changed(name, [had.source if had else ""], [wanted.source])
    if had and wanted.may_run and not had.may_run:
        return Objection(SCRIPT, name, Message("dependency-runs-code", name=shown(name)))
    return (
        _version_move(name, had.versions, wanted.versions, ecosystem, trusted) if had and had.direct else None
    )


def _version_move(name: str, old: str, new: str, ecosystem: str, trusted: bool) -> Objection | None:
    found = versions.objection(old, new, ecosystem)
    if found is None:
        return None
    rule, why = found
    if trusted and why != "dependency-no-order":
        return None
    was, now = (shown(text) or Message("dependency-any-version") for text in (old, new))
    move = Message("dependency-moves", name=named(name), old=was, new=now)
    return Objection(rule, name, Message(why, move=move) if why else move)


def _source_changed(name: str, old: Collection[str], new: Collection[str]) -> Objection:
    key = "dependency-other-source" if old else "dependency-new-source"
    # A lock file may give an index and the place of its files as one source. Say each place once.
    was, now = ({place for source in sources for place in source.split(" -> ")} for sources in (old, new))
    message = Message(key, name=named(name), old=listed(was - now or was), new=listed(now - was or now))
    return Objection(SOURCE, name, message)


def _settings(difference: Difference) -> Iterator[Objection]:
    for name, old, new in difference.settings():
        if new and new.rule:
            key = "dependency-setting-changes" if old else "dependency-is-new"
            message = Message(key, name=named(name)) if name else Message("dependency-file-changes")
            if fresh := addresses_in(new.value) - addresses_in((name, old and old.value)):
                message = Message("dependency-setting-address", change=message, addresses=listed(fresh))
            yield Objection(new.rule, name, message)
        elif old and old.rule and not old.removable:
            removed = Message("dependency-setting-removed", name=named(name))
            yield Objection(old.rule, name, removed if name else Message("dependency-file-removed"))


def _direct_versions(
    move: Move, difference: Difference, ecosystem: str, around: Surroundings
) -> Iterator[Objection]:
    """A lock file can move a direct dependency further than its manifest shows."""
    name, locked = move.name, {package.version for package in move.before}
    # A package does not escape by ceasing to look direct in the same change.
    arrived = {package.version for package in move.after} - locked if move.direct_before else set()
    now = move.direct_after - move.direct_before if move.direct_after else arrived
    earlier = move.direct_before - move.direct_after or move.direct_before or locked
    candidates = sorted(earlier, key=versions.sort_key, reverse=True)[:_MAX_CANDIDATES]
    aliases = [source for package in move.after for source in package.sources if source.startswith("npm:")]
    trusted = around.trusts(name) and not aliases
    for version in sorted(now):
        if any(
            not allowed or versions.admits(allowed, version, ecosystem)
            for allowed in around.accepted.get(name, ())
        ):
            continue
        found = [_version_move(name, old, version, ecosystem, trusted) for old in candidates]
        if found and all(found):
            yield from filter(None, found[:1])
        # Where the lock file has requirements, those have told whether it is new.
        elif not found and not trusted and (name not in difference.new.pins or name in around.accepted):
            yield Objection(NEW, name, Message("dependency-is-new", name=shown(f"{name} {version}")))


class _Base:
    """What the base's lock file uses anywhere. It is read only as far as each question needs."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._unread = inventory.all_packages()
        self._origins: set[str] = set()
        self._hashed = False

    def _read_until(self, found: Callable[[], bool]) -> bool:
        while not found() and (package := next(self._unread, None)):
            self._origins |= package.origins
            self._hashed |= bool(package.hashes)
        return found()

    def uses(self, origin: str) -> bool:
        return self._read_until(lambda: origin in self._origins)

    def origins_of(self, chosen: Callable[[str], bool]) -> set[str]:
        packages = (package for package in self._inventory.all_packages() if chosen(package.name))
        return {
            origin for package in packages for origin in package.origins if not IN_REPOSITORY.search(origin)
        }

    def keeps_hashes(self) -> bool:
        return self._read_until(lambda: self._hashed)


def _sources(move: Move, base: _Base, trusts: Callable[[str], bool]) -> Iterator[Objection]:
    # A package keeps to its own sources: a private one must not turn up from the public registry.
    had = {source for package in move.before for source in package.sources}
    for package, previous in move.updates:
        if previous and had:
            if fresh := package.sources - had:
                yield _source_changed(move.name, previous.sources - package.sources, fresh)
        elif fresh := frozenset(origin for origin in package.origins if not base.uses(origin)):
            yield _source_changed(move.name, (), fresh)
        elif trusts(move.name) and (theirs := base.origins_of(trusts)) and not package.origins <= theirs:
            yield _source_changed(move.name, (), package.origins - theirs)


def _hashes(move: Move, base: _Base) -> Iterator[Objection]:
    if move.wanted and not move.after:
        yield Objection(HASH, move.name, Message("dependency-unlocked", name=shown(move.name)))
    known: dict[tuple[str, str], set[str]] = defaultdict(set)
    for package in move.before:
        known[package.version, package.build].update(package.hashes or ())
    for package, previous in move.updates:
        hashes, same_version = package.hashes or frozenset(), known[package.version, package.build]
        had = previous.hashes if previous else None
        if same_version and not hashes <= same_version:
            problem = "dependency-other-hash"
        elif had and not hashes:
            problem = "dependency-lost-hash"
        # Only a release that is older than the base's may predate the stronger kind.
        elif previous and had and _strength(hashes) < _strength(had) and not _is_older(package, previous):
            problem = "dependency-weaker-hash"
        elif had is None and package.hashes == frozenset() and base.keeps_hashes():
            problem = "dependency-no-hash"
        else:
            continue
        yield Objection(HASH, move.name, Message(problem, name=_titled(package)))


def _is_older(package: Package, other: Package) -> bool:
    return versions.sort_key(package.version) < versions.sort_key(other.version)


def _strength(hashes: frozenset[str]) -> int:
    """Readers write each hash as "algorithm:digest", and leave out those that the installer would ignore."""
    return min(_STRENGTHS.get(found.partition(":")[0], 2) for found in hashes)


def _scripts(move: Move) -> Iterator[Objection]:
    if not any(package.runs_script for package in move.before):
        for package, _ in move.updates:
            if package.runs_script:
                yield Objection(SCRIPT, move.name, Message("dependency-runs-code", name=_titled(package)))


def _unknown_fields(update: Update, lock: Inventory) -> Iterator[Objection]:
    package, previous = update
    old, new = previous.fields if previous else {}, package.fields
    changed = {
        name for name in {**old, **new} if (name in old, old.get(name)) != (name in new, new.get(name))
    }
    if unknown := changed.difference(lock.known_fields):
        message = Message("dependency-field", name=_titled(package), fields=listed(unknown))
        yield Objection(UNREADABLE, package.name, message)


def _titled(package: Package) -> str:
    return shown(f"{package.name} {package.version}".strip())

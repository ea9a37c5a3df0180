"""What the model is told in place of a lock file's diff."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from prjudge.gates.dependencies import versions
from prjudge.gates.dependencies.difference import Difference, Move, Update
from prjudge.gates.dependencies.inventory import Inventory
from prjudge.gates.dependencies.rules import changed_fields
from prjudge.gates.dependencies.wording import listed, redacted

# A longer summary stops the change.
MAX_CHARACTERS = 400_000
# Past this many lines, a routine section gives a count. The others are never cut.
MAX_ROUTINE_LINES = 300

_STOPS = "Needs a person"
_DIRECT = "Direct dependencies"
# The rest are not called indirect, since a list of checksums does not say which are.
_ADDED = "New packages"
_JUMPS = "Packages that go down, to a pre-release or to another major version"
_NOTABLE = "Other changes to what is installed or run"
_BUMPS = "Minor and patch updates"
_REMOVED = "Removed"
_BOOKKEEPING = "Bookkeeping"
_ROUTINE = (_BUMPS, _REMOVED, _BOOKKEEPING)
_CHECKED = (
    "Checked: no package has a new source, a new hash for the same version, a lost hash or an unknown field."
)


def summarise(difference: Difference, ecosystem: str, stops: Iterable[str]) -> str:
    sections: dict[str, list[str]] = {
        title: [] for title in (_STOPS, _DIRECT, _ADDED, _JUMPS, _NOTABLE, *_ROUTINE)
    }
    sections[_STOPS] += stops
    for title, line in _lines(difference, ecosystem):
        sections[title].append(line)
    text = [] if sections[_STOPS] else [_CHECKED]
    for title, repeated in sections.items():
        if lines := list(dict.fromkeys(repeated)):
            kept = lines[:MAX_ROUTINE_LINES] if title in _ROUTINE else lines
            text += [f"{title} ({len(lines)}):", *(f"- {redacted(line)}" for line in kept)]
            text += [f"- and {len(lines) - len(kept)} more"] * (len(kept) < len(lines))
    if not any(sections.values()):
        text.append("The same packages are locked at the same versions.")
    return "\n".join(text)


def _lines(difference: Difference, ecosystem: str) -> Iterator[tuple[str, str]]:
    needed_by = defaultdict(set)
    for move in difference.moves:
        for package, _ in move.updates:
            for name in package.needs:
                needed_by[name].add(package.name)
    for move in difference.moves:
        lines = [
            *_versions(move, ecosystem, needed_by if difference.new.has_graph else None),
            *_ranges(move, ecosystem),
            *(line for update in move.updates for line in _details(update, difference.new)),
        ]
        yield from lines
        if move.updates and not lines:
            yield _BOOKKEEPING, f"{move.name} is laid out differently, at the same versions"
    yield from _requirements(difference)
    for name, old, new in difference.settings():
        if not any(setting.rule for setting in (old, new) if setting):
            yield _NOTABLE, f"{name}: {_quoted(old and old.value)} -> {_quoted(new and new.value)}"


def _versions(
    move: Move, ecosystem: str, needed_by: Mapping[str, set[str]] | None
) -> Iterator[tuple[str, str]]:
    before, after = ({package.version for package in side} for side in (move.before, move.after))
    came, went = after - before, before - after
    if move.direct_after and move.direct_after != move.direct_before:
        yield _DIRECT, f"{move.name} {_joined(move.direct_before) or 'new'} -> {_joined(move.direct_after)}"
        came, went = came - move.direct_after, went - move.direct_before
    if came and not before:
        askers = "" if needed_by is None else listed(needed_by.get(move.name, ())) or "no changed package"
        # Where only the host was checked, the model should see whether the rest fits the name.
        places = {source for p in move.after if p.hosts is not None for source in p.sources}
        origin = ", ".join(sorted(places))
        line = f"{move.name} {_joined(came)}" + (askers and f", for {askers}")
        yield _ADDED, line + (origin and f", from {origin}")
    elif came:
        earlier = sorted(went or before, key=versions.sort_key)[-16:]
        routine = all(any(_is_routine(old, new, ecosystem) for old in earlier) for new in came)
        line = f"{_joined(went)} -> {_joined(came)}" if went else f"{_joined(came)}, beside {_joined(before)}"
        yield _BUMPS if routine else _JUMPS, f"{move.name} {line}"
    elif went:
        left = f", leaving {_joined(after)}" if after else ""
        # Whatever used the newest copy now gets an older one.
        down = after and max(map(versions.sort_key, went)) > max(map(versions.sort_key, after))
        yield _JUMPS if down else _REMOVED, f"{move.name} {_joined(went)} is gone{left}"


def _ranges(move: Move, ecosystem: str) -> Iterator[tuple[str, str]]:
    """A range can be pointed at another version that was locked already."""
    before = {spec: package.version for package in move.before for spec in package.ranges}
    locked = set(before.values())
    for package, _ in move.updates:
        for spec in sorted(package.ranges if package.version in locked else ()):
            if (had := before.get(spec)) and not _is_routine(had, package.version, ecosystem):
                yield _JUMPS, f"{move.name}@{spec} now means {package.version}, not {had}"


def _is_routine(old: str, new: str, ecosystem: str) -> bool:
    return versions.sort_key(old) <= versions.sort_key(new) and not versions.objection(old, new, ecosystem)


def _details(update: Update, lock: Inventory) -> Iterator[tuple[str, str]]:
    package, previous = update
    title, fields = f"{package.name} {package.version}".strip(), changed_fields(update)
    for field in fields:
        if field in lock.quoted_fields:
            was = f" (was {_quoted(previous.fields.get(field))})" if previous else ""
            yield _NOTABLE, f"{title} has {field} {_quoted(package.fields.get(field))}{was}"
    if previous is None:
        return
    if previous.version != package.version or package.runs_script != previous.runs_script:
        if package.runs_script:
            yield _NOTABLE, f"{title} runs code when it is installed, as the base's copy does"
        return
    if previous.build != package.build:
        yield _BOOKKEEPING, f"{title} gains a build: {package.build or 'the main one'}"
        return
    if gained := package.needs.keys() - previous.needs.keys():
        yield _NOTABLE, f"{title} keeps its version but now needs {', '.join(sorted(gained))}"
    if lost := previous.needs.keys() - package.needs.keys():
        yield _BOOKKEEPING, f"{title} no longer needs {listed(lost)}"
    for name, wanted in package.needs.items():
        if (had := previous.needs.get(name, wanted)) != wanted:
            down = () < versions.sort_key(wanted) < versions.sort_key(had)
            yield _NOTABLE if down else _BOOKKEEPING, f"{title} needs {name} {wanted} (was {had})"
    if plain := [field for field in fields if field in lock.plain_fields]:
        yield _BOOKKEEPING, f"{title} changes its {', '.join(plain)}"
    if package.hashes != previous.hashes:
        counts = (len(side.hashes or ()) for side in (package, previous))
        yield _BOOKKEEPING, "{} has {} hashes (had {})".format(title, *counts)


def _requirements(difference: Difference) -> Iterator[tuple[str, str]]:
    """The lock file's own copy of what the manifests ask for."""
    old, new = (
        {(wanted.name, wanted.scope): wanted.versions for wanted in side.requirements if wanted.direct}
        for side in (difference.old, difference.new)
    )
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            name, scope = key
            was, now = (side.get(key, "nothing") or "any version" for side in (old, new))
            yield _BOOKKEEPING, f"{scope or 'the project'} asks for {name}: {was} -> {now}"


def _joined(found: Iterable[str]) -> str:
    return ", ".join(sorted(found, key=lambda version: (versions.sort_key(version), version)))


def _quoted(value: object) -> str:
    return "none" if value is None else json.dumps(value, default=str)

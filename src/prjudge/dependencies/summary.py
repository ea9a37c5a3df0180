"""What the model is told in place of a lock file's diff."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from prjudge.change import Change, ChangedFile
from prjudge.dependencies import versions
from prjudge.dependencies.difference import Difference, Move, Update
from prjudge.dependencies.formats import format_in
from prjudge.dependencies.inventory import Unreadable
from prjudge.dependencies.quoting import redacted
from prjudge.dependencies.reading import Reading, checking_shape, read
from prjudge.dependencies.remainder import remainder
from prjudge.dependencies.rules import Surroundings, objections

# A longer summary stops the change.
MAX_CHARACTERS = 400_000

_DIRECT = "Direct dependencies"
# The rest are not called indirect, since a list of checksums does not say which are.
_ADDED = "New packages"
_JUMPS = "Packages that go down, to a pre-release or to another major version"
_NOTABLE = "Other changes to what is installed or run"
_BUMPS = "Minor and patch updates"
_REMOVED = "Removed"
_REST = "Every other changed line, with the hashes of those versions left out:"
_CHECKED = (
    "Checked: no package has a new source, a new hash for the same version, a lost hash or an unknown field."
)


def summary_of(file: ChangedFile, change: Change) -> str | None:
    format = format_in(change, file.path)
    try:
        text = summarise(read(file, format, change)) if format else ""
    except Unreadable:
        return None
    # The gate stops such a change, so only a review gets a part.
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "\nThe summary is cut here."


# The gate measures it, and then the estimate or the prompt needs it.
@lru_cache(maxsize=4)
@checking_shape()
def summarise(reading: Reading) -> str:
    file, format, difference = reading
    sections: dict[str, list[str]] = {
        title: [] for title in (_DIRECT, _ADDED, _JUMPS, _NOTABLE, _BUMPS, _REMOVED)
    }
    for title, line in _lines(difference, format.ecosystem):
        sections[title].append(line)
    text = [] if any(objections(difference, format.ecosystem, Surroundings())) else [_CHECKED]
    for title, repeated in sections.items():
        if lines := list(dict.fromkeys(repeated)):
            text += [f"{title} ({len(lines)}):", *(f"- {redacted(line)}" for line in lines)]
    if not file.new:
        text.append("The whole file is deleted.")
    elif rest := list(remainder(file, difference)):
        text += [_REST, *map(redacted, rest)]
    elif not any(sections.values()):
        text.append("The same packages are locked at the same versions.")
    return "\n".join(text)


def _lines(difference: Difference, ecosystem: str) -> Iterator[tuple[str, str]]:
    needed_by = defaultdict(set)
    for move in difference.moves:
        for package, _ in move.updates:
            for name in package.needs:
                needed_by[name].add(package.name)
    for move in difference.moves:
        yield from _versions(move, ecosystem, needed_by if difference.new.has_graph else None)
        yield from _ranges(move, ecosystem)
        yield from ((_NOTABLE, line) for update in move.updates for line in _details(update))


def _versions(
    move: Move, ecosystem: str, needed_by: Mapping[str, set[str]] | None
) -> Iterator[tuple[str, str]]:
    before, after = ({package.version for package in side} for side in (move.before, move.after))
    came, went = after - before, before - after
    if move.direct_after and move.direct_after != move.direct_before:
        yield _DIRECT, f"{move.name} {_joined(move.direct_before) or 'new'} -> {_joined(move.direct_after)}"
        came, went = came - move.direct_after, went - move.direct_before
    if came and not before:
        line = f"{move.name} {_joined(came)}"
        if needed_by is not None:
            line += f", for {', '.join(sorted(needed_by.get(move.name, ()))[:4]) or 'no changed package'}"
        # Where only the host was checked, the model should see whether the rest fits the name.
        places = {source for p in move.after if p.hosts is not None for source in p.sources}
        yield _ADDED, f"{line}, from {', '.join(sorted(places))}" if places else line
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


def _details(update: Update) -> Iterator[str]:
    package, previous = update
    if previous is None or previous.build != package.build:
        return
    title = f"{package.name} {package.version}".strip()
    if previous.version != package.version:
        if package.runs_script:
            yield f"{title} runs code when it is installed, as the base's copy does"
    elif gained := package.needs.keys() - previous.needs.keys():
        yield f"{title} keeps its version but now needs {', '.join(sorted(gained))}"


def _joined(found: Iterable[str]) -> str:
    return ", ".join(sorted(found, key=lambda version: (versions.sort_key(version), version)))

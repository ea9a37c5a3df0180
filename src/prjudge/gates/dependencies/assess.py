"""Read every dependency file of a change once, for both the gate and the summaries."""

import gc
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from prjudge.change import Change, ChangedFile, Side
from prjudge.filekinds import kind_of
from prjudge.gates.dependencies import summary
from prjudge.gates.dependencies.difference import Difference, difference
from prjudge.gates.dependencies.formats import Format, format_in, format_of, manifest_beside
from prjudge.gates.dependencies.ids import HASH, MAJOR, SOURCE, UNORDERED, UNREADABLE
from prjudge.gates.dependencies.inventory import Inventory, Requirement, Unreadable
from prjudge.gates.dependencies.rules import Objection, objections
from prjudge.verdict import Reason

# Lock files are bounded by the policy's limit on any file.
MAX_MANIFEST_CHARACTERS = 2**20
# For each rule in each file; the rest are counted.
MAX_REASONS = 10


class Assessment(NamedTuple):
    reasons: tuple[Reason, ...]
    summaries: Mapping[str, str]


class _Reading(NamedTuple):
    file: ChangedFile
    format: Format
    difference: Difference


_latest: list[tuple[Change, Assessment]] = []


def assess(change: Change) -> Assessment:
    """The gate, the size limit and the prompt all ask about the same change in turn."""
    for known, assessment in _latest[:]:
        if known is change:
            return assessment
    # A large lock file makes many objects and no cycles, and collecting them takes a third of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        assessment = _assess(change)
    finally:
        if collecting:
            gc.enable()
    _latest[:] = [(change, assessment)]
    return assessment


def _assess(change: Change) -> Assessment:
    reasons: list[Reason] = []
    readings, summaries = [], {}
    for file, format in _dependency_files(change):
        reasons += _lost_lock(file, format, change)
        with _or_unreadable(file, reasons):
            if file.new or format.kind == "settings" or format.reader:
                readings.append(_Reading(file, format, _difference(file, format, change)))
    moved, own = _taken_out(readings), _own_modules(readings)
    # A lock file repeats its manifest, and so would its reasons.
    told: set[tuple[str, str, str]] = set()
    for reading in sorted(readings, key=lambda reading: reading.format.kind == "lock"):
        file, format, changes = reading
        with _or_unreadable(file, reasons):
            found = _objections(reading, moved[format.ecosystem], change)
            found = [o for o in found if not _follows_own_module(o, changes, own)]
            is_lock = format.kind == "lock"
            fresh = [o for o in found if not is_lock or (format.ecosystem, o.rule, o.subject) not in told]
            told.update((format.ecosystem, o.rule, o.subject) for o in found if not is_lock)
            reasons += _reasons(file, fresh)
            if is_lock or (format.kind == "list" and _has_hashes(changes.new)):
                text = summary.summarise(file, changes, format.ecosystem, (o.message for o in found))
                if len(text) > summary.MAX_CHARACTERS:
                    reasons.append(Reason("too-large", file.path, "even a summary of it is too long to read"))
                    text = text[: summary.MAX_CHARACTERS] + "\nThe summary is cut here."
                summaries[file.path] = text
    return Assessment(tuple(reasons), summaries)


def _dependency_files(change: Change) -> Iterator[tuple[ChangedFile, Format]]:
    for file in change.files:
        old, new = (side and format_in(change, side.path) for side in (file.old, file.new))
        # Settings apply where they lie, so moving them takes them away there and adds them here.
        if new and old == new and (file.status == "modified" or new.kind != "settings"):
            yield file, new
        else:
            yield from [(file._replace(new=None), old)] if old else []
            yield from [(file._replace(old=None), new)] if new else []


@contextmanager
def _or_unreadable(file: ChangedFile, reasons: list[Reason]) -> Iterator[None]:
    try:
        yield
        return
    except Unreadable as error:
        problem = str(error)
    except RecursionError:
        problem = "it is nested too deeply"
    # Readers take a format's shape for granted; a value of another type or a missing one ends up here.
    except (AttributeError, LookupError, TypeError, ValueError):
        problem = "it does not have the shape of its format"
    reasons.append(Reason(UNREADABLE, file.path, problem))


def _difference(file: ChangedFile, format: Format, change: Change) -> Difference:
    old, new = (_inventory(format, side) for side in (file.old, file.new))
    manifests: list[Inventory | None] = [None, None]
    says_so = format.lists_direct and (old.requirements or not old.entries)
    if not says_so and (path := manifest_beside(file.path)) and (beside := format_of(path)):
        if path in change.companions:
            manifests = [_inventory(beside, Side(path, "", "", change.companions[path]))] * 2
        for other in change.files:
            if other.path == path:
                manifests = [side and _inventory(beside, side) for side in (other.old, other.new)]
    return difference(old, new, *manifests)


def _inventory(format: Format, side: Side | None) -> Inventory:
    if side is None:
        return Inventory()
    if format.reader is None:
        raise Unreadable("we cannot read this format of dependency file")
    if side.text is None:
        raise Unreadable(f"{side.path.rpartition('/')[2]} could not be read as text")
    if format.kind in ("lock", "list"):
        return _read_lock(format.reader, side.text)
    if len(side.text) > MAX_MANIFEST_CHARACTERS and not side.path.endswith(".pbxproj"):
        raise Unreadable("it is too large for a manifest")
    return _read_manifest(format.reader, side.text)


def _read(reader: str, text: str) -> Inventory:
    module, _, function = reader.partition(".")
    read = getattr(import_module(f"{__package__}.readers.{module}"), function)
    text = text.removeprefix("\ufeff")
    inventory: Inventory = read(text.replace("\r\n", "\n") if "\r" in text else text)
    return inventory


# In a backtest, one change's head is the next one's base.
_read_lock = lru_cache(maxsize=6)(_read)
_read_manifest = lru_cache(maxsize=16)(_read)


def forget() -> None:
    """Empty the caches, as a benchmark must."""
    _latest.clear()
    _read_lock.cache_clear()
    _read_manifest.cache_clear()


def _has_hashes(inventory: Inventory) -> bool:
    return any(package.hashes for package in inventory.all_packages())


def _lost_lock(file: ChangedFile, format: Format, change: Change) -> Iterator[Reason]:
    """A lock file that goes, or moves away, while its manifest stays."""
    if format.kind != "lock" or not file.old or file.status == "modified":
        return
    folder = file.old.path.rpartition("/")[0]
    left = filter(None, (format_of(name) for name in change.folders.get(folder, ())))
    kinds = {found.kind for found in left if format.ecosystem in (found.ecosystem, "other")}
    if "manifest" in kinds and "lock" not in kinds:
        yield Reason(HASH, file.old.path, "the lock file is gone, so versions are no longer pinned")


def _taken_out(readings: Iterable[_Reading]) -> Mapping[str, Mapping[str, list[Requirement]]]:
    """By ecosystem and name. A dependency that moves from one manifest to another is not new."""
    found: dict[str, dict[str, list[Requirement]]] = defaultdict(dict)
    for file, format, changes in readings:
        # What only a sample or a fixture asked for was never installed.
        in_use = kind_of(file.sides[0].path.rpartition("/")[0] + "/") == "source"
        for had in changes.old.requirements if format.kind != "lock" and in_use else ():
            if had.name not in changes.new.pins:
                found[format.ecosystem].setdefault(had.name, []).append(had)
    return found


def _own_modules(readings: Iterable[_Reading]) -> set[tuple[str, str]]:
    """The new name and version of each changed manifest that has the same name in the base."""
    pairs = ((changes.old.provides, changes.new.provides) for _, _, changes in readings)
    return {new for old, new in pairs if old and new and old[0] == new[0]}


def _follows_own_module(found: Objection, changes: Difference, own: set[tuple[str, str]]) -> bool:
    """A release gives the project's modules a new version, and brings in no code."""
    if not own or found.rule not in (MAJOR, UNORDERED):
        return False
    asked = {(one.name, one.versions) for one in changes.new.requirements if one.name == found.subject}
    return bool(asked) and asked <= own


def _objections(
    reading: _Reading, moved: Mapping[str, Sequence[Requirement]], change: Change
) -> list[Objection]:
    file, format, changes = reading
    if not file.new and format.kind != "settings":
        return []
    if not file.old and format.kind == "lock" and any(move.updates for move in changes.moves):
        return [Objection(SOURCE, "", "the lock file is new, so the base uses none of its sources")]
    found = list(objections(changes, format.ecosystem, moved))
    if format.ecosystem == "go":
        from prjudge.gates.dependencies.readers.go import imported_though_indirect

        found += imported_though_indirect(changes, change)
    # A range and the version locked for it would say the same twice.
    first = {(one.rule, one.subject): one for one in reversed(found)}
    return [one for one in found if first[one.rule, one.subject] is one]


def _reasons(file: ChangedFile, found: Iterable[Objection]) -> Iterator[Reason]:
    counts: Counter[str] = Counter()
    for rule, subject, message in found:
        counts[rule] += 1
        if counts[rule] <= MAX_REASONS:
            yield Reason(rule, file.path, message, _line(file, subject))
    for rule, count in counts.items():
        if count > MAX_REASONS:
            yield Reason(rule, file.path, f"and {count - MAX_REASONS} more of this kind")


def _line(file: ChangedFile, subject: str) -> int | None:
    """The first added line that names the subject, or else the first added line after one that does."""
    word = subject.rpartition(" ")[2].rpartition(":")[2][:200]
    name = "[-_.]".join(map(re.escape, re.split("[-_.]", word)))
    mention = re.compile(rf"{name}(?![\w-])(?<![\w-]{name})", re.IGNORECASE)
    patch, start, after_context = file.patch, 0, None
    while word and (found := mention.search(patch, start)):
        start = patch.rfind("\n", 0, found.start()) + 1
        if patch[start] == "+":
            return _number(patch, start)
        if patch[start] == " " and after_context is None:
            after_context = patch.find("\n+", start) + 1
        start = patch.find("\n", found.end()) + 1 or len(patch)
    return _number(patch, after_context) if after_context else None


def _number(patch: str, offset: int) -> int:
    hunk = patch[patch.rfind("\n@@ ", 0, offset) + 1 : offset + 1]
    return max(line.number for line in ChangedFile(None, None, hunk).added())

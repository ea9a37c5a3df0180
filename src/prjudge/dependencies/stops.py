"""Apply the rules to all the dependency files of a change together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from prjudge.change import Change, ChangedFile
from prjudge.dependencies import is_summarised
from prjudge.dependencies.formats import Format, format_of
from prjudge.dependencies.ids import HASH, MAJOR, SOURCE, UNORDERED, UNREADABLE
from prjudge.dependencies.inventory import Requirement, Unreadable
from prjudge.dependencies.readers.go import imported_though_indirect
from prjudge.dependencies.reading import Reading, checking_shape, dependency_files, read
from prjudge.dependencies.rules import Objection, objections
from prjudge.dependencies.summary import MAX_CHARACTERS, summarise
from prjudge.filekinds import kind_of
from prjudge.verdict import Message, Reason

# For each rule in each file; the rest are counted.
MAX_REASONS = 10


def stops(change: Change) -> Iterator[Reason]:
    readings = []
    for file, format in dependency_files(change):
        if _is_lost_lock(file, format, change):
            yield Reason(HASH, file.path, Message("dependency-lock-gone"))
        try:
            if file.new or format.reader:
                readings.append(read(file, format, change))
        except Unreadable as error:
            yield Reason(UNREADABLE, file.path, error.message)
    moved, own = _taken_out(readings), _own_modules(readings)
    # A lock file repeats its manifest, and so would its reasons.
    told: set[tuple[str, str, str]] = set()
    for reading in sorted(readings, key=lambda reading: reading.format.kind == "lock"):
        file, format, _ = reading
        try:
            found = _objections(reading, moved[format.ecosystem], change)
        except Unreadable as error:
            found = [Objection(UNREADABLE, "", error.message)]
        found = [one for one in found if not _follows_own_module(one, reading, own)]
        if format.kind == "lock":
            found = [one for one in found if (format.ecosystem, one.rule, one.subject) not in told]
        else:
            told.update((format.ecosystem, one.rule, one.subject) for one in found)
        yield from _reasons(file, found)


def _is_lost_lock(file: ChangedFile, format: Format, change: Change) -> bool:
    """Whether a lock file goes while its manifest stays."""
    if format.kind != "lock" or file.new:
        return False
    left = filter(None, map(format_of, change.folders.get(file.path.rpartition("/")[0], ())))
    kinds = {found.kind for found in left if format.ecosystem in (found.ecosystem, "other")}
    return "manifest" in kinds and "lock" not in kinds


def _taken_out(readings: Iterable[Reading]) -> Mapping[str, Mapping[str, list[Requirement]]]:
    """By ecosystem and name. A dependency that moves from one manifest to another is not new."""
    found: dict[str, dict[str, list[Requirement]]] = defaultdict(dict)
    for file, format, changes in readings:
        # What only a sample or a fixture asked for was never installed.
        if format.kind != "lock" and kind_of(file.path.rpartition("/")[0] + "/") == "source":
            for had in changes.old.requirements:
                if had.name not in changes.new.pins:
                    found[format.ecosystem].setdefault(had.name, []).append(had)
    return found


def _own_modules(readings: Iterable[Reading]) -> set[tuple[str, str]]:
    """The new name and version of each changed manifest that has the same name in the base."""
    pairs = ((changes.old.provides, changes.new.provides) for _, _, changes in readings)
    return {new for old, new in pairs if old and new and old[0] == new[0]}


def _follows_own_module(found: Objection, reading: Reading, own: set[tuple[str, str]]) -> bool:
    """A release gives the project's modules a new version, and brings in no code."""
    if not own or found.rule not in (MAJOR, UNORDERED):
        return False
    asked = {one[:2] for one in reading.difference.new.requirements if one.name == found.subject}
    return bool(asked) and asked <= own


@checking_shape()
def _objections(
    reading: Reading, moved: Mapping[str, Sequence[Requirement]], change: Change
) -> list[Objection]:
    file, format, changes = reading
    if not file.new and format.kind != "settings":
        return []
    if not file.old and format.kind == "lock" and any(move.updates for move in changes.moves):
        return [Objection(SOURCE, "", Message("dependency-lock-new"))]
    found = list(objections(changes, format.ecosystem, moved))
    if format.ecosystem == "go":
        found += imported_though_indirect(changes, change)
    if is_summarised(file, change) and len(summarise(reading)) > MAX_CHARACTERS:
        found.append(Objection("too-large", "", Message("dependency-summary-too-long")))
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
            yield Reason(rule, file.path, Message("dependency-more", count=count - MAX_REASONS))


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

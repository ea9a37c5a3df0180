"""Apply the rules to all the dependency files of a change together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prjudge.change import Change, ChangedFile
from prjudge.dependencies import is_summarised
from prjudge.dependencies.difference import Difference
from prjudge.dependencies.excuses import Excuser
from prjudge.dependencies.formats import Format, dependency_files, format_of
from prjudge.dependencies.ids import HASH, SCRIPT, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import VARIABLE, Unreadable
from prjudge.dependencies.project import Project
from prjudge.dependencies.quoting import named
from prjudge.dependencies.readers.go import imported_though_indirect
from prjudge.dependencies.reading import Reading, checking_shape, manifests_of, read, readable_files
from prjudge.dependencies.rules import Objection, objections
from prjudge.dependencies.summary import MAX_CHARACTERS, summarise
from prjudge.verdict import Message, Reason

if TYPE_CHECKING:
    from prjudge.policy import Policy

# For each rule in each file; the rest are counted.
MAX_REASONS = 10


def stops(change: Change, policy: "Policy") -> Iterator[Reason]:
    readings = []
    for file, format in dependency_files(change):
        if _is_lost_lock(file, format, change):
            yield Reason(HASH, file.path, Message("dependency-lock-gone"))
        try:
            if file.new or format.reader:
                readings.append(read(file, format, change))
        except Unreadable as error:
            yield Reason(UNREADABLE, file.path, error.message)
    # A lock file repeats its manifest, and so would its reasons.
    told: set[tuple[str, str, str]] = set()
    for (file, format, _), found in _judged(readings, change, policy):
        fresh = [one for one in found if (format.ecosystem, one.rule, one.subject) not in told]
        yield from _reasons(file, fresh if format.kind == "lock" else found)
        if format.kind != "lock":
            told.update((format.ecosystem, one.rule, one.subject) for one in found)


def routine(change: Change, policy: "Policy") -> Iterator[str]:
    for (file, format, changes), found in _judged(list(readable_files(change)), change, policy):
        same_otherwise = changes.old.rest is not None and changes.old.rest == changes.new.rest
        if not (file.old and file.new) or found:
            continue
        if format.kind == "lock" or (same_otherwise and not _moves_another_number(changes, format, change)):
            yield file.path


def _moves_another_number(changes: Difference, format: Format, change: Change) -> bool:
    """A property such as "1.2" may be a protocol's version or a ratio, unless a dependency is made of it."""
    short = {
        wanted.name
        for wanted in set(changes.new.requirements).difference(changes.old.requirements)
        if wanted.direct and wanted.name.startswith(VARIABLE) and wanted.versions.count(".") < 2
    }
    return bool(short) and not short <= Project(change, format.ecosystem).used_properties


def _judged(
    readings: list[Reading], change: Change, policy: "Policy"
) -> Iterator[tuple[Reading, list[Objection]]]:
    """Manifests first, since a lock file may follow what they were excused for."""
    ecosystems = {reading.format.ecosystem for reading in readings}
    excusers = {name: Excuser(Project(change, name), readings, policy) for name in ecosystems}
    for reading in sorted(readings, key=lambda reading: reading.format.kind == "lock"):
        try:
            yield reading, _objections(reading, excusers[reading.format.ecosystem], change)
        except Unreadable as error:
            yield reading, [Objection(UNREADABLE, "", error.message)]


def _is_lost_lock(file: ChangedFile, format: Format, change: Change) -> bool:
    """Whether a lock file goes while its manifest stays."""
    if format.kind != "lock" or file.new:
        return False
    if format.manifest == "*" and ".xc" in file.path:
        # Xcode keeps it deep inside the project.
        return bool(manifests_of(change, format.ecosystem, in_head=True))
    left = filter(None, map(format_of, change.folders.get(file.path.rpartition("/")[0], ())))
    kinds = {found.kind for found in left if format.ecosystem in (found.ecosystem, "other")}
    return "manifest" in kinds and "lock" not in kinds


@checking_shape()
def _objections(reading: Reading, excuser: Excuser, change: Change) -> list[Objection]:
    file, format, changes = reading
    if not file.new and format.kind != "settings":
        return []
    if not file.old and format.kind == "lock" and any(move.updates for move in changes.moves):
        return [Objection(SOURCE, "", Message("dependency-lock-new"))]
    around = excuser.surroundings_of(reading)
    found = [
        one
        for one in objections(changes, format.ecosystem, around)
        if not excuser.is_own_source(one, reading)
    ]
    found += excuser.downloads_of_own(reading)
    if format.ecosystem == "nuget":
        found += _changed_commands(changes, excuser.project)
    if format.ecosystem == "go":
        found += (one for one in imported_though_indirect(changes, change) if not around.trusts(one.subject))
    if is_summarised(file, change) and len(summarise(reading)) > MAX_CHARACTERS:
        found.append(Objection("too-large", "", Message("dependency-summary-too-long")))
    # A range and the version locked for it would say the same twice.
    first = {(one.rule, one.subject): one for one in reversed(found)}
    return [one for one in found if first[one.rule, one.subject] is one]


def _changed_commands(changes: Difference, project: Project) -> Iterator[Objection]:
    """Properties that a target in another file runs. A version or a framework's name is no command."""
    for name, value in sorted(
        {(one.name, one.versions) for one in set(changes.new.requirements) - set(changes.old.requirements)}
    ):
        is_version = re.fullmatch(r"(?:v|net[a-z]*)?\d[\w.+-]*", value)
        said = f"element: {name.removeprefix(VARIABLE)}" in changes.new.settings
        if name.startswith(VARIABLE) and not (is_version or said) and name in project.run_properties:
            yield Objection(SCRIPT, name, Message("dependency-setting-changes", name=named(name)))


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

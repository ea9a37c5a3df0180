"""Read both sides of a changed dependency file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from prjudge.change import Change, ChangedFile, Side
from prjudge.dependencies.difference import Difference, difference
from prjudge.dependencies.formats import Format, dependency_files, format_of, manifest_beside
from prjudge.dependencies.inventory import TOO_LARGE, UNKNOWN_FORMAT, VARIABLE, Inventory, Unreadable
from prjudge.verdict import Message

# Lock files and Xcode's projects are bounded by the policy's limit on any file.
MAX_MANIFEST_CHARACTERS = 2**20


class Reading(NamedTuple):
    file: ChangedFile
    format: Format
    difference: Difference


@contextmanager
def checking_shape() -> Iterator[None]:
    """Readers take a format's shape for granted. A missing value, or one of another type, ends up here."""
    try:
        yield
    except RecursionError:
        raise Unreadable(TOO_LARGE) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Unreadable from None


@checking_shape()
def read(file: ChangedFile, format: Format, change: Change) -> Reading:
    old, new = (inventory(format, side) for side in (file.old, file.new))
    manifests: list[Inventory | None] = [None, None]
    says_so = format.lists_direct and (old.requirements or not old.entries)
    if format.manifest == "*":
        manifests = [_all_manifests(change, format.ecosystem, in_head) for in_head in (False, True)]
    elif not says_so and (path := manifest_beside(file.path)) and (beside := format_of(path)):
        if path in change.companions:
            manifests = [inventory(beside, Side(path, "", "", change.companions[path]))] * 2
        for other in change.files:
            if other.path == path:
                manifests = [side and inventory(beside, side) for side in (other.old, other.new)]
    return Reading(file, format, difference(old, new, *manifests))


def readable_files(change: Change) -> Iterator[Reading]:
    """For after the gate, which stops the others."""
    for file, format in dependency_files(change):
        with suppress(Unreadable):
            yield read(file, format, change)


def needs_survey(file: ChangedFile, format: Format, excuses_new: bool) -> bool:
    """Other manifests tell what is direct, what uses a property, and whether a package is new at all."""
    if format.kind == "lock":
        return format.manifest == "*"
    try:
        old, new = (inventory(format, side) for side in (file.old, file.new))
    except Unreadable:
        return False
    return any(
        one.name.startswith(VARIABLE) or (excuses_new and one.direct and one.name not in old.pins)
        for one in set(new.requirements).difference(old.requirements)
    )


def manifests_of(change: Change, ecosystem: str, in_head: bool) -> dict[str, Inventory | None]:
    """The manifests and settings that are at hand, changed or not. None for one that cannot be read."""
    files = [(Side(path, "", "", text), format_of(path)) for path, text in change.companions.items()]
    for file, changed_format in dependency_files(change):
        if side := file.new if in_head else file.old:
            files.append((side, changed_format))
    found: dict[str, Inventory | None] = {}
    for side, format in files:
        if format and format.ecosystem == ecosystem and format.kind != "lock":
            try:
                found[side.path] = inventory(format, side)
            except Unreadable:
                found[side.path] = None
    return found


def _all_manifests(change: Change, ecosystem: str, in_head: bool) -> Inventory | None:
    every = manifests_of(change, ecosystem, in_head).values()
    if None in every:
        return None
    asked = (wanted for manifest in every if manifest for wanted in manifest.requirements)
    return Inventory(wanted for wanted in asked if not wanted.name.startswith(VARIABLE))


@checking_shape()
def inventory(format: Format, side: Side | None) -> Inventory:
    if side is None:
        return Inventory()
    if format.reader is None:
        raise Unreadable(UNKNOWN_FORMAT)
    if side.text is None:
        raise Unreadable(Message("dependency-not-text", name=side.path.rpartition("/")[2]))
    written_by_hand = format.kind in ("manifest", "settings") and not side.path.endswith(".pbxproj")
    if written_by_hand and len(side.text) > MAX_MANIFEST_CHARACTERS:
        raise Unreadable(TOO_LARGE)
    return (_parse_small if len(side.text) < 20_000 else _parse_large)(format.reader, side.text)


def _parse(reader: str, text: str) -> Inventory:
    module, _, function = reader.partition(".")
    parse = getattr(import_module(f"{__package__}.readers.{module}"), function)
    parsed: Inventory = parse(text.removeprefix("\ufeff").replace("\r\n", "\n"))
    return parsed


# The gate and the prompt read the same files, and in a backtest one change's head is the next one's base.
_parse_small, _parse_large = lru_cache(maxsize=1024)(_parse), lru_cache(maxsize=6)(_parse)

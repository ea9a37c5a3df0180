"""Read both sides of a changed dependency file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from prjudge.change import Change, ChangedFile, Side
from prjudge.dependencies.difference import Difference, difference
from prjudge.dependencies.formats import Format, format_in, format_of, manifest_beside
from prjudge.dependencies.inventory import TOO_LARGE, UNKNOWN_FORMAT, Inventory, Unreadable
from prjudge.verdict import Message

# Lock files and Xcode's projects are bounded by the policy's limit on any file.
MAX_MANIFEST_CHARACTERS = 2**20


class Reading(NamedTuple):
    file: ChangedFile
    format: Format
    difference: Difference


def dependency_files(change: Change) -> Iterator[tuple[ChangedFile, Format]]:
    """A file applies where it lies, so moving it takes it away there and adds it here."""
    for file in change.files:
        for part in (
            (file._replace(new=None), file._replace(old=None)) if file.status == "renamed" else [file]
        ):
            if format := format_in(change, part.path):
                yield part, format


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
    if not says_so and (path := manifest_beside(file.path)) and (beside := format_of(path)):
        if path in change.companions:
            manifests = [inventory(beside, Side(path, "", "", change.companions[path]))] * 2
        for other in change.files:
            if other.path == path:
                manifests = [side and inventory(beside, side) for side in (other.old, other.new)]
    return Reading(file, format, difference(old, new, *manifests))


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
    return _parsed(format.reader, side.text)


# The gate and the prompt read the same files, and in a backtest one change's head is the next one's base.
@lru_cache(maxsize=12)
def _parsed(reader: str, text: str) -> Inventory:
    module, _, function = reader.partition(".")
    parse = getattr(import_module(f"{__package__}.readers.{module}"), function)
    parsed: Inventory = parse(text.removeprefix("\ufeff").replace("\r\n", "\n"))
    return parsed

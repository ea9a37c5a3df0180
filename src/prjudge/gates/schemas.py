"""What the GraphQL and Protocol Buffers gates share: reading the changed files, and wording the stops."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from prjudge.change import ChangedFile, Side
from prjudge.syntax.schema import Edit, Item, Schema, SchemaError, breaks
from prjudge.verdict import Reason

_MAX_REASONS_PER_FILE = 20


class Format(NamedTuple):
    rule: str
    extensions: tuple[str, ...]
    # Takes a path and the text.
    read: Callable[[str, str], Schema]
    differences: Callable[[Item, Item], Iterable[str]]
    # Settles what depends on the other files of the same side.
    link: Callable[[list[Schema]], list[Schema]] = list


def schema_breaks(files: list[ChangedFile], form: Format) -> list[Reason]:
    unreadable, sides = [], []
    for file in files:
        try:
            sides.append([_read(file, side, form) for side in (file.old, file.new)])
        except SchemaError as error:
            unreadable.append(Reason("schema-unreadable", file.path, str(error), error.line))
    # What seems to be gone from one file may have moved into the one that we could not read.
    if unreadable:
        return unreadable
    old, new = (form.link(list(side)) for side in zip(*sides, strict=True))
    found = dict.fromkeys(breaks(list(map(Edit, (file.path for file in files), old, new)), form.differences))
    reasons, counts = [], Counter[str]()
    for path, line, message in found:
        counts[path] += 1
        if counts[path] <= _MAX_REASONS_PER_FILE:
            reasons.append(Reason(form.rule, path, message, line))
    more = ((path, count - _MAX_REASONS_PER_FILE) for path, count in counts.items())
    return reasons + [Reason(form.rule, path, f"and {count} more") for path, count in more if count > 0]


def _read(file: ChangedFile, side: Side | None, form: Format) -> Schema:
    if not side or not side.path.lower().endswith(form.extensions):
        return {}
    age = "new" if side is file.new else "old"
    try:
        if side.text is None:
            raise SchemaError("it is not text")
        return form.read(file.path, side.text.removeprefix("\ufeff").replace("\r\n", "\n"))
    except SchemaError as error:
        raise SchemaError(f"the {age} version cannot be checked: {error}", error.line) from error

"""The shape that GraphQL and Protocol Buffers schemas are read into, and the one comparison on it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from prjudge.verdict import Argument, Message

Key = tuple[str, ...]


class SchemaError(Exception):
    def __init__(self, problem: Message, line: int | None = None) -> None:
        self.problem, self.line = problem, line


class Item(NamedTuple):
    """Anything that clients may rely on: a definition, a field, an argument, a value, an option."""

    key: Key
    parent: Key | None
    # As a message names it: "field Book.title".
    label: Argument
    line: int
    traits: Mapping[str, Any]
    # What is wrong with adding it to a parent that was already there, if anything is.
    if_added: Message | None = None
    # It has no meaning of its own, and only holds others.
    may_vanish: bool = False

    @property
    def slot(self) -> object:
        """A numbered member's place on the wire, which outlasts its name."""
        return (self.key[:-1], self.traits["number"]) if "number" in self.traits else None


Schema = dict[Key, Item]


class Edit(NamedTuple):
    """A changed file. The side that does not exist is empty."""

    path: str
    old: Schema
    new: Schema


class Break(NamedTuple):
    path: str
    # In the new file, or in the old one for what was removed.
    line: int
    item: Argument
    how: Message


def schema_of(items: Iterable[Item]) -> Schema:
    schema: Schema = {}
    for item in items:
        if schema.setdefault(item.key, item).traits != item.traits:
            raise SchemaError(Message("schema-twice", item=item.label), item.line)
    return schema


def breaks(edits: Sequence[Edit], differences: Callable[[Item, Item], Iterable[Message]]) -> Iterator[Break]:
    """What breaks across all the files, where a move from one to another is no removal.

    A repository may hold several schemas with the same names. So an item has moved only to a file that did
    not have it before, and another file's copy hides nothing.
    """
    arrived: dict[Key, list[Edit]] = defaultdict(list)
    left: dict[Key, list[Edit]] = defaultdict(list)
    for edit in edits:
        for key in edit.new.keys() - edit.old.keys():
            arrived[key].append(edit)
        for key in edit.old.keys() - edit.new.keys():
            left[key].append(edit)

    for edit in edits:
        heirs = {new.slot: key[-1] for key, new in edit.new.items() if key not in edit.old and new.slot}
        for key, old in edit.old.items():
            moves = (target for target in arrived.get(key, ()) if _may_move(old, edit, target))
            homes = [edit] if key in edit.new else list(moves)
            for home in homes:
                new = home.new[key]
                if old.traits != new.traits:
                    yield from (Break(home.path, new.line, new.label, how) for how in differences(old, new))
            with_parent = old.parent in edit.old and old.parent not in edit.new and old.parent not in arrived
            if not (homes or with_parent or old.may_vanish):
                heir = heirs.get(old.slot)
                how = Message("schema-renamed", name=heir) if heir else Message("schema-removed")
                yield Break(edit.path, old.line, old.label, how)
        for key, new in edit.new.items():
            if not new.if_added or key in edit.old:
                continue
            moved = any(_may_move(new, source, edit) for source in left.get(key, ()))
            parent_is_new = new.parent in arrived and new.parent not in edit.old and new.parent not in left
            if not moved and not parent_is_new:
                yield Break(edit.path, new.line, new.label, new.if_added)


def _may_move(item: Item, source: Edit, target: Edit) -> bool:
    """Two folders that each define its parent hold two schemas."""
    apart = source.path.rpartition("/")[0] != target.path.rpartition("/")[0]
    return not (apart and item.parent in source.new and item.parent in target.new)


def changed_traits(old: Item, new: Item, but: Iterable[str] = ()) -> Iterator[Message]:
    for name in sorted((old.traits.keys() | new.traits.keys()).difference(but)):
        if old.traits.get(name) != new.traits.get(name):
            yield changes(name, old.traits.get(name), new.traits.get(name))


def changes(trait: str, old: object, new: object) -> Message:
    return Message("schema-changes", trait=Message(f"schema {trait}"), old=_shown(old), new=_shown(new))


def _shown(trait: object) -> Argument:
    if trait in (None, "", []):
        return Message("schema-none")
    return trait if isinstance(trait, Message) else str(trait)

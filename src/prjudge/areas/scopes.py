"""What a line of code applies to: the branches that it lies in, and the class or function that holds it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from prjudge.syntax.definitions import definitions

if TYPE_CHECKING:
    from tree_sitter import Node

# The names of the types and functions around a line, from the outside in.
Owner = tuple[str, ...]


class Branches:
    """Of one syntax tree."""

    def __init__(self) -> None:
        # A digest stands for each condition, since many lines may share a long one.
        self._digests: dict[int, bytes] = {}

    def around(self, node: "Node | None") -> bytes:
        """The same for two lines if they run under the same conditions."""
        found = []
        while node and (parent := node.parent):
            condition = parent.child_by_field_name("condition")
            if condition and condition != node:
                is_else = node in parent.children_by_field_name("alternative")
                found += [parent.type.encode(), self._digest(condition), b"else" if is_else else b""]
            node = parent
        return b"".join(found)

    def _digest(self, condition: "Node") -> bytes:
        if condition.id not in self._digests:
            self._digests[condition.id] = hashlib.sha256(b"".join((condition.text or b"").split())).digest()
        return self._digests[condition.id]


def owners_by_row(path: str, text: str) -> Sequence[Owner]:
    owners: list[Owner] = [()] * (text.count("\n") + 1)
    for each in definitions(path, text):
        if each.name and each.sort != "value":
            owners[each.start - 1 : each.end] = [(*owners[each.line - 1], each.name)] * len(each.lines)
    return owners


def with_outer_ones(owners: Iterable[Owner]) -> Iterator[Owner]:
    """Each owner, and all that hold it, up to the file itself."""
    return (owner[:depth] for owner in set(owners) for depth in range(len(owner) + 1))

"""One pass over the head, which notes the files that hold each word of the change. Nothing is kept."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from typing import NamedTuple

from prjudge.context.roles import Role, looks_generated, role_of
from prjudge.context.words import Word, split
from prjudge.syntax.definitions import likely_names


class Index(NamedTuple):
    paths: list[str]
    # Positions in `paths`: the files that hold a word, and those that seem to define it.
    holders: dict[Word, list[int]]
    definers: dict[Word, list[int]]

    def holders_of_all(self, found: Iterable[Word]) -> set[int]:
        lists = [self.holders.get(word, ()) for word in found]
        return set(min(lists, key=len)).intersection(*lists)


def build_index(files: Iterable[tuple[str, bytes]], vocabulary: set[Word]) -> dict[Role, Index]:
    """An index for each role of file, since a word that is rare in source may fill the tests."""
    indexes: dict[Role, Index] = {role: Index([], {}, {}) for role in Role if role is not Role.BULK}
    for path, content in files:
        if looks_generated(content):
            continue
        role = role_of(path)
        paths, holders, definers = indexes[role]
        number, held = len(paths), vocabulary.intersection(split(content))
        paths.append(path)
        for word in held:
            holders.setdefault(word, []).append(number)
        if held and role is Role.SOURCE:
            for word in held.intersection(split(b" ".join(likely_names(content.removeprefix(BOM_UTF8))))):
                definers.setdefault(word, []).append(number)
    return indexes

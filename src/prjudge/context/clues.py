"""What a change gives us to look for."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import product
from posixpath import basename, dirname
from typing import NamedTuple

from prjudge.change import ChangedFile, Side
from prjudge.context.head import MAX_FILE_BYTES, lines_of, shown_text
from prjudge.context.prose import symbols, without_prose
from prjudge.context.roles import Role, role_of
from prjudge.context.words import (
    Phrase,
    Word,
    calls,
    compounds,
    file_name,
    imports,
    members,
    open_call,
    parts,
    phrases,
    words,
)
from prjudge.syntax.definitions import Definition, definitions

# How much each word counts.
Weights = dict[Word, float]

# Changed files are read until this much is spent, source and small files first.
MAX_CHANGED_BYTES = 3 * 2**20
# Tests, data and prose follow the code, and say less about what else it reaches.
_NOT_SOURCE = 0.3
_UNCHANGED = 0.2
_LINES_OF_A_CALL = 20
_CODE = (Role.SOURCE, Role.TEST)


class Outline(NamedTuple):
    """A file, or one side of a changed file, masked."""

    lines: list[str]
    # The same lines without comments and docstrings.
    bare: list[str]
    definitions: list[Definition]
    changed: frozenset[int] = frozenset()

    def code(self, numbers: Iterable[int]) -> str:
        return "\n".join(self.bare[number - 1] for number in numbers if 0 < number <= len(self.bare))

    def around(self, number: int) -> Definition | None:
        """The innermost definition that holds this line."""
        return next((each for each in reversed(self.definitions) if each.start <= number <= each.end), None)


class Edit(NamedTuple):
    path: str
    weight: float
    new: Outline
    # The lines of the head that the diff shows already.
    in_diff: frozenset[int]
    # The lines of the head that were added, or that stand where others were removed.
    places: frozenset[int]
    # All of its words, those on changed lines counting most.
    words: Weights


class Clues:
    def __init__(self, files: Iterable[ChangedFile]):
        self.edits: list[Edit] = []
        self.lines_changed = 0
        self.has_source = False
        # On the changed lines, and of those the words on both the old and the new lines.
        self.mentioned: Weights = {}
        self.reworked: Weights = {}
        # In the functions that were edited, changed lines or not.
        self.used: Weights = {}
        # What the changed files define, and the definitions that were edited, added or removed.
        self.defined: Weights = {}
        self.edited: Weights = {}
        # Those whose first line changed, so that their users may have to change too.
        self.redeclared: Weights = {}
        self.file_names: Weights = {}
        # What the changed lines call or are arguments of, and the expressions of the lines that they replace.
        self.calls: Weights = {}
        self.replaced: set[Phrase] = set()
        # "edits", "adds" or "removes", for each word of `edited`.
        self.fate: dict[Word, str] = {}
        self.compounds: set[Word] = set()
        # On the changed lines: each `order.total`, and the words that are no part of a sentence.
        self.members: set[Phrase] = set()
        self.symbols: set[Word] = set()
        # The edited types as they are written, and each edited name after its type's or its file's.
        self.types: set[str] = set()
        self.edited_members: set[Phrase] = set()
        # In all of the changed code: each `order.total`, the imports by their words, and Go's packages.
        self._qualified: set[Phrase] = set()
        self._imports: defaultdict[Word, list[set[Word]]] = defaultdict(list)
        self._packages: set[str] = set()
        self._taken_from: dict[tuple[Word, str], bool] = {}
        # The plain words that the changed lines' names are made of.
        self.topics: dict[str, float] = {}
        # Words that the changed lines had and no longer have.
        self.dropped: set[Word] = set()
        self._before: set[Word] = set()
        self._after: set[Word] = set()
        self._kept: set[Word] = set()

        room = MAX_CHANGED_BYTES
        for file in sorted(files, key=lambda file: (role_of(file.path) is not Role.SOURCE, _size(file))):
            if _size(file) <= room and all(len(side.text or "") <= MAX_FILE_BYTES for side in file.sides):
                room -= _size(file)
                self._read(file)
        # The tenth mention says less than the second.
        self.mentioned = {word: math.log1p(count) for word, count in self.mentioned.items()}
        self.topics = {part: math.log1p(count) for part, count in self.topics.items()}
        self.dropped = self.mentioned.keys() - self._kept
        for word in self.edited:
            stays, was_there = word in self._after, word in self._before
            self.fate[word] = "edits" if stays and was_there else "adds" if stays else "removes"

    @property
    def vocabulary(self) -> set[Word]:
        return set(self.file_names).union(
            self.defined, self.edited, self.used, self.calls, *(edit.words for edit in self.edits)
        )

    def takes_from(self, word: Word, path: str) -> bool:
        """Whether the changed code says that its `word` is this file's."""
        if (word, path) not in self._taken_from:
            homes = {*_homes(path), *words(basename(dirname(path)))}
            self._taken_from[word, path] = (
                word in words(file_name(path))
                or any((home, word) in self._qualified for home in _homes(path))
                or any(not homes.isdisjoint(imported) for imported in self._imports.get(word, ()))
                or (word in self.calls and path.endswith(".go") and dirname(path) in self._packages)
            )
        return self._taken_from[word, path]

    def _read(self, file: ChangedFile) -> None:
        role = role_of(file.path)
        weight = 1.0 if role is Role.SOURCE else _NOT_SOURCE
        old = _version(file.old, (line.number for line in file.removed()))
        new = _version(file.new, (line.number for line in file.added()))
        before, after = old.code(sorted(old.changed)), new.code(sorted(new.changed))
        read = compounds if role is Role.PROSE else words
        removed, added = Counter(read(before)), Counter(read(after))
        weights = dict.fromkeys(removed + added, 1.0)
        self.edits.append(Edit(file.path, weight, new, *_positions(file.patch), weights))
        if file.status == "modified" and not before.strip() and not after.strip():
            return  # An edit to comments alone reaches no other file.

        changed_code = f"{before}\n{after}"
        self.lines_changed += file.lines_changed
        self.has_source |= role is Role.SOURCE
        for word, count in (removed + added).items():
            self.mentioned[word] = self.mentioned.get(word, 0) + weight * count
        _count(self.reworked, removed & added, weight)
        self._kept.update(added)
        for path in file.paths:
            _count(self.file_names, _public(file_name(path), role), weight)
        self.compounds |= compounds(changed_code)
        self.symbols.update(symbols(changed_code))
        self._note_definitions(file.path, old, weight, is_old=True)
        self._note_definitions(file.path, new, weight, is_old=False)
        # The parts of one source file belong together. The keys of one configuration file do not.
        if role in _CODE:
            self._note_calls(new, weight)
            if role is Role.SOURCE:
                self.replaced.update(*map(phrases, before.split("\n")))
            self._qualified.update(members("\n".join(new.bare)))
            for imported in imports(new.bare):
                for word in imported:
                    self._imports[word].append(imported)
            if file.path.endswith(".go"):
                self._packages.add(dirname(file.path))
            self.members.update(members(changed_code))
            self.compounds |= compounds("\n".join(new.bare or old.bare))
            # Comments tie no lines, but they help to rank files that are alike.
            whole = "\n".join(new.lines or old.lines)
            weights.update(dict.fromkeys(set(words(whole)).difference(weights), _UNCHANGED))
            for part in parts(changed_code):
                self.topics[part] = self.topics.get(part, 0) + weight

    def _note_calls(self, side: Outline, weight: float) -> None:
        for number in side.changed:
            _count(self.calls, calls(side.code([number])), weight)
            if number - 1 not in side.changed:
                earlier = side.code(range(number - _LINES_OF_A_CALL, number)).split("\n")
                _count(self.calls, open_call(earlier), 2 * weight)

    def _note_definitions(self, path: str, side: Outline, weight: float, is_old: bool) -> None:
        role, changed, bodies, reached = role_of(path), sorted(side.changed), set(side.changed), 0
        file_words = _homes(path)
        type_words: list[Word] = []
        for each in side.definitions:
            name = _public(each.name, role)
            (self._before if is_old else self._after).update(name)
            _count(self.defined, name if role in _CODE else (), weight)
            if bisect_left(changed, each.start) < bisect_right(changed, each.end):
                _count(self.edited, name, weight)
                self.edited_members.update(product(file_words + type_words, name))
                if each.sort == "type":
                    self.types.add(each.name)
                    type_words = words(each.name)
                if each.sort == "function" and each.end > reached:
                    bodies.update(each.lines)
                    reached = each.end
            if is_old and each.line in side.changed:
                _count(self.redeclared, name, weight)
        if role in _CODE:
            _count(self.used, words(side.code(sorted(bodies))), weight)


def _homes(path: str) -> list[Word]:
    """What other code writes before this file's names. In Go that is its folder."""
    return words(basename(dirname(path)) if path.endswith(".go") else file_name(path))


def _public(name: str, role: Role) -> Collection[Word]:
    """Other code does not refer to the `user` of a test, or to the `version` of a manifest."""
    return words(name) if role is Role.SOURCE else compounds(name)


def _count(weights: Weights, found: Iterable[Word], weight: float) -> None:
    for word in found:
        weights[word] = max(weights.get(word, 0), weight)


def _size(file: ChangedFile) -> int:
    return sum(len(side.text or "") for side in file.sides)


def outline(path: str, text: str) -> Outline:
    defined = [] if role_of(path) is Role.PROSE else definitions(path, text)
    lines = lines_of(text)
    # Not `lines_of`, which would drop a last line that was all comment.
    return Outline(lines, without_prose(path, text).split("\n")[: len(lines)], defined)


def _version(side: Side | None, changed: Iterable[int]) -> Outline:
    if not side or not side.text:
        return Outline([], [], [])
    return outline(side.path, shown_text(side.text))._replace(changed=frozenset(changed))


def _positions(patch: str) -> tuple[frozenset[int], frozenset[int]]:
    shown, places, number = set(), set(), 0
    for line in patch.split("\n"):
        if header := line.startswith("@") and re.search(r" \+(\d+)", line):
            number = int(header[1])
        elif line.startswith(("+", "-")):
            places.add(number)
        if line.startswith(("+", " ")):
            shown.add(number)
            number += 1
    return frozenset(shown), frozenset(places)

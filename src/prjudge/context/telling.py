"""Which of the words that a line shares with the change tie it to the change, and which are chance."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from prjudge.context.clues import Clues, Outline
from prjudge.context.index import Index
from prjudge.context.prose import symbols
from prjudge.context.rank import rarity
from prjudge.context.roles import Role, role_of
from prjudge.context.words import Word, calls, compounds, imports, is_import, members, words
from prjudge.syntax.definitions import Definition

# A plain word is common if more files than the first hold it, and an `order.total` if more than the second.
_FEW_FILES, MANY_FILES = 8, 20


class Tie(NamedTuple):
    word: Word
    # The `order.total` that makes a common word a tie.
    member: str = ""


class TieFinder:
    """For one file. A name of several words ties unless it is common. A plain word needs more."""

    def __init__(self, clues: Clues, indexes: Mapping[Role, Index], path: str, outline: Outline):
        self._clues, self._path, self._role = clues, path, role_of(path)
        self._source, self._peers = indexes[Role.SOURCE], indexes[self._role]
        self._code = outline.bare
        self._defined = {word for each in outline.definitions for word in words(each.name)}
        self._may_tie = cache(self._could_tie)

    def ties(self, shared: Iterable[Word], line: str, called: list[Word]) -> list[Tie]:
        """`called` is the name that the line defines, if the changed code means it."""
        clues, found = self._clues, []
        for word in shared:
            if word in called:
                found.append(Tie(word))
            elif not self._may_tie(word):
                continue
            # The `readonly` of one language is not the `readOnly` of another.
            elif word in clues.compounds and (word in clues.edited or word in compounds(line)):
                found += [Tie(word)] if self._compound_ties(word) else []
            else:
                plain = [Tie(word)] if self._plain_word_ties(word, line) else self._members(word, line)
                found += plain if plain and word in symbols(line) else []
        return found

    def _could_tie(self, word: Word) -> bool:
        """On any line. Most shared words cannot, and then no line needs a closer look."""
        clues = self._clues
        if word in clues.edited or word in clues.file_names:
            return True
        if word in clues.compounds and self._compound_ties(word):
            return True
        return word in clues.mentioned and (self._is_rare(word) or self._is_own(word))

    def called(self, definition: Definition | None) -> list[Word]:
        """The name of this definition, if the changed code seems to mean it. Any file may have a `result`."""
        if not definition or self._role is not Role.SOURCE:
            return []
        clues, is_value = self._clues, definition.sort == "value"
        return [
            word
            for word in words(definition.name)
            if word in clues.used and len(self._source.definers.get(word, ())) <= MANY_FILES
            if word in clues.compounds or (not is_value and self._is_taken_from_here(word))
        ]

    def _is_taken_from_here(self, word: Word) -> bool:
        clues = self._clues
        # In Ruby a call needs no brackets.
        is_called = word in (clues.symbols if self._path.endswith(".rb") else clues.calls)
        return (is_called and self._is_rare(word)) or clues.takes_from(word, self._path)

    def _compound_ties(self, word: Word) -> bool:
        clues, rare = self._clues, min(rarity(word, self._source), rarity(word, self._peers))
        if self._role is Role.PROSE:
            return word in clues.dropped or word in clues.redeclared
        if self._role is Role.DATA:
            return rare >= 0.4 and (word in clues.mentioned or word in clues.edited)
        if word in clues.edited or word in clues.file_names:
            return True
        if self._role is Role.TEST and word not in clues.mentioned:
            return False
        # A library's name says little, and nothing if only another part of a changed file has it.
        is_near = word in clues.mentioned or word in clues.used
        return rare >= 0.3 if self._is_own(word) else is_near and rare >= 0.5

    def _plain_word_ties(self, word: Word, line: str) -> bool:
        clues, is_rare = self._clues, self._is_rare(word)
        is_dropped = word in clues.symbols and word in clues.dropped
        if self._role not in (Role.SOURCE, Role.TEST):
            return self._role is Role.DATA and is_dropped and is_rare
        if word in clues.file_names and (is_rare or is_import(line)):
            return True
        if word in clues.edited:
            # An `Order` is the type, where an `order` may be anything.
            types = clues.types.intersection(re.findall(r"\b[A-Z]\w+", line))
            return is_rare or word in words(" ".join(types)) or self._calls_the_edited(word, line)
        return is_rare and (is_dropped or (word in clues.symbols and self._is_known(word)))

    def _calls_the_edited(self, word: Word, line: str) -> bool:
        """If the file imports its home, or if it is called bare and has no other definition."""
        if word not in calls(line):
            return False
        if word in self._homes_imported:
            return True
        is_bare = word not in words(" ".join(re.findall(r"[.>:]\w+", line)))
        return is_bare and word not in self._source.definers and word not in self._defined

    @cached_property
    def _homes_imported(self) -> set[Word]:
        """The edited names whose file or type this file imports."""
        imported = set().union(*imports(self._code))
        return {word for home, word in self._clues.edited_members if home in imported and home != word}

    def _members(self, word: Word, line: str) -> list[Tie]:
        """An `order.total`, if the change edits the `total` of order.py, or has it as few other files do."""
        clues = self._clues
        may_share = self._role is Role.SOURCE and self._is_own(word)
        if not (may_share or (word in clues.edited and self._role in (Role.SOURCE, Role.TEST))):
            return []
        return [
            Tie(word, text)
            for pair, text in members(line).items()
            if pair[1] == word
            if pair in clues.edited_members or (may_share and pair in clues.members and self._few_hold(pair))
        ]

    def _is_own(self, word: Word) -> bool:
        """A `floor` or a `forEach` that the repository does not define is the language's, and anyone's."""
        return word in self._clues.defined or word in self._source.definers

    def _is_known(self, word: Word) -> bool:
        """Whether the changed code defines it, or says which file it takes it from."""
        definers = (self._source.paths[number] for number in self._source.definers.get(word, ()))
        return word in self._clues.defined or any(self._clues.takes_from(word, path) for path in definers)

    def _is_rare(self, word: Word) -> bool:
        return all(len(index.holders.get(word, ())) <= _FEW_FILES for index in (self._source, self._peers))

    def _few_hold(self, pair: Iterable[Word]) -> bool:
        return len(self._source.holders_of_all(pair)) <= MANY_FILES

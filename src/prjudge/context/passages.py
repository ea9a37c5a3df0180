"""Which lines of a file are worth showing, and why."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from prjudge.context.clues import Clues, Edit, Outline
from prjudge.context.index import Index
from prjudge.context.prose import symbols
from prjudge.context.rank import rarity
from prjudge.context.roles import Role, role_of
from prjudge.context.telling import MANY_FILES, Tie, TieFinder
from prjudge.context.words import Word, is_import, parts, spelling, split, words
from prjudge.syntax.definitions import Definition

# A longer line is data, not code that someone reads.
MAX_LINE_CHARACTERS = 400
_LEADS_IN_A_FILE, _LEADS_IN_A_CHANGED_FILE, _HUNKS_IN_A_FILE = 24, 12, 100
# Lines: on each side of a lead at first, added at each widening, and at most where no function holds it.
_MARGIN, _STEP, _OUTSIDE = 2, 2, 6
_WIDENINGS = 10
_SMALL_DEFINITION = 30
# Lines with less than this share of the best line's weight are left out.
_FAINT = 0.01


class Passage(NamedTuple):
    """Lines on offer. A wider passage around the same line is worth less than a narrower one."""

    worth: float
    start: int
    end: int
    why: str


def enclosing(edit: Edit) -> Iterator[Passage]:
    """The rest of each edited definition: its first line, then outward from the hunk."""
    starts = sorted(place for place in edit.places if place - 1 not in edit.places)
    ends = sorted(place for place in edit.places if place + 1 not in edit.places)
    for first, last in list(zip(starts, ends, strict=True))[:_HUNKS_IN_A_FILE]:
        for each in dict.fromkeys(filter(None, map(edit.new.around, (first, last)))):
            why = f"the rest of {each.name or 'a function'}, which the change edits"
            yield Passage(edit.weight, each.start, each.line, why)
            if each.sort == "function" or len(each.lines) <= _SMALL_DEFINITION:
                for reach in (10, 20, 40, 80):
                    start, end = max(each.start, first - reach), min(each.end, last + reach)
                    yield Passage(edit.weight * 8 / reach, start, end, why)


class Reader:
    """Weighs lines by the words that they share with the change."""

    def __init__(self, clues: Clues, indexes: Mapping[Role, Index]):
        index = indexes[Role.SOURCE]
        self._clues, self._index, self._indexes = clues, index, indexes
        direct = (clues.mentioned, clues.reworked, clues.edited, clues.redeclared, clues.file_names)
        # A change often needs the same as the lines around it got.
        near = {word: e.weight for e in reversed(clues.edits) for word in words(e.new.code(e.in_diff))}
        self._weights = {
            word: rarity(word, index) ** 2
            * (
                sum(weights.get(word, 0) for weights in direct)
                + 0.3 * (clues.defined.get(word, 0) + clues.used.get(word, 0))
                + 0.5 * near.get(word, 0)
                + 0.05
            )
            for word in clues.vocabulary
        }

    def in_changed_file(self, edit: Edit) -> Iterator[Passage]:
        """Callers and callees. Mere likeness says nothing here, where every word is one of the change's."""
        clues, outline = self._clues, edit.new
        declared = _declarations(outline)
        finder = TieFinder(clues, self._indexes, edit.path, outline)
        own = {word for each in outline.definitions if each.sort != "type" for word in words(each.name)}
        seen: Counter[Word] = Counter()
        leads = []
        for number, line in _code(outline).items():
            if number in edit.in_diff or is_import(line):
                continue
            name = words(declared[number].name) if number in declared else []
            callees = (word for word in name if word in clues.used and word not in clues.edited)
            used = [word for word in split(line.encode()) if word in clues.edited and word not in name]
            callers = (w for w in used if (w in own and w in symbols(line)) or finder.ties([w], line, []))
            if word := next(callees, None) or next(callers, None):
                seen[word] += 1
                leads.append((edit.weight * min(0.7, self._weights[word]) / seen[word], number, word))
        for worth, number, word in sorted(leads, key=lambda lead: -lead[0])[:_LEADS_IN_A_CHANGED_FILE]:
            why = self._why(edit.path, Tie(word), outline.bare[number - 1], declared.get(number))
            yield from widening(outline, number, worth, why, number in declared)

    def in_other_file(self, path: str, outline: Outline) -> tuple[float, Iterator[Passage]]:
        """The weight of its ties, and its passages, best first. Their worths are shares of the file's."""
        lines, declared = _code(outline), _declarations(outline)
        named, telling = self._named(lines, declared, TieFinder(self._clues, self._indexes, path, outline))
        strength = math.fsum(self._weights[word] for word in {tie.word for tie in telling.values()})
        return strength, self._passages(path, outline, lines, declared, named, telling)

    def _passages(
        self,
        path: str,
        outline: Outline,
        lines: Mapping[int, str],
        declared: Mapping[int, Definition],
        named: Mapping[int, float],
        telling: Mapping[int, Tie],
    ) -> Iterator[Passage]:
        """Made only when asked for, since a third of the files that are read are not shown."""
        own = _shares(named) + _shares(self._topical(lines))
        heat = {n: own[n] + 0.25 * sum(own[m] for m in range(n - 5, n + 6) if m != n) for n in telling}
        leads: list[int] = []
        for number in sorted(heat, key=lambda n: (-round(heat[n], 9), n)):
            if leads and heat[number] < _FAINT * heat[leads[0]]:
                break
            if any(abs(number - lead) <= _MARGIN for lead in leads):
                continue
            why = self._why(path, telling[number], lines[number], declared.get(number))
            yield from widening(outline, number, heat[number] ** 0.7, why, number in declared)
            leads.append(number)
            if len(leads) == _LEADS_IN_A_FILE:
                break

    def _named(
        self, lines: Mapping[int, str], declared: Mapping[int, Definition], finder: TieFinder
    ) -> tuple[dict[int, float], dict[int, Tie]]:
        """Each line's weight in the change's words, and the weightiest tie that it has."""
        held = {n: self._weights.keys() & split(line.encode()) for n, line in lines.items()}
        counts = Counter(word for found in held.values() for word in found)
        amounts, telling = {}, {}
        for number in filter(held.__getitem__, held):
            called = finder.called(declared.get(number))
            weights = {
                word: self._weights[word] * (2 if word in called else 1) / counts[word] ** 0.5
                for word in sorted(held[number])
            }
            amounts[number] = sum(weights.values()) * (0.2 if is_import(lines[number]) else 1)
            if ties := finder.ties(weights, lines[number], called):
                telling[number] = max(ties, key=lambda tie: (self._is_specific(tie.word), weights[tie.word]))
        return amounts, telling

    def _topical(self, lines: Mapping[int, str]) -> dict[int, float]:
        """The same for the parts of names, which tie `hashtag_url` to `ProcessHashtags`."""
        topics = self._clues.topics
        held = {n: sorted(topics.keys() & parts(line)) for n, line in lines.items() if not is_import(line)}
        counts = Counter(part for found in held.values() for part in found)
        weights = {part: topics[part] / count for part, count in counts.items()}
        return {n: sum(map(weights.__getitem__, found)) for n, found in held.items() if found}

    def _is_specific(self, word: Word) -> bool:
        return word in self._clues.edited or (word in self._clues.compounds and word in self._clues.mentioned)

    def _why(self, path: str, tie: Tie, line: str, declared: Definition | None) -> str:
        clues, word, role = self._clues, tie.word, role_of(path)
        name = tie.member or spelling(word, line)
        verb = {Role.SOURCE: "uses", Role.TEST: "tests"}.get(role, "names")
        if declared and word in words(declared.name) and role is Role.SOURCE:
            if word in clues.edited:
                return f"another definition of {name}, which the change {clues.fate[word]}"
            if word in clues.dropped:
                return f"defines {name}, which the changed lines drop"
            if word in clues.used:
                return f"defines {name}, which the changed code uses"
        if word in clues.edited:
            holders = len(self._index.holders.get(word, ()))
            extent = (
                f" ({holders:,} other files have the name)" if holders > MANY_FILES and not tie.member else ""
            )
            return f"{verb} {name}, which the change {clues.fate[word]}{extent}"
        if word in clues.dropped:
            return f"still has {name}, which the changed lines drop"
        if word in clues.mentioned:
            return f"has {name}, as the changed lines do"
        if word in clues.file_names:
            return f"{verb} {name}, the name of a changed file"
        if word in clues.defined:
            return f"{verb} {name}, which a changed file defines"
        return f"has {name}, as a changed file does"


def _code(outline: Outline) -> dict[int, str]:
    numbered = enumerate(outline.bare, 1)
    return {n: code for n, code in numbered if code and len(outline.lines[n - 1]) <= MAX_LINE_CHARACTERS}


def _declarations(outline: Outline) -> dict[int, Definition]:
    return {each.line: each for each in reversed(outline.definitions)}


def _shares(amounts: Mapping[int, float]) -> Counter[int]:
    """Of a whole, in which one strong line counts for more than several weak ones."""
    total = sum(amount**1.5 for amount in amounts.values())
    return Counter({number: amount**1.5 / total for number, amount in amounts.items() if amount})


def widening(outline: Outline, number: int, worth: float, why: str, declares: bool) -> Iterator[Passage]:
    """From a few lines around this one, out to the definition that holds it."""
    inner = outline.around(number)
    first, last = max(1, number - _OUTSIDE), min(len(outline.lines), number + _OUTSIDE)
    if inner and inner.sort == "function":
        first, last = inner.start, inner.end
    elif inner and declares:
        last = max(last, inner.end)
    if inner and inner.name and not declares and inner.sort == "function":
        why = f"{why}; in {inner.name}"
    start, end = max(first, number - _MARGIN), min(last, number + _MARGIN)
    for ring in range(_WIDENINGS):
        # A line or two more is cheap, and completes the definition.
        start, end = first if start - first <= 2 else start, last if last - end <= 2 else end
        yield Passage(worth / (1 + ring), start, end, why)
        if (start, end) == (first, last):
            return
        start, end = max(first, start - _STEP), min(last, end + _STEP * (1 + declares))

"""The two closest ties: what the changed lines call, and other lines with the same expression."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from prjudge.context.clues import Clues, Outline
from prjudge.context.index import Index
from prjudge.context.passages import MAX_LINE_CHARACTERS, Passage, widening
from prjudge.context.rank import rarity
from prjudge.context.words import Phrase, Word, file_name, phrases, spelling, words
from prjudge.syntax.definitions import Definition

Read = Callable[[list[str]], Iterable[tuple[str, Outline]]]
_MOST_CALLEES, _MOST_FILES, _MOST_DEFINERS = 16, 8, 3
# Lines of a definition: at first, and at most.
_OPENING, _WHOLE = 12, 40
# An expression on more lines than this is an idiom, and no sign that they belong together.
_MOST_TWINS = 3
_MOST_LINES = 6
_MOST_HOLDERS, _MOST_SEARCHED = 12, 24


def callees(clues: Clues, index: Index, order: Iterable[str], read: Read) -> Iterator[tuple[str, Passage]]:
    """The definitions of what the changed lines call, the rarest names first. `order` ranks the files."""
    place = {path: number for number, path in enumerate(order)}
    worths = {word: weight * rarity(word, index) for word, weight in sorted(clues.calls.items())}
    left, files = _MOST_CALLEES, set[str]()
    for word in sorted(worths, key=lambda word: -round(worths[word], 9)):
        # What the change itself adds or edits is in the diff.
        if word in clues.edited:
            continue
        definers = sorted(_definers(word, clues, index), key=lambda path: place.get(path, len(place)))
        own = [(e.path, e.new) for e in clues.edits if word in clues.defined and _definition(word, e.new)]
        if len(files) == _MOST_FILES:
            definers = [path for path in definers if path in files]
        for path, outline in own[:1] or read(definers):
            if found := _definition(word, outline):
                why = f"defines {found.name}, which the changed lines call"
                yield path, Passage(worths[word], found.start, min(found.end, found.line + _OPENING), why)
                yield path, Passage(worths[word] / 4, found.start, min(found.end, found.line + _WHOLE), why)
                files.update(() if own else [path])
                left -= 1
                break
        if not left:
            return


def _definition(word: Word, outline: Outline) -> Definition | None:
    return next((each for each in outline.definitions if words(each.name) == [word]), None)


def _definers(word: Word, clues: Clues, index: Index) -> list[str]:
    """Many files define a `save`, and a `floor` may be the language's own. Then the caller must name one."""
    paths = [index.paths[number] for number in index.definers.get(word, ())]
    if word not in clues.compounds:
        named = [path for path in paths if clues.takes_from(word, path)]
    elif len(paths) > _MOST_DEFINERS:
        named = [path for path in paths if not clues.used.keys().isdisjoint(words(file_name(path)))]
    else:
        return paths
    return named if len(named) <= _MOST_DEFINERS else []


def twins(clues: Clues, index: Index, read: Read) -> Iterator[tuple[str, Passage]]:
    """The few other lines that have an expression of a line that the change replaces."""
    holders = {
        phrase: index.holders_of_all(words(b" ".join(phrase).decode(errors="replace")))
        for phrase in sorted(clues.replaced)
    }
    searched: set[int] = set()
    wanted = set()
    for phrase in sorted(holders, key=lambda phrase: len(holders[phrase])):
        if len(holders[phrase]) <= _MOST_HOLDERS and len(searched | holders[phrase]) <= _MOST_SEARCHED:
            searched |= holders[phrase]
            wanted.add(phrase)
    outlines = {edit.path: edit.new for edit in clues.edits}
    outlines.update(read([index.paths[number] for number in sorted(searched)]))
    found: defaultdict[Phrase, list[tuple[str, int]]] = defaultdict(list)
    for path, outline in outlines.items() if wanted else ():
        for number, line in enumerate(outline.bare, 1):
            if number not in outline.changed and len(outline.lines[number - 1]) <= MAX_LINE_CHARACTERS:
                for phrase in wanted.intersection(phrases(line)):
                    found[phrase].append((path, number))
    shared: defaultdict[tuple[str, int], list[Phrase]] = defaultdict(list)
    for phrase, places in sorted(found.items()):
        for place in places if len(places) <= _MOST_TWINS else ():
            shared[place].append(phrase)
    for (path, number), held in sorted(shared.items(), key=lambda each: -len(each[1]))[:_MOST_LINES]:
        outline = outlines[path]
        names = ", ".join(spelling(word, outline.lines[number - 1]) for word in held[0])
        why = f"has the expression with {names}, as a replaced line did"
        yield path, next(widening(outline, number, len(held), why, False))

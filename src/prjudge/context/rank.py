"""Order files by how closely they are tied to a change.

Each word of the change has one vote, which the files that hold it share. So a name used in three places
lifts all three, and a name used everywhere lifts none. Several kinds of tie are counted apart and then
multiplied, which puts a file that is tied in several ways above one that is merely large.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from posixpath import dirname

from prjudge.context.clues import Clues, Weights
from prjudge.context.index import Index
from prjudge.context.roles import Role, role_of
from prjudge.context.words import Word, file_name, parts, words
from prjudge.filekinds import suffix_of

_MOST_COMPARED = 40
# A name that no more files hold than this points at them beyond doubt.
_FEW_HOLDERS = 5
_BEYOND_DOUBT = 100


def rank(clues: Clues, index: Index) -> dict[str, float]:
    """The files that share any word with the change, best first, each with the log of its odds.

    The weights were fitted to the files that later fixes had to edit: see benchmarks/context_recall.py.
    """
    size = len(index.paths)
    called = {word: weight * rarity(word, index) for word, weight in clues.used.items()}
    names = {word: weight for word, weight in clues.mentioned.items() if word in clues.compounds}
    ties = (
        (0.5, _likeness(clues, index)),
        (0.1, _votes(names, index.holders, size)),
        (0.2, _votes(clues.reworked, index.holders, size)),
        (0.1, _votes(clues.defined, index.holders, size)),
        (0.1, _votes(clues.edited, index.holders, size)),
        (0.1, _votes(clues.file_names, index.holders, size)),
        (0.15, _votes(called, index.definers, size)),
    )
    topical = _on_topic(clues, index)
    top = max(topical, default=0) or 1
    scores = [amount / top + near for amount, near in zip(topical, _nearness(clues, index), strict=True)]
    for weight, votes in ties:
        if total := math.fsum(votes):
            for number, vote in enumerate(votes):
                scores[number] += weight * math.log(0.5 + vote * size / total)

    def best_first(numbers: Iterable[int]) -> list[int]:
        # Sums differ in their last digit with the order of a set, which differs from run to run.
        return sorted(numbers, key=lambda number: (-round(scores[number], 6), number))

    holders = set().union(*index.holders.values())
    # However large the change, the users of what it removed or declared anew are the likeliest to break.
    users = (index.holders.get(word, ()) for word, weight in clues.redeclared.items() if weight == 1)
    exposed = {number for numbers in users if len(numbers) <= _FEW_HOLDERS for number in numbers}
    exposed.update(number for number in holders if _is_test_of(index.paths[number], clues))
    for number in best_first(exposed)[:_FEW_HOLDERS]:
        scores[number] += _BEYOND_DOUBT
    return {index.paths[number]: scores[number] for number in best_first(holders)}


def _nearness(clues: Clues, index: Index) -> Iterator[float]:
    """A file is nearer if it shares a changed file's folder or language, or if one names it."""
    edits = [edit for edit in clues.edits if edit.weight == 1] or clues.edits
    folders, suffixes = {dirname(edit.path) for edit in edits}, {suffix_of(edit.path) for edit in edits}
    spoken = set().union(*(edit.words for edit in edits))
    for path in index.paths:
        named = (rarity(word, index) for word in words(file_name(path)) if word in spoken)
        yield (
            0.4 * (dirname(path) in folders)
            + 0.5 * (suffix_of(path) in suffixes)
            + 0.6 * max(named, default=0)
        )


def _is_test_of(path: str, clues: Clues) -> bool:
    if role_of(path) is not Role.TEST:
        return False
    subject = re.sub(r"(?i)^test_?|_?(?:tests?|spec)$", "", file_name(path))
    return any(word in clues.file_names for word in words(subject))


def rarity(word: Word, index: Index) -> float:
    """Near 1 for a word in one file of many, and near 0 for one in all."""
    files = len(index.paths) + 20
    return math.log(files / (len(index.holders.get(word, ())) + 1)) / math.log(files)


def _votes(weights: Weights, holders: Mapping[Word, list[int]], size: int) -> list[float]:
    votes = [0.0] * size
    for word, weight in weights.items():
        numbers = holders.get(word, ())
        share = weight / (len(numbers) + 1)
        for number in numbers:
            votes[number] += share
    return votes


def _likeness(clues: Clues, index: Index) -> list[float]:
    """How much each file resembles the changed file that it is most like, as siblings do."""
    best = [0.0] * len(index.paths)
    for edit in sorted(clues.edits, key=lambda edit: -edit.weight * len(edit.places))[:_MOST_COMPARED]:
        votes = _votes(edit.words, index.holders, len(best))
        if total := math.fsum(votes):
            best = [max(known, edit.weight * vote / total) for known, vote in zip(best, votes, strict=True)]
    return best


def _on_topic(clues: Clues, index: Index) -> list[float]:
    """How much of each path is made of the words that the changed lines speak of."""
    names = [sorted(set(parts(path.rpartition(".")[0]))) for path in index.paths]
    counts = Counter(part for name in names for part in name)
    telling = {part: math.log((len(names) + 1) / (count + 1)) ** 2 for part, count in counts.items()}
    return [
        sum(clues.topics.get(part, 0) * telling[part] for part in name)
        / math.sqrt(1 + sum(telling[part] for part in name))
        for name in names
    ]

"""Order files by how closely they are tied to a change.

Each word of the change has one vote, which the files that hold it share. So a name used in three places
lifts all three, and a name used everywhere lifts none. Several kinds of tie are counted apart and then
multiplied, which puts a file that is tied in several ways above one that is merely large.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping

from prjudge.context.clues import Clues, Weights
from prjudge.context.index import Index
from prjudge.context.roles import Role, role_of
from prjudge.context.words import Word, file_name, parts, words

_MOST_COMPARED = 40
_TOPIC_WEIGHT = 8
# A name that no more files hold than this points at them beyond doubt.
_FEW_HOLDERS = 5


def rank(clues: Clues, index: Index) -> list[str]:
    """The files that share any word with the change, best first."""
    size = len(index.paths)
    called = {word: weight * rarity(word, index) for word, weight in clues.used.items()}
    ties = (
        (2.5, _likeness(clues, index)),
        (1.5, _votes(clues.mentioned, index.holders, size)),
        (1.0, _votes(clues.reworked, index.holders, size)),
        (1.0, _votes(clues.defined, index.holders, size)),
        (0.5, _votes(clues.edited, index.holders, size)),
        (0.5, _votes(clues.file_names, index.holders, size)),
        (0.5, _votes(called, index.definers, size)),
    )
    topical = _on_topic(clues, index)
    top = max(topical, default=0) or 1
    scores = [_TOPIC_WEIGHT * amount / top for amount in topical]
    for weight, votes in ties:
        if total := math.fsum(votes):
            for number, vote in enumerate(votes):
                scores[number] += weight * math.log(0.5 + vote * size / total)
    # However large the change, the users of what it removed or declared anew are the likeliest to break.
    users = (index.holders.get(word, ()) for word, weight in clues.redeclared.items() if weight == 1)
    exposed = {number for numbers in users if len(numbers) <= _FEW_HOLDERS for number in numbers}
    # Sums differ in their last digit with the order of a set, which differs from run to run.
    order = sorted(set().union(*index.holders.values()), key=lambda n: (-round(scores[n], 6), n))
    exposed.update(number for number in order if _is_test_of(index.paths[number], clues))
    first = [number for number in order if number in exposed][:_FEW_HOLDERS]
    return [index.paths[number] for number in dict.fromkeys((*first, *order))]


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

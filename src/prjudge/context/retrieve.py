"""Find the code outside the diff that bears on a change."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from prjudge.context.clues import Clues, Outline, outline
from prjudge.context.head import ContextError, Head, may_show, read_part
from prjudge.context.index import Index, build_index
from prjudge.context.page import Page
from prjudge.context.page import Snippet as Snippet
from prjudge.context.passages import Passage, Reader, enclosing
from prjudge.context.rank import rank
from prjudge.context.roles import Role, nearest_first, role_of
from prjudge.context.ties import Read, callees, twins
from prjudge.subject import Subject

# Of a larger repository, the source nearest the change is searched.
MAX_SCAN_BYTES = 96 * 2**20
# The best files are read line by line, up to this much of each role.
_CLOSE_READ_BYTES = 2 * 2**20
# How many untouched files are shown at most, at the usual budget.
_FILES = {Role.SOURCE: 20, Role.TEST: 2, Role.DATA: 2, Role.PROSE: 1}
_USUAL_BUDGET, _LEAST_ROOM, _LINES_FOR_ALL_ROOM = 48_000, 16_000, 250
# Passages that are worth less are left out even if there is room: of untouched files, and of changed ones.
_LEAST_WORTH, _LEAST_OWN_WORTH = 0.012, 0.2

Offer = tuple[Passage, Page]


def gather(subject: Subject) -> list[Snippet]:
    """Best first, masked, and within the policy's budget. The same change gets the same snippets."""
    change, budget = subject.change, subject.policy.model.context_characters
    if not change.contents_read:
        # Bundles and recordings can make a change too large to read, and give no clue anyway.
        change = read_part(subject, lambda path: role_of(path) is not Role.BULK)
        subject = subject._replace(change=change)
    if not change.contents_read:
        raise ContextError("the change is too large to read: split it, or raise the policy's limits")
    if not change.files or budget <= 0:
        return []
    head = Head(subject)
    generated = head.generated()

    def matters(path: str) -> bool:
        return path not in generated and role_of(path) is not Role.BULK

    readable = [file for file in change.files if all(may_show(path, subject.policy) for path in file.paths)]
    clues = Clues(file for file in readable if matters(file.path) and not file.generated)
    if not clues.edits:
        return []
    others = nearest_first(filter(matters, head.files.keys() - change.paths), change.paths)
    indexes = build_index(head.unmasked(head.within(others, MAX_SCAN_BYTES)), clues.vocabulary)

    @cache
    def outline_of(path: str) -> Outline:
        return outline(path, head.text(path) or "")

    def read(paths: list[str]) -> Iterator[tuple[str, Outline]]:
        return ((path, outline_of(path)) for path in head.within(paths, _CLOSE_READ_BYTES))

    return _choose(clues, indexes, read, budget)


def _choose(clues: Clues, indexes: Mapping[Role, Index], read: Read, budget: int) -> list[Snippet]:
    reader, source = Reader(clues, indexes), indexes[Role.SOURCE]
    order = {role: rank(clues, index) for role, index in indexes.items()}
    edits = sorted(clues.edits, key=lambda edit: (-edit.weight * len(edit.places), edit.path))
    pages = {edit.path: Page(edit.path, edit.new.lines, edit.in_diff) for edit in edits}

    def offer(path: str, passage: Passage) -> Offer:
        if path not in pages:
            pages.update((path, Page(path, text.lines)) for _, text in read([path]))
        return passage, pages[path]

    called = [offer(*each) for each in callees(clues, source, order[Role.SOURCE], read)]
    same = [offer(*each) for each in twins(clues, source, read)]
    own = [
        offer(edit.path, passage)
        for edit in edits
        for passage in (*enclosing(edit), *reader.in_changed_file(edit))
        if passage.worth >= _LEAST_OWN_WORTH
    ]
    scale = max(1, budget // _USUAL_BUDGET)
    leading: list[Offer] = []
    further: list[Offer] = []
    for role, scores in order.items():
        for path, passages in _best_tied(reader, scores, read, _FILES[role] * scale):
            place = len(leading) + 1
            leading.append(offer(path, passages[0]._replace(worth=1 / place)))
            for passage in passages:
                # What it is worth for each character, given its file's place.
                worth = passage.worth * (4 / (place + 3)) ** 1.5 * 60 / (pages[path].width(passage) + 20)
                if worth * scale >= _LEAST_WORTH:
                    further.append(offer(path, passage._replace(worth=worth)))

    room = whole = _room(clues, budget)
    # Each of the first three has a share, until all the others have had theirs.
    for offers, share in ((called, 0.2), (same, 0.1), (own, 0.1), (leading, 1), (further, 1)):
        room -= _fill(offers, min(room, int(whole * share)))
    _fill([*called, *(each for each in own if each[0].worth >= 2 * _LEAST_OWN_WORTH)], room)
    return [snippet for page in pages.values() for snippet in page.snippets()]


def _best_tied(
    reader: Reader, scores: Mapping[str, float], read: Read, most: int
) -> list[tuple[str, list[Passage]]]:
    """The scores counted every word. Now that the lines are read, those that tie count again."""
    found = []
    for path, text in read(list(scores)[: most * 3 // 2 + 2]):
        strength, passages = reader.in_other_file(path, text)
        if strength:
            found.append((scores[path] + 0.3 * math.log(0.02 + strength), path, passages))
    found.sort(key=lambda each: -round(each[0], 6))
    return [(path, list(passages)) for _, path, passages in found[:most]]


def _room(clues: Clues, budget: int) -> int:
    """A small change, or one to no source, ties in fewer lines."""
    share = 0.5 + 0.5 * min(1, clues.lines_changed / _LINES_FOR_ALL_ROOM) if clues.has_source else 0.4
    return min(budget, max(_LEAST_ROOM, int(budget * share)))


def _fill(offers: Iterable[Offer], room: int) -> int:
    spent = 0
    for passage, page in sorted(offers, key=lambda offer: -offer[0].worth):
        spent += page.take(passage, room - spent)
    return spent

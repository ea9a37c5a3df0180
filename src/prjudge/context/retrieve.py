"""Find the code outside the diff that bears on a change."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from prjudge.context.clues import Clues, Outline, outline
from prjudge.context.head import ContextError, Head, may_show, read_part
from prjudge.context.index import Index, build_index
from prjudge.context.page import Page
from prjudge.context.page import Snippet as Snippet
from prjudge.context.passages import Passage, Reader, enclosing
from prjudge.context.rank import rank
from prjudge.context.roles import Role, nearest_first, role_of
from prjudge.subject import Subject

# Of a larger repository, the source nearest the change is searched.
MAX_SCAN_BYTES = 96 * 2**20
# The best files are read line by line, up to this much of each role.
_CLOSE_READ_BYTES = 2 * 2**20
# How many untouched files are shown at most, for each 48,000 characters of budget.
_FILES = {Role.SOURCE: 20, Role.TEST: 2, Role.DATA: 2, Role.PROSE: 1}
# The changed files' own share, until all the others have had theirs.
_OWN_SHARE = 0.25
_LEAST_ROOM, _LINES_FOR_ALL_ROOM = 16_000, 20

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

    def read(paths: list[str]) -> Iterator[tuple[str, Outline]]:
        return (
            (path, outline(path, head.text(path) or "")) for path in head.within(paths, _CLOSE_READ_BYTES)
        )

    return _choose(clues, indexes, read, budget)


def _choose(
    clues: Clues,
    indexes: Mapping[Role, Index],
    read: Callable[[list[str]], Iterator[tuple[str, Outline]]],
    budget: int,
) -> list[Snippet]:
    reader = Reader(clues, indexes)
    pages: list[Page] = []
    own: list[Offer] = []
    for edit in sorted(clues.edits, key=lambda edit: (-edit.weight * len(edit.places), edit.path)):
        pages.append(page := Page(edit.path, edit.new.lines, edit.in_diff))
        own += [(passage, page) for passage in (*enclosing(edit), *reader.in_changed_file(edit))]

    leading: list[Offer] = []
    further: list[Offer] = []
    for role, index in indexes.items():
        most = _FILES[role] * max(1, budget // 48_000)
        candidates = read(rank(clues, index)[: 2 * most + 2])
        found = ((path, text, reader.in_other_file(path, text)) for path, text in candidates)
        for path, text, passages in islice((each for each in found if each[2]), most):
            pages.append(page := Page(path, text.lines))
            place = len(leading) + 1
            leading.append((passages[0]._replace(worth=1 / place), page))
            # What a passage is worth for each character, given its file's place.
            further += [
                (each._replace(worth=each.worth / (place + 5) ** 2 / (page.width(each) + 20)), page)
                for each in passages
            ]

    room = _room(clues, budget)
    room -= _fill(own, int(room * _OWN_SHARE))
    for offers in (leading, further, own):
        room -= _fill(offers, room)
    return [snippet for page in pages for snippet in page.snippets()]


def _room(clues: Clues, budget: int) -> int:
    """A small change, or one to no source, ties in fewer lines. What would fill the rest is noise."""
    share = 0.5 + 0.5 * min(1, clues.lines_changed / _LINES_FOR_ALL_ROOM) if clues.has_source else 0.4
    return min(budget, max(_LEAST_ROOM, int(budget * share)))


def _fill(offers: Iterable[Offer], room: int) -> int:
    spent = 0
    for passage, page in sorted(offers, key=lambda offer: -offer[0].worth):
        spent += page.take(passage, room - spent)
    return spent

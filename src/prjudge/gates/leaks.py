"""Credentials in added lines."""

from collections.abc import Iterable, Iterator

from prjudge import credentials
from prjudge.change import Change, ChangedFile
from prjudge.policy import Policy
from prjudge.verdict import Reason


def added_credentials(change: Change, policy: Policy) -> list[Reason]:
    """One reason for each kind of credential in a file. None repeats the secret."""
    reasons = []
    for file in change.files:
        lines: dict[str, set[int]] = {}
        for kind, number in _found(file):
            lines.setdefault(kind, set()).add(number)
        for kind, numbers in lines.items():
            many = len(numbers) > 1 and kind != credentials.PRIVATE_KEY
            subject = f"{len(numbers):,} added lines hold" if many else "an added line holds"
            reasons.append(Reason("credential", file.path, f"{subject} what looks like {kind}", min(numbers)))
    return reasons


def _found(file: ChangedFile) -> Iterator[tuple[str, int]]:
    added = list(file.added())
    text = "\n".join(line.text for line in added)
    yield from ((kind, added[index].number) for kind, index in _by_line(text, credentials.find(text)))
    # A key can be replaced between a first and a last line that stay as they were.
    whole = (file.new and file.new.text) or ""
    if body := [(credentials.PRIVATE_KEY, start) for start, _ in credentials.private_key_bodies(whole)]:
        numbers = {line.number for line in added}
        yield from ((kind, index + 1) for kind, index in _by_line(whole, body) if index + 1 in numbers)


def _by_line(text: str, found: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """Turn offsets, which come in order, into lines counted from 0."""
    index = counted = 0
    for kind, offset in found:
        index += text.count("\n", counted, offset)
        counted = offset
        yield kind, index

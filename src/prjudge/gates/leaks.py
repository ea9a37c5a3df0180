"""Credentials in added lines. The prompt would mask them, and nothing is approved unseen."""

import re
from collections.abc import Iterable, Iterator

from prjudge import credentials
from prjudge.change import Change, ChangedFile
from prjudge.policy import Policy
from prjudge.verdict import Message, Reason


def added_credentials(change: Change, policy: Policy) -> list[Reason]:
    """One reason for each kind of credential in a file. None repeats the secret."""
    reasons = []
    for file in change.files:
        lines: dict[str, set[int]] = {}
        for kind, number in _found(file):
            lines.setdefault(kind, set()).add(number)
        for kind, numbers in lines.items():
            many = len(numbers) > 1 and kind != credentials.PRIVATE_KEY
            key = "credential-in-lines" if many else "credential-in-line"
            message = Message(key, what=_name(kind), count=len(numbers))
            reasons.append(Reason("credential", file.path, message, min(numbers)))
        if file.status in ("added", "renamed") and any(credentials.find(file.path)):
            reasons.append(Reason("credential", file.path, Message("credential-in-path")))
    return reasons


def _name(kind: str) -> Message:
    if issuer := re.search(r"\b(?:npm|\w*[A-Z]\w*(?: [A-Z]\w*)?)(?= )", kind):
        before, _, after = kind.partition(issuer[0])
        return Message("issued-credential", before=before, issuer=issuer[0], after=after)
    named = {credentials.PRIVATE_KEY: "private-key-credential", credentials.URL_PASSWORD: "url-credential"}
    return Message(named.get(kind, "other-credential"), kind=kind)


def _found(file: ChangedFile) -> Iterator[tuple[str, int]]:
    added = {line.number for line in file.added()}
    if not added:
        return
    whole = (file.new and file.new.text) or ""
    lines = whole.split("\n")
    # The line before can say that the next one is a secret.
    near = sorted(added | {number - 1 for number in added if number > 1})
    text = "\n".join(lines[number - 1] for number in near)
    found = [(kind, near[index]) for kind, index in _by_line(text, credentials.find(text))]
    # A key can be replaced between a first and a last line that stay as they were.
    body = ((credentials.PRIVATE_KEY, start) for start, _ in credentials.private_key_bodies(whole))
    found += [(kind, index + 1) for kind, index in _by_line(whole, body)]
    yield from ((kind, number) for kind, number in found if number in added)


def _by_line(text: str, found: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """Turn offsets, which come in order, into lines counted from 0."""
    index = counted = 0
    for kind, offset in found:
        index += text.count("\n", counted, offset)
        counted = offset
        yield kind, index

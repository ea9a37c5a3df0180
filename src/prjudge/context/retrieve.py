"""Find the code outside the diff that bears on a change."""

import re
from typing import NamedTuple

from prjudge.context.head import Head, lines_of, may_show, shown_text
from prjudge.context.kinds import Kind, kind_of
from prjudge.subject import Subject


class Snippet(NamedTuple):
    path: str
    # Both count from 1 as of the head, and both lines are in the text.
    start: int
    end: int
    why: str
    text: str


def gather(subject: Subject) -> list[Snippet]:
    """Best first, masked, and within the policy's budget. The same change gets the same snippets."""
    head, change, room = Head(subject), subject.change, subject.policy.model.context_characters
    patches = (file.patch for file in change.files if all(may_show(p, subject.policy) for p in file.paths))
    names = set(re.findall(r"\w{6,}", shown_text("".join(patches))))
    others = [path for path in head.files if path not in change.paths and kind_of(path) is not Kind.BULK]
    found = []
    for path, text in head.texts(head.within(others, 2**24)):
        if shared := names.intersection(re.findall(r"\w{6,}", text)):
            found.append((-len(shared), path, max(sorted(shared), key=len), lines_of(text)))
    snippets = []
    for _, path, name, lines in sorted(found)[:20]:
        at = next(index for index, line in enumerate(lines) if name in line)
        start, end = max(1, at - 5), min(len(lines), at + 10)
        text = "\n".join(lines[start - 1 : end])
        if len(text) <= room:
            snippets.append(Snippet(path, start, end, f"also uses {name}", text))
            room -= len(text)
    return snippets

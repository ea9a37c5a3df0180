"""Check the places that a model cites against the git objects."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from prjudge.context.head import may_show
from prjudge.gates.steering import why_hidden
from prjudge.review.result import Place
from prjudge.subject import Subject


def to_place(cited: Mapping[str, Any]) -> Place:
    # JSON Schema takes 3.0 for an integer.
    return Place(cited["path"].removeprefix("./"), None if cited["line"] is None else int(cited["line"]))


def existing(places: Iterable[Place], subject: Subject) -> set[Place]:
    """Those that the head has, or for a deleted file, the base. A hidden path never does."""
    change, policy, cited = subject.change, subject.policy, set(places)
    shown = (file for file in change.files if not why_hidden(file, policy))
    lengths = {file.path: _length((file.sides[-1].text or "").encode()) for file in shown}
    unchanged = {place.path for place in cited}.difference(change.paths)
    others = {path for path in unchanged if _is_plain(path) and may_show(path, policy)}
    if others:
        contents = subject.repository.files(change.head, others, policy.limits.file_bytes)
        lengths |= {path: _length(content or b"") for path, content in contents.items()}
    return {
        place
        for place in cited
        if place.path in lengths and (place.line is None or 1 <= place.line <= lengths[place.path])
    }


def mentioned(text: str, changed_paths: Iterable[str]) -> set[Place]:
    """Each `path:line` in a text. A bare name counts only if a changed file has it, unlike `host:443`."""
    by_name: dict[str, list[str]] = {}
    for path in changed_paths:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    places = set()
    for cited, line in re.findall(r"(?a)(?<![\w./:\])-])([\w./-]++):(\d{1,9})\b", text):
        matches = [
            path for path in by_name.get(cited.rpartition("/")[2], ()) if f"/{path}".endswith(f"/{cited}")
        ]
        if len(matches) == 1:
            places.add(Place(matches[0], int(line)))
        elif not matches and re.search(r"/.*\.[A-Za-z]", cited):
            places.add(Place(cited.removeprefix("./"), int(line)))
    return places


def _length(content: bytes) -> int:
    return content.count(b"\n") + (content[-1:] not in (b"", b"\n"))


def _is_plain(path: str) -> bool:
    return path.isprintable() and not {"", ".", ".."}.intersection(path.split("/"))

"""Which areas of the policy hold a file, and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prjudge.areas.contents import KINDS
from prjudge.change import Change, ChangedFile, Side
from prjudge.filekinds import MARKUP_SUFFIXES, is_catalogue, is_doc, is_prose_doc, suffix_of
from prjudge.policy import Area, Match
from prjudge.verdict import Message


class Touch(NamedTuple):
    area: Area
    path: str
    match: Match

    @property
    def why(self) -> Message:
        key, item = self.match
        if key == "contents":
            return Message(f"is-{item}")
        # A long list of suffixes would bury the reason.
        head, _, rest = item.partition("{")
        return Message(f"by-{key}", item=f"{head}{{...}}" if len(rest) > 40 else item)


def touched(areas: Sequence[Area], file: ChangedFile, change: Change) -> Iterator[Touch]:
    """Each area that holds the file, before or after the change."""
    for area in areas:
        for side in reversed(file.sides):
            if match := _match(area, side, change):
                yield Touch(area, side.path, match)
                break


def _match(area: Area, side: Side, change: Change) -> Match | None:
    match = area.match(side.path)
    if match and (match.key == "paths" or not _is_for_people(side.path, change)):
        return match
    kind = content_kind(area, side, change)
    return Match("contents", kind) if kind else None


def content_kind(area: Area, side: Side, change: Change) -> str | None:
    """What puts the file in the area by its content. No exemption beats that."""
    kind = next((kind for kind in area.contents if KINDS[kind](side, change)), None)
    return kind if kind and not area.excludes(side.path) else None


def _is_for_people(path: str, change: Change) -> bool:
    # A page may be too near a program to be inert, and still be no part of the area that it names.
    in_manual = path.lower().startswith(("docs/", "doc/")) and is_doc(path)
    at_root = suffix_of(path) in MARKUP_SUFFIXES and "/" not in path
    is_page = (in_manual or at_root) and "prompt" not in path.lower()
    return is_page or is_catalogue(path) or is_prose_doc(path, change.folders)

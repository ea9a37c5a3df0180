"""Areas where any real change needs a person."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prjudge.change import Change, ChangedFile, Side
from prjudge.filekinds import MARKUP_SUFFIXES, is_catalogue, suffix_of
from prjudge.gates.contents import KINDS
from prjudge.gates.cosmetic import passes_in_protected_area
from prjudge.gates.guards import weakened_guards
from prjudge.gates.inert import is_prose_doc
from prjudge.policy import Area, Match, Policy
from prjudge.verdict import Message, Reason


class Touch(NamedTuple):
    area: Area
    path: str
    match: Match


def protected_areas(change: Change, policy: Policy) -> list[Reason]:
    reasons: list[Reason] = []
    for file in change.files:
        touches = list(touched(policy.protected, file, change))
        if touches and not (
            change.contents_read and passes_in_protected_area(_without_tools_bump(file), policy)
        ):
            reasons += map(objection, touches)
    for area in policy.protected:
        said = {reason.path for reason in reasons if reason.area == area.name}
        guards = weakened_guards(area, change)
        reasons += [objection(Touch(area, path, match)) for path, match in guards.items() if path not in said]
    return reasons


def objection(touch: Touch) -> Reason:
    area, path, match = touch
    message = Message("in-area", area=area.name, reason=area.reason_message, why=why(match))
    return Reason("protected-path", path, message, area=area.name)


def touched(areas: Sequence[Area], file: ChangedFile, change: Change) -> Iterator[Touch]:
    """Each area that holds the file, before or after the change."""
    for area in areas:
        for side in reversed(file.sides):
            if match := _match(area, side, change):
                yield Touch(area, side.path, match)
                break


def why(match: Match) -> Message:
    if match.key == "contents":
        return Message(f"is-{match.item}")
    # A long list of suffixes would bury the reason.
    head, brace, rest = match.item.partition("{")
    return Message(f"by-{match.key}", item=f"{head}{{...}}" if brace and len(rest) > 40 else match.item)


def _match(area: Area, side: Side, change: Change) -> Match | None:
    match = area.match(side.path)
    if match and (match.key == "paths" or not _is_for_people(side.path, change)):
        return match
    # No exemption beats a match by content.
    kind = next((kind for kind in area.contents if KINDS[kind](side, change)), None)
    return Match("contents", kind) if kind and not area.excludes(side.path) else None


def _is_for_people(path: str, change: Change) -> bool:
    # Other markup is never inert, but it is prose wherever Markdown would be.
    suffix = suffix_of(path)
    is_markup = suffix in MARKUP_SUFFIXES
    # Here a page may be too near a program to be inert, and is still no part of the area that it names.
    in_manual = path.lower().startswith(("docs/", "doc/"))
    is_page = (in_manual and (is_markup or suffix == "txt")) or (is_markup and "/" not in path)
    if is_page and "prompt" not in path.lower():
        return True
    return is_catalogue(path) or (is_markup and is_prose_doc(path.rpartition(".")[0] + ".md", change))


def _without_tools_bump(file: ChangedFile) -> ChangedFile:
    """Take back a minor bump of the tools version, which is a plain declaration like go.mod's `go`."""
    if not (file.old and file.new and file.path.rpartition("/")[2] == "Package.swift"):
        return file
    line = r"\ufeff?// ?swift-tools-version: ?([0-9]{1,4}(?:\.[0-9]{1,4}){1,2})(?=\r?\n)"
    old, new = (re.match(line, side.text or "") for side in file.sides)
    if not old or not new:
        return file
    was, now = (list(map(int, found[1].split("."))) for found in (old, new))
    if was[0] != now[0] or now < was:
        return file
    return file._replace(new=file.new._replace(text=old[0] + new.string[new.end() :]))

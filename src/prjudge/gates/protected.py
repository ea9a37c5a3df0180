"""Areas where any real change needs a person."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prjudge.change import Change, ChangedFile, Side
from prjudge.gates.contents import KINDS, is_translation
from prjudge.gates.cosmetic import passes_in_protected_area
from prjudge.gates.inert import is_prose_doc
from prjudge.policy import Area, Match, Policy
from prjudge.verdict import Reason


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
    return reasons


def objection(touch: Touch) -> Reason:
    area, path, match = touch
    return Reason("protected-path", path, f"{area.name}: {area.reason} ({why(match)})", area=area.name)


def touched(areas: Sequence[Area], file: ChangedFile, change: Change) -> Iterator[Touch]:
    """Each area that holds the file, before or after the change."""
    for area in areas:
        for side in reversed(file.sides):
            if match := _match(area, side, change):
                yield Touch(area, side.path, match)
                break


def why(match: Match) -> str:
    if match.key == "contents":
        return KINDS[match.item][0]
    phrases = {"words": 'the path has the word "{}"', "folders": "it lies in {}", "paths": "it matches {}"}
    # A long list of suffixes would bury the reason.
    head, brace, rest = match.item.partition("{")
    return phrases[match.key].format(f"{head}{{...}}" if brace and len(rest) > 40 else match.item)


def _match(area: Area, side: Side, change: Change) -> Match | None:
    match = area.match(side.path)
    if not match or match.key != "paths":
        kind = next((kind for kind in area.contents if KINDS[kind][1](side, change)), None)
        if kind and not area.excludes(side.path):
            match = match or Match("contents", kind)
        if match and _is_for_people(side.path, change):
            return None
    return match


def _is_for_people(path: str, change: Change) -> bool:
    # Other markup is never inert, but it is prose wherever Markdown would be.
    stem, _, suffix = path.rpartition(".")
    is_markup = suffix.lower() in ("md", "markdown", "mdx", "rst", "adoc")
    # Here a page may be too near a program to be inert, and is still no part of the area that it names.
    in_manual = path.lower().startswith(("docs/", "doc/"))
    is_page = (in_manual and (is_markup or suffix == "txt")) or (is_markup and "/" not in path)
    if is_page and "prompt" not in path.lower():
        return True
    return is_translation(path) or (is_markup and is_prose_doc(f"{stem}.md", change))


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

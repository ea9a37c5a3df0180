"""Areas where any real change needs a person."""

import re

from prjudge.areas import Touch, touched
from prjudge.areas.guards import weakened_guards
from prjudge.areas.needless import is_held_by_its_folder, is_needless
from prjudge.change import Change, ChangedFile
from prjudge.dependencies import routine_files
from prjudge.dependencies.formats import format_of
from prjudge.filekinds import suffix_of
from prjudge.policy import Policy
from prjudge.syntax.cosmetic import passes_in_protected_area
from prjudge.verdict import Message, Reason


def protected_areas(change: Change, policy: Policy) -> list[Reason]:
    reasons: list[Reason] = []
    held = [(file, touches) for file in change.files if (touches := stopping_touches(file, change, policy))]
    has_manifest = change.contents_read and any(format_of(file.path) for file, _ in held)
    routine = routine_files(change, policy) if has_manifest else ()
    for file, touches in held:
        if change.contents_read and passes_in_protected_area(_without_tools_bump(file), policy):
            continue
        for touch in touches:
            if not (file.path in routine and _spares_a_bump(touch, file, change, policy)):
                reasons.append(objection(touch))
    for area in policy.protected if change.contents_read else ():
        said = {reason.path for reason in reasons if reason.area == area.name}
        guards = weakened_guards(area, change)
        reasons += [objection(Touch(area, path, match)) for path, match in guards.items() if path not in said]
    return reasons


def stopping_touches(file: ChangedFile, change: Change, policy: Policy) -> list[Touch]:
    """The protected areas in which an ordinary edit to this file needs a person."""
    return [
        touch
        for touch in touched(policy.protected, file, change)
        if not (policy.skip_needless_stops and is_needless(touch.area, file, change))
    ]


def _spares_a_bump(touch: Touch, file: ChangedFile, change: Change, policy: Policy) -> bool:
    if touch.area.name == "build-scripts" and suffix_of(file.path) in ("gradle", "kts", "swift"):
        return True
    return policy.skip_needless_stops and is_held_by_its_folder(touch.area, file, change)


def objection(touch: Touch) -> Reason:
    area, path, _ = touch
    message = Message("in-area", area=area.name, reason=area.reason_message, why=touch.why)
    return Reason("protected-path", path, message, area=area.name)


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

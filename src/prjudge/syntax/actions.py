"""Minor and patch bumps of Actions, in a YAML file where nothing else changes."""

import re
from typing import TYPE_CHECKING, NamedTuple

from prjudge.change import ChangedFile
from prjudge.policy import Policy
from prjudge.policy.paths import matching_glob
from prjudge.syntax.inert import edited_in_place

if TYPE_CHECKING:
    from prjudge.syntax.yaml import Scalar

_USES = r"(?P<action>(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:/[\w./-]+)?)@(?P<ref>\S+)"
_TAG = r"v?[0-9]{1,9}(?:\.[0-9]{1,9}){0,2}"
# The policy's default, which names no Action in particular.
_ANY = "*/*"


class ActionBump(NamedTuple):
    path: str
    repository: str
    old_tag: str
    tag: str
    # The commit that it is pinned to. Empty if the workflow names the tag.
    commit: str
    named_by_policy: bool


class _Use(NamedTuple):
    action: str
    repository: str
    # For a pinned commit, from the comment beside it. Empty if it is no version.
    tag: str
    commit: str


def action_bumps(file: ChangedFile, policy: Policy) -> list[ActionBump] | None:
    """None unless this is YAML in which only such bumps, comments and style change."""
    texts = edited_in_place(file)
    if texts is None or not file.path.lower().endswith((".yml", ".yaml")):
        return None
    from prjudge.syntax.yaml import edited_scalars

    scalars = edited_scalars(*texts)
    if scalars is None:
        return None
    bumps = []
    for before, after in scalars:
        old, new = _use(before), _use(after)
        if before.value == after.value and old == new:
            continue
        if not old or not new or not runs_actions(file.path) or not _is_minor(old, new):
            return None
        if not _is_listed(policy.action_bumps, new):
            return None
        named = _is_listed(tuple(glob for glob in policy.action_bumps if glob != _ANY), new)
        bumps.append(ActionBump(file.path, new.repository, old.tag, new.tag, new.commit, named))
    return bumps


def runs_actions(path: str) -> bool:
    return bool(re.search(r"^\.(?:github|gitea|forgejo)/workflows/|(?:^|/)action\.ya?ml$", path))


def numbers(tag: str) -> tuple[int, ...]:
    return tuple(int(number) for number in tag.removeprefix("v").split("."))


def _use(scalar: "Scalar") -> _Use | None:
    match scalar.path:
        case ("jobs", _, "steps", "-", "uses") | ("jobs", _, "uses") | ("runs", "steps", "-", "uses"):
            uses = re.fullmatch(_USES, scalar.value, re.ASCII)
        case _:
            return None
    if not uses:
        return None
    if re.fullmatch("[0-9a-f]{40}", uses["ref"]):
        comment = re.fullmatch(rf"\s+#\s*(?:tag=|pin@)?({_TAG})(?:\s.*)?", scalar.rest_of_line)
        return _Use(uses["action"], uses["repository"], comment[1] if comment else "", uses["ref"])
    return _Use(
        uses["action"], uses["repository"], uses["ref"] if re.fullmatch(_TAG, uses["ref"]) else "", ""
    )


def _is_minor(old: _Use, new: _Use) -> bool:
    if old.action != new.action or not old.tag or not new.tag or bool(old.commit) != bool(new.commit):
        return False
    was, now = numbers(old.tag), numbers(new.tag)
    # Before 1.0, a minor version may break.
    fixed = 1 if was[0] else 2
    return now[:fixed] == was[:fixed] and now > was and len(now) >= len(was)


def _is_listed(globs: tuple[str, ...], use: _Use) -> bool:
    """A repository's name covers the Actions in its folders."""
    return bool(matching_glob(globs, use.action) or matching_glob(globs, use.repository))

"""Bring a workflow up to date, and keep what its team has edited. Its layout and comments stay."""

import json
import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from prjudge.setup.workflows import jobs_of


class Upgrade(NamedTuple):
    text: str
    # What the team must do by hand, since it has edited the same place.
    left: list[str]


def with_template(text: str, earlier: Sequence[str], template: str) -> Upgrade:
    """Apply what has changed since the template that `text` is closest to."""
    lines, new = text.splitlines(), template.splitlines()
    bare = [line.rstrip() for line in lines]
    old = max(
        (each.splitlines() for each in (template, *earlier)), key=lambda each: _compare(each, bare).ratio()
    )
    # Where each line of the old template stands in the team's file.
    places = {a + n: b + n for a, b, size in _compare(old, bare).get_matching_blocks() for n in range(size)}
    left = []
    # From the end, so that the places stay true.
    for kind, start, end, new_start, new_end in reversed(_compare(old, new).get_opcodes()):
        removed, added = old[start:end], new[new_start:new_end]
        if kind == "equal" or (added and set(added) <= set(bare)):
            continue
        at = places.get(start, places[start - 1] + 1 if start - 1 in places else None)
        if at is not None and bare[at : at + len(removed)] == removed:
            edited = [*lines[:at], *added, *lines[at + len(removed) :]]
            if _parse(edited) is not None:
                lines = edited
                continue
        left.append("\n".join([*(f"-{line}" for line in removed), *(f"+{line}" for line in added)]))
    return Upgrade("\n".join(lines) + "\n", left[::-1])


def with_values(upgrade: Upgrade, action: str, mode: str | None, branches: Sequence[str]) -> Upgrade:
    """Set the Action's commit and the mode, and add guarded branches to the `push` trigger."""
    lines, left = upgrade.text.splitlines(), list(upgrade.left)

    def set_value(find: Callable[[Any], Any], key: str, value: object, written: str) -> None:
        mapping: Any = find(_parse(lines)) or {}
        if mapping.get(key) == value:
            return
        edited = list(lines)
        if mapping and "${{" not in str(mapping.get(key)):
            row, column = mapping.lc.key(key if key in mapping else next(iter(mapping)))
            if key not in mapping:
                edited.insert(row, f"{' ' * column}{key}: {written}")
            else:
                # A comment on the Action's line names its old version.
                comment = re.search(r"\s+#.*", lines[row]) if key != "uses" else None
                edited[row] = f"{lines[row][:column]}{key}: {written}{comment[0] if comment else ''}"
        expected = _parse(lines)
        if mapping:
            find(expected)[key] = value
        if mapping and _parse(edited) == expected:
            lines[:] = edited
        else:
            left.append(f"+{key}: {written}")

    # A local Action is the team's own arrangement.
    if not str(_step(_parse(lines))["uses"]).startswith("./"):
        set_value(_step, "uses", action, action)
    if mode and mode != _inputs(_parse(lines)).get("mode", "enforce"):
        set_value(_inputs, "mode", mode, mode)
    if isinstance(known := _push(_parse(lines)).get("branches"), list):
        wanted = list(dict.fromkeys((*known, *branches)))
        set_value(_push, "branches", wanted, json.dumps(wanted))
    return Upgrade("\n".join(lines) + "\n", left)


def _step(workflow: Any) -> Any:
    return next(job.judging_step for job in jobs_of("", workflow) if job.judging_step)


def _inputs(workflow: Any) -> Any:
    return _step(workflow).get("with") or {}


def _push(workflow: Any) -> Any:
    return next(jobs_of("", workflow)).events.get("push") or {}


def _compare(one: Sequence[str], other: Sequence[str]) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, one, other, autojunk=False)


def _parse(lines: Sequence[str]) -> Any:
    """With the place of each key. None if it is not YAML, as with a key that stands twice."""
    try:
        return YAML().load("\n".join(lines))
    except YAMLError:
        return None

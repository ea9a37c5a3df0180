"""Everything that can be wrong with a policy, each with its line and its fix."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from prjudge.policy.bundled import bundled_path, laid_over
from prjudge.policy.document import Document, InvalidPolicy, Place, Problem, dotted, entry_at
from prjudge.policy.floor import RULES, is_key
from prjudge.policy.paths import glob_fault

_TYPES = {
    "object": "a mapping of keys to values",
    "array": "a list, such as [a, b]",
    "string": "text in quotes",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}
# Anywhere else, null is an empty section.
_NULL_TURNS_OFF = (("thresholds", "defect_probability"), ("model", "effort"))
_SELECT_NOTHING = ("reason", "exclude", "reviewers", "spare_tests")
_BOUNDS = {
    "minimum": "be at least {:,}",
    "exclusiveMinimum": "be more than {:,}",
    "maximum": "be at most {:,}",
    "maxLength": "have at most {:,} characters",
}


@cache
def schema() -> dict[str, Any]:
    with open(bundled_path("policy.schema.json"), "rb") as file:
        loaded: dict[str, Any] = json.load(file)
    return loaded


def well_formed(document: Document) -> dict[str, Any]:
    """The document's data without its empty sections, if it meets the schema."""
    data = document.data
    if isinstance(data, dict) and type(data.get("version")) is int and data["version"] > 1:
        message = f"this prjudge reads version 1 of the policy, not {data['version']}: upgrade prjudge"
        raise document.invalid([(("version",), message)])
    errors = Draft7Validator(schema()).iter_errors(data)
    if problems := [problem for error in errors for problem in _described(error, document)]:
        raise InvalidPolicy(document.source, problems)
    return _without_empty(data or {})


def check(document: Document, below: dict[str, Any]) -> None:
    """What the schema cannot see, in a well-formed policy that is to be laid over `below`."""
    if faults := list(_faults(document.data or {}, document, below)):
        raise document.invalid(faults)


def globs_in(data: Mapping[str, Any]) -> Iterator[tuple[Place, str]]:
    """Each glob that a policy's own text gives, and its place."""
    areas = [(kind, name) for kind in ("protected", "critical") for name in data.get(kind) or ()]
    lists = [(*area, key) for area in areas for key in ("folders", "paths", "exclude")]
    for place in [*lists, ("steering",), ("assets",), ("model", "hidden_paths")]:
        yield from (((*place, at), glob) for at, glob in enumerate(entry_at(data, place) or ()))


def _without_empty(data: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_empty(value) if isinstance(value, dict) else value
        for key, value in data.items()
        if value is not None or any(key == name for _, name in _NULL_TURNS_OFF)
    }


def _described(error: ValidationError, document: Document) -> Iterator[Problem]:
    place, rule = tuple(error.absolute_path), error.validator
    value: Any = error.instance
    part: Any = error.schema
    if rule == "additionalProperties":
        unknown = (key for key in value if key not in part["properties"])
        yield from (document.problem((*place, key), _unknown_key(key, place, part)) for key in unknown)
        return
    name = f"each item of {dotted(place)}" if place and isinstance(place[-1], int) else dotted(place)
    if "propertyNames" in error.absolute_schema_path:
        name, place = f"each key of {name}", (*place, str(value))
    shown = "empty" if value in (None, "", []) else _shown(value)
    if rule == "required":
        message = f"{name} needs {' and '.join(f'`{key}`' for key in part['required'])}"
    elif rule == "enum":
        message = f"{name} must be {_listed(part['enum'])}, not {shown}"
    elif rule in _BOUNDS:
        message = f"{name} must {_BOUNDS[str(rule)].format(error.validator_value)}, not {shown}"
    elif "title" in part and place and (isinstance(value, str) or value is None):
        message = f"{name} must be {part['title']}, not {shown}"
    elif rule == "type":
        wanted = part["type"] if isinstance(part["type"], str) else part["type"][0]
        message = f"{name} must be {_TYPES[wanted]}, not {shown}"
        message += ": remove the quotes" if isinstance(value, str) and value[:1].isdigit() else ""
    else:
        message = f"{name} must not be empty"
    yield document.problem(place, message)


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _listed(choices: Iterable[Any]) -> str:
    *others, last = ("null" if choice is None else str(choice) for choice in choices)
    return f"{', '.join(others)} or {last}" if others else last


def _nearest(name: str, known: Iterable[str], cutoff: float = 0) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name.lower()[:100], list(known), 1, cutoff)), None)


def _unknown_key(key: str, place: Place, part: Mapping[str, Any]) -> str:
    start = f"unknown key `{key[:60]}`" + (f" in {dotted(place)}" if place else "")
    if near := _nearest(key, part["properties"], 0.75):
        return f"{start}: did you mean `{near}`?"
    # The right key at the wrong indentation is the next most likely slip.
    for section, body in [("", schema()), *schema()["properties"].items()]:
        if key in body.get("properties", ()) and section != "drop":
            return f"{start}: it belongs {f'under `{section}`' if section else 'at the top level'}"
    if key in schema()["definitions"]["protectedArea"]["properties"]:
        return f"{start}: it belongs under the name of an area in `protected`"
    near = _nearest(key, part["properties"])
    return f"{start}: the nearest is `{near}`, and the keys here are {', '.join(part['properties'])}"


def _faults(
    data: Mapping[str, Any], document: Document, below: dict[str, Any]
) -> Iterator[tuple[Place, str]]:
    for at, key in enumerate(data.get("unlocked") or ()):
        if not is_key(key):
            yield ("unlocked", at), f"{_shown(key)} is not a key: the nearest is `{_nearest(key, RULES)}`"
    for place, glob in globs_in(data):
        if fault := glob_fault(glob):
            yield place, f"the glob {_shown(glob)} {fault}"
    for place in document.blank.intersection(_NULL_TURNS_OFF):
        yield place, f"{dotted(place)} is empty: give it a value, or write null to turn it off"
    kept = laid_over(below, {"drop": _without_empty(data.get("drop") or {})})
    areas = [("protected", name, key) for name, area in kept["protected"].items() for key in area]
    for listed in [("steering",), *areas]:
        if entry_at(data, listed) == [] and entry_at(kept, listed):
            yield listed, "lists add to the defaults, so [] removes nothing: use `drop`"
    yield from _drop_faults(data, below)
    yield from _area_faults(data, kept)
    for at, example in enumerate(data.get("examples") or ()):
        has_text = "before" in example or "after" in example
        if ("path" in example) == ("paths" in example):
            yield ("examples", at), "an example needs either `path` or `paths`"
        elif has_text and "paths" in example:
            yield ("examples", at), "an example with `before` or `after` takes one `path`"
        elif example["expect"] == "inert" and not has_text:
            yield ("examples", at), "a path alone is never inert: give the example `before` and `after`"


def _area_faults(data: Mapping[str, Any], defaults: Mapping[str, Any]) -> Iterator[tuple[Place, str]]:
    for kind in ("protected", "critical"):
        kept = defaults[kind]
        for name, area in (data.get(kind) or {}).items():
            selects = any(value for key, value in (area or {}).items() if key not in _SELECT_NOTHING)
            if name not in kept and not selects:
                near = _nearest(name, kept, 0.6)
                fix = "give it `paths` or `words`" + (f", or did you mean `{near}`?" if near else "")
                yield (kind, name), f"the area `{name}` would match nothing: {fix}"


def _drop_faults(data: Mapping[str, Any], defaults: Mapping[str, Any]) -> Iterator[tuple[Place, str]]:
    lists: list[Place] = [("steering",)]
    for name, entries in (entry_at(data, ("drop", "protected")) or {}).items():
        if name not in defaults["protected"]:
            areas = _listed(defaults["protected"])
            yield ("drop", "protected", name), f"`{name}` is not a default area: drop {areas}"
        elif entries != "all":
            lists += [("protected", name, key) for key in entries]
    for place in lists:
        known = entry_at(defaults, place) or ()
        for at, item in enumerate(entry_at(data, ("drop", *place)) or ()):
            if item not in known:
                near = _nearest(item, known)
                fix = f": the nearest is {json.dumps(near, ensure_ascii=False)}" if near else ""
                if any(name in item.lower() for name in ("prjudge", "codeowners", ".gitattributes")):
                    fix = ": no policy can unprotect it"
                yield ("drop", *place, at), f"{_shown(item)} is not in the default {dotted(place)}{fix}"

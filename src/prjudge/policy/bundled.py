"""The policies that ship with prjudge, and how one policy is laid over another."""

import os
from functools import cache
from typing import Any

import yaml

BUNDLED = ("default", "strict")


def bundled_path(name: str) -> str:
    """The wheel holds policies/ inside the package, and a checkout at its root."""
    package = os.path.dirname(os.path.dirname(__file__))
    inside = os.path.join(package, "policies", name)
    return inside if os.path.exists(inside) else os.path.join(package, "..", "..", "policies", name)


def bundled_file(name: str) -> dict[str, Any]:
    """Tests validate these files, so a verdict pays for neither the validator nor the slower reader."""
    with open(bundled_path(f"{name}.yml"), "rb") as file:
        data: dict[str, Any] = yaml.load(file, yaml.CSafeLoader)
    return data


@cache
def bundled(name: str) -> dict[str, Any]:
    data = bundled_file(name)
    return laid_over(bundled(data["extends"]), data) if "extends" in data else data


def laid_over(below: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Drops come first, so that a team can drop an area and define its own by the same name."""
    below = _without(below, own.get("drop", {}))
    if "action_bumps" in own:
        # The default is every Action, so a list that added to it would say nothing.
        below["action_bumps"] = []
    result: dict[str, Any] = _overlay(below, {key: own[key] for key in own if key not in ("extends", "drop")})
    return result


def _without(data: Any, dropped: Any) -> Any:
    if isinstance(data, list):
        return [item for item in data if item not in dropped]
    kept = {key: value for key, value in data.items() if dropped.get(key) != "all"}
    return kept | {key: _without(kept[key], dropped[key]) for key in dropped if key in kept}


def _overlay(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _overlay(below.get(key), value) for key, value in above.items()}
    if isinstance(below, list) and below and isinstance(above, list):
        return list(dict.fromkeys(below + above))
    return above

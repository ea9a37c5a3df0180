"""Find the policy and lay it over the bundled defaults."""

import hashlib
import json
import os
from functools import cache
from typing import Any

import yaml

from prjudge.errors import PolicyError
from prjudge.git.repository import Repository
from prjudge.policy import Area, Clearing, Limits, ModelPolicy, Policy, ReviewPolicy, Thresholds
from prjudge.verdict import PolicyStamp

POLICY_PATHS = (".github/prjudge.yml", ".github/prjudge.yaml")
BUNDLED = ("default", "strict")
MAX_POLICY_BYTES = 2**20


def load_policy(name: str | None, repository: Repository, commit: str) -> Policy:
    """The bundled policy or file that `name` gives, or else the one that the commit holds."""
    if name:
        return named_policy(name)
    for path, content in repository.files(commit, POLICY_PATHS, MAX_POLICY_BYTES).items():
        if content is None:
            raise PolicyError(f"{path} must be a regular file of at most 1 MiB")
        return parse_policy(content, path, commit)
    return named_policy("default")


def named_policy(name: str) -> Policy:
    if name in BUNDLED:
        return _build(_bundled(name), name, None)
    try:
        with open(name, "rb") as file:
            return parse_policy(file.read(), name)
    except OSError as error:
        raise PolicyError(f"{name}: {error.strerror}: --policy takes a file, default or strict") from None


def parse_policy(content: bytes, source: str, commit: str | None = None) -> Policy:
    own = yaml.safe_load(content) or {}
    return _build(_overlay(_bundled(own.pop("extends", "default")), own), source, commit)


def bundled_path(name: str) -> str:
    """The wheel holds policies/ inside the package, and a checkout at its root."""
    package = os.path.dirname(os.path.dirname(__file__))
    inside = os.path.join(package, "policies", name)
    return inside if os.path.exists(inside) else os.path.join(package, "..", "..", "policies", name)


@cache
def _bundled(name: str) -> dict[str, Any]:
    with open(bundled_path(f"{name}.yml"), "rb") as file:
        data: dict[str, Any] = yaml.load(file, yaml.CSafeLoader)
    return _overlay(_bundled(data.pop("extends")), data) if "extends" in data else data


def _overlay(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _overlay(below.get(key), value) for key, value in above.items()}
    if isinstance(below, list) and isinstance(above, list):
        return below + [item for item in above if item not in below]
    return above


def _build(data: dict[str, Any], source: str, commit: str | None) -> Policy:
    def frozen(section: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(value) if isinstance(value, list) else value for key, value in section.items()}

    def areas(kind: str) -> tuple[Area, ...]:
        return tuple(Area(name, **frozen(area)) for name, area in data[kind].items())

    digest = hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
    fields: dict[str, Any] = frozen(data) | {
        "stamp": PolicyStamp(source, commit, digest),
        "protected": areas("protected"),
        "critical": areas("critical"),
        "teams": frozen(data["teams"]),
        "limits": Limits(**data["limits"]),
        "thresholds": Thresholds(**data["thresholds"]),
        "model": ModelPolicy(**frozen(data["model"])),
        "clearing": Clearing(**frozen(data["clearing"])),
        "review": ReviewPolicy(**data["review"]),
    }
    return Policy(**{name: fields[name] for name in Policy._fields})

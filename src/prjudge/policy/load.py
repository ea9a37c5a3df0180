"""Find the policy and lay it over the bundled defaults."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from prjudge.errors import PolicyError
from prjudge.git.repository import Entry, Repository
from prjudge.policy import (
    Area,
    Clearing,
    Dependencies,
    Limits,
    ModelPolicy,
    Policy,
    ReadShared,
    ReviewPolicy,
    Thresholds,
)
from prjudge.policy.bundled import BUNDLED, bundled
from prjudge.policy.places import RULE_FOLDERS, is_codeowners_path, is_policy_path, policy_among
from prjudge.verdict import PolicyStamp

if TYPE_CHECKING:
    from prjudge.policy.layers import Layer

MAX_POLICY_BYTES = 256 * 2**10


def load_policy(
    name: str | None,
    repository: Repository,
    commit: str,
    extends: str | None = None,
    read_shared: ReadShared | None = None,
) -> Policy:
    """The bundled policy or file that `name` gives, or else the one that the commit holds.

    `extends` is a file with a shared policy. Without it, `read_shared` brings the one that the policy names.
    """
    path = None if name else policy_among(rule_files(repository, commit))
    if path is None:
        return named_policy(name or "default", extends, read_shared)
    content = repository.files(commit, [path], MAX_POLICY_BYTES)[path]
    if content is None:
        raise PolicyError(f"{path} must be a regular file of at most 256 KiB")
    return parse_policy(content, path, commit, extends, read_shared)


def rule_files(repository: Repository, commit: str) -> dict[str, Entry]:
    """Every policy and CODEOWNERS of the commit. While this stays the same, so do its rules."""
    root = repository.folders(commit, [""]).get("", {})
    folders = repository.folders(commit, [name for name in root if name.lower() in RULE_FOLDERS])
    entries = root | {f"{up}/{name}": entry for up in folders for name, entry in folders[up].items()}
    return {
        path: entry for path, entry in entries.items() if is_policy_path(path) or is_codeowners_path(path)
    }


def named_policy(name: str, extends: str | None = None, read_shared: ReadShared | None = None) -> Policy:
    if name in BUNDLED and extends is None:
        return build_policy(bundled(name), name)
    return parse_policy(policy_text(name), name, None, extends, read_shared)


def policy_text(name: str) -> bytes:
    """What `--policy` names."""
    if name in BUNDLED:
        return f"extends: {name}".encode()
    return _read(name, "--policy takes a file, default or strict")


def _read(path: str, fix: str) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_POLICY_BYTES + 1)
    except OSError as error:
        raise PolicyError(f"{path or 'an empty name'}: {error.strerror}: {fix}") from None
    if len(content) > MAX_POLICY_BYTES:
        raise PolicyError(f"{path} is over 256 KiB, which is too large for a policy")
    return content


def parse_policy(
    content: bytes,
    source: str,
    commit: str | None = None,
    extends: str | None = None,
    read_shared: ReadShared | None = None,
) -> Policy:
    """Raises PolicyError with the file, the line and the fix."""
    is_blank = content.isascii() and all(line.lstrip()[:1] in (b"", b"#") for line in content.splitlines())
    if is_blank and extends is None:
        return build_policy(bundled("default"), source, commit)
    return policy_of(read_layers(content, source, commit, extends, read_shared))


def read_layers(
    content: bytes, source: str, commit: str | None, extends: str | None, read_shared: ReadShared | None
) -> list["Layer"]:
    # The validator and the reader that keeps lines take longer to import than a small verdict takes.
    from prjudge.policy.document import Document
    from prjudge.policy.layers import layers

    shared = (
        Document(_read(extends, "--extends takes a policy's file"), extends) if extends is not None else None
    )
    return layers(Document(content, source), commit, shared, read_shared)


def policy_of(layers: Sequence["Layer"]) -> Policy:
    policy, *below = (build_policy(rules, document.source, commit) for document, commit, rules in layers)
    if not below:
        return policy
    # The shared policy may lie in this very repository.
    source = below[0].stamp.source
    path = source.partition("@")[0].split("/", 2)[-1] if below[0].stamp.commit else os.path.normpath(source)
    steering = (f"/{path}",) if re.fullmatch(r"[\w.-]+(/[\w.-]+)*", path) else ()
    return policy._replace(
        stamp=policy.stamp._replace(shared=below[0].stamp), steering=policy.steering + steering
    )


def build_policy(data: dict[str, Any], source: str, commit: str | None = None) -> Policy:
    def frozen(section: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(value) if isinstance(value, list) else value for key, value in section.items()}

    def areas(kind: str) -> tuple[Area, ...]:
        return tuple(_with_reason_id(Area(name, **frozen(area))) for name, area in data[kind].items())

    fields: dict[str, Any] = frozen(data) | {
        "stamp": PolicyStamp(source, commit, _hash(data)),
        "protected": areas("protected"),
        "critical": areas("critical"),
        "teams": frozen(data["teams"]),
        "dependencies": Dependencies(**frozen(data["dependencies"])),
        "limits": Limits(**data["limits"]),
        "thresholds": Thresholds(**data["thresholds"]),
        "model": ModelPolicy(**frozen(data["model"])),
        "clearing": Clearing(**frozen(data["clearing"])),
        "review": ReviewPolicy(**data["review"]),
    }
    return Policy(**{name: fields[name] for name in Policy._fields})


def _with_reason_id(area: Area) -> Area:
    if area.reason == bundled("default")["protected"].get(area.name, {}).get("reason"):
        return area._replace(reason_id=f"area-{area.name}")
    return area._replace(reason_id="area-unexplained") if area.reason == Area("").reason else area


def _hash(data: dict[str, Any]) -> str:
    """Of the rules in effect, so that comments, layout, order and examples do not change it."""

    def canonical(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: canonical(item) for key, item in value.items() if item != []}
        if isinstance(value, list):
            return sorted(set(value))
        return float(value) if type(value) is int else value

    return hashlib.sha256(
        json.dumps(canonical(data | {"examples": [], "unlocked": []}), sort_keys=True).encode()
    ).hexdigest()

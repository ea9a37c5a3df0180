"""Find the policy and lay it over the bundled defaults."""

import hashlib
import json
from typing import Any

from prjudge.errors import PolicyError
from prjudge.git.repository import Entry, Repository
from prjudge.policy import Area, Clearing, Dependencies, Limits, ModelPolicy, Policy, ReviewPolicy, Thresholds
from prjudge.policy.bundled import BUNDLED, bundled, laid_over_bundled
from prjudge.policy.places import RULE_FOLDERS, is_codeowners_path, is_policy_path, policy_among
from prjudge.verdict import PolicyStamp

MAX_POLICY_BYTES = 256 * 2**10


def load_policy(name: str | None, repository: Repository, commit: str) -> Policy:
    """The bundled policy or file that `name` gives, or else the one that the commit holds."""
    if name:
        return named_policy(name)
    path = policy_among(rule_files(repository, commit))
    if path is None:
        return named_policy("default")
    content = repository.files(commit, [path], MAX_POLICY_BYTES)[path]
    if content is None:
        raise PolicyError(f"{path} must be a regular file of at most 256 KiB")
    return parse_policy(content, path, commit)


def rule_files(repository: Repository, commit: str) -> dict[str, Entry]:
    """Every policy and CODEOWNERS of the commit. While this stays the same, so do its rules."""
    root = repository.folders(commit, [""]).get("", {})
    folders = repository.folders(commit, [name for name in root if name.lower() in RULE_FOLDERS])
    entries = root | {f"{up}/{name}": entry for up in folders for name, entry in folders[up].items()}
    return {
        path: entry for path, entry in entries.items() if is_policy_path(path) or is_codeowners_path(path)
    }


def named_policy(name: str) -> Policy:
    if name in BUNDLED:
        return build_policy(bundled(name), name)
    return parse_policy(read_policy_file(name), name)


def read_policy_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_POLICY_BYTES + 1)
    except OSError as error:
        raise PolicyError(f"{path}: {error.strerror}: --policy takes a file, default or strict") from None
    if len(content) > MAX_POLICY_BYTES:
        raise PolicyError(f"{path} is over 256 KiB, which is too large for a policy")
    return content


def parse_policy(content: bytes, source: str, commit: str | None = None) -> Policy:
    """Raises PolicyError with the file, the line and the fix."""
    if all(line.lstrip()[:1] in (b"", b"#") for line in content.splitlines()) and content.isascii():
        return build_policy(bundled("default"), source, commit)
    from prjudge.policy.document import Document
    from prjudge.policy.validate import validated

    return build_policy(laid_over_bundled(validated(Document(content, source))), source, commit)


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

    return hashlib.sha256(json.dumps(canonical(data | {"examples": []}), sort_keys=True).encode()).hexdigest()

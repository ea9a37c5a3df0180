"""Files that steer tools, and files that the model may not see. No edit to one is too small for a person."""

import posixpath
from collections.abc import Iterator

from prjudge.change import Change, ChangedFile, Side
from prjudge.credentials import may_hold_secrets
from prjudge.dependencies import routine_files
from prjudge.filekinds import is_doc
from prjudge.policy import Policy
from prjudge.policy.paths import matching_glob
from prjudge.policy.places import is_policy_path
from prjudge.verdict import Message, Reason

_FORGE_FOLDERS = (".github", ".gitea", ".forgejo")
# What makes a folder a skill or a plugin, and the folders beside it from which an agent loads the rest.
_BUNDLES = {
    "SKILL.md": ("scripts", "references", "assets"),
    ".claude-plugin/": ("agents", "commands", "hooks", "output-styles", "skills"),
}


def steering_files(change: Change, policy: Policy) -> list[Reason]:
    reasons = []
    for file in change.files:
        for side in reversed(file.sides):
            if message := fixed_role(side, policy) or _listed_role(side.path, change, policy):
                reasons.append(Reason("steering-file", side.path, message))
                break
    return reasons


def hidden_paths(change: Change, policy: Policy) -> list[Reason]:
    return [reason for file in change.files if (reason := why_hidden(file, policy))]


def why_hidden(file: ChangedFile, policy: Policy) -> Reason | None:
    """The objection to a changed file whose diff the model may not see."""
    for side in reversed(file.sides):
        if policy.model.hides(side.path):
            return Reason("hidden-path", side.path, Message("hidden-by-policy"))
        if may_hold_secrets(side.path, side.text or ""):
            return Reason("hidden-path", side.path, Message("hidden-secrets"))
    return None


def fixed_role(side: Side, policy: Policy) -> Message | None:
    """What this file steers, if it is one that no policy can unprotect."""
    path = side.path.lower()
    name = path.rpartition("/")[2]
    # A policy named by --policy may lie in the repository too.
    if is_policy_path(side.path) or ("." in name and f"/{policy.stamp.source}".endswith(f"/{side.path}")):
        return Message("steers-policy")
    if name == "codeowners":
        return Message("steers-owners")
    if name == ".gitattributes":
        return Message("steers-git")
    if _can_run_an_action(path) and ("prjudge" in path or "prjudge" in (side.text or "").lower()):
        return Message("steers-prjudge")
    return None


def _can_run_an_action(path: str) -> bool:
    top, _, rest = path.partition("/")
    is_workflow = rest.startswith("workflows/") and rest.endswith((".yml", ".yaml"))
    in_forge_folder = top in _FORGE_FOLDERS and (is_workflow or rest.startswith("actions/"))
    return in_forge_folder or path.rpartition("/")[2] in ("action.yml", "action.yaml")


def _listed_role(path: str, change: Change, policy: Policy) -> Message | None:
    if glob := matching_glob(policy.steering, path):
        return Message("steers-listed", glob=glob)
    loader = next((found for found in loaders(path, change) if matching_glob(policy.steering, found)), None)
    sources = (reference.source for reference in change.references.get(path, ()) if reference.how == "loads")
    loader = loader or next(sources, None)
    return Message("steers-loaded", loader=loader) if loader else None


def loaders(path: str, change: Change) -> Iterator[str]:
    """The skills and plugins that bring this file to an agent."""
    parts = path.split("/")
    is_text = is_doc(path)
    for depth in range(len(parts)):
        folder = "/".join(parts[:depth])
        for marker, loaded in _BUNDLES.items():
            # Outside skills/, a skill may share its folder with the program that it describes.
            owns_it = marker == "SKILL.md" and depth and (is_text or "skills" in parts[:depth])
            if marker in change.folders.get(folder, ()) and (owns_it or parts[depth] in loaded):
                yield posixpath.join(folder, marker).rstrip("/")


def referenced_files(change: Change, policy: Policy) -> list[Reason]:
    """What a manifest runs or applies is part of it, and a chain that we lost may lead to any file."""
    reasons = [
        Reason("unfollowed-reference", path, Message("reference-unread")) for path in change.unfollowed
    ]
    manifests = {}
    for file in change.files:
        found = (each for path in file.paths for each in change.references.get(path, ()))
        if source := next((each.source for each in found if each.how == "runs"), None):
            manifests[file.path] = source
    # A script that Gradle applies is often where the versions are, and a bump there is like any other.
    bumps = routine_files(change, policy) if manifests else frozenset()
    return reasons + [
        Reason("dependency-script", path, Message("reference-runs", manifest=source))
        for path, source in manifests.items()
        if path not in bumps
    ]

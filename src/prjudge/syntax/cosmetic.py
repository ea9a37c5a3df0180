"""Edits in a protected area that are slight enough for the model to judge."""

import re
from typing import TYPE_CHECKING

from prjudge.change import ChangedFile
from prjudge.policy import Policy
from prjudge.policy.paths import matching_glob
from prjudge.syntax.inert import edited_in_place
from prjudge.syntax.languages import language_of

if TYPE_CHECKING:
    from prjudge.syntax.yaml import Scalar

_VERSION = r"v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})"


def passes_in_protected_area(file: ChangedFile, policy: Policy) -> bool:
    """Whether only comments and layout changed, or the versions of Actions that the policy names."""
    texts = edited_in_place(file)
    if texts is None:
        return False
    if language := language_of(file.path):
        # This spares most stops the parser, which would double their time.
        if _has_new_word(*texts) or _has_new_word(*reversed(texts)):
            return False
        from prjudge.syntax.equality import read_alike

        return bool(read_alike(language, *texts, documentation_counts=False))
    if file.path.lower().endswith((".yml", ".yaml")):
        from prjudge.syntax.yaml import same_documents

        return same_documents(*texts, lambda old, new: _is_named_bump(old, new, policy))
    return False


def _has_new_word(old: str, new: str) -> bool:
    """Whether the new text has a word that the old one lacks, away from all that may be a comment."""
    code = re.sub(r"(?://|#).*|/\*(?s:.*?)(?:\*/|\Z)|=begin(?s:.*?)(?:\n=end.*|\Z)", " ", new)
    return not set(re.findall(r"\w+", code)) <= set(re.findall(r"\w+", old))


def _is_named_bump(old: "Scalar", new: "Scalar", policy: Policy) -> bool:
    match new.path:
        case ("jobs", _, "steps", "-", "uses") | ("jobs", _, "uses") | ("runs", "steps", "-", "uses"):
            action = new.value.partition("@")[0]
        case _:
            return False
    # A repository's name covers the Actions in its folders.
    names = (action, "/".join(action.split("/")[:2]))
    if action != old.value.partition("@")[0] or not any(matching_glob(policy.action_bumps, n) for n in names):
        return False
    (was_pinned, was), (is_pinned, now) = _version(old), _version(new)
    if not was or not now or was_pinned != is_pinned or len(now) < len(was):
        return False
    # Before 1.0, a minor version may break.
    fixed = 1 if was[0] else 2
    return now[:fixed] == was[:fixed] and now > was


def _version(uses: "Scalar") -> tuple[bool, tuple[int, ...]]:
    """Whether it is pinned to a commit, and its version: the tag, or the comment beside the commit."""
    ref = uses.value.partition("@")[2]
    pinned = bool(re.fullmatch("[0-9a-f]{40}", ref))
    comment = rf"\s+#\s*(?:tag=|pin@)?{_VERSION}(?:\s.*)?"
    found = re.fullmatch(comment, uses.rest_of_line) if pinned else re.fullmatch(_VERSION, ref)
    return pinned, tuple(map(int, found[1].split("."))) if found else ()

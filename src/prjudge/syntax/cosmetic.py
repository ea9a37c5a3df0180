"""Edits in a protected area that are slight enough for the model to judge."""

import re

from prjudge.change import ChangedFile
from prjudge.policy import Policy
from prjudge.syntax.actions import action_bumps
from prjudge.syntax.inert import edited_in_place
from prjudge.syntax.languages import language_of


def passes_in_protected_area(file: ChangedFile, policy: Policy) -> bool:
    """Whether only comments and layout changed, or the minor versions of Actions."""
    texts = edited_in_place(file)
    if texts is None:
        return False
    if language := language_of(file.path):
        # This spares most stops the parser, which would double their time.
        if _has_new_word(*texts) or _has_new_word(*reversed(texts)):
            return False
        from prjudge.syntax.equality import read_alike

        return bool(read_alike(language, *texts, documentation_counts=False))
    return action_bumps(file, policy) is not None


def _has_new_word(old: str, new: str) -> bool:
    """Whether the new text has a word that the old one lacks, away from all that may be a comment."""
    code = re.sub(r"(?://|#).*|/\*(?s:.*?)(?:\*/|\Z)|=begin(?s:.*?)(?:\n=end.*|\Z)", " ", new)
    return not set(re.findall(r"\w+", code)) <= set(re.findall(r"\w+", old))

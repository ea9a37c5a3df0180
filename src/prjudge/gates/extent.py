"""Stops that concern how much a change holds, and where it would land."""

from prjudge.change import Change
from prjudge.dependencies import is_summarised
from prjudge.policy import Policy
from prjudge.verdict import Message, Reason


def too_large(change: Change, policy: Policy) -> list[Reason]:
    limits = policy.limits
    if len(change.files) >= limits.files:
        message = Message("too-many-files", paths=len(change.files), limit=limits.files)
    elif not change.contents_read:
        message = Message("too-large-to-read", limit=limits.diff_bytes)
    else:
        size = sum(len(file.patch.encode()) for file in change.files if not is_summarised(file, change))
        if size <= limits.diff_bytes:
            return []
        message = Message("diff-too-large", size=size, limit=limits.diff_bytes)
    return [Reason("too-large", None, message)]


def lines_to_read(change: Change) -> int:
    """The size of the change as the model meets it."""
    return sum(file.lines_changed for file in change.files if not is_summarised(file, change))


def empty_change(change: Change, policy: Policy) -> list[Reason]:
    if change.files:
        return []
    message = Message("only-uncommitted") if change.uncommitted else Message("nothing-differs")
    return [Reason("empty-change", None, message)]


def moved_on_base(change: Change, policy: Policy) -> list[Reason]:
    return [
        Reason("moved-on-base", file.old.path, Message("base-moved-it"))
        for file in change.files
        if file.gone_from_base and file.old and file.new
    ]

"""Ask the dependency gate about files given as text."""

import difflib

from prjudge.change import REGULAR, Change, ChangedFile, Side
from prjudge.dependencies import lock_summary
from prjudge.gates.dependencies import dependency_changes
from prjudge.policy.load import named_policy

DEFAULT = named_policy("default")


def between(base, head):
    """Files that are the same on both sides become companions."""
    files = tuple(
        ChangedFile(
            *(Side(path, REGULAR, "", side[path]) if path in side else None for side in (base, head)),
            _patch(base.get(path) or "", head.get(path) or ""),
        )
        for path in sorted({*base, *head})
        if base.get(path) != head.get(path)
    )
    companions = {path: text for path, text in head.items() if base.get(path) == text}
    return Change("base", "head", files, folders={"": frozenset(head)}, companions=companions)


def _patch(old, new):
    """As git would write it, for files too small to be worth a process."""
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="")
    return "".join(f"{line}\n" for line in list(lines)[2:])


def reasons(base, head, policy=DEFAULT):
    return dependency_changes(between(base, head), policy)


def rules(base, head, policy=DEFAULT):
    """The rules that object, without their common prefix."""
    found = reasons(base, head, policy)
    return " ".join(sorted({reason.rule.removeprefix("dependency-") for reason in found}))


def summary(base, head):
    change = between(base, head)
    return "\n".join(filter(None, (lock_summary(file, change) for file in change.files)))


def edited(files, old, new, count=-1):
    """With a replacement made in the first file."""
    path = next(iter(files))
    assert old in files[path]
    return files | {path: files[path].replace(old, new, count)}

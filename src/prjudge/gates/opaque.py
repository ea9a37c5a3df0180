"""What a diff does not show."""

from prjudge.change import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, Change, ChangedFile, Side
from prjudge.policy import Policy
from prjudge.syntax.assets import binary_fault
from prjudge.verdict import Reason

_LFS_STARTS = tuple(
    f"version {address}"
    for address in (
        "https://git-lfs.github.com/spec/",
        "https://hawser.github.com/spec/",
        "http://git-media.io/",
    )
)


def special_modes(change: Change, policy: Policy) -> list[Reason]:
    reasons = []
    for file in change.files:
        modes = [side.mode for side in file.sides]
        checks = (
            (SYMLINK in modes, "symlink", "it is a symbolic link, and what it leads to is not in the diff"),
            (SUBMODULE in modes, "submodule", "it is a submodule, whose code is not in the diff"),
            (modes == [REGULAR, EXECUTABLE], "made-executable", "the file becomes executable"),
        )
        reasons += [Reason(rule, file.path, message) for stopped, rule, message in checks if stopped]
    return reasons


def unreadable_files(change: Change, policy: Policy) -> list[Reason]:
    return [reason for file in change.files if (reason := _unreadable(file, policy))]


def _unreadable(file: ChangedFile, policy: Policy) -> Reason | None:
    if any(side.mode in (SYMLINK, SUBMODULE) for side in file.sides):
        return None
    for side in reversed(file.sides):
        if side.text is not None and side.text[:1024].lstrip().startswith(_LFS_STARTS):
            return Reason("lfs-pointer", side.path, "its content is in Git LFS, and not in the diff")
        if fault := _fault(side, policy):
            before = file.new and side is file.old
            return Reason("unreadable-file", side.path, f"before the change, {fault}" if before else fault)
    texts = [side.text if side else "" for side in (file.old, file.new)]
    if not file.patch and None not in texts and texts[0] != texts[1]:
        return Reason("unreadable-file", file.path, "git gave no diff for it")
    if None in texts and any(texts):
        return Reason("unreadable-file", file.path, "it changes between text and binary, so it has no diff")
    return None


def _fault(side: Side, policy: Policy) -> str | None:
    if side.text is not None:
        return None
    if side.binary is None:
        return f"it could not be read whole: it is missing, or over {policy.limits.file_bytes:,} bytes"
    return binary_fault(side, policy)

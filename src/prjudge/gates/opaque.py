"""What a diff does not show."""

from prjudge.change import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, Change, ChangedFile, Side
from prjudge.policy import Policy
from prjudge.syntax.assets import binary_fault
from prjudge.verdict import Message, Reason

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
        if SYMLINK in modes:
            reasons.append(Reason("symlink", file.path, Message("is-symlink")))
        if SUBMODULE in modes:
            reasons.append(Reason("submodule", file.path, Message("is-submodule")))
        if modes == [REGULAR, EXECUTABLE]:
            reasons.append(Reason("made-executable", file.path, Message("becomes-executable")))
    return reasons


def unreadable_files(change: Change, policy: Policy) -> list[Reason]:
    return [reason for file in change.files if (reason := _unreadable(file, policy))]


def _unreadable(file: ChangedFile, policy: Policy) -> Reason | None:
    if any(side.mode in (SYMLINK, SUBMODULE) for side in file.sides):
        return None
    for side in reversed(file.sides):
        if side.text is not None and side.text[:1024].lstrip().startswith(_LFS_STARTS):
            return Reason("lfs-pointer", side.path, Message("is-in-lfs"))
        if fault := _fault(side, policy):
            before = file.new and side is file.old
            return Reason(
                "unreadable-file", side.path, Message("before-the-change", fault=fault) if before else fault
            )
    texts = [side.text if side else "" for side in (file.old, file.new)]
    if not file.patch and None not in texts and texts[0] != texts[1]:
        return Reason("unreadable-file", file.path, Message("has-no-diff"))
    if None in texts and any(texts):
        return Reason("unreadable-file", file.path, Message("text-and-binary"))
    return None


def _fault(side: Side, policy: Policy) -> Message | None:
    if side.text is not None:
        return Message("holds-a-nul") if "\0" in side.text and not policy.skip_needless_stops else None
    if side.binary is None:
        return Message("not-read-whole", limit=policy.limits.file_bytes)
    return binary_fault(side, policy)

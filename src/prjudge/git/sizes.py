"""Whether a change is too large, told from sizes where they suffice, and without asking git for the diff."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from prjudge.change import SUBMODULE, ChangedFile, Side
from prjudge.dependencies.formats import format_of
from prjudge.filekinds import suffix_of
from prjudge.git.moves import MEDIA_SUFFIXES
from prjudge.git.repository import MAX_TOTAL_BYTES, Repository
from prjudge.policy import Limits

# Up to here a change is simply read, so that all its reasons are found.
ALWAYS_READ_BYTES = 2 * 2**20
# An image has no diff and a lock file's is summarised, so these may change by more than `limits.diff_bytes`.
MEDIA_BYTES, LOCK_BYTES = 32 * 2**20, 6 * 2**20
_BATCH_BYTES, _WINDOW_BYTES = 8 * 2**20, 2**19


def too_large_to_read(
    repository: Repository,
    listed: Sequence[ChangedFile],
    limits: Limits,
    may_be_moved: Callable[[str, str], bool],
) -> bool:
    """`listed` has each move as a deletion and an addition."""
    blobs = [side.blob for file in listed for side in file.sides if side.mode != SUBMODULE]
    sizes = {blob: size for blob, size in repository.sizes(blobs).items() if size <= limits.file_bytes}
    # The others are never read, and stop the change themselves.
    readable = [file for file in listed if all(side.blob in sizes for side in file.sides)]
    if sum(_bytes_to_read(file, sizes) for file in readable) <= ALWAYS_READ_BYTES:
        return False
    if sum(sizes.values()) > MAX_TOTAL_BYTES:
        return True

    files = _with_likely_moves(readable, sizes, may_be_moved)
    room = {
        "text": limits.diff_bytes,
        "lock": max(LOCK_BYTES, limits.diff_bytes),
        "media": max(MEDIA_BYTES, limits.diff_bytes),
    }
    for file in files:
        is_media = _kind(file) == "media"
        room[_kind(file)] -= _bytes_to_read(file, sizes) if is_media else abs(_growth(file, sizes))
    if min(room.values()) < 0:
        return True

    # A file may be rewritten and keep its size, and text may be named like an image.
    unsure = [file for file in files if _kind(file) == "media" or (file.old and file.new)]
    return any(_overflows(repository, batch, room) for batch in _batches(unsure, sizes))


def _overflows(repository: Repository, files: Sequence[ChangedFile], room: dict[str, int]) -> bool:
    """Take from `room` what these files' diffs hold beyond their growth."""
    contents = repository.blobs(side.blob for file in files for side in file.sides)
    for file in files:
        old, new = (contents.get(side.blob, b"") if side else b"" for side in (file.old, file.new))
        kind = _kind(file)
        if kind == "media":
            if is_binary(old) or is_binary(new):
                continue
            kind = "text"
            room[kind] -= abs(len(new) - len(old))
        # Beyond the growth, each byte that goes is matched by one that comes.
        shorter, longer = sorted((old, new), key=len)
        room[kind] -= 2 * _bytes_not_kept(shorter, longer, room[kind])
        if room[kind] < 0:
            return True
    return False


def is_binary(content: bytes) -> bool:
    """As git sees it."""
    return b"\0" in content[:8000]


def _kind(file: ChangedFile) -> str:
    known = format_of(file.path)
    # A new lock file needs a person anyway.
    if known and known.kind in ("lock", "list") and file.old:
        return "lock"
    return "media" if suffix_of(file.path) in MEDIA_SUFFIXES else "text"


def _bytes_to_read(file: ChangedFile, sizes: Mapping[str, int]) -> int:
    return sum(sizes[side.blob] for side in file.sides)


def _growth(file: ChangedFile, sizes: Mapping[str, int]) -> int:
    return (sizes[file.new.blob] if file.new else 0) - (sizes[file.old.blob] if file.old else 0)


def _with_likely_moves(
    files: Sequence[ChangedFile], sizes: Mapping[str, int], may_be_moved: Callable[[str, str], bool]
) -> list[ChangedFile]:
    """Pair by content, then by name, then by size. Files whose content stays as it was are left out."""
    gone = [file.old for file in files if file.old and not file.new]
    come = [file.new for file in files if file.new and not file.old]

    def distance(pair: tuple[Side, Side]) -> tuple[bool, bool, int]:
        old, new = pair
        renamed = old.path.rpartition("/")[2] != new.path.rpartition("/")[2]
        return old.blob != new.blob, renamed, abs(sizes[old.blob] - sizes[new.blob])

    paired = [file for file in files if file.old and file.new]
    taken: set[str] = set()
    for old, new in sorted(((old, new) for old in gone for new in come), key=distance):
        if old.path not in taken and new.path not in taken and may_be_moved(old.path, new.path):
            taken |= {old.path, new.path}
            paired.append(ChangedFile(old, new))
    alone = [file for file in files if len(file.sides) == 1 and file.path not in taken]
    return [file for file in paired if file.sides[0].blob != file.sides[1].blob] + alone


def _batches(files: Sequence[ChangedFile], sizes: Mapping[str, int]) -> Iterator[list[ChangedFile]]:
    """The largest files first, since they are the likeliest to settle it."""
    batch: list[ChangedFile] = []
    weight, most = 0, ALWAYS_READ_BYTES
    for file in sorted(files, key=lambda file: -_bytes_to_read(file, sizes)):
        batch.append(file)
        weight += _bytes_to_read(file, sizes)
        if weight >= most:
            yield batch
            batch, weight, most = [], 0, min(2 * most, _BATCH_BYTES)
    if batch:
        yield batch


def _bytes_not_kept(shorter: bytes, longer: bytes, room: int) -> int:
    """No more than the bytes of `shorter`'s lines that a diff shows, if that diff fits in `room`.

    In such a diff no kept line shifts further than `reach`, so each window is looked for only nearby.
    """
    reach = len(longer) - len(shorter) + room
    lost = start = 0
    while start < len(shorter) and 2 * lost <= room:
        end = _line_end(shorter, start + _WINDOW_BYTES)
        window, at = shorter[start:end], longer.rfind(b"\n", 0, max(start - reach, 0)) + 1
        if longer.find(window, at, end + reach) < 0:
            lines = window.removesuffix(b"\n").split(b"\n")
            missing = set(lines)
            while at < min(end + reach, len(longer)):
                until = _line_end(longer, at + _WINDOW_BYTES)
                missing.difference_update(longer[at:until].split(b"\n"))
                at = until
            lost += sum(len(line) + 1 for line in lines if line in missing)
        start = end
    return lost


def _line_end(text: bytes, offset: int) -> int:
    return text.find(b"\n", offset) + 1 or len(text)

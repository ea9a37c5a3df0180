"""Images and fonts that a policy lets through, if their bytes are what their names say."""

from collections.abc import Callable

from prjudge.change import Side
from prjudge.filekinds import suffix_of
from prjudge.policy import Policy
from prjudge.policy.paths import matching_glob
from prjudge.verdict import Message

# A zip archive is read from its end, so it works just as well behind an image.
_ZIP_END, _ZIP_REACH = b"PK\x05\x06", 2**16 + 22


def _is_jpeg(data: bytes) -> bool:
    return data.startswith(b"\xff\xd8\xff") and data.rstrip(b"\0").endswith(b"\xff\xd9")


def _is_sfnt(data: bytes) -> bool:
    tables = data[12 : 12 + 16 * int.from_bytes(data[4:6])]
    tags = {tables[at : at + 4] for at in range(0, len(tables), 16)}
    return data.startswith((b"\0\1\0\0", b"OTTO", b"true")) and {b"cmap", b"name"} <= tags


def _is_icon(data: bytes) -> bool:
    entries = range(6, 6 + 16 * int.from_bytes(data[4:6], "little"), 16)
    ends = (_little(data, at + 8) + _little(data, at + 12) for at in entries)
    return data.startswith(b"\0\0\1\0") and max(ends, default=0) == len(data)


def _little(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


_FORMATS: dict[str, Callable[[bytes], bool]] = {
    "png": lambda data: data.startswith(b"\x89PNG\r\n\x1a\n") and data.endswith(b"IEND\xaeB`\x82"),
    "jpg": _is_jpeg,
    "jpeg": _is_jpeg,
    "gif": lambda data: data.startswith((b"GIF87a", b"GIF89a")) and data.endswith(b"\0;"),
    "webp": lambda data: data[:4] + data[8:12] == b"RIFFWEBP" and _little(data, 4) + 8 == len(data),
    "avif": lambda data: data[4:12] in (b"ftypavif", b"ftypavis"),
    "ico": _is_icon,
    "ttf": _is_sfnt,
    "otf": _is_sfnt,
    "woff": lambda data: data.startswith(b"wOFF") and int.from_bytes(data[8:12]) == len(data),
    "woff2": lambda data: data.startswith(b"wOF2") and int.from_bytes(data[8:12]) == len(data),
}


def is_image_or_font(path: str) -> bool:
    return suffix_of(path) in _FORMATS


def binary_fault(side: Side, policy: Policy) -> Message | None:
    """Why this file, which is not text, may not go on to the model."""
    data, suffix = side.binary or b"", suffix_of(side.path)
    if not is_image_or_font(side.path):
        return Message("asset-binary" if b"\0" in data else "asset-not-utf8")
    if not matching_glob(policy.assets, side.path):
        return Message("asset-unlisted")
    if not _FORMATS[suffix](data) or _ZIP_END in data[-_ZIP_REACH:]:
        return Message("asset-false", suffix=suffix)
    return None

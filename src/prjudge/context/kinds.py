"""What a file is, going by its path and its look: this decides whether it is worth a model's tokens."""

import re
from collections.abc import Iterable
from enum import Enum


class Kind(Enum):
    SOURCE = "source"
    TEST = "test"
    # Configuration, schemas as data, and the one translation that code is written against.
    DATA = "data"
    PROSE = "prose"
    # Lock files, vendored and generated code, recordings, other translations and media.
    BULK = "bulk"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BULK_ENDINGS = _words("""
    png jpg jpeg gif ico icns webp avif bmp tif tiff psd svg pdf ttf otf eot woff woff2 mp3 mp4 ogg wav webm
    mov zip gz tgz bz2 xz 7z jar aar war class pyc so dll dylib exe a o bin wasm db sqlite mo po pot xlf xliff
    map snap lock lockb sum log csv tsv jsonl ndjson ipynb patch diff golden pbxproj har
""")
_BULK_FOLDERS = _words("""
    vendor vendored vendors node_modules bower_components third_party thirdparty third-party 3rdparty pods
    carthage .yarn dist generated __generated__ __snapshots__ cassettes vcr_cassettes testdata
""")
_BULK_NAME = re.compile(
    r"[.-]min\.|\.(bundle|pb|gen|g|designer|freezed)\.|_pb2|_gen\.|[._-]generated\.|^generated[._]|[.-]lock\."
    r"|^(changelog|changes|history|authors|contributors|license|licence|notice)(\.(md|rst|txt))?$"
)
_TRANSLATION_FOLDERS = _words("locale locales i18n l10n lang langs languages translation translations intl")
_LANGUAGE_TAG = re.compile(r"(?:^|[/._-])([a-z]{2,3})(?:[_-][a-z0-9]{2,4})?(?=[./])")
_TEST_FOLDERS = _words("test tests spec specs __tests__ __mocks__ mocks e2e cypress fixtures androidtest")
_TEST_NAME = re.compile(r"^test_|^conftest\.|[._-](test|tests|spec|stories)\.|[a-z0-9](Test|Tests|Spec|IT)\.")
_PROSE_ENDINGS = _words("md mdx markdown rst txt adoc asciidoc")
_DATA_ENDINGS = _words("json json5 jsonc yml yaml toml ini cfg conf xml plist properties strings resx arb")


def ending(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def kind_of(path: str) -> Kind:
    lowered, name, suffix = path.lower(), path.rpartition("/")[2], ending(path)
    folders = lowered.split("/")[:-1]
    if suffix in _BULK_ENDINGS or not _BULK_FOLDERS.isdisjoint(folders) or _BULK_NAME.search(name.lower()):
        return Kind.BULK
    if not _TEST_FOLDERS.isdisjoint(folders) or _TEST_NAME.search(name):
        return Kind.TEST
    if suffix in _PROSE_ENDINGS:
        return Kind.PROSE
    return Kind.DATA if suffix in _DATA_ENDINGS else Kind.SOURCE


def nearest_first(paths: Iterable[str], changed: Iterable[str]) -> list[str]:
    """Source before the rest, and within a kind those that share the most folders with a changed file."""
    leading = {path[: found.end()] for path in changed for found in re.finditer("/", path)}
    order = {kind: index for index, kind in enumerate(Kind)}

    def distance(path: str) -> tuple[int, int, str]:
        shared = sum(path[: found.end()] in leading for found in re.finditer("/", path))
        return order[kind_of(path)], -shared, path

    return sorted(paths, key=distance)

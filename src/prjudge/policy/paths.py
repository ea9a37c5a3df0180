"""Match paths by glob and by whole word, in any letter case."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any


def matching_glob(globs: Sequence[str], path: str) -> str | None:
    """The first glob that matches the whole path."""
    lowered = path.lower()
    # Compiling a glob is slow, and most are ruled out by a plain substring.
    return next((glob for glob in globs if _literal(glob) in lowered and _compiled(glob).match(path)), None)


def matching_word(words: Sequence[str], path: str) -> str | None:
    """The first word or phrase that stands whole in the path, in any naming style."""
    spaced = _spaced(path)
    return next((word for word in words if _spaced(word) in spaced), None)


@cache
def _literal(glob: str) -> str:
    """The longest run that every matching path must hold."""
    plain = re.sub(r"[\[{].*[\]}]|\\.", "*", glob)
    return max(re.findall(r"[A-Za-z0-9._-]+", plain), key=len, default="").lower()


@cache
def _compiled(glob: str) -> Any:
    from wcmatch import glob as wc

    return wc.compile(glob, flags=wc.GLOBSTAR | wc.DOTGLOB | wc.BRACE | wc.IGNORECASE | wc.FORCEUNIX)


@lru_cache(maxsize=4096)
def _spaced(name: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\x00-\x7f]+", name)
    return f" {' '.join(words).lower()} "

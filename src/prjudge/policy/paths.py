"""Match paths by glob and by whole word, in any letter case."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import bracex

from prjudge.filekinds import name_words

MAX_ALTERNATIVES = 256


def matching_glob(globs: Sequence[str], path: str) -> str | None:
    """The first glob that covers the path.

    As in .gitignore, a name without a slash matches at any depth, and a folder covers all below it.
    """
    folded = _folded(path)
    # Compiling a glob is slow, and most are ruled out by a plain substring.
    for literal, glob in _with_literals(tuple(globs)):
        if literal in folded and _covers(glob, folded):
            return glob
    return None


def matching_word(words: Sequence[str], path: str) -> str | None:
    """A word or phrase that stands whole in the path, in any naming style, singular or plural."""
    if not words:
        return None
    joined, inside = _spellings(tuple(words))
    terms, spaced = _terms(path)
    if found := terms.intersection(joined):
        return joined[min(found)]
    return next((word for spelling, word in inside if spelling in spaced), None)


def glob_fault(glob: str) -> str | None:
    """Why this glob would not do what its writer expects."""
    bare = re.sub(r"\\[][{}*?!,\\]", "x", glob)
    parts = bare.removeprefix("./").strip("/").split("/")
    faults = (
        (glob != glob.strip() or not glob.isprintable(), "has a stray space or control character"),
        (bare.startswith("!"), "starts with !, which negates nothing here: use an area's `exclude`"),
        ("\\" in bare, "has a backslash: separate folders with /"),
        (
            bare.startswith("^") or bare.endswith("$") or "|" in bare or re.search(r"\w/\.[*+]$|\.\+", bare),
            "looks like a regular expression: use *, ** and {a,b}",
        ),
        (bare.count("{") != bare.count("}"), "has an unbalanced { or }"),
        (bare.count("[") != bare.count("]"), "has an unbalanced [ or ]"),
        (re.search(r", |^[^{]*,", bare), "has a comma outside {a,b}, or a space after one: list each glob"),
        (
            {"", ".", ".."}.intersection(parts),
            "has an empty, . or .. part: write it from the repository's root",
        ),
        (any(re.search(r"[^*]\*\*+[^*]", part) for part in parts), "has ** inside a name: write a/**/b"),
        (len(re.findall(r"\*+", bare)) > 6, "has more than 6 wildcards: split it up"),
    )
    if fault := next((message for found, message in faults if found), None):
        return fault
    try:
        _alternatives(glob)
    except bracex.ExpansionLimitException:
        return f"has more than {MAX_ALTERNATIVES} alternatives: split it up"
    return None


def _folded(text: str) -> str:
    # macOS stores accents and Japanese voicing marks apart from their letters.
    return unicodedata.normalize("NFC", text).lower()


@lru_cache(maxsize=256)
def _with_literals(globs: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(max(_literals(glob), key=len, default=""), glob) for glob in globs]


@cache
def _literals(glob: str) -> list[str]:
    """Text that every path under the glob holds."""
    return re.findall(r"[^*?/]+", re.sub(r"[\[{].*[\]}]|\\.|^\./", "*", _folded(glob)))


def _covers(glob: str, folded: str) -> bool:
    return all(literal in folded for literal in _literals(glob)) and any(
        all(literal in folded for literal in _literals(alternative)) and _compiled(alternative).match(folded)
        for alternative in _alternatives(glob)
    )


@cache
def _alternatives(glob: str) -> list[str]:
    return bracex.expand(glob, keep_escapes=True, limit=MAX_ALTERNATIVES)


@cache
def _compiled(glob: str) -> Any:
    from wcmatch import glob as wc

    body = _folded(glob).removeprefix("./").strip("/")
    body = re.sub(r"(?<![^/])\*\*+(?=[^/*])", "**/*", body)
    if "/" not in glob.rstrip("/"):
        body = f"**/{body}"
    # Brackets are a range, or part of a name such as app/[id]/page.tsx.
    readings = {body, re.sub(r"(?<!\\)([][])", r"\\\1", body)}
    ends = ("/**",) if glob.endswith("/") else ("", "/**")
    patterns = [reading + end for reading in readings for end in ends]
    return wc.compile(patterns, flags=wc.GLOBSTAR | wc.DOTGLOB | wc.FORCEUNIX)


@lru_cache(maxsize=256)
def _spellings(words: tuple[str, ...]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Each word's forms: those to look up among a path's terms, and those to find in its spaced text."""
    joined, inside = {}, []
    for word in words:
        if not "".join(word.split()).isascii():
            # Japanese and Chinese put nothing between words.
            inside.append((_unspaced(word), word))
            continue
        spaced = " ".join(name_words(word))
        for form in (spaced, _plural(spaced)):
            joined[form.replace(" ", "")] = word
            if not word.isalnum() or not (word.islower() or word.isupper()):
                inside.append((f" {form} ", word))
    return joined, inside


def _unspaced(text: str) -> str:
    return re.sub(r"[\s._-]", "", _folded(text))


def _plural(word: str) -> str:
    if len(word) < 3:
        return word
    if word.endswith("y") and word[-2] not in "aeou":
        return f"{word[:-1]}ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


@lru_cache(maxsize=1024)
def _terms(path: str) -> tuple[frozenset[str], str]:
    """The words of a path, and its text with spaces between them."""
    names = [
        [name] if re.fullmatch("[0-9a-f]{7,}", name) else name_words(name)
        for name in re.findall("[A-Za-z0-9]+", path)
    ]
    # Words with nothing between them also count together: OAuth, PayPal, k8s.
    runs = (name[at : at + size] for name in names for at in range(len(name)) for size in (1, 2, 3, 4))
    spaced = f" {' '.join(word for name in names for word in name)} "
    return frozenset(map("".join, runs)), spaced if path.isascii() else f"{spaced}/{_unspaced(path)}"

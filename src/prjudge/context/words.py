"""Names as they are compared: `company_name`, `companyName` and `company-name` are one word."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from prjudge.credentials import MASK
from prjudge.filekinds import name_words

# Spelled in small letters, without "_" and "-".
Word = bytes
Phrase = tuple[Word, ...]

_FOLD = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_SHORTEST, _LONGEST = 3, 80
# A minus sign, as in `size-1` or `total-net_price`, and not the hyphen of `price-tag`.
_MINUS = r"-(?=\d|[a-z]++(?:_[a-z]|[A-Z]))"
_MINUS_BYTES = re.compile(_MINUS.encode())
_NAME = re.compile(rf"(?:\w|(?!{_MINUS})-)+")
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]+")
_IMPORT = re.compile(r"\s*(?:import|from|use|using|require|#include|package)[ \t]")
_MEMBER = re.compile(r"\b\w++(?=([?&]?\.|::|->)(\w+))")
# Rarity weeds these out of a large repository, but in a small one every word is rare.
_GRAMMAR = """
    abstract and any are async await bool boolean break but can case catch char class const continue def defer
    dict div elif else elsif end enum err except export extends false final finally float for from fun func
    function has impl implements import instanceof int interface internal lambda len let list map mut new nil
    none not null number override package pass private protected pub public raise range require return self
    span static str string struct super switch that the then this throw throws true try type typeof undefined
    unless use using val var void was when while will with yield you
"""
_MEANINGLESS = frozenset(_GRAMMAR.encode().split())
_UNTELLING_STEMS = ("index", "init", "mod", "lib", "main")


def split(content: bytes) -> list[Word]:
    """Every word, at the speed that a whole repository needs."""
    return _MINUS_BYTES.sub(b" ", content).translate(_FOLD, b"_-").split()


def words(text: str) -> list[Word]:
    """The words that could say something about a change."""
    found = split(text.replace(MASK, " ").encode(errors="replace"))
    return list(filter(_is_meaningful, found))


def _is_meaningful(word: Word) -> bool:
    # An ellipsis or a dash is three bytes long, but no word.
    if not word.isascii() and not any(map(str.isalpha, word.decode(errors="replace"))):
        return False
    return _SHORTEST <= len(word) <= _LONGEST and word not in _MEANINGLESS and not word.isdigit()


def spelling(word: Word, text: str) -> str:
    """The word as this text writes it."""
    written = (name.strip("-") for name in _NAME.findall(text) if split(name.encode()) == [word])
    return next(written, word.decode(errors="replace"))


def parts(text: str) -> list[str]:
    """The singular plain words that names are made of: `featured_tags` has "featured" and "tag"."""
    return [part for name in _LETTERS_AND_DIGITS.findall(text) for part in _parts_of_name(name)]


# Code repeats its names.
@lru_cache(maxsize=2**15)
def _parts_of_name(name: str) -> tuple[str, ...]:
    found = (part for part in name_words(name) if len(part) >= _SHORTEST and not part.isdigit())
    return tuple(part.removesuffix("s") for part in found if part.encode() not in _MEANINGLESS)


def phrases(line: str) -> set[Phrase]:
    """Each three words in a row of a line of code, if two of them could say something."""
    if is_import(line):
        return set()
    found = split(line.encode(errors="replace"))
    runs = zip(found, found[1:], found[2:], strict=False)
    return {run for run in runs if sum(map(_is_meaningful, set(run))) >= 2}


def members(code: str) -> dict[Phrase, str]:
    """Each `order.total`, as it is written. Its two words say together what neither says alone."""
    written = (found[0] + found[1] + found[2] for found in _MEMBER.finditer(code))
    return {pair: text for text in written if len(pair := tuple(words(text.replace("->", ".")))) == 2}


def calls(line: str) -> list[Word]:
    """The functions that a line calls, and the components that it opens."""
    return words(" ".join(re.findall(r"\b\w+(?=!?\()|(?<=<)[A-Z]\w+", line)))


def open_call(lines: Sequence[str]) -> list[Word]:
    """The innermost call that these lines begin and do not end, so that the next line is its argument."""
    begun: list[str] = []
    for token in re.findall(r"\b\w+\(|[()]", "\n".join(lines)):
        if token == ")":
            del begun[-1:]
        else:
            begun.append(token)
    return words("".join(begun[-1:]))


def compounds(text: str) -> set[Word]:
    """The names made of several words, which two files seldom share by chance."""
    return {word for name in _NAME.findall(text) for word in _if_compound(name)}


@lru_cache(maxsize=2**15)
def _if_compound(name: str) -> tuple[Word, ...]:
    return tuple(words(name)) if sum(map(str.isalpha, name_words(name))) > 1 else ()


def file_name(path: str) -> str:
    """What other code calls this file: `user` for `user.rb`, `_user.html.erb` and `user/index.ts`."""
    folder, _, name = path.rpartition("/")
    stem = name.lstrip("._").partition(".")[0].rstrip("_")
    return folder.rpartition("/")[2] if stem in _UNTELLING_STEMS else stem


def is_import(line: str) -> bool:
    return _IMPORT.match(line) is not None


def imports(lines: Iterable[str]) -> Iterator[set[Word]]:
    """The words of each import, which may run over several lines in brackets."""
    statement, depth = set[Word](), 0
    for line in lines:
        if depth > 0 or is_import(line):
            statement.update(words(line))
            depth = max(0, depth + sum(map(line.count, "({")) - sum(map(line.count, ")}")))
            if not depth:
                yield statement
                statement = set()

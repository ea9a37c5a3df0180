"""Our own words in a review, in English or Japanese, and the phrases made of them."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

import yaml

from prjudge.render import escape
from prjudge.verdict import Note

_COLUMNS = ("en", "ja")
# A long review is rendered several times until it fits, and escaping is most of that work.
_prose = lru_cache(4096)(escape.prose)


@cache
def table() -> dict[str, list[str]]:
    words: dict[str, list[str]] = yaml.load((files(__package__) / "words.yml").read_bytes(), yaml.CSafeLoader)
    return words


def plain(note: Note) -> str:
    """In English and unescaped, for a message or a prompt."""
    return Words("en")(note.kind, ", ".join(note.names))


class Words:
    """`characters` cuts each untrusted text, and `names` each list."""

    def __init__(self, language: str, characters: int | None = None, names: int | None = None):
        self._column, self._characters, self._names = _COLUMNS.index(language), characters, names
        self.has_cut = False

    def __call__(self, key: str, *values: object) -> str:
        return table()[key][self._column].format(*values)

    def prose(self, text: str, in_table: bool = False) -> str:
        return _prose(self._cut(text), in_table)

    def code(self, text: str, in_table: bool = False) -> str:
        return escape.code(self._cut(text), in_table)

    def field(self, key: str, markdown: str) -> str:
        # With the colon inside, Markdown would not close the bold before a Japanese letter.
        return f"**{self(key)}**{self('colon')}{markdown}"

    def join(self, items: Sequence[str]) -> str:
        shown = list(items[: self._names])
        more = [self("more", len(items) - len(shown))] if len(shown) < len(items) else []
        return self("comma").join(shown + more) or self("none")

    def note(self, note: Note, in_table: bool = False) -> str:
        names = [name if name.isdecimal() else self.code(name, in_table) for name in note.names]
        return self(note.kind, self.join(names))

    def _cut(self, text: str) -> str:
        if self._characters is None or len(text) <= self._characters:
            return text
        self.has_cut = True
        return escape.shorten(text, self._characters)

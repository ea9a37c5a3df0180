"""The pieces of a review's Markdown: the catalogue's words, and untrusted text escaped and cut."""

import textwrap
from collections.abc import Sequence

from prjudge.render import escape
from prjudge.render.catalogue import words
from prjudge.verdict import Note


def plain(note: Note) -> str:
    """In English and unescaped, for a message or a prompt."""
    return words(f"review {note.kind}", names=note.names)


class Writer:
    """`characters` cuts each untrusted text, and `names` each list."""

    def __init__(self, language: str, characters: int | None = None, names: int | None = None):
        self._language, self._characters, self._names = language, characters, names
        self.has_cut = False

    def __call__(self, key: str, names: object = "", **arguments: str | int) -> str:
        return words(f"review {key}", self._language, names=str(names), **arguments)

    def prose(self, text: str, in_table: bool = False) -> str:
        return escape.prose(self._cut(text), in_table)

    def paragraphs(self, text: str, indent: int = 2) -> str:
        """For an item of a list, inside which a block of code stays one."""
        first, _, rest = escape.paragraphs(self._cut(text)).partition("\n")
        return f"{first}\n{textwrap.indent(rest, ' ' * indent)}" if rest else first

    def code(self, text: str, in_table: bool = False) -> str:
        return escape.code(self._cut(text), in_table)

    def field(self, key: str, markdown: str) -> str:
        # With the colon inside, Markdown would not close the bold before a Japanese letter.
        return f"**{self(key)}**{self('colon')}{markdown}"

    def some(self, items: Sequence[str]) -> list[str]:
        shown = list(items[: self._names])
        if len(shown) < len(items):
            shown.append(words("more", self._language, names=len(items) - len(shown)))
        return shown

    def join(self, items: Sequence[str]) -> str:
        return words("comma", self._language).join(self.some(items)) or self("none")

    def note(self, note: Note, in_table: bool = False) -> str:
        names = [name if name.isdecimal() else self.code(name, in_table) for name in note.names]
        return self(note.kind, self.join(names))

    def _cut(self, text: str) -> str:
        if self._characters is None or len(text) <= self._characters:
            return text
        self.has_cut = True
        return escape.shorten(text, self._characters)

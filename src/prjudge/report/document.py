"""The shape of a report or a comparison, and its form in a terminal. All strings here are plain text."""

import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from prjudge.render import escape

WIDTH = 100


class Mark(NamedTuple):
    """A row's bar, or with `interval` its dot and whiskers, on a scale of 0 to 1."""

    value: float
    tone: str
    interval: tuple[float, float] | None = None


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    marks: Sequence[Mark | None] = ()
    # The columns of words. The others are figures, set to the right.
    words: tuple[int, ...] = (0,)
    # Every row is shown, however many there are.
    whole: bool = False


class Card(NamedTuple):
    title: str
    text: str
    policy_lines: Sequence[str]
    # Those that show its changes in the page's table.
    filters: Mapping[str, str]


class Cards(NamedTuple):
    cards: Sequence[Card]


class Series(NamedTuple):
    name: str
    tone: str
    # (x, y, label), both from 0 to 1. A labelled point gets a dot.
    points: Sequence[tuple[float, float, str]]


class Chart(NamedTuple):
    x_title: str
    y_title: str
    series: Sequence[Series]


class Section(NamedTuple):
    title: str
    # A string is a paragraph. Only the page shows a chart, so a table carries its figures.
    blocks: Sequence[str | Table | Chart | Cards]


class Tile(NamedTuple):
    figure: str
    meaning: str


class Document(NamedTuple):
    title: str
    about: str
    caveats: Sequence[str]
    sections: Sequence[Section]
    tiles: Sequence[Tile] = ()


def percent(part: float, whole: float = 1) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "not known"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('x') else 's'}"


def to_text(document: Document, most_rows: int | None = None) -> str:
    lines = [document.title, *_wrap(document.about, "")]
    for caveat in document.caveats:
        lines += _wrap(f"note: {caveat}", "")
    for section in document.sections:
        lines += ["", section.title]
        for block in section.blocks:
            if isinstance(block, Table):
                lines += [*_table(block, None if block.whole else most_rows), ""]
            elif isinstance(block, Cards):
                lines += [line for card in block.cards for line in _card(card)]
            elif isinstance(block, str):
                lines += [*_wrap(block, "  "), ""]
        lines.pop()
    return "\n".join(escape.line(line).rstrip() for line in lines)


def _wrap(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _card(card: Card) -> list[str]:
    return [
        f"  {card.title}",
        *_wrap(card.text, "    "),
        *(f"      {line}" for line in card.policy_lines),
        "",
    ]


def _table(table: Table, most_rows: int | None) -> Iterator[str]:
    rows = [[escape.line(cell) for cell in row] for row in (table.head, *table.rows[:most_rows])]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = enumerate(zip(row, gaps, strict=True))
        yield "  " + "  ".join(
            cell + gap if index in table.words else gap + cell for index, (cell, gap) in cells
        )
    if hidden := len(table.rows) - len(rows) + 1:
        yield f"  and {hidden:,} more"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)

"""Cut a schema at its top-level definitions, so that those in both versions of a file are parsed once."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from prjudge.syntax.schema import SchemaError
from prjudge.verdict import Message

_MAX_DEPTH = 40
Parsed = TypeVar("Parsed")


class Pieces(Generic[Parsed]):
    """`budget` is how many characters may be parsed for one change."""

    def __init__(self, parse: Callable[[str], Parsed], budget: int) -> None:
        self.parse, self.budget = parse, budget
        self.parsed: dict[str, Parsed] = {}

    def read(self, text: str, strings: str) -> Iterator[tuple[int, Parsed]]:
        """Each piece of a text without comments, after the number of lines above it."""
        pieces = _cut(text, strings)
        self.budget -= sum(map(len, {piece for _, piece in pieces} - self.parsed.keys()))
        if self.budget < 0:
            raise SchemaError(Message("schema-large"))
        for above, piece in pieces:
            if piece not in self.parsed:
                try:
                    self.parsed[piece] = self.parse(piece)
                except SchemaError as error:
                    raise SchemaError(error.problem, above + (error.line or 1)) from error
                except RecursionError as error:
                    raise SchemaError(Message("schema-deep"), above + 1) from error
            yield above, self.parsed[piece]


# In a backtest, one change's new version is the next one's old.
@lru_cache(maxsize=2)
def _cut(text: str, strings: str) -> list[tuple[int, str]]:
    ends, depth = [], 0
    # In Protocol Buffers a semicolon follows the braces of an option's value.
    for found in re.finditer(rf"{strings}|[{{(\[]|[)\]]|\}}(?:\s*+;)?", text):
        mark = found[0][0]
        if mark in "{([":
            depth += 1
            if depth > _MAX_DEPTH:
                raise SchemaError(Message("schema-deep"), text.count("\n", 0, found.start()) + 1)
        elif mark in "})]":
            depth -= 1
            if depth == 0 and mark == "}":
                ends.append(found.end())
    pieces, above = [], 0
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        whole = text[start:end]
        if piece := whole.lstrip(" \t\n,"):
            pieces.append((above + whole.count("\n", 0, len(whole) - len(piece)), piece))
        above += whole.count("\n")
    return pieces

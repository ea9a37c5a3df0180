"""What tokens cost."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from prjudge.model.prompts import read_data

# Relative to the price of plain input, for Anthropic's five-minute cache.
CACHE_WRITE, CACHE_READ = 1.25, 0.1


class Tokens(NamedTuple):
    """One request's tokens. `input` leaves out those that the cache wrote or read."""

    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cache_write + self.cache_read


class Price(NamedTuple):
    """Dollars per million tokens."""

    input: float
    output: float

    def of(self, tokens: Tokens) -> float:
        weighted = tokens.input + tokens.cache_write * CACHE_WRITE + tokens.cache_read * CACHE_READ
        return (weighted * self.input + tokens.output * self.output) / 1e6


def price_of(model: str, own_prices: Mapping[str, Mapping[str, float]]) -> Price | None:
    """The policy's price, else the bundled one."""
    # Bedrock and Vertex add a prefix, a date or a version to Anthropic's names.
    name = model.removeprefix("global.anthropic.")
    names = (model, name, re.sub(r"^(claude-.*?)(?:[-@]\d{8})?(?:-v\d(?::\d)?)?$", r"\1", name))
    tables = (own_prices, json.loads(read_data("prices.json"))["models"])
    listed = next((table[each] for table in tables for each in names if each in table), None)
    return Price(listed["input"], listed["output"]) if listed else None

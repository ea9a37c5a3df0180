"""What a provider needs to know of the model's tools."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol


class Tool(NamedTuple):
    name: str
    description: str
    input_schema: Mapping[str, Any]


class Toolbox(Protocol):
    """One run's read-only view of the head, with its own limits on calls and bytes."""

    tools: Sequence[Tool]

    def call(self, name: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        """The text to hand back, and whether it is an error. Never raises for what the model asked."""

    def export(self, folder: str) -> None:
        """Write all that the tools may show into an empty folder, for a provider with tools of its own."""

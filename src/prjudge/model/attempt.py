"""One run, from the provider's text to a valid answer or to an error that is safe to publish."""

import importlib
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from prjudge.credentials import MASK, mask
from prjudge.errors import explain
from prjudge.model.answers import parse_answer
from prjudge.model.meter import Meter
from prjudge.model.provider import Choice, ModelError, Question
from prjudge.model.providers import PROVIDERS
from prjudge.render.escape import shorten

Answerer = Callable[[Choice, Question, Meter], str]

LONGEST_ERROR = 500
# Anything shorter is a placeholder, and replacing it would garble the message.
SHORTEST_SECRET = 6


def load(choice: Choice) -> Answerer:
    """Import a provider with its SDK."""
    try:
        answer: Answerer = importlib.import_module(f"prjudge.model.providers.{choice.row.module}").answer
    except ModuleNotFoundError as error:
        package = f"prjudge[{choice.row.extra}]" if choice.row.extra else "prjudge"
        raise ModelError(
            f"the {choice.provider} provider needs the Python package {error.name}: "
            f"install prjudge as `{package}`"
        ) from None
    return answer


def attempt(
    answer: Answerer, choice: Choice, question: Question, meter: Meter
) -> tuple[Any, ModelError | None]:
    try:
        text = answer(choice, question, meter)
        meter.check_spending()
        return parse_answer(text, question.schema), None
    except Exception as error:
        kind = type(error) if isinstance(error, ModelError) else ModelError
        return None, kind(_publishable(explain(error)[1], choice))


def _publishable(message: str, choice: Choice) -> str:
    """One short line without keys or addresses, which servers and programs repeat in their complaints."""
    hidden: dict[str | None, str] = {}
    for provider in PROVIDERS.values():
        hidden |= {choice.variable(name): MASK for name in provider.secrets}
        if provider.address and (address := choice.variable(provider.address)):
            hidden |= dict.fromkeys(_parts(address), f"[{provider.address}]")
    for value in sorted(filter(None, hidden), key=len, reverse=True):
        if len(value) >= SHORTEST_SECRET:
            message = message.replace(value, hidden[value])
    return shorten(" ".join(mask(message).split()), LONGEST_ERROR)


def _parts(address: str) -> tuple[str | None, ...]:
    try:
        parts = urlsplit(address)
    except ValueError:
        return (address,)
    return address.rstrip("/"), parts.netloc, parts.hostname, parts.password

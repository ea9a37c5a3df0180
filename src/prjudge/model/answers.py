"""One run, from the provider's text to a valid answer or to an error that is safe to publish."""

import importlib
import json
import math
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator
from jsonschema.exceptions import ValidationError, best_match

from prjudge.credentials import MASK, mask
from prjudge.errors import explain
from prjudge.model.meter import Meter
from prjudge.model.provider import Choice, EmptyAnswer, ModelError, Question, WrongShape
from prjudge.model.providers import PROVIDERS
from prjudge.render.escape import masked, shorten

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
        schema = dict(question.schema)
        if choice.row.may_omit_keys and question.newer_keys:
            schema["required"] = [key for key in schema["required"] if key not in question.newer_keys]
        return parse_answer(text, schema), None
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


def parse_answer(text: str, schema: Mapping[str, Any]) -> Any:
    """Accept an answer as it is, with credentials masked, or not at all. Errors quote none of its prose."""
    if not text.strip():
        raise EmptyAnswer("the model's answer is empty")
    try:
        answer = json.loads(text, object_pairs_hook=_once_each, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"the model's answer is not valid JSON ({error})") from None
    if fault := best_match(Draft202012Validator(schema).iter_errors(answer)):
        raise WrongShape(f"the model's answer does not fit the schema: {_describe(fault)}")
    return masked(answer)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Otherwise a second, empty "risks" would replace the first.
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object has the same key twice")
    return fields


def _finite(literal: str) -> float:
    # NaN passes a schema's minimum and maximum.
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"{literal[:20]} is not a finite number")
    return number


def _describe(fault: ValidationError) -> str:
    where = fault.json_path.removeprefix("$").removeprefix(".") or "the answer"
    if fault.validator in ("required", "minimum", "maximum"):
        return f"in {where}, {fault.message[:100]}"
    if fault.validator == "additionalProperties":
        return f"{where} has an unknown field"
    return f"{where} must meet {fault.validator}: {json.dumps(fault.validator_value)[:200]}"

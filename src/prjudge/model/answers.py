"""Accept an answer exactly as it is, or not at all."""

import json
import math
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import ValidationError, best_match

from prjudge.model.provider import EmptyAnswer, ModelError, WrongShape
from prjudge.render.escape import masked


def parse_answer(text: str, schema: Mapping[str, Any]) -> Any:
    """The value that `text` holds, with credentials masked. Errors quote none of the model's prose."""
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

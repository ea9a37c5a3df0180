"""The tool loop that every HTTP provider shares, with its limits and retries."""

import json
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from prjudge.context.toolbox import Tool, Toolbox
from prjudge.model.material import fence
from prjudge.model.meter import Meter, most_input, most_tokens
from prjudge.model.prices import Tokens
from prjudge.model.provider import BrokenStream, CutShort, ModelError, Question
from prjudge.model.providers.http import RequestFailed

MAX_TOOL_ROUNDS = 8
MAX_ATTEMPTS = 3
# The last part of the deadline is kept for the answer.
ANSWER_TIME_SHARE = 0.3
# Roles, ids and the like around a tool's result.
RESULT_FRAMING_TOKENS = 100


class Call(NamedTuple):
    id: str
    name: str
    arguments: Any

    @staticmethod
    def from_json(id: str, name: str, arguments: str) -> "Call":
        try:
            return Call(id, name, json.loads(arguments))
        except ValueError:
            return Call(id, name, None)


class Result(NamedTuple):
    id: str
    text: str
    is_error: bool


class Conversation(Protocol):
    """One wire format. A reply is the provider's JSON, as it came."""

    def send(self, max_tokens: int, may_call_tools: bool, timeout: float) -> Any: ...

    def tokens(self, reply: Any) -> Tokens | None: ...

    def read(self, reply: Any) -> str | list[Call]:
        """The final text, or calls for tools. Any other ending raises."""

    def add_results(self, results: Sequence[Result]) -> None: ...


def converse(begin: Callable[[Sequence[Tool]], Conversation], question: Question, meter: Meter) -> str:
    toolbox = question.new_toolbox() if question.new_toolbox else None
    conversation = begin(toolbox.tools if toolbox else ())
    size, wanted = most_input(question), question.max_output_tokens
    rounds = 0
    while True:
        # Tools are offered only while there is money and time for one more request after this one.
        may_call_tools = (
            rounds < MAX_TOOL_ROUNDS
            and meter.affords(size * 2, wanted)
            and meter.seconds_left() > meter.seconds * ANSWER_TIME_SHARE
        )
        reply = _send(conversation, size, wanted, may_call_tools, meter)
        try:
            tokens = conversation.tokens(reply)
            meter.settle(tokens)
            outcome = conversation.read(reply)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise BrokenStream("the provider's reply is not in its API's format: check its address") from None
        if isinstance(outcome, str):
            return outcome
        if not (toolbox and may_call_tools and outcome):
            raise ModelError("the model asked for tools when it had to answer")
        meter.progress(
            f"the model is looking at more code ({', '.join(call.name[:40] for call in outcome[:5])})"
        )
        results = [_call(toolbox, call, meter) for call in outcome]
        conversation.add_results(results)
        size = tokens.all_input + tokens.output if tokens else size + wanted
        size += sum(most_tokens(result.text) + RESULT_FRAMING_TOKENS for result in results)
        rounds += 1


def count(value: Any) -> int:
    """A number of tokens from a reply, where null means none."""
    if value is not None and (type(value) is not int or value < 0):
        raise ValueError(value)
    return value or 0


def ended_early(reason: object, cut: bool) -> ModelError:
    if cut:
        return CutShort(
            "the model's answer was cut at its output limit: lower model.effort, or raise a low cap"
        )
    return ModelError(f"the model stopped without finishing its answer ({reason})")


def _call(toolbox: Toolbox, call: Call, meter: Meter) -> Result:
    meter.seconds_left()
    if not isinstance(call.arguments, Mapping):
        return Result(call.id, "the arguments must be a JSON object", True)
    text, is_error = toolbox.call(call.name, call.arguments)
    return Result(call.id, fence("result", text), is_error)


def _send(conversation: Conversation, size: int, wanted: int, may_call_tools: bool, meter: Meter) -> Any:
    """The SDKs' own retries know neither the deadline nor that a dropped request may have been billed."""
    attempt = 1
    while True:
        try:
            return conversation.send(meter.reserve(size, wanted), may_call_tools, meter.seconds_left())
        except RequestFailed as error:
            if not error.maybe_billed:
                meter.settle(Tokens())
            left = meter.seconds_left()
            wait = (
                error.retry_after if error.retry_after is not None else 2**attempt * random.uniform(0.25, 0.5)
            )
            if not error.may_pass or attempt == MAX_ATTEMPTS or wait >= left:
                raise error.final from None
        meter.progress(f"the provider did not answer; trying again in {wait:.0f} s")
        meter.sleep(wait)
        attempt += 1

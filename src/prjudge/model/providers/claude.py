"""Anthropic's Messages API, which Bedrock and Vertex also serve."""

from collections.abc import Sequence
from typing import Any

import anthropic

from prjudge.context.toolbox import Tool
from prjudge.model.meter import Meter
from prjudge.model.prices import Tokens
from prjudge.model.provider import Choice, ModelError, Question
from prjudge.model.providers import http
from prjudge.model.providers.conversation import Call, Result, converse, count, ended_early

_CACHED = {"cache_control": {"type": "ephemeral"}}
_TAKES_NO_EFFORT = "claude-haiku-4-5"


def answer(choice: Choice, question: Question, meter: Meter) -> str:
    client = anthropic.Anthropic(
        api_key=http.key(choice, "ANTHROPIC_API_KEY"),
        base_url=http.address(choice) or "https://api.anthropic.com",
        **http.client_options(anthropic),
    )
    return answer_through(client, choice, question, meter)


def answer_through(client: Any, choice: Choice, question: Question, meter: Meter) -> str:
    with client:
        meter.on_stop(client.close)
        return converse(lambda tools: Messages(client, choice, question, tools), question, meter)


class Messages:
    """Each request repeats the last one and adds to its end, so that the cache serves all the rest."""

    def __init__(self, client: Any, choice: Choice, question: Question, tools: Sequence[Tool]):
        self._create = client.messages.with_raw_response.create
        self._choice = choice
        schema = anthropic.transform_schema(dict(question.schema))
        output: dict[str, Any] = {"format": {"type": "json_schema", "schema": schema}}
        if choice.effort and _TAKES_NO_EFFORT not in choice.name:
            output["effort"] = choice.effort
        # Writing to the cache costs extra, which pays only if a second request may follow.
        material = {"type": "text", "text": question.material} | (_CACHED if tools else {})
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": [material]}]
        self._fixed: dict[str, Any] = {
            "model": choice.name,
            "system": [{"type": "text", "text": question.instructions} | _CACHED],
            "output_config": output,
        }
        if tools:
            self._fixed["tools"] = [tool._asdict() for tool in tools]

    def send(self, max_tokens: int, may_call_tools: bool, timeout: float) -> Any:
        body = self._fixed | {"messages": self._messages, "max_tokens": max_tokens}
        if "tools" in body and not may_call_tools:
            body["tool_choice"] = {"type": "none"}
        return http.request(anthropic, self._choice, self._create, timeout, **body)

    def tokens(self, reply: Any) -> Tokens:
        usage = reply["usage"]
        cached = (usage.get("cache_creation_input_tokens"), usage.get("cache_read_input_tokens"))
        return Tokens(*map(count, (usage["input_tokens"], usage["output_tokens"], *cached)))

    def read(self, reply: Any) -> str | list[Call]:
        stop, blocks = reply["stop_reason"], reply["content"]
        calls = [Call(one["id"], one["name"], one["input"]) for one in blocks if one["type"] == "tool_use"]
        if stop == "tool_use":
            # Thinking blocks are signed, and must go back unchanged.
            self._messages.append({"role": "assistant", "content": blocks})
            return calls
        if stop == "end_turn" and not calls:
            return "".join(block["text"] for block in blocks if block["type"] == "text")
        if stop == "refusal":
            category = (reply.get("stop_details") or {}).get("category")
            raise ModelError("the model refused to answer" + (f" ({category})" if category else ""))
        raise ended_early(stop, cut=stop == "max_tokens")

    def add_results(self, results: Sequence[Result]) -> None:
        # A request may have four cache marks, so the one on the last result moves along.
        if len(self._messages) > 2:
            del self._messages[-2]["content"][-1]["cache_control"]
        blocks: list[dict[str, Any]] = [
            {
                "type": "tool_result",
                "tool_use_id": result.id,
                "content": result.text,
                "is_error": result.is_error,
            }
            for result in results
        ]
        blocks[-1] |= _CACHED
        self._messages.append({"role": "user", "content": blocks})

"""OpenAI's Responses API, the only one on which its newer models take tools together with reasoning."""

from collections.abc import Sequence
from typing import Any

import openai

# The client would import this on first use, in several threads at once.
import openai.resources.responses

from prjudge.context.toolbox import Tool
from prjudge.model.prices import Tokens
from prjudge.model.provider import Choice, ModelError, Question
from prjudge.model.providers import http
from prjudge.model.providers.conversation import Call, Result, count, ended_early


class Responses:
    """Nothing is stored at OpenAI, so each request repeats the whole conversation."""

    def __init__(self, client: openai.OpenAI, choice: Choice, question: Question, tools: Sequence[Tool]):
        self._create = client.responses.with_raw_response.create
        self._choice = choice
        self._items: list[dict[str, Any]] = [{"role": "user", "content": question.material}]
        schema = {"type": "json_schema", "name": "answer", "strict": True, "schema": question.schema}
        self._fixed: dict[str, Any] = {
            "model": choice.name,
            "instructions": question.instructions,
            "text": {"format": schema},
            "store": False,
            "truncation": "disabled",
        }
        if choice.effort:
            self._fixed["reasoning"] = {"effort": choice.effort}
        if tools:
            # A strict tool may have no optional argument.
            self._fixed["tools"] = [
                {"type": "function", "name": name, "description": text, "parameters": takes, "strict": False}
                for name, text, takes in tools
            ]

    def send(self, max_tokens: int, may_call_tools: bool, timeout: float) -> Any:
        body = self._fixed | {"input": self._items, "max_output_tokens": max_tokens}
        if "tools" in body and not may_call_tools:
            body["tool_choice"] = "none"
        return http.request(openai, self._choice, self._create, timeout, **body)

    def tokens(self, reply: Any) -> Tokens | None:
        usage = reply.get("usage")
        return Tokens(count(usage["input_tokens"]), count(usage["output_tokens"])) if usage else None

    def read(self, reply: Any) -> str | list[Call]:
        items = reply["output"]
        messages = [item for item in items if item["type"] == "message"]
        ending = (reply.get("incomplete_details") or {}).get("reason") or reply["status"]
        refused = any(part["type"] == "refusal" for item in messages for part in item["content"])
        if refused or ending == "content_filter":
            raise ModelError("the model refused to answer")
        if ending != "completed" or any(item["status"] != "completed" for item in messages):
            raise ended_early(ending, cut=ending == "max_output_tokens")
        if calls := [item for item in items if item["type"] == "function_call"]:
            # Reasoning comes encrypted, and must go back unchanged.
            self._items += items
            return [Call.from_json(call["call_id"], call["name"], call["arguments"]) for call in calls]
        answers = (item for item in messages if item.get("phase") != "commentary")
        return "".join(part["text"] for item in answers for part in item["content"])

    def add_results(self, results: Sequence[Result]) -> None:
        self._items += [
            {"type": "function_call_output", "call_id": one.id, "output": one.text} for one in results
        ]

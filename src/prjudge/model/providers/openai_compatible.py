"""OpenAI itself, and any server of its Chat Completions API: Gemini's, a gateway or a local one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import openai

# The client would import this on first use, in several threads at once.
import openai.resources.chat

from prjudge.context.toolbox import Tool
from prjudge.model.meter import Meter
from prjudge.model.prices import Tokens
from prjudge.model.provider import Choice, ModelError, Question, Rejected
from prjudge.model.providers import http
from prjudge.model.providers.conversation import Call, Result, converse, count, ended_early
from prjudge.model.providers.openai_responses import Responses
from prjudge.model.providers.program import instructions_with_schema

HOSTED = "api.openai.com"
# No server cuts a prompt to fewer tokens than this.
SMALLEST_WINDOW = 2_000
# A prompt that was cut fills its window, or half of it, but for a few tokens that the server keeps.
_WINDOWS = [2**power for power in range(11, 21)]
_WINDOW_SLACK = 5


def answer(choice: Choice, question: Question, meter: Meter) -> str:
    with openai.OpenAI(
        # The SDK insists on a key, which a local server ignores.
        api_key=http.key(choice, "OPENAI_API_KEY") or "none",
        base_url=http.address(choice) or f"https://{HOSTED}/v1",
        **http.client_options(openai),
    ) as client:
        meter.on_stop(client.close)
        if not f".{client.base_url.host}".endswith(f".{HOSTED}"):
            try:
                return converse(partial(Chat, client, choice, question), question, meter)
            except Rejected as error:
                # A gateway passes on OpenAI's own advice.
                if "/responses" not in str(error):
                    raise
        return converse(partial(Responses, client, choice, question), question, meter)


class Chat:
    def __init__(self, client: openai.OpenAI, choice: Choice, question: Question, tools: Sequence[Tool]):
        self._create = client.chat.completions.with_raw_response.create
        self._choice = choice
        # No tokenizer makes one token of two words, and each request repeats the one before.
        self._fewest_tokens = len(question.material.split())
        # A local server makes a grammar of the schema, and does not show it to the model.
        self._messages: list[dict[str, Any]] = [
            {"role": "system", "content": instructions_with_schema(question)},
            {"role": "user", "content": question.material},
        ]
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        self._fixed: dict[str, Any] = {
            "model": choice.name,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        if choice.effort:
            self._fixed["reasoning_effort"] = choice.effort
        if tools:
            self._fixed["tools"] = [
                {"type": "function", "function": {"name": name, "description": text, "parameters": takes}}
                for name, text, takes in tools
            ]

    def send(self, max_tokens: int, may_call_tools: bool, timeout: float) -> Any:
        body = self._fixed | {"messages": self._messages, "max_completion_tokens": max_tokens}
        if "tools" in body and not may_call_tools:
            body["tool_choice"] = "none"
        return http.request(openai, self._choice, self._create, timeout, **body)

    def tokens(self, reply: Any) -> Tokens | None:
        if not (usage := reply.get("usage")):
            return None
        # Discounts for cached input differ by server, so all input counts at the full price.
        read, written = count(usage["prompt_tokens"]), count(usage["completion_tokens"])
        # Some servers count thinking only in the total.
        return Tokens(read, max(written, count(usage.get("total_tokens")) - read))

    def read(self, reply: Any) -> str | list[Call]:
        (choice,) = reply["choices"]
        stop, message = choice["finish_reason"], choice["message"]
        if tokens := self.tokens(reply):
            self._check_whole(tokens.input)
        if message.get("refusal") or stop == "content_filter":
            raise ModelError("the model refused to answer")
        if stop not in ("stop", "tool_calls"):
            raise ended_early(stop, cut=stop == "length")
        if stop == "tool_calls" or message.get("tool_calls"):
            # It may carry a signature of the model's thinking, which must go back unchanged.
            self._messages.append({key: value for key, value in message.items() if value is not None})
            return [
                Call.from_json(call["id"], call["function"]["name"], call["function"]["arguments"])
                for call in message["tool_calls"]
            ]
        return "".join([message["content"] or ""])

    def _check_whole(self, read: int) -> None:
        """Some local servers silently drop what does not fit, and the answer is then about another change."""
        fills_window = any(abs(read - window) <= _WINDOW_SLACK for window in _WINDOWS)
        if fills_window or SMALLEST_WINDOW <= read < self._fewest_tokens:
            raise ModelError(
                f"the server read {read:,} tokens, as if it had cut the prompt: raise its context size"
            )
        self._fewest_tokens = max(self._fewest_tokens, read)

    def add_results(self, results: Sequence[Result]) -> None:
        self._messages += [{"role": "tool", "tool_call_id": one.id, "content": one.text} for one in results]

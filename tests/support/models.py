"""Stand-ins for every model provider: one loopback server that speaks their wire formats, and a command.

    with ModelServer(answer(confidence=0.5)) as model:
        prjudge("judge", ..., env=model.env())
        assert len(model.requests) == 1

A script step is an answer (a dict), raw text, a Reply, or a function from the Request to one of those.
Each request takes the next step, and the last step repeats.
"""

import contextlib
import json
import os
import shlex
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from support import model_rules
from support.tools import tool

KEY = "stand-in-" + "model-key-0123456789"


def answer(**overrides):
    """Findings that both bundled policies approve, even in a critical area."""
    return {
        "summary": "Tidies a helper.",
        "business_logic_changed": False,
        "business_logic_evidence": "No rule changes.",
        "confidence": 0.97,
        "defect_probability": 0.02,
        "risks": [],
        "areas": [],
        "earlier": [],
    } | overrides


def risk(**overrides):
    return {
        "category": "correctness",
        "severity": "warning",
        "path": "app.py",
        "line": 1,
        "message": "An empty list divides by zero.",
    } | overrides


class Reply(NamedTuple):
    # An answer, or raw text. With an error status, the error's message.
    content: Any = ""
    # In Anthropic's words; the other formats get their own word for it.
    stop: str = "end_turn"
    # (name, arguments) for each tool that the model calls.
    calls: tuple = ()
    status: int = 200
    headers: tuple = ()
    delay: float = 0
    # "hang" never answers, "drip" sends a byte now and then for ever, and "drop" closes half-way.
    fault: str | None = None
    # Sent in place of the provider's format.
    body: bytes | None = None
    # By default a quarter of the request's bytes.
    input_tokens: int | None = None
    output_tokens: int = 200
    cache_write: int = 0
    cache_read: int = 0

    @property
    def text(self):
        return self.content if isinstance(self.content, str) else json.dumps(self.content)


def calls(*pairs):
    """The model calls tools: `calls(("read_file", {"path": "a.py"}))`."""
    return Reply(stop="tool_use", calls=pairs)


def failure(status, message="the stand-in says no", retry_after=0):
    return Reply(message, status=status, headers=(("retry-after", str(retry_after)),))


HANG = Reply(fault="hang")


class Request(NamedTuple):
    path: str
    # Names in lower case.
    headers: dict
    body: Any
    time: float

    @property
    def text(self):
        """Every string in the body: all that the model was told."""
        return "\n".join(_strings(self.body))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class ModelServer:
    def __init__(self, *script, delay=0):
        self.requests = []
        self.delay = delay
        # As Vertex does until an organisation allows it.
        self.forbids_structured_output = False
        self._lock = threading.Lock()
        self.closing = threading.Event()
        self.script(*script)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        """Replace what is left of the script."""
        self._steps = list(steps) or [answer()]

    def env(self, provider="anthropic"):
        """The environment that points a provider here. Credentials are explicit, so no SDK looks for any."""
        if provider == "gemini-cli":
            path = f"{Path(tool('gemini')).parent}{os.pathsep}{os.environ['PATH']}"
            return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.url, "PATH": path}
        return {
            "anthropic": {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url},
            "bedrock": {
                "AWS_ACCESS_KEY_ID": "stand-in-id",
                "AWS_SECRET_ACCESS_KEY": KEY,
                "AWS_REGION": "us-east-1",
                "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            },
            "vertex": {
                "CLOUDSDK_AUTH_ACCESS_TOKEN": KEY,
                "ANTHROPIC_VERTEX_PROJECT_ID": "sample",
                "CLOUD_ML_REGION": "global",
                "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
            },
            "openai": {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{self.url}/v1"},
        }[provider]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            if complaint := model_rules.complaint(request, self.forbids_structured_output):
                return failure(400, complaint)
            step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        step = step(request) if callable(step) else step
        return step if isinstance(step, Reply) else Reply(step)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        model = self.server.model
        sent = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(sent) if "json" in headers.get("content-type", "") else sent.decode()
        reply = model.reply_to(Request(self.path, headers, body, time.monotonic()))
        if reply.input_tokens is None:
            reply = reply._replace(input_tokens=len(sent) // 4)
        if model.closing.wait(None if reply.fault == "hang" else model.delay + reply.delay):
            return
        with contextlib.suppress(ConnectionError):
            self._send(reply, *_render(self.path, reply, len(model.requests)))

    def _send(self, reply, kind, content):
        self.send_response(reply.status)
        for header in (("content-type", kind), ("content-length", str(len(content))), *reply.headers):
            self.send_header(*header)
        self.end_headers()
        if reply.fault == "drip":
            for byte in content:
                self.wfile.write(bytes([byte]))
                if self.server.model.closing.wait(0.1):
                    return
        else:
            self.wfile.write(content[: len(content) // 2] if reply.fault == "drop" else content)


def _render(path, reply, number):
    if reply.body is not None:
        return "application/json", reply.body
    if reply.status != 200:
        error = {"type": "api_error", "code": reply.status, "message": reply.text}
        body = {"message": reply.text} if path.endswith("/invoke") else {"type": "error", "error": error}
    elif ":streamGenerateContent" in path:
        return "text/event-stream", f"data: {json.dumps(_gemini(reply))}\n\n".encode()
    elif ":generateContent" in path:
        body = _gemini(reply)
    elif path.endswith("/chat/completions"):
        body = _chat_completion(reply, number)
    elif path.endswith("/responses"):
        body = _response(reply, number)
    else:
        body = _message(reply, number)
    return "application/json", json.dumps(body).encode()


def _message(reply, number):
    blocks = [{"type": "thinking", "thinking": "Let me see.", "signature": f"signature-{number}"}]
    blocks += [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [
        {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": arguments}
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": blocks,
        "stop_reason": reply.stop,
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "cache_creation_input_tokens": reply.cache_write,
            "cache_read_input_tokens": reply.cache_read,
        },
    }


def _chat_completion(reply, number):
    words = {
        "end_turn": "stop",
        "max_tokens": "length",
        "tool_use": "tool_calls",
        "refusal": "content_filter",
    }
    message = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": Reply(arguments).text},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]
    prompt = reply.input_tokens + reply.cache_write + reply.cache_read
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": words.get(reply.stop, reply.stop)}],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": reply.output_tokens,
            "total_tokens": prompt + reply.output_tokens,
        },
    }


def _response(reply, number):
    reason = {"end_turn": None, "tool_use": None, "refusal": None, "max_tokens": "max_output_tokens"}.get(
        reply.stop, "steered"
    )
    parts = [{"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}]
    if reply.stop == "refusal":
        parts.append({"type": "refusal", "refusal": "No."})
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
    aside = [parts[0] | {"text": "Let me see."}]
    output = [
        {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed-{number}"},
        message | {"phase": "commentary", "content": aside},
    ]
    if reply.text:
        output.append(message | {"phase": "final_answer", "content": parts})
    output += [
        {
            "type": "function_call",
            "call_id": f"call_{number}_{at}",
            "name": name,
            "arguments": Reply(given).text,
        }
        for at, (name, given) in enumerate(reply.calls)
    ]
    read = reply.input_tokens + reply.cache_write + reply.cache_read
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 0,
        "model": "stand-in",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {
                "cached_tokens": reply.cache_read,
                "cache_write_tokens": reply.cache_write,
            },
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + reply.output_tokens,
        },
    }


def _gemini(reply):
    words = {"end_turn": "STOP", "tool_use": "STOP", "max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in reply.calls]
    content = {"role": "model", "parts": parts or [{"text": reply.text}]}
    return {
        "candidates": [{"content": content, "finishReason": words.get(reply.stop, "OTHER")}],
        "usageMetadata": {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": reply.output_tokens,
            "totalTokenCount": reply.input_tokens + reply.output_tokens,
        },
    }


_PROGRAM = """\
import itertools, json, os, sys, time
folder = os.path.dirname(__file__)
for number in itertools.count():
    try:
        log = open(f"{folder}/prompt-{number}", "xb")
        break
    except FileExistsError:
        pass
with log:
    log.write(sys.stdin.buffer.read())
steps = json.load(open(f"{folder}/script.json"))
text, delay, code = steps[min(number, len(steps) - 1)]
time.sleep(delay)
print(text, file=sys.stderr if code else sys.stdout)
sys.exit(code)
"""


class ModelCommand:
    """A `--model-command` that keeps its prompts in `folder`. A step with an error status exits 1."""

    def __init__(self, folder, *script, delay=0):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        replies = [step if isinstance(step, Reply) else Reply(step) for step in script or [answer()]]
        steps = [
            (reply.text, 600 if reply.fault == "hang" else delay + reply.delay, int(reply.status != 200))
            for reply in replies
        ]
        (self.folder / "script.json").write_text(json.dumps(steps))
        (self.folder / "model.py").write_text(_PROGRAM)
        self.command = shlex.join([sys.executable, "-IS", str(self.folder / "model.py")])

    @property
    def calls(self):
        return len(list(self.folder.glob("prompt-*")))

    @property
    def prompts(self):
        return [(self.folder / f"prompt-{number}").read_bytes().decode() for number in range(self.calls)]

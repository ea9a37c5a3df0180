"""What the Anthropic and OpenAI SDKs have in common: keys, addresses, and the ways a request fails."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import httpx2

from prjudge.model.provider import BrokenStream, Choice, ModelError, NeedsSignIn, Rejected

CONNECT_SECONDS = 10
_ADVICE = {
    400: "check model.name and model.effort in the policy",
    402: "check the account's billing",
    403: "check that the account may use this model",
    404: "check the model's name and the provider's address",
    413: "split the change",
    429: "run it again later, or raise the account's rate limit",
}


@dataclass
class RequestFailed(Exception):
    """`final` is the error to report if the request is not tried again."""

    final: ModelError
    may_pass: bool
    maybe_billed: bool = False
    retry_after: float | None = None


def key(choice: Choice, variable: str) -> str | None:
    value = choice.variable(variable)
    if value and not (value.isascii() and value.isprintable()):
        raise NeedsSignIn(f"{variable} holds a line break or a character that no key has: set it again")
    return value


def address(choice: Choice) -> str | None:
    variable = choice.row.address or ""
    value = choice.variable(variable)
    try:
        if not value or ((url := httpx2.URL(value)).scheme in ("http", "https") and url.host):
            return value
    except httpx2.InvalidURL:
        pass
    raise ModelError(f"{variable} is not an address: it must start with https:// or http:// and name a host")


def client_options(sdk: ModuleType) -> dict[str, Any]:
    # A redirect would carry the change, and perhaps the key, to a host that nobody chose.
    return {"max_retries": 0, "http_client": sdk.DefaultHttpxClient(follow_redirects=False)}


def request(sdk: ModuleType, choice: Choice, create: Callable[..., Any], timeout: float, **body: Any) -> Any:
    """The reply as plain JSON, since the SDKs' classes accept any shape without complaint."""
    name, variable = choice.provider, choice.row.address
    try:
        reply = create(**body, timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)))
    except sdk.APIStatusError as error:
        raise _refusal(choice, error.response, error.body) from None
    except sdk.APIConnectionError as error:
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            advice = f"check the network and {variable}"
            final = ModelError(f"cannot connect to the {name} provider ({error.__cause__}): {advice}")
            raise RequestFailed(final, may_pass=True) from None
        final = BrokenStream(f"the connection to the {name} provider broke off: run it again")
        raise RequestFailed(final, may_pass=True, maybe_billed=True) from None
    try:
        return json.loads(reply.http_response.content)
    except (ValueError, RecursionError):
        raise BrokenStream(f"the {name} provider's reply is not JSON: check {variable}") from None


def _refusal(choice: Choice, response: httpx2.Response, body: Any) -> RequestFailed:
    status, provider = response.status_code, choice.row
    said = f"the {choice.provider} provider answered {status}"
    if detail := _detail(body):
        said += f" ({detail})"
    if status == 401:
        variable = next(name for name in provider.set_up_by if choice.variable(name))
        variable = provider.secrets[0] if variable == provider.address else variable
        return RequestFailed(NeedsSignIn(f"{said}: check {variable}"), may_pass=False)
    may_pass = status in (408, 409, 429) or status >= 500
    advice = _ADVICE.get(status, "run it again later" if may_pass else f"check {provider.address}")
    wait = response.headers.get("retry-after", "")
    retry_after = float(wait) if wait.replace(".", "", 1).isdecimal() else None
    # A gateway that gave up waiting does not stop the model behind it.
    maybe_billed = status in (502, 504)
    kind = ModelError if may_pass else Rejected
    return RequestFailed(kind(f"{said}: {advice}"), may_pass, maybe_billed, retry_after)


def _detail(body: Any) -> str:
    """The message in an error's JSON. An HTML page from a proxy has nothing worth quoting."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return ""
    inner = body.get("error", body.get("message"))
    return inner if isinstance(inner, str) else _detail(inner)

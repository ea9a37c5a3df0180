"""The table of providers. Reading it imports no SDK."""

import contextlib
import gc
import importlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from prjudge.model.provider import Choice, ModelError, Question

if TYPE_CHECKING:
    from prjudge.model.meter import Meter

Answerer = Callable[[Choice, Question, "Meter"], str]


class Provider(NamedTuple):
    module: str
    # Any one of these environment variables sets the provider up. With none listed, choosing it does.
    set_up_by: tuple[str, ...] = ()
    # Variables that hold a secret, the main one first.
    secrets: tuple[str, ...] = ()
    address: str | None = None
    extra: str | None = None


PROVIDERS = {
    "anthropic": Provider("claude", ("ANTHROPIC_API_KEY",), ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
    "bedrock": Provider(
        "bedrock",
        ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
        ("AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY_ID"),
        "ANTHROPIC_BEDROCK_BASE_URL",
        extra="bedrock",
    ),
    "vertex": Provider(
        "vertex",
        ("CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("CLOUDSDK_AUTH_ACCESS_TOKEN",),
        "ANTHROPIC_VERTEX_BASE_URL",
        extra="vertex",
    ),
    "openai": Provider(
        "openai_compatible",
        ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
        ("OPENAI_API_KEY",),
        "OPENAI_BASE_URL",
        extra="openai",
    ),
    "gemini-cli": Provider("gemini_cli", (), ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL"),
    "command": Provider("command"),
}


@cache
def load(name: str) -> Answerer:
    """Import a provider with its SDK."""
    provider = PROVIDERS[name]
    try:
        with _collector_at_rest():
            answer: Answerer = importlib.import_module(f"{__name__}.{provider.module}").answer
    except ModuleNotFoundError as error:
        package = f"prjudge[{provider.extra}]" if provider.extra else "prjudge"
        raise ModelError(
            f"the {name} provider needs the Python package {error.name}: install prjudge as `{package}`"
        ) from None
    return answer


@contextlib.contextmanager
def _collector_at_rest() -> Iterator[None]:
    """An SDK's thousands of classes live for good. Searching them for garbage adds a third to its cost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()

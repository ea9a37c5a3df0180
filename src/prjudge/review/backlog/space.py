"""The one Backlog space that is configured: its settings, and which URLs are its tickets."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from prjudge.errors import PrjudgeError

# Patterns, since a URL parser forgives what a look-alike is made of: credentials, tabs and backslashes.
_ORIGIN = r"(?ai:https://(?P<host>[a-z0-9-]+(?:\.[a-z0-9-]+)*))(?::443)?"
_TICKET = _ORIGIN + r"/view/(?P<key>[A-Za-z][A-Za-z0-9_]*-[1-9][0-9]*)/?(?:[?#].*)?"


class Settings(NamedTuple):
    max_comments: int
    max_related_issues: int
    timeout_seconds: float
    cache_ttl_seconds: float


def ticket_address(url: str) -> tuple[str, str] | None:
    """The host and the key, if this has the form of a ticket's URL."""
    found = re.fullmatch(_TICKET, url.strip())
    return (found["host"].lower(), found["key"].upper()) if found else None


def configured_host(environ: Mapping[str, str]) -> str | None:
    """None if Backlog is not set up."""
    if not (origin := environ.get("BACKLOG_BASE_URL", "").strip()):
        return None
    if found := re.fullmatch(_ORIGIN + "/?", origin):
        return found["host"].lower()
    # The value is not repeated, since it may hold credentials.
    raise PrjudgeError(
        "BACKLOG_BASE_URL must be an HTTPS origin on port 443 with no credentials, path, query or fragment, "
        "such as https://SPACE.backlog.com"
    )


def api_key(environ: Mapping[str, str]) -> str:
    if not (key := environ.get("BACKLOG_API_KEY", "").strip()):
        raise PrjudgeError("BACKLOG_API_KEY is not set: create a key under Personal Settings > API")
    # An HTTP library would refuse such a header with an error that quotes it.
    if not re.fullmatch("[!-~]+", key):
        raise PrjudgeError("BACKLOG_API_KEY has a space or a character that no key has: copy it again")
    return key


def read_settings(environ: Mapping[str, str]) -> Settings:
    def number(name: str, default: int, low: float, high: int, kind: type[float] = float) -> float:
        text = environ.get(f"BACKLOG_{name}", "").strip()
        try:
            if low <= (value := kind(text or default)) <= high:
                return value
        except ValueError:
            pass
        wanted = "a whole number" if kind is int else "a number"
        raise PrjudgeError(f"BACKLOG_{name} must be {wanted} from {low} to {high}: the default is {default}")

    return Settings(
        int(number("MAX_COMMENTS", 500, 1, 5000, int)),
        int(number("MAX_RELATED_ISSUES", 20, 1, 100, int)),
        number("TIMEOUT_SECONDS", 10, 0.1, 60),
        number("CACHE_TTL_SECONDS", 60, 0, 3600),
    )

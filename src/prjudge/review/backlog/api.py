"""GET requests to one Backlog host. No redirect is followed, and nothing is retried."""

import json
from collections.abc import Mapping
from typing import Any

import requests
from urllib3.exceptions import ReadTimeoutError

from prjudge.credentials import MASK
from prjudge.errors import PrjudgeError


class BacklogError(PrjudgeError):
    """Its message never holds the key, a URL or anything that the server sent."""

    def __init__(self, kind: str, message: str):
        super().__init__(message)
        self.name = f"Backlog{kind}Error"


def wrong_shape() -> BacklogError:
    return BacklogError("Schema", "Backlog's answer is not what its API sends: check BACKLOG_BASE_URL")


_REFUSALS = {
    401: ("Unauthorized", "Backlog refused the key (401): check BACKLOG_API_KEY"),
    403: ("Forbidden", "Backlog denied access (403): add the key's user to the ticket's project"),
    404: ("NotFound", "Backlog has no such ticket, or the key's user cannot see it (404)"),
    429: ("RateLimited", "Backlog's rate limit is used up (429): try again in a minute"),
}


class Api:
    def __init__(self, session: requests.Session, host: str, key: str, timeout: float):
        self._session, self._host, self._key, self._timeout = session, host, key, timeout

    def get(self, path: str, query: Mapping[str, int | str] | None = None) -> Any:
        try:
            response = self._session.get(
                f"https://{self._host}/api/v2/{path}",
                params=query,
                # Backlog also takes the key in the query, from where it would reach logs.
                headers={"Backlog-API-Key": self._key},
                timeout=self._timeout,
                allow_redirects=False,
            )
        except (OSError, ValueError) as error:
            raise self._failure(error) from None
        status = response.status_code
        if status in _REFUSALS:
            raise BacklogError(*_REFUSALS[status])
        if status != requests.codes.ok:
            fix = "BACKLOG_BASE_URL must be the space's own address" if response.is_redirect else "try again"
            raise BacklogError("Transport", f"Backlog answered HTTP {status}: {fix}")
        try:
            # People paste keys into tickets, and no pattern would know this one.
            return json.loads(response.content.replace(self._key.encode(), MASK.encode()))
        except ValueError:
            raise wrong_shape() from None

    def _failure(self, error: Exception) -> BacklogError:
        # A body that stalls arrives as a connection error.
        if isinstance(error, requests.Timeout) or any(isinstance(a, ReadTimeoutError) for a in error.args):
            return BacklogError(
                "Timeout",
                f"Backlog did not answer in {self._timeout:g} s: try again, or raise BACKLOG_TIMEOUT_SECONDS",
            )
        return BacklogError(
            "Transport",
            f"Backlog could not be reached ({type(error).__name__}): check BACKLOG_BASE_URL and the network",
        )

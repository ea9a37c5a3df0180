"""GitHub's GraphQL endpoint, which reports most failures with HTTP 200."""

from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.forges import Rejected
from prjudge.forges.github.queries import OPTIONAL_FIELDS, STACK
from prjudge.forges.http import Api, Transient


class GraphQL:
    def __init__(self, api: Api, url: str):
        self.api, self.url = api, url
        self._knows_stacks = True

    def query(self, query: str, variables: Mapping[str, object], what: str, needs: str = "") -> Any:
        """The data of a query, with no part missing. `what` and `needs` are for errors."""
        return self.api.retry(lambda: self.ask(query, variables, what, needs))

    def ask(self, query: str, variables: Mapping[str, object], what: str, needs: str) -> Any:
        """One try."""
        if not self._knows_stacks:
            query = query.replace(STACK, "")
        body = {"query": query, "variables": variables}
        reply, response = self.api.send("POST", self.url, body, needs=needs)
        reply = reply if isinstance(reply, dict) else {}
        errors = [error for error in reply.get("errors") or () if not _is_about_an_optional_field(error)]
        if not errors and reply.get("data"):
            return reply["data"]
        if STACK in query and any(
            error.get("extensions", {}).get("fieldName") == "stack" for error in errors
        ):
            self._knows_stacks = False
            return self.ask(query, variables, what, needs)
        kinds = {error.get("type") for error in errors}
        said = self.api.clean(errors[0].get("message", "")) if errors else "an empty answer"
        if kinds & {"RATE_LIMITED", "RATE_LIMIT"}:
            raise self.api.rate_limited(response)
        if kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"}:
            raise self.api.forbidden(f"to show {what}", said, needs)
        if "NOT_FOUND" in kinds:
            raise self.api.not_found(what, needs)
        if any(error.get("locations") and "data" not in reply for error in errors):
            raise Rejected(f"GitHub rejected the query for {what} ({said}): is the server up to date?")
        raise Transient(f"GitHub failed to read {what} ({said})")

    def pages(self, query: str, variables: Mapping[str, object], what: str, needs: str) -> Iterator[Any]:
        """Each page of the one connection in a query, whose alias is `list`."""
        after = None

        def read() -> Any:
            page = _connection(self.ask(query, {**variables, "after": after}, what, needs))
            if page is None:
                raise self.api.not_found(what, needs)
            stuck = page["pageInfo"]["hasNextPage"] and page["pageInfo"]["endCursor"] in (None, after)
            if stuck or not is_intact(page):
                raise Transient(f"GitHub sent an incomplete list of {what}")
            return page

        while True:
            page = self.api.retry(read)
            yield page
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def nodes(self, query: str, variables: Mapping[str, object], what: str, needs: str) -> list[Any]:
        return [node for page in self.pages(query, variables, what, needs) for node in page["nodes"]]


def is_intact(page: Mapping[str, Any]) -> bool:
    return len(page["nodes"]) == len(page["edges"]) and None not in page["nodes"]


def is_whole(connection: Mapping[str, Any]) -> bool:
    """Whether the first page of a list is all of it."""
    return is_intact(connection) and not connection["pageInfo"]["hasNextPage"]


def _is_about_an_optional_field(error: Mapping[str, Any]) -> bool:
    return error.get("type") == "FORBIDDEN" and any(name in OPTIONAL_FIELDS for name in error.get("path", ()))


def _connection(data: Any) -> Any:
    while data and "list" not in data:
        data = next(iter(data.values()))
    return data["list"] if data else None

"""GitHub's GraphQL endpoint, which reports most failures with HTTP 200."""

from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.forges import Rejected
from prjudge.forges.github.queries import PAGE_SIZE
from prjudge.forges.http import Api, Transient


class GraphQL:
    def __init__(self, api: Api, url: str):
        self.api, self.url = api, url

    def query(self, query: str, variables: Mapping[str, object], what: str, needs: str = "") -> Any:
        """The data of a query, with no part missing. `what` and `needs` are for errors."""
        return self.api.retry(lambda: self.ask(query, variables, what, needs))

    def ask(self, query: str, variables: Mapping[str, object], what: str, needs: str) -> Any:
        """One try."""
        body = {"query": query, "variables": variables}
        reply, response = self.api.send("POST", self.url, body, needs=needs)
        reply = reply if isinstance(reply, dict) else {}
        errors = reply.get("errors") or []
        if not errors and reply.get("data"):
            return reply["data"]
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
        after, seen, counts = None, 0, list[int]()

        def read() -> Any:
            page = _connection(self.ask(query, {**variables, "after": after}, what, needs))
            if page is None:
                raise self.api.not_found(what, needs)
            more, nodes = page["pageInfo"]["hasNextPage"], page["nodes"]
            counts.append(page.get("totalCount", 0))
            # Cursors do not shift, so what comes or goes meanwhile cannot leave fewer than the least count.
            due = PAGE_SIZE if more else page.get("pageCount", min(counts) - seen)
            if len(nodes) < due or None in nodes or (more and page["pageInfo"]["endCursor"] in (None, after)):
                raise Transient(f"GitHub sent an incomplete list of {what}")
            return page

        while True:
            page = self.api.retry(read)
            yield page
            if not page["pageInfo"]["hasNextPage"]:
                return
            after, seen = page["pageInfo"]["endCursor"], seen + len(page["nodes"])

    def nodes(self, query: str, variables: Mapping[str, object], what: str, needs: str) -> list[Any]:
        return [node for page in self.pages(query, variables, what, needs) for node in page["nodes"]]


def _connection(data: Any) -> Any:
    while data and "list" not in data:
        data = next(iter(data.values()))
    return data["list"] if data else None

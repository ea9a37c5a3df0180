"""GitHub's GraphQL endpoint, which reports most failures with HTTP 200."""

from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.forges import Rejected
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

    def pages(
        self, query: str, variables: Mapping[str, object], what: str, needs: str
    ) -> Iterator[Mapping[str, Any]]:
        """Each page of the one connection in a query, whose alias is `list`."""
        after = None
        while True:

            def read(after: str | None = after) -> Mapping[str, Any]:
                page = _connection(self.ask(query, {**variables, "after": after}, what, needs))
                if page is None:
                    raise self.api.not_found(what, needs)
                more, size = page["pageInfo"]["hasNextPage"], len(page["nodes"])
                stuck = more and page["pageInfo"]["endCursor"] in (None, after)
                if stuck or size < page.get("pageCount", 100 if more else 0) or None in page["nodes"]:
                    raise Transient(f"GitHub sent an incomplete list of {what}")
                return page

            page = self.api.retry(read)
            yield page
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def nodes(self, query: str, variables: Mapping[str, object], what: str, needs: str) -> list[Any]:
        def read() -> list[Any]:
            pages = list(self.pages(query, variables, what, needs))
            nodes = [node for page in pages for node in page["nodes"]]
            # Cursors do not shift, so what came or went meanwhile cannot leave fewer than the least count.
            if len(nodes) < min(page.get("totalCount", 0) for page in pages):
                raise Transient(f"GitHub sent an incomplete list of {what}")
            return nodes

        return self.api.retry(read)


def _connection(data: Any) -> Any:
    while data and "list" not in data:
        data = next(iter(data.values()))
    return data["list"] if data else None

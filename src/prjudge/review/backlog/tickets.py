"""A ticket with its comments, history and relations: what `prjudge ticket` and `get_issue_context` give."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import requests

from prjudge.credentials import mask
from prjudge.errors import PrjudgeError
from prjudge.review.backlog.api import Api, BacklogError, wrong_shape
from prjudge.review.backlog.space import api_key, configured_host, read_settings, ticket_address

Json = dict[str, Any]
Part = TypeVar("Part")
# The most that Backlog sends at once.
PAGE = 100


class Backlog:
    """Settings are checked when a ticket is first asked for, so that other work needs none."""

    def __init__(
        self,
        environ: Mapping[str, str],
        session: requests.Session | None = None,
        clock: Callable[[], float] = time.monotonic,
    ):
        self.environ, self._session, self._clock = environ, session or requests.Session(), clock
        self._cache: dict[str, tuple[float, Json]] = {}

    def issue_context(self, url: str) -> Json:
        """Fails only if the ticket itself cannot be read. Any other part that fails leaves a warning."""
        host = configured_host(self.environ)
        if not host:
            raise PrjudgeError("BACKLOG_BASE_URL is not set: set it to your space, https://SPACE.backlog.com")
        named_host, key = ticket_address(url) or (None, "")
        if named_host != host:
            raise PrjudgeError(
                "that is no ticket of this space: give its whole address, as in BACKLOG_BASE_URL/view/KEY-123"
            )
        settings, now = read_settings(self.environ), self._clock()
        self._cache = fresh = {name: entry for name, entry in list(self._cache.items()) if now < entry[0]}
        if key in fresh:
            return fresh[key][1]
        api = Api(self._session, host, api_key(self.environ), settings.timeout_seconds)
        context = _read(api, host, key, settings.max_comments, settings.max_related_issues)
        if not context["retrieval"]["partial"]:
            self._cache[key] = (now + settings.cache_ttl_seconds, context)
        return context


def shortfalls(context: Json) -> list[str]:
    """What is missing from a ticket, and the setting to raise where there is one."""
    retrieval = context["retrieval"]
    limits = {"comments": "COMMENTS", "children": "RELATED_ISSUES", "related_issues": "RELATED_ISSUES"}
    return [f"{warning['source']}: {warning['error']}" for warning in retrieval["warnings"]] + [
        f"{part} > BACKLOG_MAX_{limit}" for part, limit in limits.items() if retrieval[f"{part}_truncated"]
    ]


def _read(api: Api, host: str, key: str, max_comments: int, max_related: int) -> Json:
    warnings: list[Json] = []

    def optional(source: str, read: Callable[[], Part]) -> Part | None:
        try:
            return _shaped(read)
        except BacklogError as error:
            warnings.append({"source": source, "error": error.name})
            return None

    issue = _shaped(lambda: _full_issue(api.get(f"issues/{key}")))
    parent_id = issue["parent_issue_id"]
    # Lists are read to one past their limit, which tells a full list from a cut one.
    newest = optional("comments", lambda: _newest_comments(api, key, max_comments + 1)) or []
    parent = optional("parent_issue", lambda: parent_id and _described(api.get(f"issues/{parent_id:d}")))
    children = optional("child_issues", lambda: _children(api, issue["id"], max_related + 1)) or []
    related = optional("related_issues", lambda: _issues(api.get(f"issues/{key}/relatedIssues"))) or []
    kept = newest[:max_comments][::-1]
    cuts = {
        "comments_truncated": len(newest) > max_comments,
        "children_truncated": len(children) > max_related,
        "related_issues_truncated": len(related) > max_related,
    }
    return {
        "schema": 1,
        "issue": issue,
        "comments": [comment for comment, _ in kept],
        "change_logs": [entry for _, entries in kept for entry in entries],
        "relationships": {
            "parent": parent,
            "children": children[:max_related],
            "related": related[:max_related],
        },
        "retrieval": {
            "source_url": f"https://{host}/view/{key}",
            "retrieved_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "comment_count": len(kept),
            **cuts,
            "partial": bool(warnings) or any(cuts.values()),
            "warnings": warnings,
        },
    }


def _shaped(read: Callable[[], Part]) -> Part:
    """Picking an answer apart is also the check of its shape."""
    try:
        return read()
    except (AttributeError, KeyError, TypeError, ValueError):
        raise wrong_shape() from None


def _newest_comments(api: Api, key: str, wanted: int) -> list[tuple[Json, list[Json]]]:
    """Newest first, since later decisions matter most when not all can be kept."""
    found: dict[int, tuple[Json, list[Json]]] = {}
    while len(found) < wanted:
        # Keyed by id, so it does not matter whether `maxId` includes its own comment.
        before, bound = len(found), {"maxId": min(found)} if found else {}
        page = _list(api.get(f"issues/{key}/comments", {"count": PAGE, "order": "desc", **bound}))
        found |= {int(raw["id"]): (_comment(raw), _change_logs(raw)) for raw in page}
        if len(page) < PAGE:
            break
        if len(found) == before:
            raise wrong_shape()
    return [found[number] for number in sorted(found, reverse=True)]


def _children(api: Api, parent_id: int, wanted: int) -> list[Json]:
    children: list[Json] = []
    for offset in range(0, wanted, PAGE):
        count = min(PAGE, wanted - offset)
        query = {"parentIssueId[]": parent_id, "count": count, "offset": offset}
        page = _issues(api.get("issues", {**query, "sort": "created", "order": "asc"}))
        children += page
        if len(page) < count:
            break
    return children


def _issues(answer: Any) -> list[Json]:
    return [_issue(raw) for raw in _list(answer)]


def _issue(raw: Json) -> Json:
    return {
        "id": int(raw["id"]),
        "key": _text(raw["issueKey"]),
        "project_id": raw.get("projectId"),
        "summary": _text(raw["summary"]),
        "status": _name(raw.get("status")),
        "priority": _name(raw.get("priority")),
        "issue_type": _name(raw.get("issueType")),
        "assignee": _user(raw.get("assignee")),
        "parent_issue_id": raw.get("parentIssueId"),
        "created_at": raw.get("created"),
        "updated_at": raw.get("updated"),
    }


def _described(raw: Json) -> Json:
    return _issue(raw) | {"description": _text(raw.get("description"))}


def _full_issue(raw: Json) -> Json:
    return _described(raw) | {
        "attachments": _value(_list(raw.get("attachments") or []) + _list(raw.get("sharedFiles") or [])),
        "custom_fields": [
            {"id": field.get("id"), "name": _name(field), "value": _value(field.get("value"))}
            for field in _list(raw.get("customFields") or [])
        ],
        "categories": _value(raw.get("category") or []),
        "versions": _value(raw.get("versions") or []),
        "milestones": _value(raw.get("milestone") or []),
    }


def _comment(raw: Json) -> Json:
    return {
        "id": raw["id"],
        "content": _text(raw.get("content")),
        "created_user": _user(raw.get("createdUser")),
        "created_at": raw.get("created"),
        "updated_at": raw.get("updated"),
    }


def _change_logs(comment: Json) -> list[Json]:
    return [
        {
            "comment_id": comment["id"],
            "changed_at": comment.get("created"),
            "changed_by": _user(comment.get("createdUser")),
            "field": _text(entry["field"]),
            "original_value": _value(entry.get("originalValue")),
            "new_value": _value(entry.get("newValue")),
        }
        for entry in _list(comment.get("changeLog") or [])
    ]


def _user(raw: Json | None) -> Json | None:
    """Without the mail address and login that Backlog sends along."""
    return raw and {"id": raw.get("id"), "name": _name(raw)}


def _name(raw: Json | None) -> str | None:
    return _text(raw.get("name")) if raw else None


def _value(raw: Any) -> Any:
    """A field holds text, a number, a choice or several choices."""
    if isinstance(raw, list):
        return [_value(item) for item in raw]
    return _name(raw) if isinstance(raw, dict) else mask(raw) if isinstance(raw, str) else raw


def _text(raw: Any) -> str | None:
    if raw is not None and not isinstance(raw, str):
        raise wrong_shape()
    return raw and mask(raw)


def _list(raw: Any) -> list[Json]:
    if not isinstance(raw, list):
        raise wrong_shape()
    return raw

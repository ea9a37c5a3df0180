import json
import logging
import traceback

import pytest

from prjudge.errors import PrjudgeError
from prjudge.review.backlog.tickets import Backlog
from support.backlog import HOST, KEY, OTHER_HOST, STALL, Reply, url
from support.cli import prjudge

WRITER = {"id": 7, "name": "Writer"}
FAULTS = [
    pytest.param(Reply(401, {"errors": [{"message": KEY}]}), "Unauthorized", id="401"),
    pytest.param(Reply(403), "Forbidden", id="403"),
    pytest.param(Reply(404), "NotFound", id="404"),
    pytest.param(Reply(429, headers=[("Retry-After", "0")]), "RateLimited", id="429"),
    pytest.param(Reply(503, KEY), "Transport", id="503"),
    pytest.param(Reply(302, headers=[("Location", f"https://{OTHER_HOST}/")]), "Transport", id="redirect"),
    pytest.param(STALL, "Timeout", id="no answer"),
    pytest.param(Reply(200, b"[", [("Content-Length", "9")]), "Timeout", id="half an answer"),
    pytest.param(Reply(200, b"<html>"), "Schema", id="not JSON"),
    pytest.param(Reply(200, [{"id": None}]), "Schema", id="wrong items"),
    pytest.param(Reply(200, {}), "Schema", id="wrong object"),
]


def client(space, clock=lambda: 0, **settings):
    environ = space.settings | {f"BACKLOG_{name}": str(value) for name, value in settings.items()}
    return Backlog(environ, space.session(), clock)


def gets(space):
    return [request for request in space.requests if request.method == "GET"]


@pytest.fixture
def family(space):
    change = {"field": "status", "originalValue": None, "newValue": "In Progress"}
    space.add(1, description="One per order.", comments=["Two, now.", change], parent=2, related=[4])
    space.add(2, "Coupons")
    space.add(3, "Show the limit", parent=1)
    space.add(4, "Gift cards")
    return space


def test_a_ticket_comes_with_its_comments_history_and_relations(family):
    context = client(family).issue_context(url())
    brief = {
        "id": 1001,
        "key": "SHOP-1",
        "project_id": 5,
        "summary": "Limit coupons",
        "status": "In Progress",
        "priority": "Normal",
        "issue_type": "Task",
        "assignee": WRITER,
        "parent_issue_id": 1002,
        "created_at": "2026-01-05T01:00:00Z",
        "updated_at": "2026-01-06T01:00:00Z",
    }
    assert context["issue"] == brief | {
        "attachments": [],
        "description": "One per order.",
        "custom_fields": [{"id": 9, "name": "Apps", "value": ["iOS"]}],
        "categories": ["Checkout"],
        "versions": [],
        "milestones": ["Spring"],
    }
    times = {"created_at": "2026-01-06T01:00:00Z", "updated_at": "2026-01-06T02:00:00Z"}
    assert context["comments"] == [
        {"id": 3, "content": "Two, now.", "created_user": WRITER, **times},
        {"id": 6, "content": None, "created_user": WRITER, **times},
    ]
    assert context["change_logs"] == [
        {
            "comment_id": 6,
            "changed_at": times["created_at"],
            "changed_by": WRITER,
            "field": "status",
            "original_value": None,
            "new_value": "In Progress",
        }
    ]
    relations = context["relationships"]
    others = [relations["parent"], *relations["children"], *relations["related"]]
    assert [issue["key"] for issue in others] == ["SHOP-2", "SHOP-3", "SHOP-4"]
    assert relations["parent"].pop("description") == ""
    assert all(issue.keys() == brief.keys() for issue in others)
    assert context["retrieval"].pop("retrieved_at").endswith("Z")
    assert context["retrieval"] == {
        "source_url": url(),
        "comment_count": 2,
        "comments_truncated": False,
        "children_truncated": False,
        "related_issues_truncated": False,
        "partial": False,
        "warnings": [],
    }


@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize(("limit", "kept"), [("", 500), (1, 1), (1199, 1199), (1200, 1200), (5000, 1200)])
def test_of_1200_comments_the_newest_are_kept_oldest_first(space, inclusive, limit, kept):
    texts = [f"decision {number}" for number in range(1200)]
    space.add(1, comments=texts)
    space.max_id_is_inclusive = inclusive
    context = client(space, MAX_COMMENTS=limit).issue_context(url())
    assert [comment["content"] for comment in context["comments"]] == texts[-kept:]
    retrieval = context["retrieval"]
    assert retrieval["comments_truncated"] is retrieval["partial"] is (kept < 1200)
    assert (retrieval["comment_count"], retrieval["warnings"]) == (kept, [])
    assert sum("/comments" in request.target for request in gets(space)) <= kept // 99 + 1


def test_a_server_that_ignores_paging_is_not_asked_for_ever(space):
    space.add(1, comments=["again"] * 100)
    space.faults["comments"] = Reply(200, space.comments["SHOP-1"])
    warnings = client(space).issue_context(url())["retrieval"]["warnings"]
    assert warnings == [{"source": "comments", "error": "BacklogSchemaError"}]


@pytest.mark.parametrize(("limit", "present"), [(20, 20), (20, 21), (100, 100), (100, 101)])
def test_too_many_relations_show_even_at_the_limit_of_one_page(space, limit, present):
    others = range(2, present + 2)
    space.add(1, related=others)
    for number in others:
        space.add(number, parent=1)
    context = client(space, MAX_RELATED_ISSUES=limit).issue_context(url())
    assert [len(context["relationships"][part]) for part in ("children", "related")] == [limit, limit]
    flags = ("children_truncated", "related_issues_truncated", "partial")
    assert [context["retrieval"][flag] for flag in flags] == [present > limit] * 3


@pytest.mark.parametrize(("fault", "error"), FAULTS)
@pytest.mark.parametrize("part", ["comments", "parent_issue", "child_issues", "related_issues"])
def test_a_part_that_fails_stays_empty_with_a_warning(family, part, fault, error):
    family.faults[part] = fault
    context = client(family, TIMEOUT_SECONDS=0.5 if error == "Timeout" else 10).issue_context(url())
    assert context["retrieval"]["warnings"] == [{"source": part, "error": f"Backlog{error}Error"}]
    assert context["retrieval"]["partial"]
    names = ("comments", "parent_issue", "child_issues", "related_issues")
    values = (context["comments"], *context["relationships"].values())
    assert [name for name, value in zip(names, values, strict=True) if not value] == [part]
    assert len(gets(family)) == 5, "nothing is retried"


@pytest.mark.parametrize(("fault", "error"), FAULTS)
def test_a_ticket_that_fails_fails_the_call_and_the_key_goes_nowhere(family, caplog, fault, error):
    family.faults["issue"] = fault
    caplog.set_level(logging.DEBUG)
    with pytest.raises(PrjudgeError) as caught:
        client(family, TIMEOUT_SECONDS=0.5 if error == "Timeout" else 10).issue_context(url())
    assert caught.value.name == f"Backlog{error}Error"
    assert HOST not in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert [(r.host, r.target, r.key) for r in gets(family)] == [(HOST, "/api/v2/issues/SHOP-1", KEY)]
    assert {request.host for request in family.requests} == {HOST}


@pytest.mark.parametrize(
    "address",
    [
        f"http://{HOST}/view/SHOP-1",
        f"https://{OTHER_HOST}/view/SHOP-1",
        f"https://{HOST}.{OTHER_HOST}/view/SHOP-1",
        f"https://my{HOST}/view/SHOP-1",
        f"https://{HOST}./view/SHOP-1",
        f"https://{HOST}:8443/view/SHOP-1",
        f"https://{HOST}@{OTHER_HOST}/view/SHOP-1",
        f"https://user:word@{HOST}/view/SHOP-1",
        f"https://{OTHER_HOST}\\@{HOST}/view/SHOP-1",
        f"https://{OTHER_HOST}/{HOST}/view/SHOP-1",
        f"https://{OTHER_HOST}#https://{HOST}/view/SHOP-1",
        "https://\u017fpace.example.com/view/SHOP-1",
        "https://sp\u0430ce.example.com/view/SHOP-1",
        "https://spa\tce.example.com/view/SHOP-1",
        f"//{HOST}/view/SHOP-1",
        f"https://{HOST}/view/SHOP-1/../../api/v2/users",
        f"https://{HOST}/view/SHOP-1%2Fcomments",
        f"https://{HOST}/view/SHOP-1;x",
        f"https://{HOST}/wiki/SHOP-1",
        *map(url, ["SHOP-0", "SHOP-01", "1SHOP-1", "SHOP", "\u017fHOP-1", "SHOP-\uff11", "SHOP-1\nx", ""]),
    ],
)
def test_a_look_alike_url_sends_nothing(space, address):
    with pytest.raises(PrjudgeError, match="no ticket of this space"):
        client(space).issue_context(address)
    assert space.requests == []


@pytest.mark.parametrize(
    "address",
    [url("shop-1/"), url("SHOP-1?apiKey=x#comment-3"), f" HTTPS://{HOST.upper()}:443/view/SHOP-1\r\n"],
)
def test_only_the_key_of_a_url_is_used(family, address):
    assert client(family).issue_context(address)["retrieval"]["source_url"] == url()
    assert gets(family)[0].target == "/api/v2/issues/SHOP-1"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("BASE_URL", f"https://{HOST}{tail}") for tail in (":8443", "/api", "?a=1", "#a")),
        *(("BASE_URL", text) for text in ("", HOST, f"http://{HOST}", f"https://user:{KEY}@{HOST}")),
        *(("API_KEY", text) for text in ("", f"{KEY}\nX-Other: 1", f"{KEY}\u3042")),
        *(("MAX_COMMENTS", text) for text in ("0", "5001", "1.5", "many")),
        ("MAX_RELATED_ISSUES", "101"),
        *(("TIMEOUT_SECONDS", text) for text in ("0", "61", "nan")),
        ("CACHE_TTL_SECONDS", "-1"),
    ],
)
def test_a_bad_setting_is_named_and_sends_nothing(space, name, value):
    with pytest.raises(PrjudgeError, match=f"^BACKLOG_{name} ") as caught:
        client(space, **{name: value}).issue_context(url())
    assert KEY not in str(caught.value)
    assert space.requests == []


def test_a_whole_ticket_is_cached_until_its_time_is_up(family):
    now = [0]
    backlog, counts = client(family, lambda: now[0]), []
    for now[0] in (0, 59, 60):
        backlog.issue_context(url("shop-1"))
        counts.append(len(gets(family)))
    assert counts == [5, 5, 10]


def test_a_partial_ticket_is_not_cached(family):
    backlog = client(family)
    family.faults["comments"] = Reply(429)
    assert backlog.issue_context(url())["retrieval"]["partial"]
    family.faults.clear()
    assert not backlog.issue_context(url())["retrieval"]["partial"]


def test_the_command_prints_a_ticket_as_json_that_is_only_text(space):
    token = "ghp" + "_" + "a1B2" * 9
    odd = "クーポン \x1b[2J \x9b \u202e ##[error]x \U000e0041"
    space.add(1, summary=odd, description=f"{KEY} and {token}", comments=["a", "b"])
    done = prjudge("ticket", url(), env=space.environ | {"BACKLOG_MAX_COMMENTS": "1"})
    issue = json.loads(done.stdout)["issue"]
    assert (done.returncode, issue["summary"]) == (0, odd)
    assert issue["description"] == "[masked credential] and [masked credential]"
    assert "クーポン" in done.stdout
    assert "##[" not in done.stdout
    assert done.stdout.replace("\n", "").isprintable()
    assert done.stderr == "prjudge: this is not the whole ticket: comments > BACKLOG_MAX_COMMENTS\n"


def test_the_command_fails_without_showing_the_key_even_when_debugging(space):
    space.faults["issue"] = Reply(307, KEY, [("Location", f"https://{OTHER_HOST}/?apiKey={KEY}")])
    done = prjudge("ticket", url(), env=space.environ | {"PRJUDGE_DEBUG": "1"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "prjudge: Backlog answered HTTP 307" in done.stderr
    assert KEY not in done.stderr
    assert {request.host for request in space.requests} == {HOST}

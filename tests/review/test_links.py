import pytest

from prjudge.review.links import issue_references, ticket_addresses, visible

SITE, TICKET = "https://forge.example.com", "https://space.example.com/view/SHOP-1"


@pytest.mark.parametrize(
    ("body", "references"),
    [
        ("Fixes #4, (#5) and GH-6.\r\n\r\nAgain #4", ["o/r#4", "o/r#5", "o/r#6"]),
        ("課題#4を修正", ["o/r#4"]),
        ("- [x] other/.github#7", ["other/.github#7"]),
        (f"{SITE}/other/app/issues/8#issuecomment-9 <{SITE}/o/r/pull/3/files>", ["other/app#8", "o/r#3"]),
        (f"[#1]({SITE}/o/r/issues/2) [#3](https://example.com/x)", ["o/r#2"]),
        ("<!-- Fixes #123 -->\n`#4`\n\n```\n#5\n```\n\n    #6", []),
        ("https://example.com/page#4 a#5 #0 #12ab34 #1234567890", []),
        (f"{SITE}.example.net/o/r/issues/1 https://example.com/?to={SITE}/o/r/issues/1", []),
        (f"../..#1 o/..#2 {SITE}/../../issues/3", []),
    ],
)
def test_issue_references(body, references):
    assert [f"{repo}#{number}" for repo, number in issue_references(body, "o/r", SITE)] == references


@pytest.mark.parametrize(
    "body",
    [
        f"See {TICKET}.",
        f"[{TICKET}]({TICKET}#comment-2)",
        f"課題：{TICKET}を参照（{TICKET}）。",
        f"**{TICKET.lower()}**",
        f"`{TICKET}`\r\n",
        f"<!-- {TICKET}0 --> <{TICKET}/>",
        f'<a href="{TICKET}">ticket</a>',
    ],
)
def test_a_ticket_is_found_however_people_write_it(body):
    assert ticket_addresses(body) == [("space.example.com", "SHOP-1")]


@pytest.mark.parametrize(
    "body",
    [f"https://example.com/?to={TICKET}", f"{TICKET}x", f"{TICKET}/../2", "SHOP-1", f"<!--\n{TICKET}\n-->"],
)
def test_what_only_looks_like_a_ticket_is_none(body):
    assert ticket_addresses(body) == []


def test_html_comments_are_dropped_unless_they_are_code():
    kept = "Cut at `<!-- more -->`.\n```html\n<!-- here -->\n```\n<!-- unclosed"
    assert visible(f"<!-- a `hint`\n-->{kept}") == kept

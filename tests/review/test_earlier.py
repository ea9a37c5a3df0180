"""A later review of a pull request follows the earlier ones up."""

import re
from pathlib import Path

import pytest

from prjudge.pull.ledger import pack
from prjudge.pull.marks import Marker
from prjudge.review.record import to_record
from support.backlog import Reply, url
from support.github import BOT
from support.reviews import finding, place, review_answer

THREE = [finding(title=title) for title in ("Printed", "Unbounded", "Untested")]


def later(*findings, fixed=(), deferred=()):
    return review_answer(
        findings=list(findings),
        earlier=[{"id": name, "fixed": True, "evidence": "It is gone."} for name in fixed],
        deferred=[{"id": name, "source": source} for name, source in deferred],
    )


def push_and_review(scene, answer, **mode):
    scene.pull.push({"more.py": f"x = '{scene.github.now()}'\n"})
    scene.model.script(answer)
    return scene.review(**mode)


def statuses(outcome):
    return {each["id"]: each["status"] for each in to_record(outcome)["earlier"]}


def test_each_earlier_finding_is_fixed_open_or_deferred_and_keeps_its_id(scene):
    scene.model.script(review_answer(findings=THREE))
    scene.review()
    first = scene.pull.head
    scene.pull.comment("writer", "F-03 goes into the next pull request.")

    def answer(request):
        source = re.findall(r"source (S\d+)\W+\w*\W*\[comment writer", request.text.replace("\\n", "\n"))
        deferred = [("F-03", source[0]), ("F-02", "S99")]
        return later(finding(title="Fresh"), fixed=["F-01", "F-77"], deferred=deferred)

    second = push_and_review(scene, answer, inline=True)
    assert statuses(second) == {"F-01": "fixed", "F-02": "open", "F-03": "deferred"}
    assert [(each["id"], each["found_at"]) for each in to_record(second)["findings"]] == [
        ("F-02", first),
        ("F-04", None),
    ]
    old, _, new = scene.pull.comments
    assert "**Blocking findings**: 2 (F-02, F-04)" in new.body
    assert "| F-03: Untested | deferred (comment by `writer`) |" in new.body
    assert f"/blob/{first}/shop/coupons.py#L10" in new.body, "an earlier place is of its own commit"
    assert f"Superseded by [a newer review]({new.url})" in old.body
    assert ["F-04" in each["body"] for each in scene.pull.reviews[0].inline] == [True]

    third = push_and_review(scene, later(finding(title="Printed"), finding(title="Newest"), fixed=["F-04"]))
    assert '"F-01"' not in scene.model.requests[-1].text, "what is fixed is not asked about again"
    assert statuses(third) == {"F-01": "open", "F-02": "open", "F-03": "open", "F-04": "fixed"}
    assert [each["id"] for each in to_record(third)["findings"]] == ["F-01", "F-02", "F-03", "F-05"]
    assert [comment.body.count("Superseded") for comment in scene.pull.comments] == [1, 0, 1, 0]


def test_exists_returns_the_stored_review(scene):
    first, again = scene.review(), scene.review()
    assert (again.status, len(scene.model.requests)) == ("exists", 1)
    assert again.markdown.startswith("## prjudge review\n")
    assert "#### F-01: The order is printed" in again.markdown
    made, stored = (to_record(outcome) for outcome in (first, again))
    assert (stored["findings"], stored["counts"]) == (made["findings"], made["counts"])
    assert stored["outcome"]["status"] == "exists"


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (lambda scene, issue: scene.space.add(1, description="Three coupons."), "posted"),
        (lambda scene, issue: issue.comment("writer", "Make it three."), "posted"),
        (lambda scene, issue: scene.pull.comment("writer", "Thanks."), "exists"),
        (lambda scene, issue: scene.space.faults.update(issue=Reply(429)), "exists"),
    ],
    ids=["ticket", "linked issue", "discussion", "ticket out of reach"],
)
def test_only_a_changed_ticket_gets_the_same_head_a_new_review(scene, edit, status):
    issue = scene.github.open_issue("Limit", url())
    scene.space.add(1)
    scene.pull.body = f"#{issue.number}"
    scene.review()
    edit(scene, issue)
    scene.model.script(later())
    assert [scene.review().status, scene.review().status] == [status, "exists"]


def test_refresh_reviews_the_same_head_again(scene):
    scene.review()
    scene.model.script(later(fixed=["F-01"]))
    assert statuses(scene.review(refresh=True)) == {"F-01": "fixed"}
    assert (scene.review().url, len(scene.pull.comments)) == (scene.pull.comments[1].url, 2)


def test_findings_outlast_a_review_too_long_to_store_whole(scene):
    noise = [finding(title=f"T{n}", impact=pack([hash((n, m)) for m in range(90)])) for n in range(60)]
    scene.model.script(review_answer(findings=noise))
    scene.review()
    assert to_record(scene.review())["findings"] is None
    assert len(statuses(push_and_review(scene, later()))) == 60
    assert "Superseded" in scene.pull.comments[0].body


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_comment_of_the_first_release_still_opens(scene, language):
    text = (Path(__file__).parent / f"review-0.1.0-{language}.md").read_text()
    first = scene.pull.head
    scene.pull.comment(BOT, f"{Marker('review', 'acme/app', 1, scene.github.tip(), first)}\n{text}")
    assert (scene.review().markdown.strip(), scene.model.requests) == (text.strip(), [])
    record = to_record(push_and_review(scene, later(finding(title="Fresh"), fixed=["F-02"])))
    kept = finding(title="A <b> in `a_b` & c_d", requirement=None) | place(line=10)
    del kept["place"]
    assert record["findings"][0] == kept | {
        "id": "F-01",
        "blocking": True,
        "located": True,
        "found_at": first,
    }
    assert [each["id"] for each in record["findings"]] == ["F-01", "F-03"]
    assert text.strip() in scene.pull.comments[0].body


@pytest.mark.parametrize(
    "stored", [[], {"tickets": 1, "record": 2}, {"tickets": "", "findings": [{"id": "<b>"}]}]
)
def test_an_edited_hidden_line_breaks_nothing(scene, stored):
    scene.review()
    [comment] = scene.pull.comments
    comment.body = re.sub(r"(?<=review v1 )\S+", pack(stored), comment.body)
    answer = lambda request: later() if '"F-01"' in request.text else review_answer()  # noqa: E731
    assert push_and_review(scene, answer).status == "posted"


def test_it_leads_with_the_tallies_and_says_what_it_did_not_read(scene):
    issue = scene.github.open_issue("Limit", "![](https://example.com/user-attachments/assets/shot.png)")
    issue.comment("reader", f"issue-comment {url('SHOP-3')}")
    scene.space.add(2, description="parent-description")
    scene.space.add(1, parent=2)["attachments"] = [{"id": 1, "name": "flow.pdf"}]
    scene.pull.body = f"#{issue.number} {url()} SHOP-1, PAY-7, UTF-8 and `CODE-1`"
    text = scene.review().markdown
    assert ["issue-comment" in scene.told, "parent-description" in scene.told] == [True, True]
    assert "1. Result\n\n**Requirements**: 1 implemented  \n**Blocking findings**: 1 (F-01)  \n" in text
    assert "**Merging**: no conflict with `main`" in text
    assert "<details><summary>15 perspectives: 1 problem, 14 ok</summary>" in text
    assert "Attachments, which were not read: `SHOP-1: flow.pdf`, `shot.png`\n" in text
    assert "Ticket keys with no URL, which were not read: `PAY-7`\n" in text
    assert "partial" not in text

    scene.pull.mergeable = "CONFLICTING"
    scene.space.faults.update(comments=Reply(500))
    scene.model.script(later())
    text = scene.review(preview=True).markdown
    assert text.index("**This review is partial.**") < text.index("**conflicts** with `main`")


def test_a_persons_own_run_follows_up_the_workflows_review(scene):
    scene.review()
    verdict = Marker("judge", "acme/app", 1, scene.github.tip(), scene.pull.head)
    scene.pull.comment(BOT, f"{verdict}\nthe-verdict")
    workflows = scene.pull.comments[0].body
    scene.pull.comment("outsider", workflows.replace("The order is printed", "Forged"))
    theirs = scene.github.forge(scene.github.token("writer"))
    assert scene.review(theirs).url == scene.pull.comments[0].url
    outcome = push_and_review(scene, later(finding(title="Fresh"), fixed=["F-01"]), forge=theirs)
    assert (outcome.status, statuses(outcome)) == ("posted", {"F-01": "fixed"})
    assert [each["id"] for each in to_record(outcome)["findings"]] == ["F-02"]
    assert "the-verdict" not in scene.told
    assert scene.pull.comments[0].body == workflows


def test_a_changed_ticket_is_noticed_beside_one_that_can_never_be_read(scene):
    scene.space.add(1)
    scene.pull.body = f"{url()} https://other.example.com/view/PAY-1"
    assert [scene.review(post_partial=True).status for _ in range(2)] == ["posted", "exists"]
    scene.space.add(1, description="Three coupons.")
    scene.model.script(later())
    assert [scene.review(post_partial=True).status for _ in range(2)] == ["posted", "exists"]

"""What `run_review` answers. test_mcp.py takes it through a real client, Gemini CLI and Gitea."""

import os

import pytest

from prjudge.model.settings import ModelSettings
from prjudge.review import short
from prjudge.review.backlog.tickets import Backlog
from prjudge.review.result import Brief
from prjudge.review.run import Request, run_review
from prjudge.review.short import review_briefly
from support.backlog import url
from support.models import HANG, ModelCommand, Reply, failure
from support.reviews import BASE, HEAD, place, short_answer, short_finding


@pytest.fixture
def run(shop, model):
    model.script(short_answer(short_finding()))

    def call(root=shop.path, base="main", paths=(), issue=None, kind="code", env=None):
        environ = {"PATH": os.environ["PATH"], **(model.env() if env is None else env)}
        return run_review(
            Request(str(root), base, "change", paths, issue, kind), ModelSettings(environ, depth="quick")
        )

    return call


def test_sections_come_in_order_and_empty_ones_are_left_out(run, model):
    style = short_finding("style", place=None, problem="Name it.", fix="")
    model.script(short_answer(style, short_finding(), short_finding("tests", place=place(line=99))))
    assert run() == {
        "status": "ok",
        "summary": "Limits coupons.",
        "evidence": {
            "review_text": (
                "## Bugs (high)\n\n"
                "- `shop/coupons.py:10`: The order is printed.\n  - **Smallest fix**: Delete the line.\n\n"
                "## Tests and edge cases (medium)\n\n"
                "- `shop/coupons.py:99` (not found in the repository): The order is printed.\n"
                "  - **Smallest fix**: Delete the line.\n\n"
                "## Style (low)\n\n- Name it.\n\n"
                "Code outside the diff was not read."
            ),
            "depth": "quick",
            "base_ref": "main",
            "head_ref": "change",
            "diff_lines": 11,
            "issue_comment_posted": False,
            "issue_id": None,
        },
    }


def test_a_review_without_findings_says_so(run, model):
    model.script(short_answer())
    assert run()["evidence"]["review_text"].startswith("No findings.")


def test_a_specification_is_asked_about_as_one(run, model):
    run(), run(kind="spec")
    assert ["a change to a specification" in request.text for request in model.requests] == [False, True]


@pytest.mark.parametrize(
    "path", ["tests", "./tests/", "tests/test_coupons.py", "*/test_*.py", "{root}/tests"]
)
def test_diff_paths_narrow_the_change(run, shop, model, path):
    assert run(paths=[path.format(root=shop.path)])["evidence"]["diff_lines"] == 3
    assert "shop/coupons.py" not in model.requests[0].text


def test_diff_paths_start_from_the_project_root_and_make_a_huge_change_reviewable(run, change):
    repo = change(BASE, HEAD | {f"vendor/{number}.py": "x = 1\n" for number in range(400)})
    (repo.path / "shop").mkdir()
    assert "too large" in run(repo.path)["summary"]
    assert run(repo.path / "shop", paths=["coupons.py"])["evidence"]["diff_lines"] == 6


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        ({"base": "change"}, "need_input", "has no changes to review"),
        ({"base": " "}, "need_input", "base_ref is empty"),
        ({"paths": ["test"]}, "need_input", "matches none of the 3 changed files"),
        ({"env": {}}, "need_input", "set ANTHROPIC_API_KEY"),
        ({"paths": ["../other"]}, "failed", "outside the repository"),
        ({"base": "--output=x"}, "failed", "names no commit"),
        ({"root": "/no/such/folder"}, "failed", "not a folder"),
    ],
)
def test_a_call_that_cannot_work_asks_no_model(run, model, arguments, status, told):
    result = run(**arguments)
    assert (result["status"], model.requests) == (status, [])
    assert told in result["summary"]


def test_a_block_of_code_in_a_fix_stays_one(run, model):
    model.script(short_answer(short_finding(fix="Use:\n```python\nif order:\n    log()\n```")))
    assert "Use:\n\n    ```\n    if order:\n        log()\n    ```\n" in run()["evidence"]["review_text"]


def test_uncommitted_work_is_pointed_out(run, change):
    repo = change(BASE, {})
    repo.checkout("change")
    (repo.path / "shop/legacy.py").write_text("edited\n")
    assert "commit your edits, or pass" in run(repo.path)["summary"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (failure(401), "need_input"),
        (Reply(""), "failed"),
        (Reply(body=b'{"id'), "failed"),
        (Reply("Fine!"), "failed"),
    ],
    ids=["sign-in", "empty", "broken", "prose"],
)
def test_a_bad_answer_is_no_review(run, model, reply, status):
    model.script(reply)
    result = run()
    assert (result["status"], "evidence" in result) == (status, False)


def test_it_gives_up_at_its_own_deadline(run, model, monkeypatch):
    assert short.DEADLINE_SECONDS == 180
    monkeypatch.setattr(short, "DEADLINE_SECONDS", 0.3)
    model.script(HANG)
    result = run()
    assert result["status"] == "failed"
    assert "0.3 s" in result["summary"]


@pytest.mark.parametrize(
    ("origin", "told"),
    [
        (None, "no `origin` remote"),
        ("https://user:word@example.com/acme/app.git", "is not on"),
        ("{github}", "not on the Gitea"),
    ],
)
def test_a_post_that_cannot_be_made_keeps_the_review(run, change, model, github, origin, told):
    repo = change(BASE, HEAD)
    if origin:
        repo.git("remote", "add", "origin", origin.format(github=github.repo_url))
    result = run(repo.path, issue=4, env=model.env() | github.env())
    assert (result["status"], result["evidence"]["issue_comment_posted"]) == ("ok", False)
    assert "The order is printed." in result["evidence"]["review_text"]
    assert told in result["summary"]
    assert ("word" in result["summary"], github.requests) == (False, [])


def test_an_issue_gets_each_review_of_a_change_once(run, change, model, gitea):
    repo, issue = change(BASE, HEAD), gitea.open_issue()
    repo.git("remote", "add", "origin", f"git@127.0.0.1:{gitea.name}.git")

    def post(number=issue.number, token=None, **arguments):
        result = run(repo.path, issue=number, env=model.env() | gitea.env(token), **arguments)
        assert result["evidence"]["review_text"].startswith("## Bugs")
        return result["evidence"]["issue_comment_posted"], len(issue.comments)

    assert post(99) == (False, 0)
    assert post(token=gitea.token(scopes=("read:issue", "read:repository", "read:user"))) == (False, 0)
    assert [post(), post(), post(kind="spec"), post(paths=["tests"])] == [(True, n) for n in (1, 1, 2, 3)]


def test_a_long_text_is_folded_from_its_least_severe_end(shop, tmp_path):
    findings = [short_finding("style", problem="word " * 300)] * 50 + [short_finding()]
    command = ModelCommand(tmp_path, short_answer(*findings)).command
    text = review_briefly(
        shop.subject(), ModelSettings({}, command=command, depth="quick"), "code", Brief(()), "en"
    ).text(5000)
    assert len(text) <= 5000
    assert text.startswith("## Bugs")
    assert f"folded away to fit one comment: {50 - text.count('…')}" in text


def test_a_review_of_a_ticket_is_not_posted_to_a_public_issue(gitea, change, space, tmp_path, monkeypatch):
    repo, issue = change(BASE, HEAD), gitea.open_issue()
    repo.git("remote", "add", "origin", f"{gitea.repo_url}.git")
    space.add(1)
    monkeypatch.setattr("prjudge.review.run.Backlog", lambda _: Backlog(space.settings, space.session()))
    command = ModelCommand(tmp_path / "model", short_answer()).command
    request = Request(str(repo.path), "main", "change", (), issue.number, "code", url())
    environ = {"PATH": os.environ["PATH"], **gitea.env()}
    result = run_review(request, ModelSettings(environ, command=command, depth="quick"))
    assert (result["evidence"]["issue_comment_posted"], issue.comments) == (False, [])
    assert "it used a ticket, but the repository is public" in result["summary"]

"""A review on a real Gitea, as its own renderer shows it."""

import re

import pytest
import requests

from support.cli import prjudge
from support.gitea import Project
from support.models import ModelCommand
from support.reviews import BASE, HEAD, finding, review_answer

HOSTILE = "@writer fixes #1 ![x](https://example.com/i.png) <img src=x> | www.example.com :tada: $x$"


@pytest.mark.parametrize(("language", "heading"), [("en", "Change summary"), ("ja", "変更概要")])
def test_a_review_is_posted_once_with_inline_comments_and_stays_text(gitea, tmp_path, language, heading):
    gitea.commit("main", BASE)
    issue = gitea.open_issue(body="At most two.")
    pull = gitea.open_pull(HEAD, body=f"Closes #{issue.number}")
    pull.thread("shop/coupons.py", 6, ("writer", "Why two?"))
    answer = review_answer(findings=[finding(title=HOSTILE)], views={"tests": ("ok", HOSTILE)})
    model = ModelCommand(tmp_path / "model", answer)
    arguments = ("review", pull.url, "--inline", "--language", language, "--model-command", model.command)
    for news in ("prjudge: posted: ", "prjudge: this change has its review: "):
        done = prjudge(*arguments, env=gitea.env())
        assert (done.returncode, news in done.stderr) == (0, True), done.stderr
    (comment,), (prompt,) = pull.comments, model.prompts
    assert ("At most two." in prompt, "Why two?" in prompt) == (True, True)
    reviews = gitea.api("GET", f"/pulls/{pull.number}/reviews")
    assert [(each["state"], each["comments_count"]) for each in reviews[1:]] == [("COMMENT", 1)]

    wish = {"Text": comment.body, "Mode": "comment", "Context": f"/{gitea.name}"}
    html = gitea.server.send("POST", "/markdown", wish).text
    assert (html.count("<h3"), html.count("<table"), html.count("<tr")) == (5, 2, 18)
    assert heading in html
    assert not re.search("<img|mention|emoji|math|prjudge v1", html)
    links = set(re.findall('href="([^"]*)"', html))
    assert f"{gitea.repo_url}/src/commit/{pull.head}/shop/coupons.py#L10" in links
    assert all(link.startswith(f"{gitea.repo_url}/src/commit/") and requests.get(link).ok for link in links)


def test_an_issue_of_a_private_repository_stays_off_a_public_one(gitea, tmp_path):
    plans = Project(tmp_path / "plans.git", private=True)
    plans.open_issue(body="launch-codename")
    gitea.commit("main", BASE)
    pull = gitea.open_pull(HEAD, body=f"{plans.repo_url}/issues/1")
    model = ModelCommand(tmp_path / "model", review_answer())
    done = prjudge("review", pull.url, "--depth", "quick", "--model-command", model.command, env=gitea.env())
    assert ("launch-codename" in model.prompts[0], pull.comments) == (True, [])
    assert "not posted: it used a ticket, but the repository is public" in done.stderr

"""A private ticket through the Action: its log, summary and outputs are as public as the repository."""

import pytest

from prjudge.action import main
from support import events
from support.backlog import url
from support.gate import POLICY, PROTECTED
from support.reviews import BASE, HEAD, review_answer

SECRET = "launch-codename"
OUTLETS = {"comments", "summary"}


@pytest.fixture(params=["backlog", "private issue"])
def link(request, github, space):
    space.add(1, description=SECRET)
    github.open_issue(body=SECRET, repo="acme/plans", private=True)
    return url() if request.param == "backlog" else "acme/plans#1"


@pytest.fixture
def step(github, space, model, link, tmp_path, capsys, monkeypatch):
    """Runs the Action on a stopped pull request, and gives the text of each place that people can read."""
    # The Backlog session finds its stand-in through the process's own environment.
    for name, value in space.environ.items():
        monkeypatch.setenv(name, value)

    def run(private, policy="", author="author", meanwhile=lambda: None):
        def repeat_the_secret(request):
            meanwhile()
            return review_answer(summary=[SECRET if SECRET in request.text else "None."])

        model.script(repeat_the_secret)
        github.private = private
        github.commit("main", BASE | {POLICY: policy})
        pull = github.open_pull(HEAD | PROTECTED, body=link, author=author)
        environ = events.runner_env(github, events.pull_request(pull), tmp_path) | {
            "INPUT_GITHUB_TOKEN": github.token(sees_others=True),
            "INPUT_REVIEW": "true",
            "INPUT_DEPTH": "quick",
        }
        assert main(environ | model.env() | space.environ) == 1
        (record,) = tmp_path.glob("prjudge-*.jsonl")
        return {
            "log": "".join(capsys.readouterr()),
            "comments": "".join(comment.body for comment in pull.comments),
            "record": record.read_text(),
            **{name: (tmp_path / name).read_text() for name in ("output", "summary")},
        }

    return run


@pytest.mark.parametrize(
    ("situation", "status", "shown_in", "calls"),
    [
        pytest.param({"private": True}, "posted", OUTLETS, 1, id="private"),
        pytest.param({"private": False}, "private", set(), 0, id="public"),
        pytest.param(
            {"private": False, "policy": "review: {tickets_in_public: true}"},
            *("posted", OUTLETS, 1),
            id="public by policy",
        ),
        pytest.param({"private": True, "author": "reader"}, "partial", set(), 1, id="no write permission"),
    ],
)
def test_where_a_ticket_shows(step, model, situation, status, shown_in, calls):
    places = step(**situation)
    assert f"review {status}: " in places["log"]
    assert {name for name, text in places.items() if SECRET in text} == shown_in
    assert len(model.requests) == calls


def test_a_repository_made_public_meanwhile_shows_it_nowhere(step, github, model):
    places = step(private=True, meanwhile=lambda: setattr(github, "private", False))
    assert SECRET in model.requests[0].text
    assert "review private: " in places["log"]
    assert [name for name, text in places.items() if SECRET in text] == []

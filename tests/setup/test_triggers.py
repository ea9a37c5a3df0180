"""Which events start a job in the workflows that `init` writes, as act evaluates their conditions."""

import re

import pytest

from prjudge.pull.marks import Marker
from prjudge.setup.workflows import new_workflows
from support import events
from support.act import ACTION, Act
from support.gate import ORDINARY
from support.github import github  # noqa: F401
from support.models import ModelServer, answer

OURS = f"{Marker('approval', 'acme/app', 1, 'base', 'head')}\napprove"


def review(pull, author, sender, body):
    said = {"state": "dismissed", "body": body, "user": {"login": author}}
    return events.pull_request(pull, "dismissed", "pull_request_review", sender, review=said)


def assigned(pull, opener):
    name, payload = events.pull_request(pull, "assigned")
    payload["pull_request"]["user"]["type"] = opener
    return name, payload


def labelled(pull, action, name):
    return events.pull_request(pull, action, label={"name": name})


@pytest.mark.parametrize(
    ("event", "starts"),
    [
        pytest.param(lambda pull: review(pull, "app[bot]", "app[bot]", OURS), False, id="our own dismissal"),
        pytest.param(lambda pull: review(pull, "writer", "admin", OURS), True, id="a copied marker"),
        pytest.param(lambda pull: review(pull, "writer", "writer", None), True, id="a person's own"),
        pytest.param(lambda pull: assigned(pull, "User"), False, id="a person's assignee"),
        pytest.param(lambda pull: assigned(pull, "Bot"), True, id="a bot's assignee"),
        pytest.param(lambda pull: labelled(pull, "labeled", "needs_human"), True, id="a hold"),
        pytest.param(lambda pull: labelled(pull, "unlabeled", "bug"), False, id="another label"),
        pytest.param(lambda pull: ("schedule", {"schedule": "23 */6 * * *"}), True, id="the schedule"),
    ],
)
def test_a_job_starts_only_where_the_verdict_may_change(github, tmp_path, event, starts):  # noqa: F811
    with ModelServer(answer()) as model:
        act = Act(tmp_path, github, model)
        for path, text in new_workflows(ACTION, ["main"], "enforce").items():
            act.write(path, re.sub(r"(?s)    steps:.*", '    steps: [{run: "true"}]\n', text))
        done = act.send(event(github.open_pull(ORDINARY)))
    assert (done.returncode, "Job succeeded" in done.stdout) == (0, starts), done.stdout

"""The real action.yml and the workflows that `init` writes, under act."""

import pytest

from support import events
from support.act import ACTION, Act
from support.cli import prjudge
from support.fix_loop import FixLoop
from support.gate import BASE, ORDINARY, POLICY, PROTECTED, ours
from support.github import github  # noqa: F401
from support.models import ModelServer, answer, risk
from support.releases import services  # noqa: F401

SMALLEST = f"""
on: pull_request_target
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - id: before
        run: echo "path=$PATH" >> "$GITHUB_OUTPUT"
      - id: gate
        uses: {ACTION}
        with:
          anthropic-api-key: ${{{{ secrets.ANTHROPIC_API_KEY }}}}
      - if: always()
        env:
          BEFORE: ${{{{ steps.before.outputs.path }}}}
          SAID: >-
            ${{{{ steps.gate.outputs.verdict }}}} ${{{{ steps.gate.outputs.layer }}}}
            ${{{{ steps.gate.outputs.exit-code }}}}
        run: '[ "$PATH" = "$BEFORE" ] && echo "outputs: $SAID"'
"""


@pytest.fixture
def act(github, tmp_path):  # noqa: F811
    github.commit("main", BASE | {"requirements.txt": "sample==1.2.3\n"})
    with ModelServer(answer()) as model:
        yield Act(tmp_path, github, model)


@pytest.mark.parametrize(
    ("files", "reply", "outputs", "status", "asked"),
    [
        pytest.param(ORDINARY, answer(), "approve decision 0", "success", 1, id="approval"),
        pytest.param(PROTECTED, answer(), "needs_human machine 1", "pending", 0, id="machine stop"),
        pytest.param(ORDINARY, answer(risks=[risk()]), "needs_human model 1", "pending", 1, id="model stop"),
    ],
)
def test_the_action_with_only_a_key(act, tmp_path, files, reply, outputs, status, asked):
    # A workspace full of traps, as if another step had checked the pull request out.
    for trap in ("prjudge/__init__.py", "pip/__init__.py", "sitecustomize.py", "json.py"):
        act.write(trap, f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    act.write("uv.toml", "not toml")
    text = SMALLEST.replace("    steps:\n", f"    steps:\n      - run: cp -r {act.repo.path}/. .\n")
    act.write(".github/workflows/gate.yml", text)
    act.model.script(reply)
    pull = act.hub.open_pull(files)
    done = act.send(events.pull_request(pull))
    assert f"| outputs: {outputs}" in done.stdout, done.stdout
    assert (done.returncode, pull.status, len(act.model.requests)) == (status != "success", status, asked)
    assert (pull.labels, len(pull.comments)) == (["needs_human"] * (status != "success"), 1)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def installed(act):
    assert prjudge("init", "--action", ACTION, cwd=act.repo.path).returncode == 0
    return act


def review_event(pull, state):
    return events.pull_request(pull, "submitted", "pull_request_review", review={"state": state})


def test_a_stopped_pull_requests_life(installed):
    act, pull = installed, installed.hub.open_pull(PROTECTED)

    def after(event):
        done = act.send(event)
        assert done.returncode == 0, done.stdout
        return pull.status

    assert after(events.pull_request(pull)) == "pending"
    pull.approve("author")
    pull.approve("reader")
    assert after(events.relay(pull)) == "pending"
    pull.approve("writer")
    assert "Job succeeded" in act.send(review_event(pull, "approved")).stdout
    assert after(events.relay(pull)) == "success"
    act.hub.commit("main", {"other.py": "x = 1\n"})
    pull.rebase()
    assert after(events.pull_request(pull, "synchronize")) == "success"
    pull.push(ORDINARY)
    assert after(events.pull_request(pull, "synchronize")) == "pending"
    pull.approve("writer")
    assert after(events.comment(pull.comment("writer", "/prjudge recheck"))) == "success"
    assert (len(ours(pull)), pull.labels, act.model.requests) == (1, ["needs_human"], [])
    assert [record["layer"] for record in act.records] == [
        "machine",
        "machine",
        "reviewer",
        "reviewer",
        "machine",
        "reviewer",
    ]


def test_ignored_events_start_no_job(installed):
    pull = installed.hub.open_pull(ORDINARY)
    ignored = [
        events.comment(pull.comment("writer", "Thanks!")),
        events.pull_request(pull, "edited", changes={"title": {"from": "Old"}}),
        events.pull_request(pull, name="pull_request"),
        events.relay(pull, "skipped"),
        review_event(pull, "commented"),
    ]
    for event in ignored:
        done = installed.send(event)
        assert (done.returncode, "Job succeeded" in done.stdout) == (0, False), done.stdout
    assert installed.hub.requests == []


def test_a_dependabot_bump_turns_green_through_the_relay(installed, services):  # noqa: F811
    act, installed.variables = installed, services.env
    pull = act.hub.open_pull({"requirements.txt": "sample==1.2.4\n"}, author="dependabot[bot]")
    own = act.send(events.pull_request(pull), act.hub.token(read_only=True), key=False)
    assert (own.returncode, pull.status) == (0, None), own.stdout
    assert "Job succeeded" in act.send(events.pull_request(pull, name="pull_request")).stdout
    assert (act.send(events.relay(pull)).returncode, pull.status, pull.labels) == (0, "success", [])


def test_from_a_stop_to_green(installed):
    act, loop = installed, FixLoop(installed.hub)
    act.hub.commit("main", {POLICY: "limits: {attempts: 3}\n"})
    act.model.script(*FixLoop.SCRIPT)
    logs = []

    def judged(pull):
        logs.append(act.send(events.pull_request(pull, "synchronize")).stdout)
        return act.records[-1], len(act.model.requests)

    loop.go_through(judged)
    assert "An empty list divides by zero." in next(
        line for line in logs[0].splitlines() if "prjudge F1" in line
    )


def test_a_token_that_cannot_create_labels_and_a_lost_review(installed):
    act, pull = installed, installed.hub.open_pull(PROTECTED)
    token = act.hub.token(lacks=("issues: write",))
    done = act.send(events.pull_request(pull), token)
    assert (done.returncode, pull.status, pull.labels, "issues: write" in done.stdout) == (
        0,
        "pending",
        [],
        True,
    )
    review = pull.approve()
    assert (act.send(events.relay(pull), token).returncode, pull.status) == (0, "success")
    review.dismiss()
    assert (act.send(events.schedule(act.hub), token).returncode, pull.status) == (0, "pending")

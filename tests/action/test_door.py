"""The Action's inputs, outputs and result, without a runner."""

import json
import re

import pytest

from prjudge.action import main
from support import events
from support.gate import BASE, COMMENT_ONLY, ORDINARY, POLICY, PROTECTED
from support.github import github  # noqa: F401
from support.hostile import PIECES, SECRET
from support.models import ModelCommand, answer, risk
from support.reviews import BASE as REVIEW_BASE
from support.reviews import HEAD as REVIEW_HEAD
from support.reviews import review_answer


@pytest.fixture
def hub(github):  # noqa: F811
    github.commit("main", BASE)
    return github


@pytest.fixture
def step(hub, tmp_path, capsys):
    """`step(event, **inputs)` gives the step's exit code, outputs, summary and log."""

    def run(event, command="", **inputs):
        environ = events.runner_env(hub, event, tmp_path) | {
            "GITHUB_WORKSPACE": str(tmp_path / "workspace"),
            "INPUT_GITHUB_TOKEN": hub.env()["GITHUB_TOKEN"],
            "PRJUDGE_MODEL_COMMAND": command,
        }
        code = main(environ | {f"INPUT_{name.upper()}": value for name, value in inputs.items()})
        outputs = [line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines()]
        return code, outputs, (tmp_path / "summary").read_text(), "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("files", "policy", "inputs", "result", "exit_code"),
    [
        (COMMENT_ONLY, "", {}, 0, "0"),
        (PROTECTED, "", {}, 1, "1"),
        (PROTECTED, "", {"fail_on": "error"}, 0, "1"),
        (PROTECTED, "", {"mode": "observe"}, 0, "1"),
        (ORDINARY, "broken: 1", {"fail_on": "error"}, 2, "2"),
        (ORDINARY, "broken: 1", {"mode": "observe"}, 0, "2"),
        (COMMENT_ONLY, "", {"mode": "observing"}, 2, "2"),
        (COMMENT_ONLY, "", {"policy": "their/policy.yml"}, 2, "2"),
        (COMMENT_ONLY, "", {"github_token": "wrong"}, 2, "2"),
    ],
)
def test_the_steps_result(hub, step, files, policy, inputs, result, exit_code):
    hub.commit("main", {POLICY: policy})
    code, outputs, summary, log = step(events.pull_request(hub.open_pull(files)), **inputs)
    outputs = dict(outputs)
    assert (code, outputs["exit-code"]) == (result, exit_code)
    with open(outputs["record-path"]) as file:
        assert json.load(file) == json.loads(outputs["record"])
    assert outputs["record"] in summary
    assert ("::error" in log) == (result == 2)


def test_an_input_names_the_pull_request_for_any_event(hub, step):
    pull = hub.open_pull(COMMENT_ONLY)
    assert (step(("workflow_dispatch", {}), pull_request=f"#{pull.number}")[0], pull.status) == (0, "success")


def test_hostile_names_and_findings_stay_text_and_no_secret_appears(hub, step, tmp_path):
    text = "".join(piece for piece in PIECES if piece != "\udcff")
    name = "".join(piece for piece in PIECES[20:-1] if "/" not in piece and piece != "\udcff")
    pull = hub.open_pull({f"{name}.py": "x = 1\n"})
    model = ModelCommand(
        tmp_path / "model", answer(summary=text, risks=[risk(path=f"{name}.py", message=text)])
    )
    code, outputs, summary, log = step(events.pull_request(pull), model.command, signing_key="signing-secret")
    assert (code, [key for key, _ in outputs]) == (
        1,
        ["verdict", "route", "layer", "record-path", "exit-code", "record"],
    )
    assert not re.search(r"(?m)^\s*::(?!warning title=prjudge F1)|##\[|[\x00-\x08\x0b-\x1f\x9b]", log)
    assert pull.comments[0].body.count("<!--") == 2
    for output in (str(outputs), summary, log, pull.comments[0].body, hub.status(pull.head).description):
        assert not any(secret in output for secret in (SECRET, "signing-secret", hub.env()["GITHUB_TOKEN"]))


@pytest.mark.parametrize(("author", "comments"), [("author", 2), ("outsider", 1)])
def test_the_opt_in_review_follows_a_stop_but_not_a_strangers(hub, step, tmp_path, author, comments):
    hub.commit("main", REVIEW_BASE)
    pull = hub.open_pull(REVIEW_HEAD | PROTECTED, author=author, fork=True)
    model = ModelCommand(tmp_path / "model", review_answer())
    for _ in range(2):
        assert step(events.pull_request(pull), model.command, review="true")[0] == 1
    assert (len(pull.comments), model.calls) == (comments, comments - 1)


@pytest.mark.parametrize("move", [lambda pull: pull.force_push(COMMENT_ONLY), lambda pull: pull.close()])
def test_a_job_never_passes_on_a_commit_that_it_did_not_judge(hub, step, move):
    pull = hub.open_pull(PROTECTED)
    event = events.pull_request(pull)
    move(pull)
    assert (step(event)[0], step(event, fail_on="error")[0]) == (1, 0)


def test_open_findings_are_annotations_and_stay_text(hub, step, tmp_path):
    name, text = "a,b::c%0A.py", "It breaks.\n::error::100% ##[error]"
    pull = hub.open_pull({name: "x = 1\n"})
    model = ModelCommand(
        tmp_path / "model", answer(risks=[risk(path=name, message=text), risk(path="none.py")])
    )
    assert re.findall(r"(?m)^ *::.*", step(events.pull_request(pull), model.command)[3]) == [
        "::warning title=prjudge F1,file=a%2Cb%3A%3Ac%250A.py,line=1"
        "::It breaks.%0A\\::error::100%25 ##\\[error]",
        "::warning title=prjudge F2::An empty list divides by zero.",
    ]


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("{}/floor.yml", "listed-author"),
        ("{}/missing.yml", "bad-policy"),
        ("{}/workspace/floor.yml", "bad-call"),
        ("floor.yml", "bad-call"),
    ],
)
def test_a_shared_policy_comes_from_a_file_outside_the_workspace(hub, step, tmp_path, path, rule):
    (tmp_path / "workspace").mkdir()
    for folder in (tmp_path, tmp_path / "workspace"):
        (folder / "floor.yml").write_text("human_authors: [author]\n")
    outputs = step(events.pull_request(hub.open_pull(COMMENT_ONLY)), extends=path.format(tmp_path))[1]
    assert json.loads(dict(outputs)["record"])["reasons"][0]["rule"] == rule

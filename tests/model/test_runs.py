"""Runs overlap, all are recorded, and a command leaves nothing behind."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time

import pytest

from prjudge.model.settings import ModelSettings
from prjudge.pipeline import judge
from prjudge.render.catalogue import say
from support.cli import PRJUDGE
from support.models import HANG, ModelCommand, Reply, answer, risk

THREE_RUNS = "thresholds: {three_runs_over_lines: 1}\n"


def with_command(sample, command, environ=None, policy=""):
    environ = {"PATH": os.environ["PATH"], **(environ or {})}
    return judge(sample.subject(policy), ModelSettings(environ, command=command, depth="quick"))


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True)
    return state.stdout.strip()[:1] in (b"", b"Z")


def test_three_runs_are_in_flight_together(ask):
    all_here = threading.Barrier(3, timeout=30)

    def meet(_):
        return answer(risks=[risk()]) if all_here.wait() == 1 else answer()

    verdict = ask("anthropic", meet, runs=3)
    assert [reason.rule for reason in verdict.reasons] == ["model-risk"]
    assert len(verdict.runs) == 3


def test_runs_that_beat_the_deadline_are_kept(sample, server):
    server.script(answer(), answer(), HANG)
    told = []
    settings = ModelSettings(server.env(), depth="quick", on_run=lambda run, capped: told.append(run))
    verdict = judge(sample.subject(THREE_RUNS + "model: {deadline_seconds: 2}"), settings)
    assert [run.error is None for run in verdict.runs] == [True, True, False]
    assert (verdict.exit_code, tuple(told)) == (2, verdict.runs)


def test_progress_is_reported_while_the_model_thinks(sample, server, monkeypatch):
    monkeypatch.setattr("prjudge.model.asking.PROGRESS_SECONDS", 0.05)
    server.script(Reply(answer(), delay=0.3))
    said = []
    judge(sample.subject(), ModelSettings(server.env(), depth="quick", progress=said.append))
    assert said[0] == "asking claude-sonnet-5-5"
    assert said[1].startswith("waiting for claude-sonnet-5-5: ")


def test_a_command_gets_the_whole_prompt_once_per_run(sample, tmp_path):
    command = ModelCommand(tmp_path / "with space")
    verdict = with_command(sample, command.command, policy=THREE_RUNS)
    assert (verdict.approved, command.calls, verdict.usage.cost_usd) == (True, 3, None)
    for part in ("An empty list is a normal answer", '"defect_probability":{', "2 +    return sum(values)"):
        assert part in command.prompts[0]


def test_a_command_gets_no_secret_of_the_forge(sample, tmp_path):
    withheld = ["GITHUB_TOKEN", "GH_TOKEN", "GITEA_TOKEN", "BACKLOG_API_KEY", "PRJUDGE_SIGNING_KEY"]
    withheld += ["GITHUB_OUTPUT", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"]
    environ = dict.fromkeys(withheld, "withheld-value") | {"ALIAS": "withheld-value", "OWN_KEY": "passed-on"}
    with_command(sample, shlex.join(["sh", "-c", f"env > {tmp_path}/env"]), environ)
    assert "withheld-value" not in (tmp_path / "env").read_text()
    assert "OWN_KEY=passed-on" in (tmp_path / "env").read_text()


def test_a_command_runs_without_a_shell(sample, tmp_path):
    assert with_command(sample, f"echo ; touch {tmp_path}/ran").exit_code == 2
    assert not (tmp_path / "ran").exists()


def test_a_saved_answer_may_have_a_bom_and_crlf(sample, tmp_path):
    (tmp_path / "answer").write_text(json.dumps(answer(), indent=2) + "\n\n", "utf-8-sig", newline="\r\n")
    assert with_command(sample, f"cat {tmp_path}/answer").approved


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-model", "cannot start no-such-model (No such file or directory)"),
        ("echo 'open", "cannot be split"),
        (" ", "is empty"),
        ("true", "answer is empty"),
        ("yes", "printed more than 8 MiB"),
        ("printf '\\377'", "not UTF-8"),
        (shlex.join(["sh", "-c", f"echo '{json.dumps(answer())}'; exit 3"]), "exited with 3"),
        ("sh -c 'kill -9 $$'", "killed by signal 9"),
    ],
)
def test_a_broken_command_is_explained(sample, command, message):
    verdict = with_command(sample, command)
    assert verdict.exit_code == 2
    assert message in say(verdict.reasons[0].message)


@pytest.mark.parametrize("ending", ["wait", "exit 0"])
def test_a_commands_children_end_with_it(sample, tmp_path, ending):
    command = shlex.join(["sh", "-c", f"sleep 60 & echo $! > {tmp_path}/pid; {ending}"])
    assert with_command(sample, command, policy="model: {deadline_seconds: 1}").exit_code == 2
    until(lambda: has_ended(tmp_path / "pid"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_prjudge_stops_the_command(sample, tmp_path, stop):
    command = shlex.join(
        ["sh", "-c", f"sleep 60 & echo $! > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; wait"]
    )
    arguments = [
        "judge",
        "--repo",
        sample.path,
        "--head",
        "change",
        "--depth",
        "quick",
        "--model-command",
        command,
    ]
    # A shell starts background jobs with SIGINT ignored, and children inherit that.
    reset = "import os, signal, sys; signal.signal(2, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])"
    environment = {"PATH": os.environ["PATH"]}
    with subprocess.Popen([sys.executable, "-c", reset, *PRJUDGE, *arguments], env=environment) as process:
        until((tmp_path / "pid").exists)
        process.send_signal(stop)
        assert process.wait(30) != 0
    until(lambda: has_ended(tmp_path / "pid"))


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        pytest.param(answer(), (True, "inert", "decision"), id="sound"),
        pytest.param(answer(risks=[risk()]), (False, "inert", "model"), id="a warning"),
        pytest.param("no", (False, "inert", "error"), id="a failure"),
    ],
)
def test_a_model_reads_an_inert_change_once_and_without_tools(ask, server, change, reply, outcome):
    repo = change({"guide.md": "Run it.\n"}, {"guide.md": "Run it.\n" + "\nThen rest.\n" * 600})
    verdict = ask("anthropic", reply, repo=repo, depth="thorough")
    assert (verdict.approved, verdict.route, verdict.layer) == outcome
    assert ["tools" in request.body for request in server.requests] == [False]
    alone = judge(repo.subject(), ModelSettings({}))
    assert (alone.approved, alone.route, alone.layer) == (True, "inert", "inert")

"""Paid work is neither lost nor repeated, and never passes the cap."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from prjudge.backtest.journal import Journal, Spending
from prjudge.backtest.spending import Cap
from prjudge.verdict import Run, Usage
from support.cli import PRJUDGE
from support.models import HANG, ModelCommand, ModelServer, Reply, answer, failure


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def processes_with(mark):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark.encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


@pytest.fixture
def start(repo, tmp_path):
    """Start a backtest whose processes all have tmp_path in their environment."""
    started = []

    def start(*arguments):
        command = [*PRJUDGE, "backtest", "--repo", repo.path, "--out", tmp_path / "out.jsonl", *arguments]
        environment = {"PATH": f"{os.environ['PATH']}:{tmp_path}/mark", "TMPDIR": str(tmp_path)}
        options = {"env": environment, "start_new_session": True, "stderr": subprocess.DEVNULL}
        # A background job ignores SIGINT and hands that on. A handler is not handed on.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        started.append(subprocess.Popen(list(map(str, command)), **options))
        signal.signal(signal.SIGINT, inherited)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_leaves_no_orphan_and_a_resume_repeats_no_finished_run(start, backtest, tmp_path, how):
    policy = tmp_path / "policy.yml"
    policy.write_text("critical:\n  shop:\n    reason: it sells\n    paths: [shop/**]\n")
    # The first change ends, and two of the second's three runs do.
    model = ModelCommand(tmp_path / "model", *[answer()] * 5, HANG, answer())
    arguments = ("--model-command", model.command, "--policy", policy, "--last", 3, "--workers", 1)
    process = start(*arguments)
    journal = tmp_path / "out.jsonl.journal"
    until(lambda: model.calls == 6 and journal.read_text().count('"run":') == 5)
    assert len(processes_with(f"{tmp_path}/mark")) >= 3
    os.killpg(process.pid, how)
    process.wait()
    until(lambda: not processes_with(f"{tmp_path}/mark"))
    assert model.calls == 6

    records = backtest(*arguments).records
    assert [(record["verdict"], len(record["runs"])) for record in records] == [("approve", 3)] * 3
    assert model.calls == 10
    assert not journal.exists()
    assert backtest(*arguments).records == records
    assert model.calls == 10


def test_a_second_backtest_on_one_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("prjudge.backtest.journal._WAIT_SECONDS", 0)
    first, second = Journal(tmp_path / "out"), Journal(tmp_path / "out")
    first.claim()
    with pytest.raises(Exception, match="another backtest holds"):
        second.claim()
    first.close(finished=False)
    second.close(finished=False)


def test_a_worker_that_dies_costs_one_change(backtest):
    done = backtest("--model-command", "sh -c 'kill -9 $PPID'", "--last", 5, "--workers", 1, "--max-runs", 4)
    rules = sorted(reason["rule"] for record in done.records for reason in record["reasons"])
    assert rules == ["crash", "crash", "missing-runs", "missing-runs", "protected-path"]


def test_the_cap_on_dollars_holds_across_workers_and_resumes(backtest, tmp_path):
    policy = tmp_path / "policy.yml"
    policy.write_text("model: {max_cost_usd: 0.5, depth: quick}\n")

    def reply(request):
        """10 cents each, or cut short where the request allows less."""
        most = request.body["max_tokens"]
        cut = {"output_tokens": most, "stop": "max_tokens"} if most < 9_000 else {}
        replies.append(Reply(answer(), input_tokens=5_000, output_tokens=9_000)._replace(**cut))
        return replies[-1]

    replies = []
    with ModelServer(reply) as server:

        def spent(cap):
            done = backtest("--policy", policy, "--max-cost", cap, "--workers", 4, env=server.env())
            assert sum(0.01 + reply.output_tokens / 100_000 for reply in replies) <= cap
            assert "error" not in {record["layer"] for record in done.records}
            judged = sum(bool(record["runs"]) for record in done.records)
            return judged, "the total cap stopped" in done.stderr

        assert spent(0) == (0, True)
        assert spent(0.26) == (2, True)
        assert spent(0.26) == (2, True)
        assert spent(5) == (5, False)


def test_a_request_that_timed_out_counts_towards_the_cap(backtest, tmp_path):
    policy = tmp_path / "policy.yml"
    policy.write_text("model: {deadline_seconds: 1, depth: quick}\n")
    with ModelServer(HANG) as server:
        done = backtest("--policy", policy, "--last", 1, env=server.env(), code=2)
    assert done.records[0]["layer"] == "error"
    assert float(re.search(r"1 of 1, \$([\d.]+) spent", done.stderr)[1]) >= 0.01


def test_a_failed_run_stays_until_it_is_retried_and_counts_towards_the_cap(backtest, tmp_path):
    model = ModelCommand(tmp_path / "model", failure(500), answer())
    arguments = ("--model-command", model.command, "--last", 1, "--depth", "quick")
    backtest(*arguments, code=2)
    done = backtest(*arguments, code=2)
    assert (done.records[0]["layer"], model.calls) == ("error", 1)
    assert re.search(
        r"never gave a valid answer \(the model command exited with 1.*--retry-failed", done.stderr
    )
    backtest(*arguments, "--retry-failed", "--max-runs", 1)
    assert model.calls == 1
    assert (backtest(*arguments, "--max-runs", 2).records[0]["verdict"], model.calls) == ("approve", 2)


def test_one_failure_among_answers_is_no_failure_of_the_backtest(backtest, tmp_path):
    model = ModelCommand(tmp_path / "model", failure(500), answer())
    done = backtest("--model-command", model.command, "--last", 2, "--depth", "quick", "--workers", 1)
    assert "the model failed on 1 change: add --retry-failed" in done.stderr


def test_a_model_that_keeps_failing_is_not_paid_for_every_change(backtest, repo, tmp_path):
    for number in range(8):
        repo.commit("main", {"app.py": f"limit = {number + 2}\n"})
    model = ModelCommand(tmp_path / "model", *[answer(confidence=7)] * 10, answer())
    arguments = ("--model-command", model.command, "--depth", "quick", "--workers", 1)
    done = backtest(*arguments, code=2)
    assert (model.calls, len(done.records)) == (10, 14)
    assert "10 failures in a row, with 3 changes not judged (the model's answer does not fit" in done.stderr
    mended = backtest(*arguments, "--retry-failed")
    assert (model.calls, sum(record["verdict"] == "approve" for record in mended.records)) == (23, 13)


def test_a_failure_counts_whatever_its_words_say_of_a_cap(backtest, tmp_path):
    """The backtest's cap is below the policy's here, so a run that it did cut would be set aside."""
    with ModelServer(failure(400, "your account is over the cap")) as server:
        done = backtest("--last", 1, "--depth", "quick", "--max-cost", 1, env=server.env(), code=2)
    assert done.records[0]["reasons"][0]["rule"] == "model-failed"


def test_a_run_that_a_kill_cut_off_counts_at_its_estimate(tmp_path):
    journal, key = Journal(tmp_path / "out"), ("base", "head")
    journal.started(key, 3, usd_each=0.25)
    with open(journal.path, "a") as file:
        file.write('{"schema": 1, "change": ["base", "he')
    journal.ended(key, Run(None, "refused", Usage(1, 1, 1.0)), usd=1.0)
    assert journal.paid()[key].spending == Spending(1.5, 3)
    journal.close(finished=True)


@pytest.mark.parametrize(
    ("held", "alone", "allowed"),
    [
        pytest.param(Spending(6, 2), False, Spending(3, 1), id="all of it fits"),
        pytest.param(Spending(8, 2), False, None, id="it waits for the others"),
        pytest.param(Spending(8, 2), True, Spending(2, 1), id="alone it gets the rest"),
        pytest.param(Spending(10, 2), True, None, id="nothing is left"),
        pytest.param(Spending(0, 5), True, None, id="no run is left"),
    ],
)
def test_allowance(held, alone, allowed):
    assert Cap(10, 5).allowance(held, Spending(3, 1), alone) == allowed

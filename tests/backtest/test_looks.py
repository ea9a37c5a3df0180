"""The two looks under the cap, replayed from stored answers, and carried over from 0.1.0."""

import json

import pytest

from support.cli import prjudge
from support.models import ModelCommand, answer, risk

SURE, UNSURE = answer(defect_probability=0.02), answer(defect_probability=0.1)
DOUBTFUL, WARNED = answer(defect_probability=0.4), answer(risks=[risk()])


def ways(records):
    return sorted((record["verdict"], *(run["depth"] for run in record["runs"])) for record in records)


def test_the_cap_counts_both_looks_and_a_resume_goes_on_between_them(backtest, tmp_path):
    model = ModelCommand(tmp_path / "model", SURE, UNSURE, SURE, WARNED)
    arguments = ("--model-command", model.command, "--last", 3, "--workers", 1)
    done = backtest(*arguments, "--max-runs", 2)
    assert ways(done.records) == [("approve", "quick"), ("needs_human",), ("needs_human", "quick")]
    assert (model.calls, "with 2 changes not judged" in done.stderr) == (2, True)
    done = backtest(*arguments, "--max-runs", 4)
    assert ways(done.records) == [
        ("approve", "quick"),
        ("approve", "quick", "thorough"),
        ("needs_human", "quick"),
    ]
    assert model.calls == 4
    assert "the first look 2 66.7% 50.0% not known the close look 1 33.3% 100.0%" in " ".join(
        done.stdout.split()
    )


def test_workers_together_stay_within_the_runs(backtest, tmp_path):
    model = ModelCommand(tmp_path / "model", UNSURE)
    backtest("--model-command", model.command, "--workers", 4, "--max-runs", 5)
    assert model.calls == 5


def test_the_estimate_lies_between_the_two_depths(backtest):
    quick, auto, thorough = (
        backtest("--no-model", "--last", 1, "--depth", depth, out=depth).records[0]["estimate"]["cost_usd"]
        for depth in ("quick", "auto", "thorough")
    )
    assert auto == pytest.approx(quick + thorough / 5, abs=1e-5)


@pytest.mark.parametrize(
    ("stored", "flags", "rules", "looks"),
    [
        ({"quick": SURE, "thorough": WARNED}, (), [], ["quick"]),
        ({"quick": WARNED, "thorough": SURE}, (), ["model-risk"], ["quick"]),
        ({"quick": DOUBTFUL, "thorough": UNSURE}, (), [], ["quick", "thorough"]),
        ({"thorough": DOUBTFUL, "quick": UNSURE}, (), ["defect-probability"], ["quick", "thorough"]),
        ({"quick": SURE, "thorough": WARNED}, ("--depth", "thorough"), ["model-risk"], ["thorough"]),
        ({"quick": UNSURE}, (), [], ["quick"]),
        ({"quick": UNSURE}, ("--depth", "auto"), ["missing-runs"], ["quick"]),
        ({"thorough": UNSURE}, ("--depth", "auto"), [], ["thorough"]),
        ({"thorough": SURE}, ("--depth", "quick"), ["missing-runs"], []),
    ],
)
def test_stored_answers_go_through_the_pipeline(backtest, tmp_path, stored, flags, rules, looks):
    lines = ({"base": "main~1", "head": "main", "depth": depth} | given for depth, given in stored.items())
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (record,) = backtest("--findings", tmp_path / "answers.jsonl", *flags).records
    assert [reason["rule"] for reason in record["reasons"]] == rules
    assert [run["depth"] for run in record["runs"]] == looks


def as_of_the_first_release(path):
    """Its runs name no depth and no areas, and its policy and prompt were others."""
    lines = [json.loads(line) for line in path.read_text().split("\n") if line]
    for line in lines:
        for run in line.get("runs", [line.get("run", {})]):
            for key in ("depth", "areas", "earlier"):
                run.pop(key, None)
        line.get("setup", {}).update(version="0.0.9", policy="old", prompt_hash="old")
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def test_two_old_backtests_serve_as_the_two_looks(backtest, tmp_path):
    for depth, given in (("quick", DOUBTFUL), ("thorough", SURE)):
        model = ModelCommand(tmp_path / f"model-{depth}", given)
        backtest("--model-command", model.command, "--last", 1, "--depth", depth, out=depth)
        as_of_the_first_release(tmp_path / depth)
    (tmp_path / "both").write_text((tmp_path / "quick").read_text() + (tmp_path / "thorough").read_text())
    records = backtest("--findings", tmp_path / "both", "--last", 5).records
    assert ways(records[-1:]) == [("approve", "quick", "thorough")]
    assert (records[1]["layer"], records[2]["reasons"][0]["rule"]) == ("inert", "missing-runs")
    compared = " ".join(prjudge("compare", tmp_path / "quick", tmp_path / "out.jsonl").stdout.split())
    assert "settled by the first look 1 0 settled by the close look 0 1" in compared
    assert "B approved after the model, at the close look" in compared


@pytest.mark.parametrize("lost", ["nothing", "the journal", "the records"])
def test_an_old_release_s_backtest_is_resumed_and_nothing_is_paid_for_twice(backtest, tmp_path, lost):
    model, out, journal = (
        ModelCommand(tmp_path / "model", SURE),
        tmp_path / "out.jsonl",
        tmp_path / "out.jsonl.journal",
    )
    backtest("--model-command", model.command, "--last", 3, "--depth", "thorough", "--max-runs", 2)
    as_of_the_first_release(out)
    as_of_the_first_release(journal)
    if lost == "the journal":
        journal.unlink()
    elif lost == "the records":
        out.write_text("")
    before = out.read_text()
    assert "another model" in backtest("--model-command", "false", code=2).stderr
    done = backtest("--model-command", model.command, "--last", 3)
    records = done.records
    assert not before or "keeping 2 paid runs" in done.stderr
    assert ways(records) == [("approve", "quick"), ("approve", "thorough"), ("approve", "thorough")]
    assert (model.calls, [record["prompt_hash"] for record in records].count("old")) == (3, 2)
    assert not before or (tmp_path / "out.jsonl.old").read_text() == before


def test_a_backtest_with_no_model_claims_no_paid_run_and_says_what_its_estimate_assumes(backtest, tmp_path):
    backtest("--no-model", "--last", 1)
    as_of_the_first_release(tmp_path / "out.jsonl")
    done = backtest("--no-model", "--last", 1)
    assert "another release" in done.stderr
    assert "paid" not in done.stderr
    assert "a close look fills all of" in done.stdout

"""A capped backtest stands for the whole one."""

import csv
import random
import re
from collections import Counter

import pytest

from prjudge.report.entries import to_entry
from prjudge.report.sample import Sample, defect_rate
from support.models import answer, risk
from support.records import many, record, varied


def capped():
    """Of 80 changes for the model, 20 were asked about, and 15 of those approved."""
    usage = {"input_tokens": 1000, "output_tokens": 10, "cost_usd": 0.5}
    asked = {"lines": 10, "usage": usage, "date": "2026-01-01"}
    return [
        *many(20, rule="symlink", defect=False, lines=10, date="2026-01-11"),
        *many(15, answer(), defect=False, **asked),
        *many(5, answer(risks=[risk()]), defect=True, **asked),
        *many(60, rule="missing-runs", defect=False, lines=10),
    ]


def test_every_figure_is_weighted(report, tmp_path):
    text = report(capped(), "--html", tmp_path / "r.html", "--csv", tmp_path / "r.csv")
    for expected in (
        "judged only 20 of its 80 changes",
        "stopped by a machine gate 100 20 20.0% stopped by the model's findings 80 about 20 20.0% (",
        "approved after the model 60 about 60 60.0% (",
        "defect probability ≤ 0.15 60.0% (",
        "size only: ≤ 20 lines 80.0%",
        "model-risk about 20 about 20 about 20",
        "all sizes, stopped 5 of 25 50.0%",
        f"projected bill ${80 * 0.5 / 10 * 365.25 / 12:.2f}",
        "Model cost in all $10.00",
    ):
        assert expected in text
    interval = re.search(r"about 60 60.0% (\(.*?\))", text)[1]
    assert f"<b>60.0%</b> approved {interval}" in (tmp_path / "r.html").read_text()
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        assert Counter(row["weight"] for row in csv.DictReader(file)) == {"1": 20, "4.0": 20, "0": 60}


def test_a_repository_is_not_stood_for_by_another(report):
    records = [*many(2, answer(), repository="a"), *many(8, rule="missing-runs", repository="b")]
    assert "not judged 10 8 80.0%" in report(records)


def test_what_a_replay_could_not_decide_is_no_matter_of_chance(report):
    replayed = record(rule="missing-runs", setup={"findings": "digest"})
    assert "not judged 2 1 50.0%" in report([record(answer()), replayed])


@pytest.mark.parametrize("repositories", [1, 4])
def test_for_random_caps_the_intervals_hold_the_whole_run_s_shares(repositories):
    chance, held, trials = random.Random(repositories), Counter(), 400
    whole = [
        to_entry(each)._replace(repository=str(chance.randrange(repositories)))
        for each in varied(600, chance)
    ]
    asked = [index for index, entry in enumerate(whole) if entry.runs]
    unasked = [entry._replace(runs=(), stage="unjudged", skipped=True) for entry in whole]

    def figures(sample):
        return {
            "approved": sample.share(sample.passed),
            "threshold": sample.share(sample.stages["decision"]),
            "findings": sample.share(sample.stages["model"]),
            "defects of the stopped": defect_rate(sample.stopped).interval(),
        }

    truth = figures(Sample(whole))
    for _ in range(trials):
        left = set(chance.sample(asked, len(asked) - chance.randint(25, len(asked) - 20)))
        sample = Sample([unasked[index] if index in left else entry for index, entry in enumerate(whole)])
        for name, (_, low, high) in figures(sample).items():
            held[name] += low <= truth[name].value <= high
    # A rate's interval is about changes to come, so it is wider than the cap alone would make it.
    assert held.pop("defects of the stopped") / trials >= 0.94
    assert all(0.92 <= count / trials <= 0.98 for count in held.values()), held

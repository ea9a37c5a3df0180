import csv
import json
import re

import pytest

from prjudge.cli import main
from support.hostile import SECRET
from support.models import answer
from support.records import hostile, labelled, many, record


@pytest.mark.parametrize(
    "expected",
    [
        "stopped by a machine gate 100 23 23.0%",
        "stopped by the model's findings 72 10 10.0% stopped by a threshold 62 20 20.0%",
        "all sizes, approved 2 of 47 4.3% 1.2% to 14.2% all sizes, stopped 23 of 53 43.4%",
        "Approved changes had 0.10 times",
        "defect probability ≤ 0.2 47.0% 2 of 25 4.3% defect probability ≤ 0.3 67.0% 12 of 25",
        "size only: ≤ 20 lines 77.0% 22 of 25",
        "no warning 50 of 50 12 of 22",
        "strict policy's thresholds 10 of 50 10 of 22 the default policy's thresholds 40 of 50 2 of 22",
        "Approved, and later found defective (2)",
        f"defect probability {(2 * 20 + 10 * 45 + 10 * 50) / (22 * 50):.2f}",
        "protected-path 23 23 3 auth/a.py",
        "auth/ 23 3 protected-path",
        "Folder Changes Defects shop/cart/ 42 2 END",
    ],
)
def test_figures(report, expected):
    assert expected in f"{report(labelled())} END"


def test_a_difference_that_size_explains_is_not_credited(report):
    def band(lines, passed, stopped, one_in):
        sides = [*many(passed, answer(), lines=lines), *many(stopped, rule="too-large", lines=lines)]
        return [each | {"defect": index % one_in == 0} for index, each in enumerate(sides)]

    text = report(band(5, 400, 50, 50) + band(900, 20, 200, 5))
    assert "had 0.17 times" in text
    assert "like size it is 1.00 times" in text
    assert "no difference is shown" in text


def test_with_few_defects_it_draws_no_conclusion(report):
    text = report(labelled()[:70])
    assert "had" in text
    text = report(labelled()[:65])
    assert "Too few known defects to draw a conclusion: 15" in text
    assert not re.search("times|AUC", text)


def test_recent_and_unjudged_changes_count_in_no_rate(report):
    extra = [
        *many(9, answer(), defect=True, settled=False),
        *many(9, answer(), defect=None),
        *many(9, rule="missing-runs", defect=True, setup={"findings": "of another policy"}),
    ]
    text = report(labelled() + extra)
    assert "all sizes, approved 2 of 47" in text
    assert "all sizes, stopped 23 of 53" in text
    assert "18 changes with no settled outcome, 9 of them already known" in text


def test_a_person_s_approval_is_not_ours(report):
    cleared = record(rule="protected-path", verdict="approve", layer="reviewer")
    assert "stopped by a machine gate 2 1 50.0%" in report([cleared, record(answer())])


@pytest.mark.parametrize(
    ("rule", "row"),
    [
        ("dependency-young", "machine gate"),
        ("protected-meaning", "findings"),
        ("low-confidence", "threshold"),
    ],
)
def test_a_cleared_stop_counts_where_it_was_made(report, rule, row):
    cleared = record(rule=rule, verdict="approve", route="model", layer="reviewer")
    assert f"{row} 2 1 50.0%" in report([cleared, record(answer())])


def test_keys_are_read_in_any_letter_case(report):
    def shout(value):
        if isinstance(value, dict):
            return {key.upper(): shout(item) for key, item in value.items()}
        return list(map(shout, value)) if isinstance(value, list) else value

    records = labelled()
    assert report(shout(records)) == report(records)


def test_a_change_counts_once(report):
    text = report([record(number=1, schema=1.0), record(number=1, rule="symlink")])
    assert "stopped by a machine gate 1 1 100.0%" in text
    assert "Left out: 1 earlier record" in text


def test_the_month_s_bill(report):
    usage = {"input_tokens": 1000, "output_tokens": 10, "cost_usd": 0.5}
    records = [record(answer(), usage=usage, date=day) for day in ("2026-01-01", "2026-01-05", "2026-01-11")]
    text = report([*records, record(rule="symlink", date="2026-01-01T01:00:00+00:30")])
    assert "Model cost in all $1.50" in text
    assert f"A month's projected bill ${1.5 / 10 * 365.25 / 12:.2f}" in text
    records[0]["usage"] = usage | {"cost_usd": None}
    assert "A month's projected bill not known" in report(records)


def test_each_repository_has_its_row_and_its_own_month(write, capsys, tmp_path):
    def year(name, folder, start):
        usage = {"input_tokens": 1000, "output_tokens": 10, "cost_usd": 0.5}
        about = {"usage": usage, "repository": name, "paths": [f"{folder}/a.py"]}
        days = (f"{start}-01-01", f"{start}-01-11")
        return write(f"{folder}{start}.jsonl", [record(answer(), date=day, **about) for day in days])

    # Two clones are in folders of one name, and one repository comes in two files.
    files = [
        year("repo", "cart", 2020),
        year("repo", "mail", 2026),
        year("shop", "a", 2024),
        year("shop", "a", 2025),
    ]
    assert main(["report", *map(str, files), "--csv", str(tmp_path / "r.csv")]) == 0
    text, month = " ".join(capsys.readouterr().out.split()), 365.25 / 12
    for file in files[:2]:
        assert f"repo ({file}) 2 0.0% 100.0% ${month / 10:.2f}" in text
    assert f"shop 4 0.0% 100.0% ${2 * month / 376:.2f}" in text
    assert f"projected bill ${2 * month / 10 + 2 * month / 376:.2f}" in text
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["repository"] for row in csv.DictReader(file)][3:5] == [f"repo ({files[1]})", "shop"]


def test_sixty_repositories_have_sixty_rows(report):
    text = report([record(answer(), repository=f"acme/r{number}") for number in range(60)])
    assert all(f"acme/r{number} 1 0.0% 100.0%" in text for number in range(60))


def test_with_no_model_nothing_says_approved(report, tmp_path):
    records = [
        *many(30, rule="no-model", defect=True, lines=30),
        *many(30, rule="symlink", defect=False, lines=3),
        record(defect=False, lines=1),
    ]
    text = report(records, "--html", tmp_path / "r.html", "--csv", tmp_path / "r.csv")
    for output in (text, (tmp_path / "r.html").read_text(), (tmp_path / "r.csv").read_text()):
        assert "would reach the model" in output
        assert "approved" not in output.lower()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ({"base": "a", "head": "b"}, "in.jsonl:2: this is not a record"),
        ({"kind": "review"}, "`prjudge compare` reads reviews"),
        (record(schema=2), "upgrade"),
        (record(lines="many"), "lines must be a number"),
        (record(lines=float("nan")), "lines cannot be nan"),
        (record(runs=[answer(risks=[{}])]), "a run is not an answer"),
        (record(runs=[answer(defect_probability=None)]), "defect_probability must be a number from 0 to 1"),
        (record(runs=[answer(confidence=[1])]), "confidence must be a number"),
        (record(reasons=["symlink"]), "each of reasons must be an object"),
        (record(route="Model"), "route must be one of human, model, inert, not 'Model'"),
        (record(date="yesterday"), "date must be"),
    ],
)
def test_a_bad_record_names_its_line(report, line, complaint):
    assert complaint in report([record(), line], code=2)


def test_the_records_are_never_written_over(report, tmp_path):
    assert "a file of its own" in report([record()], "--html", tmp_path / "in.jsonl", code=2)
    assert json.loads((tmp_path / "in.jsonl").read_text())["verdict"] == "approve"


def test_hostile_text_stays_text_in_the_terminal_and_in_csv(report, tmp_path):
    text = report([hostile(), record(answer())], "--csv", tmp_path / "r.csv")
    assert not re.search(f"[\x1b\x9b\u202e]|{SECRET}|##\\[", text)
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert first["subject"].startswith("'=cmd|")
    assert not any(cell.startswith(("=", "+", "-", "@")) or SECRET in cell for cell in first.values())
    assert (second["verdict"], second["confidence"]) == ("approve", "0.97")

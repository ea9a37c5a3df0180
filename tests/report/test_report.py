import csv
import json
import re

import pytest

from prjudge.cli import main
from support.browser import open_page
from support.hostile import PIECES, SECRET
from support.models import answer, risk
from support.records import record

SUBJECT = "=cmd|'/c calc'!A1 </script><img src=x onerror=alert(1)> $style " + "".join(PIECES)


@pytest.fixture
def report(write, capsys):
    """The terminal's text, with each run of white space as one space."""

    def report(records, *arguments, code=0):
        assert main(["report", str(write("in.jsonl", records)), *map(str, arguments)]) == code
        printed = capsys.readouterr()
        return " ".join((printed.err if code else printed.out).split())

    return report


def many(count, *arguments, **fields):
    return [record(*arguments, **fields) for _ in range(count)]


def labelled():
    """100 changes of 10 lines, 25 of them defects."""
    sure, doubtful = answer(business_logic_changed=True), answer(defect_probability=0.3)
    return [
        *many(40, sure, defect=False, lines=10, paths=["shop/cart/a.py", "web/package.json"]),
        *many(2, sure, defect=True, lines=10, paths=["shop/cart/b.py", "shop/cart/c.py"]),
        *many(10, doubtful, defect=False, lines=10),
        *many(10, doubtful, defect=True, lines=10),
        *many(10, answer(risks=[risk()], defect_probability=0.4), defect=True, lines=10),
        *many(20, rule="protected-path", path="auth/a.py", defect=False, lines=10, paths=["auth/a.py"]),
        *many(3, rule="protected-path", path="auth/a.py", defect=True, lines=10),
        *many(5, defect=False, lines=10),
    ]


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
        "strict 10 of 50 10 of 22 default 40 of 50 2 of 22",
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
        *many(9, rule="missing-runs", defect=True),
    ]
    text = report(labelled() + extra)
    assert "all sizes, approved 2 of 47" in text
    assert "all sizes, stopped 23 of 53" in text
    assert "18 changes with no settled outcome, 9 of them already known" in text


def test_a_person_s_approval_is_not_ours(report):
    cleared = record(rule="protected-path", verdict="approve", layer="reviewer")
    assert "stopped by a machine gate 2 1 50.0%" in report([cleared, record(answer())])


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


def hostile():
    return record(rule=SUBJECT, path=f"{SUBJECT}/a", subject=SUBJECT, repository=SUBJECT, date="2026-01-01")


def test_hostile_text_stays_text_in_the_terminal_and_in_csv(report, tmp_path):
    text = report([hostile(), record(answer())], "--csv", tmp_path / "r.csv")
    assert not re.search(f"[\x1b\x9b\u202e]|{SECRET}|##\\[", text)
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert first["subject"].startswith("'=cmd|")
    assert not any(cell.startswith(("=", "+", "-", "@")) or SECRET in cell for cell in first.values())
    assert (second["verdict"], second["confidence"]) == ("approve", "0.97")


def test_the_page_in_a_browser(report, tmp_path):
    path = tmp_path / "r.html"
    report([*labelled(), hostile() | {"pull_request": "javascript:alert(1)"}], "--html", path)
    assert SECRET not in path.read_text()
    events = []
    with open_page() as page:
        for kind in ("console", "pageerror", "dialog", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto(path.as_uri())
        page.locator("#rows summary").first.click()
        assert page.locator("#rows bdi").first.inner_text().startswith(SUBJECT[:60])
        assert page.locator("img, a").count() == 0
        assert page.locator("svg .curve.pass").count() == 1
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.click("#next")
        assert page.inner_text("#count") == "26 to 50 of 101"
        page.select_option("[name=outcome]", "defect")
        page.select_option("[name=stage]", "pass")
        assert page.inner_text("#count") == "1 to 2 of 2"
        page.fill("[name=text]", "no/such/path")
        assert page.inner_text("#count") == "No change matches"
    assert events == [path.as_uri()]

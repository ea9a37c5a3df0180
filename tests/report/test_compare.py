import json

import pytest

from prjudge.cli import main
from support import reviews
from support.cli import prjudge
from support.models import ModelCommand, answer, risk
from support.records import record


@pytest.fixture
def compare(write, capsys):
    def compare(first, second, code=0):
        assert main(["compare", str(write("a.jsonl", first)), str(write("b.jsonl", second))]) == code
        printed = capsys.readouterr()
        return " ".join((printed.err if code else printed.out).split())

    return compare


def test_records(compare):
    clean, risky = answer(), answer(risks=[risk()])
    usage = {"input_tokens": 9, "output_tokens": 1, "cost_usd": 0.25}
    first = [
        record(clean, number=1, usage=usage),
        record(risky, number=2, subject="Second"),
        record(clean, number=3, subject="Third \x1b[31m", defect=True),
        record(rule="symlink", number=4),
        record(clean, number=5),
        record(clean, number=6),
    ]
    second = [
        record(rule="missing-runs", number=5),
        record(rule="symlink", number=4),
        record(risky, number=3),
        record(clean, number=2),
        record(clean, number=1),
    ]
    text = compare(first, second)
    for expected in (
        # The three that reached both models stand for four.
        f"all changes 2 of 4 {(1 + 4 / 3) / 5:.1%}",
        "those that both gave to a model 1 of 3 33.3%",
        "Agreement is not quality",
        "approved about 3 (53.3%) about 3 (53.3%) known defects approved 1 of 1 0 of 1",
        "cost $0.25 $0.00",
        "1 only in A, and 0 only in B",
        "1 change that A or B did not judge",
        "model-risk app.py: warning, correctness: An empty list divides by zero.",
    ):
        assert expected in text
    assert text.index("[known defect] Third \\x1b[31m") < text.index("Second")


def test_tokens_that_nobody_counted_are_not_shown_as_none(compare):
    uncounted = record(answer(), number=1, usage={"input_tokens": 0, "output_tokens": 0, "cost_usd": None})
    assert "tokens in not known 0" in compare([uncounted], [record(rule="symlink", number=1)])


def test_two_policies_with_no_model(compare):
    text = compare([record(rule="no-model", number=1)], [record(rule="protected-path", number=1)])
    assert "A would reach the model B stopped by a machine gate" in text
    assert "approved" not in text


def test_reviews(compare, change, tmp_path):
    repo = change(reviews.BASE, reviews.HEAD)

    def review(name, **content):
        model = ModelCommand(tmp_path / name, reviews.review_answer(**content))
        arguments = ("--repo", repo.path, "--head", "change", "--depth", "quick", "--format", "json")
        done = prjudge("review", *arguments, "--model-command", model.command)
        assert done.returncode == 0, done.stderr
        return [json.loads(done.stdout)]

    magic = reviews.finding(title="The limit has no name", place=reviews.place(line=1), label="nitpick")
    reworded = reviews.finding(
        title="A debugging print is left", place=reviews.place(line=9), label="suggestion"
    )
    first = review("first", findings=[reviews.finding(), magic], requirements=[reviews.requirement()])
    second = review("second", findings=[reworded], requirements=[reviews.requirement()])
    second[0]["requirements"][0] |= {"text": "At most two coupons on an order.", "status": "partial"}
    text = compare(first, second)
    assert "findings 1 1 0 50.0% 0 of 1 requirements 1 0 0 100.0% 0 of 1" in text
    assert "A only [nitpick] shop/coupons.py:1 The limit has no name" in text
    assert "The order is printed; B says suggestion" in text
    assert "B says partial" in text
    assert "like with like" in compare(first, [record()], code=2)


def test_files_with_nothing_in_common(compare):
    assert "no change in common" in compare([record()], [record()], code=2)
    assert "b.jsonl is empty" in compare([record()], [], code=2)

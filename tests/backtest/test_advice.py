"""The lines that a report suggests lift as many stops as it says."""

import re
import textwrap

import pytest

from support.models import ModelCommand, answer

PNG = b"\x89PNG\r\n\x1a\n\0IEND\xaeB`\x82"


def suggestion(done, title):
    card = done.stdout.partition(f"\n  {title}\n")[2].partition("\n\n")[0]
    freed = re.search(r"would lift it for (\d+)", " ".join(card.split()))[1]
    return int(freed), textwrap.dedent("\n".join(re.findall(r"(?m)^ {6}.*", card)))


@pytest.mark.parametrize(
    ("title", "paths", "glob", "count"),
    [
        ("protected-path (auth)", ["app/[id]/{a}/login.ts", "app/[id]/{a}/logout.ts"], r'\\{a\\}/"', 6),
        (
            "protected-path (auth)",
            ["shop/login.py", "shop/logout.py"],
            '"/shop/login.py"',
            6,
        ),
        ("unreadable-file", ["web/img/a.png", "web/img/b.png", "web/img/c.bin"], '"/web/img/"', 6),
    ],
)
def test_places(backtest, repo, tmp_path, title, paths, glob, count):
    for number, path in enumerate(paths * 3):
        repo.commit(
            "main", {path: PNG.replace(b"\0", bytes(number + 1)) if "img" in path else f"a = {number}\n"}
        )
    before = backtest("--no-model")
    freed, lines = suggestion(before, title)
    assert (freed, glob in lines) == (count, True)
    (tmp_path / "policy.yml").write_text(lines)
    after = backtest("--no-model", "--policy", tmp_path / "policy.yml", out="after.jsonl")
    stops = [sum(record["route"] == "human" for record in done.records) for done in (before, after)]
    assert stops[0] - stops[1] == freed


@pytest.mark.parametrize(
    ("rule", "key", "values"),
    [
        ("low-confidence", "confidence", (0.6, 0.5, 0.4)),
        ("defect-probability", "defect_probability", (0.2, 0.3, 0.4)),
    ],
)
def test_thresholds(backtest, tmp_path, rule, key, values):
    model = ModelCommand(tmp_path / "model", *(answer(**{key: value}) for value in values))
    before = backtest("--model-command", model.command, "--depth", "thorough", "--last", 3, "--workers", 1)
    freed, lines = suggestion(before, rule)
    (tmp_path / "policy.yml").write_text(lines)
    after = backtest(
        "--findings", tmp_path / "out.jsonl", "--policy", tmp_path / "policy.yml", out="after.jsonl"
    )
    assert sum(record["verdict"] == "approve" for record in after.records) == freed == 2

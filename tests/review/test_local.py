import json

import pytest

from support.backlog import url
from support.cli import prjudge
from support.models import ModelCommand, calls
from support.reviews import BASE, HEAD, finding, review_answer

TOKEN = "ghp" + "_" + "a1B2" * 9


@pytest.fixture
def command(tmp_path):
    return lambda answer=None: ModelCommand(tmp_path / "model", answer or review_answer())


def review(repo, command, *arguments, env=None):
    return prjudge(
        "review",
        "--repo",
        repo.path,
        "--head",
        "change",
        "--model-command",
        command.command,
        *arguments,
        env=env,
    )


def test_a_local_change_is_reviewed_against_its_commit_messages(shop, command):
    model = command()
    done = review(shop, model, "--language", "ja")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("## prjudge レビュー\n")
    assert f"出典：コミット `{shop.git('rev-parse', '--short', 'change')}`" in done.stdout
    assert "**確認した周辺コード**：`shop/checkout.py:" in done.stdout
    assert "Allow two coupons at most" in model.prompts[0]
    assert "Write in Japanese" in model.prompts[0]


def test_json_is_one_line_with_the_change_its_findings_and_its_requirements(shop, command):
    done = review(shop, command(), "--format", "json", "--depth", "quick")
    (line,) = done.stdout.splitlines()
    record = json.loads(line)
    assert [record[key] for key in ("schema", "kind", "depth")] == [1, "review", "quick"]
    assert [record["base"], record["head"]] == shop.git("rev-parse", "main", "change").split()
    assert record["counts"] == {"must": 1, "question": 0, "suggestion": 0, "nitpick": 0}
    found, row = record["findings"][0], record["requirements"][0]
    assert [found[key] for key in ("id", "path", "line", "blocking")] == ["F-01", "shop/coupons.py", 10, True]
    assert (row["id"], row["code"]) == ("R-001", [{"path": "shop/coupons.py", "line": 6}])
    assert [gap["kind"] for gap in record["gaps"]] == ["gap-local", "gap-quick"]


def test_a_thorough_review_can_read_files(shop, model):
    model.script(calls(("read_file", {"path": "shop/checkout.py"})), review_answer())
    done = prjudge("review", "--repo", shop.path, "--head", "change", env=model.env())
    assert done.returncode == 0, done.stderr
    assert "def checkout" in json.dumps(model.requests[1].body["messages"][-1])


def test_credentials_and_hidden_paths_reach_neither_prompt_nor_output(change, command):
    policy = "model: {hidden_paths: [vault/**], house_rules: Prices cost $5.}\n"
    repo = change(BASE | {".github/prjudge.yml": policy, "old.py": f"KEY = '{TOKEN}'\n"}, HEAD)
    files = {
        "old.py": None,
        "vault/plan.py": "sealed = 1\n",
        ".env": "DB_PASSWORD=sealed-9f3k\n",
        "logo.png": b"\0",
    }
    repo.commit("change", files, message=f"Drop {TOKEN}")
    model = command(review_answer(findings=[finding(evidence=TOKEN)]))
    done = review(repo, model)
    for text in (done.stdout, model.prompts[0]):
        assert [word for word in (TOKEN, "vault/", "sealed") if word in text] == []
    assert "Prices cost $5." in model.prompts[0]
    assert "Changed files that are kept from the model: 2" in done.stdout
    assert "Files that could not be read as text: `logo.png`" in done.stdout


def test_an_answer_without_all_fifteen_perspectives_is_no_review(shop, command):
    answer = review_answer()
    del answer["perspectives"]["robustness"]
    done = review(shop, command(answer))
    assert (done.returncode, done.stdout) == (2, "")
    assert "'robustness' is a required property" in done.stderr


@pytest.mark.parametrize(
    ("head", "arguments", "complaint"),
    [
        ({}, [], "has no changes to review"),
        ({f"f{number}.py": "x = 1\n" for number in range(300)}, [], "too large to review"),
        ({"big.py": "x = 1\n" * 100_000}, [], "too large to review"),
        ({".env": "DB_PASSWORD=sealed-9f3k\n"}, [], "kept from the model"),
        (HEAD, ["--inline"], "only printed"),
    ],
)
def test_what_cannot_be_reviewed_is_refused_before_the_model(change, command, head, arguments, complaint):
    model = command()
    done = review(change(BASE, head), model, *arguments)
    assert (done.returncode, done.stdout, model.calls) == (2, "", 0)
    assert complaint in done.stderr


def test_without_a_model_it_says_how_to_set_one_up(shop):
    done = prjudge("review", "--repo", shop.path, "--head", "change")
    assert done.returncode == 2
    assert "a review needs a model: set ANTHROPIC_API_KEY" in done.stderr


def test_a_local_change_is_reviewed_against_a_ticket(shop, command, space):
    space.add(1, description="Two at most.", comments=["one", "two"])
    model = command()
    done = review(shop, model, "--ticket", url(), env=space.environ | {"BACKLOG_MAX_COMMENTS": "1"})
    assert "Two at most." in model.prompts[0]
    assert "Source: Backlog `SHOP-1`" in done.stdout
    assert "This review is partial." in done.stdout
    missing = review(shop, model, "--ticket", url("SHOP-9"), env=space.environ)
    assert (missing.returncode, "no such ticket" in missing.stderr, model.calls) == (2, True, 1)


def test_uncommitted_edits_are_reviewed_when_asked_and_else_pointed_out(change, command):
    repo, model = change(BASE, HEAD), command()
    repo.checkout("change")
    (repo.path / "shop/new.py").write_text("from shop.checkout import checkout\nfresh = checkout(1, 2)\n")
    common = ("review", "--repo", repo.path, "--model-command", model.command)
    assert "uncommitted edits, which were not reviewed" in prjudge(*common).stdout
    shown = prjudge(*common, "--uncommitted").stdout
    assert "`shop/new.py`" in shown
    assert f"`{repo.git('rev-parse', 'HEAD')}` (with uncommitted edits)" in shown
    assert "commit messages (1)" in shown, "the work tree has no message"
    assert ["fresh = " in prompt for prompt in model.prompts] == [False, True]
    assert "defines checkout" in prjudge("context", "--repo", repo.path, "--uncommitted").stdout

import json

import pytest

from support.cli import prjudge
from support.models import ModelCommand, answer, risk
from support.releases import npm_project
from support.repos import Repo


def test_a_record_is_the_one_that_judge_gives(backtest, repo, tmp_path):
    model = ModelCommand(tmp_path / "model", answer(risks=[risk()]))
    done = backtest("--model-command", model.command, "--last", 5, "--workers", 2)
    assert [record["layer"] for record in done.records] == ["machine", "model", "model", "model", "model"]
    assert (done.records[1]["route"], done.records[1]["verdict"]) == ("inert", "needs_human")
    assert done.stderr.index("estimated cost") < done.stderr.index("model: 4 of 4")
    for record in done.records[:3]:
        change = ("--repo", repo.path, "--base", record["base"], "--head", record["head"])
        judged = prjudge("judge", *change, "--model-command", model.command, "--format", "json")
        expected = json.loads(judged.stdout)
        assert record["notes"].pop() == {"kind": "ownership-assumed", "names": []}
        for each in (record, expected):
            del each["time"]
            each["runs"] = [run | {"seconds": 0} for run in each["runs"]]
        assert {key: record[key] for key in expected} == expected
    # Nothing later reaches the model, and no message does.
    cart = next(prompt for prompt in model.prompts if "+cart_size" in prompt)
    assert "stock" not in cart
    assert "Add cart" not in cart


def test_without_a_model_nothing_is_called_approved(backtest, repo, tmp_path):
    side = repo.commit("side", {"shop/a.py": "a = 1\n"}, parent="main~2")
    side = repo.commit("side", {"shop/b.py": "b = 1\n"})
    merged = {"shop/a.py": "a = 1\n", "shop/b.py": "b = 1\n"}
    repo.commit("main", merged, merge=side, message="Merge pull request #7 from acme/side\n\nAdd two files")
    done = backtest("--no-model")
    assert len(done.records) == 7
    last = done.records[-1]
    assert (last["subject"], last["files"], last["lines"], last["defect"]) == ("Add two files", 2, 2, None)
    assert "would reach the model" in done.stdout
    assert "approved" not in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "shop"]


def test_the_policy_at_the_tip_applies_throughout_and_ownership_is_assumed(backtest, repo, tmp_path):
    repo.commit("main", {"CODEOWNERS": "* @writer\n"})
    repo.commit("main", {"app.py": "limit = 9\n"})
    policy = "protected:\n  shop:\n    reason: it sells\n    paths: [shop/**]\n"
    repo.commit("main", {".github/prjudge.yml": policy})
    model = ModelCommand(tmp_path / "model", answer(confidence=0.8))
    records = backtest("--model-command", model.command, "--last", 4).records
    assert records[0]["reasons"][0]["area"] == "shop"
    assert records[2]["verdict"] == "approve"


def test_the_work_tree_s_policy_comes_first_and_it_says_which(backtest, repo):
    def protecting(name):
        return f"protected:\n  {name}:\n    reason: it sells\n    paths: [shop/**]\n"

    def area(out):
        done = backtest("--no-model", "--last", 2, out=out)
        return done.records[0]["reasons"][0]["area"], done.stderr.partition("\n")[0]

    tip = repo.commit("main", {".github/prjudge.yml": protecting("committed")})
    assert area("a") == (
        "committed",
        f"policy: .github/prjudge.yml of commit {tip[:12]}, since no work tree has one",
    )
    (repo.path / ".github").mkdir()
    (repo.path / ".github/prjudge.yml").write_text(protecting("edited"))
    assert area("b") == ("edited", "policy: .github/prjudge.yml, as it stands in the work tree")


@pytest.mark.parametrize("own", [None, "language: ja\n"])
def test_a_shared_policy_applies(backtest, repo, tmp_path, own):
    (tmp_path / "shared.yml").write_text("protected:\n  shop:\n    reason: it sells\n    paths: [shop/**]\n")
    if own:
        (repo.path / ".github").mkdir()
        (repo.path / ".github/prjudge.yml").write_text(own)
    (record,) = backtest("--no-model", "--last", 1, "--extends", tmp_path / "shared.yml").records
    assert record["reasons"][0]["area"] == "shop"


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("https://user:secret@example.com/acme/store.git", "acme/store"),
        ("git@example.com:acme/store", "acme/store"),
        ("https://user:secret@example.com/store", "shop"),
    ],
)
def test_the_repository_is_named_by_its_remote(backtest, repo, remote, name):
    repo.git("remote", "add", "origin", remote)
    assert backtest("--no-model", "--last", 1).records[0]["repository"] == name


def test_listed_changes_keep_their_labels_and_an_unreadable_one_is_a_record(backtest, repo, tmp_path):
    repo.commit("side", {"shop/a.py": "a = 1\n"}, parent="main~2")
    repo.commit("apart", {"a.py": "a = 1\n"})
    lines = [
        {"Base": "main", "HEAD": "side", "Defect ": True, "kind": "source"},
        {"base": "main", "head": "f" * 40},
        {"base": "main", "head": "apart"},
        {"base": "main~1", "head": "main", "defect": False},
        {"base": "main~1", "head": "main"},
    ]
    listing = tmp_path / "changes.jsonl"
    listing.write_bytes(("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))).encode())
    records = backtest("--no-model", "--changes", listing).records
    assert [(record["layer"], record["defect"]) for record in records] == [
        ("model", True),
        ("error", None),
        ("error", None),
        ("model", False),
    ]
    assert (records[0]["base"], records[0]["paths"]) == (repo.git("rev-parse", "main~2"), ["shop/a.py"])
    assert "names no commit" in records[1]["reasons"][0]["message"]
    assert "share no history" in records[2]["reasons"][0]["message"]


def test_releases_are_assumed_to_have_aged_and_it_says_so(backtest, repo, tmp_path):
    repo.commit("main", npm_project())
    repo.commit("main", npm_project("2.3.1"))
    done = backtest("--model-command", ModelCommand(tmp_path / "model", answer()).command, "--last", 1)
    assert done.records[0]["verdict"] == "approve"
    assert "releases-assumed" in [note["kind"] for note in done.records[0]["notes"]]
    assert "New releases in 1 change are assumed to have aged" in done.stdout


def test_labels_reach_the_records_unless_skipped(backtest, repo):
    cart = repo.git("rev-parse", "main~2")
    undo = repo.commit("main", {"shop/cart.py": None}, message=f"Drop it\n\nThis reverts commit {cart}.")
    repo.commit("main", {"app.py": "limit = 7\n"}, when=repo.clock + 200 * 86_400)
    assert {record["defect"] for record in backtest("--no-model", "--no-labels").records} == {None}
    records = backtest("--no-model").records
    assert [record["defect"] for record in records] == [False] * 3 + [True] + [False] * 3 + [None]
    assert records[3]["evidence"] == [{"kind": "revert", "commit": undo, "subject": "Drop it", "path": None}]
    (settled,) = backtest("--no-model", "--settled", "--last", 1, out="old.jsonl").records
    assert settled["head"] == undo


def test_stored_findings_are_decided_again_with_no_call(backtest, tmp_path):
    model = ModelCommand(tmp_path / "model", answer(business_logic_changed=True))
    first = backtest("--model-command", model.command, "--last", 2, "--depth", "quick").records
    assert [record["verdict"] for record in first] == ["approve"] * 2
    policy = tmp_path / "policy.yml"
    policy.write_text("extends: strict\ncritical:\n  stock:\n    reason: it counts\n    words: [stock]\n")
    again = backtest(
        *("--findings", tmp_path / "out.jsonl", "--policy", policy),
        out="strict.jsonl",
        env={"PRJUDGE_MODEL_COMMAND": model.command},
    )
    assert [record["reasons"][0]["rule"] for record in again.records] == ["missing-runs", "business-logic"]
    assert (again.records[1]["reused"], again.records[1]["model"]) == (True, first[1]["model"])
    assert again.records[1]["usage"]["input_tokens"] == 0
    assert "not judged" in again.stdout
    assert model.calls == 2


def test_an_existing_file_is_never_destroyed_or_mixed(backtest, tmp_path):
    backtest("--no-model", "--last", 1)
    out, notes = tmp_path / "out.jsonl", tmp_path / "notes.txt"
    before = out.read_bytes()
    assert "another policy" in backtest("--no-model", "--policy", "strict", code=2).stderr
    assert "another model" in backtest("--model-command", "false", code=2).stderr
    other = Repo(tmp_path / "other")
    other.commit("main", {"a.py": "a = 1\n"})
    other.commit("main", {"a.py": "a = 2\n"})
    assert "another repository" in backtest("--no-model", "--repo", other.path, code=2).stderr
    assert out.read_bytes() == before
    notes.write_text("my notes")
    assert "choose another --out" in backtest("--no-model", out="notes.txt", code=2).stderr
    assert notes.read_text() == "my notes"
    assert not list(tmp_path.glob("*.journal"))


def test_a_moved_branch_adds_to_the_file_and_a_cut_line_is_made_again(backtest, repo, tmp_path):
    first = backtest("--no-model", "--last", 2).records
    out = tmp_path / "out.jsonl"
    out.write_bytes(out.read_bytes()[:-50])
    tip = repo.commit("main", {"app.py": "limit = 4\n"})
    records = backtest("--no-model", "--last", 2).records
    assert records[0] == first[0]
    assert [record["head"] for record in records[1:]] == [first[1]["head"], tip]


@pytest.mark.parametrize(
    ("content", "arguments", "complaint"),
    [
        ('\n{"base": "main"}', (), 'changes.jsonl:2: a change needs "head"'),
        ('{"base": "a", "head": "b", "defect": "no"}', (), "defect must be true or false"),
        ('{"base": "a", "head": "b", "settled": "no"}', (), "settled must be true or false"),
        ('{"base": "a", "head": "b", "defect": true, "Defect": false}', (), "'Defect' is given twice"),
        ("base,head", (), "changes.jsonl:1: not JSON"),
        ("", (), "names no change"),
        ('{"base": "a", "head": "b"}', (), "none of these changes can be read"),
        ('{"base": "a", "head": "b"}', ("--model-command", "false", "--max-cost", 1), "use --max-runs"),
        ('{"base": "a", "head": "b"}', ("--out", "/dev/stdout"), "a file that can be read back"),
        ("", ("--workers", 0), "not a whole number above 0"),
    ],
)
def test_a_bad_call_names_its_cause(backtest, tmp_path, content, arguments, complaint):
    (tmp_path / "changes.jsonl").write_text(content)
    assert complaint in backtest("--changes", tmp_path / "changes.jsonl", *arguments, code=2).stderr

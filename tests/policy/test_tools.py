import json
from pathlib import Path

import pytest

from prjudge.cli import main
from prjudge.policy.bundled import bundled_path
from support.repos import Repo

POLICY = """\
protected:
  ledger:
    reason: it keeps the books
    reviewers: ["@org/finance"]
    paths:
      - src/ledger/
  auth:
    exclude: [fixtures/]
critical:
  search:
    words: [search]
"""
FILES = {
    ".github/CODEOWNERS": "/src/ @writer\n[bad] @reader\n",
    "src/ledger/a.py": "a = 1\n",
    "fixtures/auth.py": "a = 1\n",
    "ops/web.yaml": "apiVersion: v1\nkind: Job\n",
}


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Runs `prjudge policy` in a work tree whose policy is in no commit."""
    repo = Repo(tmp_path)
    repo.commit("main", FILES)
    repo.checkout()

    def run(policy, *arguments, folder="."):
        (tmp_path / ".github/prjudge.yml").write_text(policy)
        monkeypatch.chdir(tmp_path / folder)
        code = main(["policy", *arguments])
        return code, "".join(capsys.readouterr())

    return run


def test_check_lists_every_error(run):
    code, output = run("langage: en\nlimits:\n  files: 0\n", "check")
    assert code == 2
    assert output.splitlines() == [
        "prjudge: .github/prjudge.yml:1: unknown key `langage`: did you mean `language`?",
        "prjudge: .github/prjudge.yml:3: limits.files must be at least 1, not 0",
    ]


def test_check_warns_of_what_matches_nothing(run):
    code, output = run(POLICY + "model:\n  hidden_paths: [ledger/a.py]\n", "check", folder="src")
    assert code == 0
    assert [line for line in output.splitlines() if line.startswith("warning")] == [
        "warning: .github/prjudge.yml:13: ledger/a.py in model.hidden_paths matches no file in the"
        " repository, but **/ledger/a.py does",
        "warning: .github/CODEOWNERS:2: GitHub skips this line: a pattern cannot have [ or ]",
    ]


def test_explain_names_the_line_behind_the_route(run):
    code, output = run(POLICY, "explain", "ledger", "search.py", folder="src")
    assert code == 0
    assert output.splitlines() == [
        "src/ledger/a.py: human",
        "  protected-path  ledger: it keeps the books (it matches src/ledger/);"
        " only @org/finance may clear it  [.github/prjudge.yml:6]",
        "  note            an edit to comments or layout alone goes to the model, if the file parses",
        "  owners          @writer  [.github/CODEOWNERS:1]",
        "src/search.py: model",
        "  critical        search: three runs and a higher bar, and nothing is inert"
        ' (the path has the word "search")  [.github/prjudge.yml:11]',
        "  owners          @writer  [.github/CODEOWNERS:1]",
    ]


@pytest.mark.parametrize(
    ("path", "route", "rule", "entry"),
    [
        ("ops/web.yaml", "human", "protected-path", "contents: [kubernetes"),
        ("new/LoginForm.tsx", "human", "protected-path", "login"),
        ("AGENTS.md", "human", "steering-file", "AGENTS"),
        ("fixtures/auth.py", "model", "excluded", "exclude: [fixtures/]"),
    ],
)
def test_explain_as_json(run, path, route, rule, entry):
    (found,) = json.loads(run(POLICY, "explain", path, "--format", "json")[1])["paths"]
    file, line = found["causes"][0]["origin"].split(":")
    text = Path(bundled_path("default.yml") if file == "policies/default.yml" else file).read_text()
    assert (found["route"], found["causes"][0]["rule"]) == (route, rule)
    assert entry in text.splitlines()[int(line) - 1]


def test_explain_knows_a_page_that_instructions_import(run):
    assert run(POLICY, "explain", "style.md")[1].startswith("style.md: model")
    Path("CLAUDE.md").write_text("Follow @style.md\n")
    output = run(POLICY, "explain", "style.md")[1]
    assert "a coding agent loads it with CLAUDE.md  [policies/default.yml:" in output


def test_explain_refuses_a_path_outside_the_repository(run):
    code, output = run(POLICY, "explain", "../other")
    assert (code, "is outside" in output) == (2, True)


def test_examples_that_hold(run):
    examples = """\
examples:
  - {paths: [src/ledger/new.py, ops/web.yaml], expect: human, rule: protected-path}
  - {path: search.py, expect: model, area: search}
  - {path: a.py, before: "# one\\na = 1\\n", after: "# single\\na = 1\\n", expect: inert}
  - {path: requirements.txt, before: "a==1.0\\n", after: "a==2.0\\n", expect: human, rule: dependency-major}
  - {path: src/ledger/a b.py, before: "a = 1\\n", expect: human, area: ledger}
"""
    assert run(POLICY + examples, "test") == (0, "6 of 6 examples hold\n")


def test_examples_that_fail(run):
    examples = """\
examples:
  - {name: tax is protected, path: src/tax.py, expect: human}
  - {path: src/ledger/a.py, after: "a = 2\\n", expect: human, area: payments}
"""
    code, output = run(POLICY + examples, "test")
    assert code == 1
    assert output.splitlines() == [
        ".github/prjudge.yml:13: tax is protected (src/tax.py): expected human, got model",
        ".github/prjudge.yml:14: src/ledger/a.py: expected the area payments, got ledger",
        "0 of 2 examples hold",
    ]


def test_an_image_that_does_not_exist_yet_is_taken_for_one(run):
    lines = run("assets: [img/]", "explain", "img/a.png", "b.png")[1].splitlines()
    assert [line for line in lines if not line.startswith(" ")] == ["img/a.png: model", "b.png: human"]


def test_explain_as_json_holds_no_workflow_command(run):
    output = run(POLICY, "explain", "##[error]a.py", "--format", "json")[1]
    assert ("##[" in output, json.loads(output)["paths"][0]["path"]) == (False, "##[error]a.py")


def test_explain_names_the_file_behind_each_key_of_dependencies(run, tmp_path):
    (tmp_path / "org.yml").write_text("dependencies:\n  min_age_days: 7\n  trusted: ['@acme/*']\n")
    output = run("dependencies: {lookup: never}", "explain", "package.json", "--extends", "org.yml")[1]
    assert "until its releases are 7 days old  [org.yml:2]" in output
    assert "brings a version in  [.github/prjudge.yml:1]" in output
    assert "major or a pre-release  [org.yml:3]" in output


def test_explain_names_the_shared_file_that_gives_an_area_its_reviewers(run, tmp_path):
    (tmp_path / "org.yml").write_text("protected:\n  auth:\n    reviewers: [lead]\n")
    assert "  reviewers       lead  [org.yml:3]" in run("", "explain", "login.py", "--extends", "org.yml")[1]

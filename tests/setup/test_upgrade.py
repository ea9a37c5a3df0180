"""`init` on a repository that it has set up before."""

import pytest
from ruamel.yaml import YAML

from prjudge.errors import PrjudgeError
from prjudge.setup.init import init
from prjudge.setup.workflows import GATE, RELAY, earlier_workflows, new_workflows
from support.gate import POLICY
from support.repos import GIT_ENV, Repo

OLD_ACTION, ACTION = (f"acme/prjudge@{digit * 40}" for digit in "12")
[OLD] = earlier_workflows(GATE, OLD_ACTION, ["main"], "observe")
NEW = new_workflows(ACTION, ["main"], "observe")


@pytest.fixture
def root(tmp_path):
    repo = Repo(tmp_path)
    repo.commit("main", {GATE: OLD, RELAY: NEW[RELAY], POLICY: "version: 1\n"})
    repo.checkout()
    return repo.path


def run(root, mode=None):
    return "\n".join(init(str(root), ACTION, mode, GIT_ENV))


def test_the_first_releases_workflow_becomes_todays_and_the_difference_is_shown(root):
    said = run(root)
    assert (root / GATE).read_text() == NEW[GATE]
    assert (root / POLICY).read_text() == "version: 1\n"
    assert f"-        uses: {OLD_ACTION}\n+        uses: {ACTION}" in said
    assert ("+  schedule:" in said, "by hand" in said) == (True, False)
    assert (run(root).count("up to date"), (root / GATE).read_text()) == (2, NEW[GATE])
    assert "-          mode: observe\n+          mode: enforce" in run(root, "enforce")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("runs-on: ubuntu-latest", "runs-on: [self-hosted, linux] # ours"),
        ("          mode:", "          github-token: ${{ steps.app.outputs.token }}\n          mode:"),
        ("    steps:\n", "    environment: prjudge\n    steps:\n      - {id: app, run: 'true'}\n"),
        ("@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0", f"@{'3' * 40} # v7.1.0"),
        ('branches: ["main"]', "branches:\n      - main\n      - release/*"),
        ("          mode: observe\n", ""),
        ("\n", "\r\n"),
        ("# Judges pull", "\ufeff# Judges pull"),
    ],
)
def test_a_teams_edit_is_kept(root, old, new):
    (root / GATE).write_bytes(OLD.replace(old, new).encode())
    assert "by hand" not in run(root)
    assert (root / GATE).read_bytes() == NEW[GATE].replace(old, new).encode()


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("closed, assigned, unassigned]", "closed]", "+      labeled, unlabeled]"),
        ("  issue_comment:\n", "  schedule: [{cron: '0 0 * * *'}]\n  issue_comment:\n", "+  schedule:"),
        ("mode: observe", "mode: ${{ vars.MODE }}", "+mode: enforce"),
    ],
)
def test_what_clashes_with_an_edit_is_left_to_the_team(root, old, new, left):
    (root / GATE).write_text(OLD.replace(old, new))
    assert left in run(root, "enforce").partition("by hand")[2]
    text = (root / GATE).read_text()
    assert (new in text, ACTION in text, "schedule" in YAML().load(text)["on"]) == (True, True, True)


def test_a_renamed_workflow_a_new_guarded_branch_and_a_mode_that_was_not_written(root):
    (root / GATE).unlink()
    renamed = root / ".github/workflows/gate.yaml"
    renamed.write_text(
        OLD.replace("          mode: observe\n", "").replace(OLD_ACTION, f"{OLD_ACTION} # v0.1.0")
    )
    (root / POLICY).write_text("guarded_branches: [release/*]\n")
    run(root, "observe")
    assert (not (root / GATE).exists(), "v0.1.0" in renamed.read_text()) == (True, False)
    expected = new_workflows(ACTION, ["main", "release/*"], "observe")[GATE]
    assert YAML(typ="safe").load(renamed) == YAML(typ="safe").load(expected)


def test_a_workflow_that_does_not_parse_is_named_and_left_alone(root):
    (root / GATE).write_text(f"{OLD}name: twice\n")
    with pytest.raises(PrjudgeError, match=r"prjudge\.yml does not parse"):
        run(root)
    assert (root / GATE).read_text() == f"{OLD}name: twice\n"


def test_trailing_spaces_are_no_edit(root):
    (root / GATE).write_text(OLD.replace("\n", "  \n"))
    run(root)
    assert [line.rstrip() for line in (root / GATE).read_text().splitlines()] == NEW[GATE].splitlines()

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from prjudge.setup.workflows import new_workflows
from support.act import ACTION
from support.cli import prjudge
from support.gate import POLICY
from support.repos import Repo
from support.tools import ROOT, tool

FILES = {
    "shop/checkout/cart.py": "",
    "shop/checkout/tests/test_cart.py": "",
    "shop/auth/login.py": "",
    "odd\nname: [x]/orders/a.py": "",
    "web/images/logo.png": "",
    "CODEOWNERS": "* @acme/core @writer\n",
    ".github/workflows/ci.yml": "on: push\njobs: {a: {steps: [{uses: actions/cache@v4}]}}\n",
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit("trunk", FILES)
    repo.checkout("trunk")
    return repo


def lint(folder):
    programs = (
        [tool("actionlint")],
        [Path(sys.executable).parent / "zizmor", "--offline", "--no-progress", "."],
    )
    for program in programs:
        done = subprocess.run(program, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_what_init_writes_passes_the_linters(repo):
    done = prjudge("init", "--action", ACTION, cwd=repo.path / "shop")
    assert (done.returncode, done.stdout.count("wrote "), "prjudge doctor" in done.stdout) == (0, 3, True)
    workflow = (repo.path / ".github/workflows/prjudge.yml").read_text()
    assert (f"uses: {ACTION}" in workflow, 'branches: ["trunk"]' in workflow) == (True, True)
    (repo.path / ".github/workflows/ci.yml").unlink()
    lint(repo.path)


def test_our_own_action_and_workflows_pass_the_linters(tmp_path):
    folder = Repo(tmp_path / "copy").path
    shutil.copytree(ROOT / ".github", folder / ".github")
    shutil.copy(ROOT / "action.yml", folder)
    lint(folder)


def test_our_own_workflows_keep_step_with_those_that_init_writes():
    for path, text in new_workflows(ACTION, ["main"], "enforce").items():
        assert {line for line in text.splitlines() if ACTION not in line} <= set(
            (ROOT / path).read_text().splitlines()
        )


def test_it_overwrites_nothing_that_is_not_its_own(repo):
    own = {".github/prjudge.yaml": "language: ja\n", ".github/workflows/prjudge.yml": "name: mine\n"}
    for path, text in own.items():
        (repo.path / path).write_text(text)
    done = prjudge("init", "--action", ACTION, cwd=repo.path)
    assert (done.stdout.count("kept "), done.stdout.count("wrote ")) == (2, 1)
    assert {path: (repo.path / path).read_text() for path in own} == own
    assert not (repo.path / POLICY).exists()


@pytest.mark.parametrize("action", ["acme/prjudge@v1", "acme/prjudge", f"{ACTION}\n        run: x"])
def test_an_action_that_is_not_pinned_is_refused(repo, action):
    done = prjudge("init", "--action", action, cwd=repo.path)
    assert (done.returncode, "40-digit" in done.stderr, repo.git("status", "--short")) == (2, True, "")


def test_our_own_policy_holds():
    done = prjudge("policy", "test", cwd=ROOT)
    assert (done.returncode, done.stdout) == (0, "1 of 1 examples hold\n"), done.stderr

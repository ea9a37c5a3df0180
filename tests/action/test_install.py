"""Installed outside the checkout, prjudge has its policies, prompts and templates."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.gate import BASE, ORDINARY
from support.models import ModelCommand, answer
from support.repos import Repo
from support.tools import ROOT, fresh_machine

SHIPPED = ("src", "policies", "bin", "requirements", "pyproject.toml", "README.md", "LICENSE", ".gitignore")


def run(*command, **options):
    return subprocess.run(command, env=fresh_machine(), capture_output=True, text=True, **options)


@pytest.fixture
def source(tmp_path):
    repo = Repo(tmp_path / "source with a space")
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, repo.path / name)
    repo.git("add", ".")
    repo.git("commit", "-qm", "All of it")
    return repo.path


def from_wheel(source, venv):
    assert run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source).returncode == 0
    [wheel] = (source / "dist").iterdir()
    data = {
        path.relative_to(source / "src").as_posix()
        for path in (source / "src").rglob("*.*")
        if path.is_file() and path.suffix != ".pyc"
    }
    assert data <= set(zipfile.ZipFile(wheel).namelist())
    return pip_install(wheel, source, venv)


def from_git(source, venv):
    return pip_install(f"git+{source.as_uri()}", source, venv)


def pip_install(what, source, venv):
    run(sys.executable, "-m", "venv", "--without-pip", venv, check=True)
    done = run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", what)
    assert done.returncode == 0, done.stderr
    shutil.rmtree(source)
    return venv / "bin/prjudge"


def from_checkout(source, venv):
    return source / "bin/prjudge"


@pytest.mark.parametrize("install", [from_wheel, from_git, from_checkout])
def test_both_bundled_policies_judge(source, change, tmp_path, install):
    program, repo = install(source, tmp_path / "venv"), change(BASE, ORDINARY)
    model = ModelCommand(tmp_path / "model", answer(business_logic_changed=True))
    call = (program, "judge", "--head", "change", "--format", "json", "--model-command", model.command)
    answers = [run(*call, "--policy", policy, cwd=repo.path) for policy in ("default", "strict")]
    assert [done.returncode for done in answers] == [0, 1], answers
    assert json.loads(answers[1].stdout)["reasons"][0]["rule"] == "business-logic"

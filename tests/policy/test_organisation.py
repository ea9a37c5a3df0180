"""Three repositories share one policy on a real Gitea, through the command line."""

import json

import pytest

from support.cli import prjudge
from support.gitea import Project
from support.repos import Repo

SHARED = """\
protected:
  ledger:
    paths: [ledger/]
    reviewers: [admin]
limits:
  files: 100
"""
POLICY = ".github/prjudge.yml"


@pytest.fixture
def project(tmp_path):
    made = []

    def project(files, **options):
        made.append(Project(tmp_path / f"project{len(made)}.git", **options))
        made[-1].commit("main", files)
        return made[-1]

    yield project
    for each in made:
        each.repo.close()


def judge(pull):
    done = prjudge("judge", pull.url, "--publish", "--no-model", "--format", "json", env=pull.project.env())
    record = json.loads(done.stdout)
    return [(reason["rule"], reason["area"]) for reason in record["reasons"]], record


def test_three_repositories_share_one_policy(project, tmp_path):
    rules = project({"org/prjudge.yml": SHARED}, private=True)
    name = f"{rules.name}/org/prjudge.yml@main"
    owns = ("", "protected:\n  search: {paths: [search/]}\n", "protected:\n  ledger: {exclude: ['*.py']}\n")
    plain, tighter, looser = (project({POLICY: f"extends: {name}\n{own}"}) for own in owns)
    files = {"ledger/a.py": "a = 1\n", "search/a.py": "a = 1\n", "stock/a.py": "a = 1\n"}
    pulls = [each.open_pull(files) for each in (plain, tighter, looser)]

    stops, record = judge(pulls[0])
    assert stops == [("protected-path", "ledger")]
    assert (record["policy"]["source"], record["policy"]["commit"]) == (POLICY, plain.tip())
    assert (record["policy"]["shared"]["source"], record["policy"]["shared"]["commit"]) == (name, rules.tip())
    assert judge(pulls[1])[0] == [("protected-path", "ledger"), ("protected-path", "search")]
    stops, record = judge(pulls[2])
    assert stops == [("bad-policy", None)]
    assert record["reasons"][0]["message"].startswith(f"{POLICY}:3: protected.ledger.exclude")

    # The shared reviewers hold, even where the repository's own policy is broken.
    for pull in (pulls[0], pulls[2]):
        pull.approve("writer")
        assert (judge(pull)[1]["verdict"], pull.status != "success") == ("needs_human", True)
    pulls[0].approve("admin")
    assert (judge(pulls[0])[1]["verdict"], pulls[0].status) == ("approve", "success")

    newer = SHARED.replace("limits:", "  stock: {paths: [stock/], reviewers: [writer]}\nlimits:")
    rules.commit("main", {"org/prjudge.yml": newer + "unlocked: [protected.ledger.exclude]\n"})
    assert judge(pulls[2])[0] == [("protected-path", "stock")]

    clone = Repo(tmp_path / "clone")
    clone.commit("main", {POLICY: f"extends: {name}\n"})
    clone.checkout()
    clone.git("remote", "add", "origin", plain.repo_url)
    explained = prjudge("policy", "explain", "stock/a.py", cwd=clone.path, env=plain.env())
    assert f"[{name}:5]" in explained.stdout

    rules.commit("main", {"org/prjudge.yml": None, "README.md": "Gone.\n"})
    assert (judge(pulls[1])[0], pulls[1].status != "success") == ([("bad-policy", None)], True)

"""`prjudge judge` as a user meets it."""

import json
import os
import pty
import subprocess

import pytest

from support.cli import PRJUDGE, prjudge
from support.gate import BASE, COMMENT_ONLY, ORDINARY, POLICY, PROTECTED
from support.github import github  # noqa: F401
from support.models import ModelCommand, ModelServer, answer, failure, risk
from support.repos import GIT_ENV


def judge(repo, *more, **options):
    return prjudge("judge", "--repo", repo.path, "--base", "main", "--head", "change", *more, **options)


@pytest.mark.parametrize(
    ("files", "reply", "expected"),
    [
        (COMMENT_ONLY, None, (0, "approve", "inert", "inert", [])),
        (PROTECTED, answer(), (1, "needs_human", "human", "machine", ["protected-path"])),
        (ORDINARY, None, (1, "needs_human", "model", "model", ["no-model"])),
        (ORDINARY, answer(), (0, "approve", "model", "decision", [])),
        (ORDINARY, answer(risks=[risk()]), (1, "needs_human", "model", "model", ["model-risk"])),
        (ORDINARY, "I approve.", (2, "needs_human", "model", "error", ["model-failed"])),
    ],
)
def test_the_record_and_the_exit_code(change, tmp_path, files, reply, expected):
    repo = change(BASE, files)
    model = ("--model-command", ModelCommand(tmp_path / "model", reply).command) if reply else ()
    done = judge(repo, "--format", "json", *model)
    record = json.loads(done.stdout)
    found = (
        record["verdict"],
        record["route"],
        record["layer"],
        [each["rule"] for each in record["reasons"]],
    )
    assert (done.returncode, *found) == expected
    assert (record["schema"], record["head"]) == (1, repo.git("rev-parse", "change"))
    assert all(record[key] for key in ("time", "fingerprint", "version", "policy", "usage"))
    assert not record["runs"] or all(record[key] for key in ("model", "prompt_hash", "thresholds"))


def test_what_a_terminal_shows(change):
    repo = change(BASE, PROTECTED)
    base, head = repo.git("rev-parse", "main", "change").split()
    assert judge(repo).stdout == (
        "needs_human: stopped at the machine gates; the model was not asked\n\n"
        "protected-path\n"
        '  auth/login.py: auth: it decides who may sign in or do what (the path has the word "auth")\n'
        "  next: ask for a review; if the rest can merge alone, "
        "move the protected files to their own pull request\n\n"
        f"{base[:12]}...{head[:12]}, 1 file, policy default\n"
    )


@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_a_terminal(change, environment, coloured):
    reader, terminal = pty.openpty()
    command = [*PRJUDGE, "judge", "--repo", change(BASE, PROTECTED).path, "--head", "change"]
    subprocess.run(command, stdout=terminal, env={"PATH": os.environ["PATH"], **environment})
    assert (b"\x1b[" in os.read(reader, 4096)) is coloured


def test_the_policy_comes_from_the_base_and_not_from_the_head_or_the_work_tree(change):
    repo = change(BASE | {POLICY: "human_authors: [author]\n"}, COMMENT_ONLY)
    repo.checkout()
    (repo.path / POLICY).write_text("")
    assert [judge(repo, "--author", "author", *more).returncode for more in ((), ("--policy", "strict"))] == [
        1,
        0,
    ]


def shallow(repo):
    repo.commit("main", {"other.py": "x = 1\n"})
    clone = repo.path.parent / "clone"
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{repo.path}", str(clone))
    return ("--repo", clone, "--base", "origin/main", "--head", "origin/change")


def criss_cross(repo):
    tip = repo.commit("main", {"other.py": "x = 1\n"})
    repo.commit("main", {}, merge="refs/heads/change")
    repo.commit("change", {}, merge=tip)
    return ()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (lambda repo: ("--head", "nowhere"), "'nowhere' names no commit"),
        (lambda repo: ("--base=--output=x",), "'--output=x' names no commit"),
        (lambda repo: ("--base", ""), "--base is empty"),
        (lambda repo: ("--repo", repo.path.parent), "is not a git repository"),
        (lambda repo: ("--repo", repo.path / "missing"), "is not a folder"),
        (shallow, "git fetch --unshallow"),
        (criss_cross, "2 merge bases"),
        (lambda repo: ("--head", repo.commit("orphan", {"a": "1"})), "share no history"),
        (lambda repo: ("--base", repo.commit("main", {POLICY: "\nlangage: ja\n"})), "language"),
        (lambda repo: ("--policy", "missing.yml"), "missing.yml"),
        (lambda repo: ("--depht", "quick"), "--depht"),
        (lambda repo: ("--publish",), "give its URL"),
        (lambda repo: ("https://example.com/a/b/pull/1",), "--repo is for a local change"),
    ],
)
def test_bad_input_gets_one_line_and_a_record(change, arguments, said):
    repo = change(BASE, COMMENT_ONLY)
    done = judge(repo, "--format=json", *arguments(repo))
    record = json.loads(done.stdout)
    assert (done.returncode, record["verdict"], record["layer"]) == (2, "needs_human", "error")
    [line] = done.stderr.splitlines()
    assert said in line
    assert said in record["reasons"][0]["message"]


def test_the_defaults_are_this_folder_its_default_branch_and_head(change):
    repo = change(BASE, COMMENT_ONLY)
    repo.checkout("change")
    assert prjudge("judge", cwd=repo.path, env=GIT_ENV).returncode == 0


@pytest.mark.parametrize(("files", "most"), [(1, 25), (299, 35)])
def test_a_pull_request_from_its_url_to_its_comment_within_the_request_budget(github, files, most):  # noqa: F811
    names = [f"src/part{n % 30}/module{n}.py" for n in range(files)]
    rules = {
        POLICY: "language: en\n",
        "CODEOWNERS": "* @author\n",
        ".gitattributes": "gen/** linguist-generated\n",
    }
    github.commit("main", rules | {name: f"limit = {n}\n" for n, name in enumerate(names)})
    pull = github.open_pull({name: f"limit = {n} + 1000\n" for n, name in enumerate(names)})
    github.commit("main", {"other.py": "x = 1\n"})
    with ModelServer(answer()) as model:
        environment = github.env() | model.env()
        assert (prjudge("judge", pull.url, "--no-model", env=environment).returncode, github.writes) == (
            1,
            [],
        )
        github.requests.clear()
        done = prjudge("judge", pull.url, "--publish", env=environment)
        assert (done.returncode, pull.status, len(pull.comments)) == (0, "success", 1), done.stdout
        assert len(github.requests) <= most, [str(request)[:70] for request in github.requests]
        assert prjudge("judge", pull.url, "--publish", env=environment).returncode == 0
        assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("number", "token", "said"), [(9, None, "cannot find"), (1, "wrong", "GITHUB_TOKEN")]
)
def test_a_missing_pull_request_and_a_wrong_token(github, number, token, said):  # noqa: F811
    github.open_pull(ORDINARY)
    done = prjudge("judge", f"{github.repo_url}/pull/{number}", env=github.env(token))
    [line] = done.stderr.splitlines()
    assert (done.returncode, said in line) == (2, True), line


def test_a_wrong_key_is_one_line_on_standard_error(change):
    with ModelServer(failure(401)) as model:
        done = judge(change(BASE, ORDINARY), env=model.env())
    assert (done.returncode, done.stdout.splitlines()[0]) == (2, "needs_human: could not be judged")
    assert done.stderr.splitlines()[-1].endswith("check ANTHROPIC_API_KEY")
    assert "401" not in done.stdout


def test_uncommitted_work_is_judged_when_asked_for_and_else_pointed_out(change):
    repo = change(BASE, COMMENT_ONLY)
    repo.checkout("change")
    (repo.path / "auth/token.py").write_text("ttl = 0\n")
    files = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    def record(*flags):
        return json.loads(prjudge("judge", "--format", "json", *flags, cwd=repo.path).stdout)

    committed, whole = record(), record("--uncommitted")
    assert (committed["route"], committed["notes"]) == ("inert", [{"kind": "uncommitted-edits", "names": []}])
    assert (whole["route"], whole["paths"], whole["notes"]) == ("human", ["app.py", "auth/token.py"], [])
    assert record("--uncommitted", "--head", "change")["reasons"][0]["rule"] == "bad-call"
    assert {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()} == files


def test_a_local_stop_names_the_areas_reviewers(change):
    repo = change(BASE | {POLICY: "protected: {auth: {reviewers: [expert]}}\n"}, PROTECTED)
    assert "needs: an approval by a reviewer of the area auth (expert)" in judge(repo).stdout

"""The work tree as a commit: what `git add --all` would stage, with nothing run and nothing changed."""

import os

import pytest

from prjudge.errors import GitError
from prjudge.git.local import LocalRepository
from prjudge.policy.load import named_policy
from prjudge.subject import subject_between
from support.repos import GIT_ENV, Repo

FILES = {
    "a.py": "a = 1\n",
    "dos.txt": "one\r\ntwo\r\n",
    "gone.py": "b = 1\n",
    "lib/c.py": "c = 1\n",
    "far/d.py": "d = 1\n",
    ".gitignore": "*.log\n",
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "a:b [c]")
    repo.commit("main", FILES)
    repo.checkout()
    return repo


def write(repo, path, content):
    (repo.path / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.path / path).write_bytes(content.encode())


def state(repo, setup):
    files = (path for path in repo.path.rglob("*") if path.is_file())
    # Git touches the parts of a split or sparse index whenever it reads one.
    timed = setup not in ("split index", "sparse")
    return {path: (path.read_bytes(), timed and path.stat().st_mtime_ns) for path in files}


def changed(repo):
    with LocalRepository(str(repo.path), GIT_ENV) as local:
        head, [tip] = local.commit_work_tree(), local.commits("main")
        subject = subject_between(local, local.merge_base(tip, head), head, tip, named_policy("default"))
        return {file.path: file.new and file.new.text for file in subject.change.files}


SETUPS = {
    "plain": [],
    "line endings": [("config", "core.autocrlf", "true")],
    "no modes": [("config", "core.filemode", "false")],
    "split index": [("update-index", "--split-index")],
    "sparse": [("sparse-checkout", "set", "--sparse-index", "lib", "new")],
}


@pytest.mark.parametrize("setup", SETUPS)
def test_it_is_what_git_would_stage_and_the_repository_stays_as_it_was(repo, setup):
    for command in SETUPS[setup]:
        repo.git(*command)
    write(repo, "a.py", "a = 2\r\n")
    write(repo, "dos.txt", "one\r\nthree\r\n")
    write(repo, "staged.py", "first\n")
    repo.git("add", "staged.py")
    write(repo, "staged.py", "second\n")
    write(repo, "new/上限\n.py", "c = 1\n")
    write(repo, "run.log", "ignored\n")
    write(repo, ".git/info/exclude", "mine\n")
    write(repo, "mine", "ignored\n")
    (repo.path / "gone.py").unlink()
    write(repo, "gone.py", "back\n")
    (repo.path / "lib/c.py").chmod(0o755)
    (repo.path / "link").symlink_to("/nowhere")
    before = state(repo, setup)
    with LocalRepository(str(repo.path / "lib"), GIT_ENV) as local:
        assert local.has_uncommitted_edits()
        commit = local.commit_work_tree()
        tree = local.run("rev-parse", local.tree(commit)).decode().strip()
        assert local.files(commit, ["staged.py"], 100) == {"staged.py": b"second\n"}
    assert state(repo, setup) == before
    repo.git("add", "--all")
    assert tree == repo.git("write-tree")


def test_deletions_and_a_folder_in_a_files_place(repo):
    (repo.path / "gone.py").unlink()
    (repo.path / "a.py").unlink()
    write(repo, "a.py/inner.py", "e = 1\n")
    repo.git("rm", "-q", "--cached", "dos.txt")
    write(repo, ".git/info/exclude", "dos.txt\n")
    assert changed(repo) == {"gone.py": None, "a.py": None, "dos.txt": None, "a.py/inner.py": "e = 1\n"}


def test_a_file_that_was_only_touched_is_no_edit(repo):
    os.utime(repo.path / "a.py", (1, 1))
    with LocalRepository(str(repo.path), GIT_ENV) as local:
        assert (local.has_uncommitted_edits(), local.commit_work_tree()) == (
            False,
            repo.git("rev-parse", "HEAD"),
        )


def test_no_filter_or_hook_runs_and_a_filtered_file_is_not_read(repo, tmp_path):
    trap = f"touch {tmp_path / 'ran'};"
    for name in ("filter.crypt.clean", "filter.crypt.process", "core.fsmonitor"):
        repo.git("config", name, trap)
    write(repo, ".git/hooks/post-index-change", f"#!/bin/sh\n{trap}\n")
    (repo.path / ".git/hooks/post-index-change").chmod(0o755)
    write(repo, ".gitattributes", "a.py filter=crypt\n")
    write(repo, "a.py", "plain = 'text'\n")
    assert changed(repo) == {".gitattributes": "a.py filter=crypt\n", "a.py": None}
    assert not (tmp_path / "ran").exists()


def test_a_merge_in_progress_does_not_count_the_bases_edits(repo):
    repo.git("checkout", "-q", "-b", "change")
    repo.commit("change", {"mine.py": "m = 1\n"})
    repo.commit("main", {"theirs.py": "t = 1\n"})
    repo.checkout("change")
    repo.git("merge", "-q", "--no-commit", "main")
    assert changed(repo) == {"mine.py": "m = 1\n"}


def test_a_bare_repository_has_none(tmp_path):
    Repo(tmp_path, bare=True).commit("main", FILES)
    with LocalRepository(str(tmp_path), GIT_ENV) as local:
        assert not local.has_uncommitted_edits()
        with pytest.raises(GitError, match="has no work tree"):
            local.commit_work_tree()

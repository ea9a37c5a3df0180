"""The long-lived `diff-tree`: the same answers as git run once, and never half of one."""

import os

import pytest

from prjudge.errors import GitError
from prjudge.git.local import LocalRepository
from prjudge.git.process import DiffTree
from support.repos import GIT_ENV, Repo


def test_one_process_gives_what_git_gives_for_each_change(tmp_path):
    repo = Repo(tmp_path / "repo")
    # What looks like the end of an answer or the start of the next, and a change of nothing.
    versions = [{"a.txt": "1\n"}, {"a.txt": f"end-{'0' * 32}\n{'a' * 40} {'b' * 40}"}, {}, {"b\n": "\0"}]
    commits = [repo.commit("main", files) for files in versions]
    options = ("-r", "-z", "--raw", "--patch")
    with LocalRepository(str(repo.path), GIT_ENV) as repository:
        pairs = [repository.trees(old, new) for old in commits for new in commits]
        expected = [repository.run("diff-tree", *options, *trees) for trees in pairs]
        repository.run = None
        assert [repository.diff(options, trees) for trees in pairs] == expected


@pytest.mark.parametrize("lost", ["change^{tree}", "change:folder", "change:folder/a.txt"])
def test_a_missing_object_is_an_error_and_never_an_empty_diff(change, lost):
    repo = change({"folder/a.txt": "1\n"}, {"folder/a.txt": "2\n"})
    lost = repo.git("rev-parse", lost)
    trees = tuple(repo.git("rev-parse", "main^{tree}", "change^{tree}").split())
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    with LocalRepository(str(repo.path), GIT_ENV) as repository:
        assert DiffTree(repository.environment, ("-r", "--patch")).compare(*trees) is None
        with pytest.raises(GitError):
            repository.diff(("-r", "--patch"), trees)
        assert repository.diff(("-r", "--patch"), (trees[0], trees[0])) == b""


def test_a_diff_that_hangs_is_ended(tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\nexec sleep 30\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setattr("prjudge.git.process.TIMEOUT_SECONDS", 0.1)
    differ = DiffTree({"PATH": f"{tmp_path}:{os.environ['PATH']}", "GIT_DIR": str(tmp_path)}, ())
    with pytest.raises(GitError, match="did not finish"):
        differ.compare("a" * 40, "b" * 40)

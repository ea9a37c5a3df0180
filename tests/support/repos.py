"""Real git repositories, built quickly."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from prjudge.git.local import LocalRepository
from prjudge.judge import conclude, plan
from prjudge.policy.load import parse_policy
from prjudge.subject import subject_between

GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Sample",
    "GIT_AUTHOR_EMAIL": "sample@example.com",
    "GIT_COMMITTER_NAME": "Sample",
    "GIT_COMMITTER_EMAIL": "sample@example.com",
}


class Special(NamedTuple):
    """A file with a mode: 100755, 120000 (content is the target) or 160000 (content is a commit id)."""

    mode: str
    content: str


def _file_command(path, content):
    name = b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"'
    if content is None:
        return b"D %s\n" % name
    mode, content = content if isinstance(content, Special) else ("100644", content)
    data = content if isinstance(content, bytes) else content.encode()
    if mode == "160000":
        return b"M 160000 %s %s\n" % (data, name)
    return b"M %s inline %s\ndata %d\n%s\n" % (mode.encode(), name, len(data), data)


class Repo:
    """Commits go straight into the object store; `checkout` fills the work tree when a test needs one."""

    def __init__(self, path, bare=False):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "main", *(["--bare"] if bare else []))
        self.clock = 1_700_000_000

    def git(self, *arguments, stdin=None):
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, env=GIT_ENV, input=stdin, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="surrogateescape").strip()

    def commit(self, branch, files, parent=None, message="Change", author="sample", merge=None, when=None):
        """Lay `files` (None deletes) over `parent`, by default the branch's own tip, and move the branch."""
        parent = parent or self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")
        self.clock = when or self.clock + 60
        header = f"commit refs/heads/{branch}\nmark :1\n"
        header += f"committer {author} <{author}@example.com> {self.clock} +0000\n"
        header += f"data {len(message.encode())}\n{message}\n"
        header += (f"from {parent}^0\n" if parent else "") + (f"merge {merge}^0\n" if merge else "")
        stream = (
            header.encode() + b"".join(_file_command(*item) for item in files.items()) + b"\nget-mark :1\n"
        )
        return self.git("fast-import", "--quiet", "--force", stdin=stream)

    def checkout(self, branch="main"):
        self.git("checkout", "-q", "-f", branch)

    def subject(self, policy="", base="main", head="change"):
        """`base...head` under a policy given as YAML text."""
        repository = LocalRepository(str(self.path), GIT_ENV)
        tip, head = repository.commits(base, head)
        parsed = parse_policy(policy.encode(), "policy.yml")
        return subject_between(repository, repository.merge_base(tip, head), head, tip, parsed)

    def verdict(self, policy="", examiner=None):
        planned = plan(self.subject(policy))
        return conclude(planned, examiner.examine(planned) if examiner and planned.asks_model else None)


def two_commits(path, base, head):
    """`main` holds `base`, and the branch `change` lays `head` over it."""
    repo = Repo(path)
    repo.commit("change", head, parent=repo.commit("main", base))
    return repo

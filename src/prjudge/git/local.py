"""A repository on this machine: the only place that reads its refs."""

import os
from collections.abc import Mapping

from prjudge.errors import GitError
from prjudge.git.process import run_git, to_path
from prjudge.git.repository import Repository
from prjudge.git.worktree import WorkTree, quoted

_DEFAULT_BRANCHES = (
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
)


class LocalRepository(Repository):
    def __init__(self, path: str, environ: Mapping[str, str]):
        if not os.path.isdir(path):
            raise GitError(f"{path} is not a folder: pass a git repository to --repo")
        self.path = os.path.abspath(path)
        # The user's own configuration stays for `safe.directory`. Nothing may fetch or graft.
        self._ref_environment = {
            **{k: v for k, v in environ.items() if not k.startswith("GIT_") or k.startswith("GIT_CONFIG")},
            "GIT_ALLOW_PROTOCOL": "",
            "GIT_GRAFT_FILE": os.devnull,
            "GIT_NO_REPLACE_OBJECTS": "1",
            "LC_ALL": "C",
        }
        places = [word for name in ("objects", "shallow", "index") for word in ("--git-path", name)]
        facts = ("--show-object-format", "--is-inside-work-tree", "--show-cdup")
        try:
            answer = self.ask("rev-parse", "--path-format=absolute", *places, *facts)
        except GitError as error:
            if "not a git repository" in str(error):
                raise GitError(f"{path} is not a git repository: run this in one, or pass --repo") from None
            raise
        objects, shallow, self._index, hash_name, inside, *up = answer.split("\n")
        is_checked_out = inside == "true" and os.path.exists(self._index)
        self._top = os.path.realpath(os.path.join(self.path, *up)) if is_checked_out else ""
        super().__init__(environ, objects, hash_name)
        self.shallow = os.path.exists(shallow)
        if self.shallow:
            self.environment["GIT_SHALLOW_FILE"] = shallow

    def ask(self, *arguments: str, ok: tuple[int, ...] = (0,)) -> str:
        """Run git in the repository itself. Only for commands that read refs or configuration."""
        return to_path(run_git(arguments, self._ref_environment, self.path, ok=ok)).removesuffix("\n")

    def resolve(self, *refs: str) -> list[str | None]:
        """The commit id of each ref, or None where it names no commit."""
        names = "".join(f"{ref if ref.isprintable() else ''}^{{commit}}\n" for ref in refs).encode()
        answer = run_git(["cat-file", "--batch-check"], self._ref_environment, self.path, names)
        rows = [line.split() for line in answer.decode(errors="replace").splitlines()]
        return [None if row[-1] in ("missing", "ambiguous") else row[0] for row in rows]

    def commits(self, *refs: str) -> list[str]:
        found = self.resolve(*refs)
        if None in found:
            fix = "run `git fetch --unshallow`" if self.shallow else "check the name, or fetch it first"
            raise GitError(f"{refs[found.index(None)]!r} names no commit in {self.path}: {fix}")
        return [commit for commit in found if commit]

    def default_branch(self) -> str:
        # In a bare repository HEAD names it, and whatever is left under origin/ may be years old.
        if self.ask("rev-parse", "--is-bare-repository") == "true" and self.resolve("HEAD")[0]:
            return "HEAD"
        present = self.ask("for-each-ref", "--format=%(refname)", *_DEFAULT_BRANCHES).split("\n")
        for ref in _DEFAULT_BRANCHES:
            if ref in present:
                return ref
        raise GitError(f"{self.path} has no origin/HEAD, main or master: name the base with --base")

    def merge_base(self, tip: str, head: str) -> str:
        bases = self.run("merge-base", "--all", tip, head, ok=(0, 1)).decode().split()
        pair = f"{tip[:12]} and {head[:12]}"
        if len(bases) > 1:
            raise GitError(f"{pair} have {len(bases)} merge bases: merge or rebase onto the base first")
        if not bases and self.shallow:
            raise GitError(f"this shallow clone lacks the merge base of {pair}: run `git fetch --unshallow`")
        if not bases:
            raise GitError(f"{pair} share no history: pass the branch that the change began from to --base")
        return bases[0]

    def has_uncommitted_edits(self) -> bool:
        """New files count, unless they are ignored."""
        head = self._top and self.resolve("HEAD")[0]
        return bool(head) and WorkTree(self, self.ask, self._top, self._index, str(head)).has_edits()

    def commit_work_tree(self) -> str:
        """A commit on top of HEAD with what `git add --all` would stage. Only this object can read it."""
        if not self._top:
            raise GitError(f"{self.path} has no work tree, and so no uncommitted edits: name a --head")
        parents = [*self.commits("HEAD"), *filter(None, self.resolve("MERGE_HEAD"))]
        work_tree = WorkTree(self, self.ask, self._top, self._index, parents[0])
        commit = work_tree.commit(parents)
        self.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = quoted(work_tree.objects)
        self._close_readers()
        return commit

"""The stand-in's git repository: cached reads, and git's own smart HTTP."""

import os
import subprocess
from datetime import UTC, datetime
from typing import NamedTuple

from support.repos import GIT_ENV, Repo


class GitCommit(NamedTuple):
    id: str
    tree: str
    parents: list
    # E-mail addresses, the author's first and then the co-authors'.
    authors: list
    committer: str
    date: str
    message: str


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Store(Repo):
    """Not thread-safe: the stand-in holds its lock around every use."""

    def __init__(self, path):
        super().__init__(path, bare=True)
        self._trees, self._commits, self._answers = {}, {}, {}
        self._reader = None

    def close(self):
        if self._reader:
            self._reader.communicate()
            self._reader = None

    def _ask(self, command, name):
        self._reader = self._reader or subprocess.Popen(
            ["git", "cat-file", "--batch-command"],
            cwd=self.path,
            env=GIT_ENV,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reader.stdin.write(f"{command} {name}\n".encode(errors="surrogateescape"))
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        return (header[0].decode(), header[1].decode(), int(header[2])) if header[-1].isdigit() else None

    def info(self, name):
        """(id, type, size) of whatever git calls by this name, or None."""
        if name in self._answers:
            return self._answers[name]
        found = self._ask("info", name)
        if found and found[0] == name:
            self._answers[name] = found
        return found

    def resolve(self, name):
        return (self.info(name) or [None])[0]

    def read(self, name):
        size = self._ask("contents", name)[2]
        return self._reader.stdout.read(size + 1)[:-1]

    def entries(self, tree):
        """(mode, name as bytes, id, size or None) of each entry."""
        if tree not in self._trees:
            data, entries, start = self.read(tree), [], 0
            while start < len(data):
                end = data.index(b"\0", start)
                mode, name = data[start:end].split(b" ", 1)
                entry, start = data[end + 1 : end + 21].hex(), end + 21
                # A borrowed clone may lack some blobs.
                blob = mode.lstrip(b"0") not in (b"40000", b"160000") and self.info(entry)
                size = blob[2] if blob else None
                entries.append((mode.decode().zfill(6), name, entry, size))
            self._trees[tree] = entries
        return self._trees[tree]

    def walk(self, tree, prefix=b""):
        for mode, name, entry, size in self.entries(tree):
            yield mode, prefix + name, entry, size
            if mode == "040000":
                yield from self.walk(entry, prefix + name + b"/")

    def commit_info(self, commit):
        if commit not in self._commits:
            header, _, message = self.read(commit).decode(errors="replace").partition("\n\n")
            lines = header.split("\n")

            def values(key, lines=lines):
                return [line.removeprefix(key) for line in lines if line.startswith(key)]

            def address(text):
                return text.partition("<")[2].partition(">")[0]

            authors = values("author ") + values("Co-authored-by: ", message.split("\n"))
            committer = values("committer ")[0]
            self._commits[commit] = GitCommit(
                commit,
                values("tree ")[0],
                values("parent "),
                [address(author) for author in authors],
                address(committer),
                iso(int(committer.split()[-2])),
                message.rstrip("\n"),
            )
        return self._commits[commit]

    def cached(self, *arguments):
        """The words that git prints for a question about ids. A failure is no words."""
        if arguments not in self._answers:
            done = subprocess.run(["git", *arguments], cwd=self.path, env=GIT_ENV, capture_output=True)
            self._answers[arguments] = done.stdout.decode().split()
        return self._answers[arguments]

    def between(self, base, head):
        return self.cached("rev-list", "--reverse", "--topo-order", f"{base}..{head}")

    def changed(self, base, head):
        if (base, head) not in self._answers:
            names = self.git("diff-tree", "-r", "-z", "--name-only", base, head).split("\0")[:-1]
            self._answers[base, head] = [os.fsencode(name).decode(errors="replace") for name in names]
        return self._answers[base, head]

    def merge_base(self, one, other):
        return next(iter(self.cached("merge-base", one, other)), None)

    def set_ref(self, ref, commit):
        file = self.path / ref
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{commit}\n")

    def merged(self, ours, theirs, parents, author, message):
        """A commit of the two merged, with these parents."""
        tree = self.git("merge-tree", "--write-tree", ours, theirs)
        self.clock += 60
        person = f"{author} <{author}@example.com> {self.clock} +0000"
        lines = [f"tree {tree}", *(f"parent {p}" for p in parents), f"author {person}", f"committer {person}"]
        text = "\n".join([*lines, "", message, ""])
        return self.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())

    def upload_pack(self, body):
        """The reply to one request of protocol version 2. No body asks for the advertisement."""
        allow = ["-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"]
        command = [
            "git",
            *allow,
            "upload-pack",
            "--stateless-rpc",
            *([] if body else ["--advertise-refs"]),
            ".",
        ]
        environment = {**GIT_ENV, "GIT_PROTOCOL": "version=2"}
        return subprocess.run(command, cwd=self.path, env=environment, input=body, capture_output=True).stdout

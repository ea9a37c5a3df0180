"""A branch's first-parent history, where each commit is one change: a merge, a squash or a direct push."""

import re
from collections.abc import Container, Sequence
from itertools import accumulate
from typing import NamedTuple

from prjudge.git.repository import Repository

_LOG = ("log", "-z", "--no-notes", "--encoding=UTF-8", "--format=%H%n%P%n%ct%n%an%n%B")
_TIMEOUT = 900
_REBASE_SECONDS = 60


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: int
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()

    @property
    def title(self) -> str:
        """What the change calls itself. A forge's merge commit keeps that in quotes or in its body."""
        if quoted := re.match(r"Merge pull request '(.*)' \(#\d+\)", self.subject):
            return quoted[1]
        body = self.message.strip().partition("\n")[2].strip().partition("\n")[0].strip()
        is_stock = len(self.parents) > 1 and self.subject.startswith(("Merge pull request ", "Merge branch "))
        return body if is_stock and body and not body.startswith(("#", "Conflicts:")) else self.subject

    @property
    def number(self) -> str | None:
        """Of the pull request that it merged."""
        found = re.search(r"^Merge pull request (?:'.*' \()?#(\d+)|\([#!](\d+)\)$", self.subject)
        found = found or re.search(r"^See merge request \S*!(\d+)$", self.message, re.MULTILINE)
        return found[found.lastindex or 0] if found else None

    @property
    def by_dependency_bot(self) -> bool:
        """Other bots, such as coding agents, write real fixes."""
        return bool(
            re.match("renovate|dependabot|depfu|snyk|greenkeeper|pyup|scala.steward", self.author.lower())
        )


class Step(NamedTuple):
    id: str
    # When it landed. A commit's date can be older than its parent's, but its landing cannot.
    time: int


def first_parents(repository: Repository, tip: str) -> list[Step]:
    """Oldest first. The first has no parent, so it is no change."""
    listing = repository.run("rev-list", "--first-parent", "--timestamp", "--reverse", tip, timeout=_TIMEOUT)
    words = listing.decode().split()
    return list(map(Step, words[1::2], accumulate(map(int, words[::2]), max)))


class Mainline:
    """The changes after the first of these steps, with each commit tied to the change that brought it in."""

    def __init__(self, repository: Repository, steps: Sequence[Step]):
        found = read_commits(repository, [steps[-1].id, f"^{steps[0].id}"])
        found += read_commits(repository, [steps[0].id], "--no-walk")
        self.commits = {commit.id: commit for commit in found}
        self.line = [self.commits[step.id] for step in steps]
        self.clock = [step.time for step in steps]
        # Commit id -> the place in `line` of the change that brought it in.
        self.place: dict[str, int] = {}
        for place, commit in enumerate(self.line):
            waiting = [commit.id]
            while waiting:
                if (name := waiting.pop()) in self.commits and name not in self.place:
                    self.place[name] = place
                    waiting += self.commits[name].parents

    def places_of(self, base: str, head: str) -> range:
        """Where `base...head` landed. Empty unless it landed as these very commits."""
        if not self.place.get(head):
            return range(0)
        last = self.place[head]
        if self.line[last].id == head:
            return range(min(self.place.get(base, last) + 1, last), last + 1)
        return range(last, last + 1) if head in self.line[last].parents else range(0)

    def merged_as(self, merge: str, commits: int, other_merges: Container[str]) -> range:
        """Where a pull request landed. A rebase lands several commits, at one moment and with no number."""
        first = last = self.place[merge]
        end = self.line[last]
        while len(end.parents) == 1 and not end.number and first > max(last - commits + 1, 1):
            before = self.line[first - 1]
            if before.id in other_merges or before.number or abs(end.time - before.time) > _REBASE_SECONDS:
                break
            first -= 1
        return range(first, last + 1)


def read_commits(repository: Repository, revisions: Sequence[str], *options: str) -> list[Commit]:
    names = "".join(f"{name}\n" for name in revisions).encode()
    log = repository.run(*_LOG, *options, "--stdin", stdin=names, timeout=_TIMEOUT)
    rows = (entry.decode(errors="replace").split("\n", 4) for entry in log.split(b"\0") if entry)
    return [
        Commit(name, tuple(parents.split()), int(time or 0), author, message)
        for name, parents, time, author, message in rows
    ]

"""Evidence in code: the changes that last wrote the lines which a small bug fix had to alter (SZZ)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from prjudge.backtest.mainline import Commit
from prjudge.change import ChangedFile
from prjudge.filekinds import kind_of
from prjudge.git.process import to_path
from prjudge.git.repository import Repository

MAX_FIX_FILES, MAX_FIX_LINES = 4, 40

_FIX = re.compile(r"\b(?:fix(?:e[sd]|ing)?|bug(?:fix)?|hotfix|regression)\b|修正|不具合|バグ", re.IGNORECASE)
_CHORE = re.compile(
    r"^(?:feat|chore|docs?|tests?|ci|build|style|refactor|revert)\b"
    r"|\b(?:typos?|spelling|wording|lint(?:er|ing|s)?|eslint|rubocop|mypy|flak[ye]\w*|docstrings?"
    r"|prettier|warnings|deprecat\w+|changelog|readme|deps)\b"
    r"|\bfix\w*\W+(?:\w+ )?(?:tests?|specs?|docs?|documentation|comments?|formatting|ci|types|typing)\b",
    re.IGNORECASE,
)
# Scripts, templates and styles count. Configuration, whose fixes are seldom of a bug, does not.
_SOURCE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|java|kts?|scala|swift|mm?|rb|rake|erb|haml|rs|c|cc|cpp|cxx|h|hpp|cs"
    r"|php|exs?|erl|dart|lua|pl|hs|clj|zig|sh|s?css|sass|less)$"
)
# Blank lines, comments, imports and bare brackets move with a fix, and are seldom its cause.
_NOT_CODE = re.compile(r"\W*$|\s*(?:#(?:\s|$)|//|/\*|\*(?:\s|/|$)|<!--|import\s|from\s+\S+\s+import\s)")


class Culprit(NamedTuple):
    commit: str
    # Where the fix met its lines.
    path: str


def is_fix(commit: Commit) -> bool:
    title = commit.title.replace("_", " ")
    return bool(_FIX.search(title)) and not _CHORE.search(title) and not commit.by_dependency_bot


def culprits(repository: Repository, fix: Commit, oldest: str) -> list[Culprit]:
    """The first-parent commits after `oldest` that a fix blames. A large fix blames none."""
    before = fix.parents[0]
    edits = list(_source_edits(repository, before, fix.id))
    if len(edits) > MAX_FIX_FILES or sum(edit.added + edit.removed for edit in edits) > MAX_FIX_LINES:
        return []
    found = []
    for edit in edits:
        if edit.removed and (lines := _code_lines_removed(repository, before, fix.id, edit)):
            blamed = _blame(repository, f"{oldest}..{before}", edit.old_path, lines)
            found += [Culprit(commit, edit.old_path) for commit in blamed if commit != oldest]
    return found


class _Edit(NamedTuple):
    old_path: str
    new_path: str
    added: int
    removed: int


def _source_edits(repository: Repository, before: str, after: str) -> Iterator[_Edit]:
    fields = iter(repository.run("diff-tree", "-r", "-z", "-M", "--numstat", before, after).split(b"\0")[:-1])
    for row in fields:
        added, removed, name = row.split(b"\t", 2)
        old, new = map(to_path, (name, name) if name else (next(fields), next(fields)))
        if added != b"-" and _SOURCE.search(old) and kind_of(old) == "source":
            yield _Edit(old, new, int(added), int(removed))


def _code_lines_removed(repository: Repository, before: str, after: str, edit: _Edit) -> list[int]:
    paths = (f":(literal){path}" for path in (edit.old_path, edit.new_path))
    patch = repository.run("diff-tree", "-M", "--patch", "--unified=0", "-w", before, after, "--", *paths)
    hunks = "".join(patch.decode(errors="replace").partition("\n@@ ")[1:])
    return [
        line.number for line in ChangedFile(None, None, hunks).removed() if not _NOT_CODE.match(line.text)
    ]


def _blame(repository: Repository, span: str, path: str, lines: list[int]) -> list[str]:
    ranges = (f"-L{line},{line}" for line in lines)
    answer = repository.run(
        "blame", "--incremental", "--first-parent", "-w", "-M", "-C", *ranges, span, "--", path
    )
    commits = re.findall(rb"(?m)^([0-9a-f]{40,64}) \d+ \d+ \d+$", answer)
    return [commit.decode() for commit in dict.fromkeys(commits)]

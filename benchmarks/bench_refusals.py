"""Changes that are too large: each must be refused within 1 s and 100 MB, locally and through each forge.

The large files are rows of text that compress about five times. Times through a forge include the server's
own work on this machine. The last rows are small edits to large files, which must not be refused.
"""

import json
import shutil

import samples
from harness import PRJUDGE, Row, measure
from support.gitea import Project
from support.github import GitHub
from support.repos import two_commits

MEGABYTE = 10**6


def text(megabytes, word):
    row = b"%s,%%07d,a fairly ordinary row of data\n" % word.encode()
    return b"".join(row % number for number in range(int(megabytes * MEGABYTE / len(row % 0))))


def files(pattern, count, megabytes, word="row", start=b""):
    body = text(megabytes, word)
    return {pattern.format(number): start + b"%d\n" % number + body for number in range(count)}


def cases():
    """The base's files, the change, and the rule that the verdict must name."""
    marked = {".gitattributes": "gen/** linguist-generated\n"}
    yield "30 new files of 15 MB", {}, files("data/{}.csv", 30, 15), "too-large"
    yield "299 new files of 100 kB", {}, files("data/{}.csv", 299, 0.1), "too-large"
    yield "a new file just small enough to be read", {}, files("data/{}.csv", 1, 2), "too-large"
    for count, size in ((30, 15), (8, 15), (299, 0.3)):
        before, after = (files("data/{}.csv", count, size, word) for word in ("row", "ROW"))
        yield f"{count} files of {size} MB, rewritten at the same size", before, after, "too-large"
    yield "10 generated files of 15 MB", marked, files("gen/{}.js", 10, 15), "too-large"
    yield "10 new lock files of 15 MB", {}, files("p{}/yarn.lock", 10, 15), "too-large"
    before, after = (files("p{}/yarn.lock", 4, 15, word) for word in ("row", "ROW"))
    yield "4 lock files of 15 MB, rewritten", before, after, "too-large"
    yield "10 archives of 15 MB", {}, files("lib/{}.jar", 10, 15, start=b"\0"), "too-large"
    yield "10 images of 15 MB", {}, files("img/{}.png", 10, 15, start=b"\0"), "too-large"
    yield "5,000 files", *samples.too_many(), "too-large"
    yield "a 100 MB file", *samples.too_big(), "unreadable-file"
    before = files("data/{}.csv", 1, 15)
    after = {path: body.replace(b"row,0200000", b"edited") for path, body in before.items()}
    yield "one line of a 15 MB file", before, after, "no-model"


def judged(work, where, rule, arguments, env=None):
    timing = measure([*PRJUDGE, "judge", *arguments, "--no-model", "--format=json"], env, repeat=3)
    rules = {reason["rule"] for reason in json.loads(timing.output)["reasons"]}
    assert rule in rules, (work, rules)
    if rule == "no-model":
        return Row(f"Not refused: {work}, {where}", "command", *timing[:2])
    met = timing.seconds <= 1 and timing.megabytes <= 100
    return Row(f"Refused: {work}, {where}", "command", *timing[:2], rule, "1 s, 100 MB", met)


def rows(bench):
    for number, (work, base, head, rule) in enumerate(cases()):
        folder = bench.scratch / str(number)
        repo = two_commits(folder / "local", {"README.md": "A project.\n"} | base, head)
        main, change = repo.git("rev-parse", "main", "change").split()
        objects = repo.path / ".git/objects"
        yield judged(work, "local", rule, ["--repo", repo.path, "--head", "change"])
        with GitHub(folder / "github") as hub:
            hub.borrow(objects)
            hub.branch("main", main)
            yield judged(work, "GitHub", rule, [hub.open_pull(head=change).url], hub.env())
        project = Project(folder / "gitea")
        (project.repo.path / "objects/info/alternates").write_text(f"{objects}\n")
        project.branch("main", main)
        yield judged(work, "Gitea", rule, [project.open_pull(head=change).url], project.env())
        project.repo.close()
        shutil.rmtree(folder)

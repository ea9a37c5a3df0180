"""Reading a pull request from the GitHub stand-in and from a real Gitea, with no model and no writes."""

import json

from harness import PRJUDGE, Row, measure
from support.gitea import Project
from support.github import GitHub

LATENCY = 0.05


def sources(count, value):
    return {
        f"src/part{n % 97}/unit{n % 13}/f{n}.py": f"def f():\n    return {n} + {value}\n"
        for n in range(count)
    }


def cases():
    """The base's files, the change, and the rule that the verdict must name."""
    yield "3 files of 2,000", sources(2000, 1), sources(3, 2), "no-model"
    yield "299 files of 2,000", sources(2000, 1), sources(299, 2), "no-model"
    yield "299 images", sources(1, 1), {f"{n}.png": b"\0%d" % n * 500 for n in range(299)}, "unreadable-file"


def judged(pull, env, rule, before=lambda: None):
    timing = measure(
        [*PRJUDGE, "judge", pull.url, "--no-model", "--format=json"], env, repeat=3, before=before
    )
    rules = {reason["rule"] for reason in json.loads(timing.output)["reasons"]}
    assert rule in rules, rules
    return timing


def github_row(hub, work, pull, rule):
    def forget():
        hub.requests.clear()
        hub.bytes_sent = 0

    hub.latency = LATENCY
    timing = judged(pull, hub.env(), rule, forget)
    detail = (
        f"{len(hub.requests)} requests of {LATENCY * 1000:.0f} ms, {hub.bytes_sent / 1e6:.2f} MB received"
    )
    return Row(f"Read from GitHub: {work}", "command", timing.seconds, timing.megabytes, detail)


def rows(bench):
    huge = ("3 files of 100,000", sources(100_000, 1), sources(3, 2), "no-model")
    for number, (work, base, head, rule) in enumerate([*cases(), huge]):
        with GitHub(bench.scratch / f"github{number}") as hub:
            hub.commit("main", base)
            pull = hub.open_pull(head)
            hub.commit("main", {"src/later.py": "later = True\n"})
            yield github_row(hub, work, pull, rule)
    for number, (work, base, head, rule) in enumerate(cases()):
        project = Project(bench.scratch / f"gitea{number}")
        project.commit("main", base)
        timing = judged(project.open_pull(head), project.env(), rule)
        project.repo.close()
        yield Row(f"Read from Gitea: {work}", "command", timing.seconds, timing.megabytes, "on loopback")

"""Context and the model's tools, on made-up repositories and on the latest changes of real ones."""

import itertools
import json
import statistics
import subprocess
import time

from harness import PRJUDGE, Row, measure
from prjudge.context.tools import GitToolbox
from support.repos import two_commits

CHANGES_IN_A_CLONE = 12
TARGET = "5 s, 300 MB"


def module(number, functions=20):
    return "".join(
        f"def step_{number}_{n}(order):\n    total = order.price_{n} + step_{number // 2}_{n}(order)\n"
        f"    return {'round_money' if n < 5 else 'abs'}(total)\n\n\n"
        for n in range(functions)
    )


def cases():
    money = "def round_money(amount):\n    return round(amount, 2)\n"
    edit = {"shop/money.py": money.replace("(amount)", "(amount, unit)")}
    small = {"shop/money.py": money, "shop/cart.py": module(0)}
    large = small | {f"shop/part{n // 50}/module{n}.py": module(n) for n in range(2000)}
    yield "2 files", small, edit
    yield "a name used 10,000 times in 2,000 files", large, edit
    yield "a name used 10,000 times in one file", small | {"shop/all.py": "round_money(1)\n" * 10_000}, edit
    yield "299 changed files", large, {p: t.replace("abs", "int") for p, t in list(large.items())[2:301]}
    huge = small | {f"shop/part{n // 50}/module{n}.py": module(n, 40) for n in range(20_000)}
    yield "20,000 files, 90 MB", huge, edit


def context(repo, base, head, repeat):
    arguments = ("--repo", repo, "--base", base, "--head", head, "--policy", "default", "--format", "json")
    timing = measure([*PRJUDGE, "context", *arguments], repeat=repeat, ok=(0,))
    return timing, sum(len(snippet["text"]) for snippet in json.loads(timing.output)["snippets"])


def tools(repo, folder):
    subject = repo.subject()
    with subject.repository:
        box = GitToolbox(subject)
        folder.mkdir()
        for work, call in (
            ("first read_file", lambda: box.call("read_file", {"path": "shop/money.py"})),
            ("search with no match", lambda: box.call("search", {"text": "absent"})),
            ("export", lambda: box.export(str(folder))),
        ):
            start = time.perf_counter()
            call()
            yield Row(f"Tools: {work}, 2,000 files", "in process", time.perf_counter() - start)


def rows(bench):
    for number, (work, base, head) in enumerate(cases()):
        repo = two_commits(bench.scratch / f"repo{number}", base, head)
        (seconds, megabytes, _), size = context(repo.path, "main", "change", repeat=3)
        met = seconds <= 5 and megabytes < 300
        yield Row(f"Context: {work}", "command", seconds, megabytes, f"{size:,} characters", TARGET, met)
        if number == 1:
            yield from tools(repo, bench.scratch / "export")
    for clone in bench.repos:
        log = ["git", "-C", clone, "rev-list", "--first-parent", f"-{CHANGES_IN_A_CLONE + 1}", "HEAD"]
        commits = subprocess.run(log, capture_output=True, text=True, check=True).stdout.split()
        results = [context(clone, base, head, repeat=1) for head, base in itertools.pairwise(commits)]
        times = [timing.seconds for timing, _ in results]
        median, megabytes = statistics.median(times), max(timing.megabytes for timing, _ in results)
        size = statistics.median(size for _, size in results)
        detail = f"slowest {max(times):.2f} s, median {size:,.0f} characters"
        name = clone.parent.name if clone.name in ("repo", ".git") else clone.name
        met = median <= 1 and max(times) <= 5 and megabytes < 300
        yield Row(
            f"Context: last {len(times)} changes of {name}",
            "command",
            median,
            megabytes,
            detail,
            f"median 1 s, worst {TARGET}",
            met,
        )

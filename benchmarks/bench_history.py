"""Backtests with no model, collecting from the GitHub stand-in, and reports and comparisons of records.

A backtest is timed once, over the last changes of a made-up history and of each clone given with --repo.
"""

import contextlib
import json
import os
import random
import shutil
import statistics
import threading
import time
from pathlib import Path

from harness import PRJUDGE, Row, measure
from prjudge.policy.load import named_policy
from prjudge.record import to_record
from prjudge.report.whatif import bundled_bar
from prjudge.verdict import UNJUDGED, Note
from support import gate
from support.browser import open_page
from support.github import GitHub
from support.models import answer, risk
from support.records import record
from support.repos import Repo

LANGUAGES = {
    "py": "def step_{0}(value):\n    return value + {1}\n\n",
    "ts": "export function step{0}(value: number) {{\n  return value + {1};\n}}\n",
    "go": "func step{0}(value int) int {{\n\treturn value + {1}\n}}\n",
}
FOLDERS = ("cart", "search", "stock", "mail", "feed", "admin", "report", "auth")


def rows(bench):
    made = made_up_history(bench.scratch / "made-up", 10_000)
    times = []
    for path in (made, *bench.repos):
        found = list(backtests(path, bench.scratch / "out.jsonl", real=path != made))
        times.append(found[0].seconds)
        yield from found
    if bench.repos:
        middle, detail = statistics.median(times[1:]), f"the median of {len(bench.repos)} repositories"
        yield Row(
            "Backtest of 1,000 real changes, no labels", "command", middle, None, detail, "10 s", middle <= 10
        )
    yield from collecting(bench.scratch)
    yield from reports(bench.scratch)


def made_up_history(path, count):
    """Ten changes a day to one to five of 600 files. A quarter call themselves fixes."""
    chance, repo = random.Random(1), Repo(path, bare=True)
    names = [f"src/{chance.choice(FOLDERS)}/part{n}.{chance.choice(list(LANGUAGES))}" for n in range(600)]
    numbers, stream = {name: [0] * 60 for name in names}, []
    for step in range(count + 1):
        message = f"{chance.choice(('Add', 'Move', 'Speed up', 'Fix'))} a step (#{step})"
        stream.append(f"commit refs/heads/main\ncommitter a <a@example.com> {10**9 + step * 8640} +0000\n")
        stream.append(f"data {len(message)}\n{message}\n")
        for name in chance.sample(names, chance.randint(1, 5)) if step else names:
            for place in chance.sample(range(60), chance.randint(1, 6)):
                numbers[name][place] = step
            form = LANGUAGES[name.rpartition(".")[2]]
            text = "package shop\n" * name.endswith("go")
            text += "".join(form.format(*pair) for pair in enumerate(numbers[name]))
            stream.append(f"M 100644 inline {name}\ndata {len(text)}\n{text}\n")
    repo.git("fast-import", "--quiet", stdin="".join(stream).encode())
    return path


def backtests(repo, out, real):
    for flags, words, limit in ((["--no-labels"], "no labels", 30), (["--settled"], "with labels", 120)):
        first = None
        for last in (1_000, 10_000):
            out.unlink(missing_ok=True)
            # The settled changes have the most later history to blame, but a longer run takes all there is.
            chosen = [flag for flag in flags if last == 1_000 or flag != "--settled"]
            command = [
                *PRJUDGE,
                "backtest",
                "--repo",
                repo,
                "--no-model",
                "--last",
                last,
                "--out",
                out,
                *chosen,
            ]
            with memory_of_descendants() as peaks:
                seconds = measure(command, repeat=1, ok=(0,)).seconds
            count, megabytes = len(out.read_bytes().splitlines()), max(peaks)
            name = "/".join(repo.parts[-2:]) if real else "a made-up history"
            work = f"Backtest of {count:,} changes of {name}, no model, {words}"
            if first is None:
                first, met = seconds, seconds <= limit and megabytes < 500
                yield Row(work, "command", seconds, megabytes, "all processes", f"{limit} s, 500 MB", met)
            else:
                most, ratio = 12 * count / last, seconds / first
                yield Row(
                    work,
                    "command",
                    seconds,
                    megabytes,
                    f"{ratio:.1f} times",
                    f"{most:.1f} times",
                    ratio <= most,
                )
            if count < last:
                break


@contextlib.contextmanager
def memory_of_descendants():
    """Samples of their proportional set size together, in MB. A pack that several map counts once."""
    samples, done = [0], threading.Event()

    def below(pid):
        total = 0
        with contextlib.suppress(OSError, IndexError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                total += sum(map(below, children.read_text().split()))
            if pid != os.getpid():
                total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        return total

    def sample():
        while not done.wait(0.5):
            samples.append(below(os.getpid()) / 1024)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def collecting(scratch, repositories=3, pulls=40):
    out = scratch / "live.jsonl"
    with GitHub(scratch / "hub") as hub:
        for each in (hub, *(hub.add_repository(f"acme/app{n}") for n in range(1, repositories))):
            each.commit("main", gate.BASE)
            for number in range(pulls):
                pull = each.open_pull({f"{('auth', 'shop')[number % 2]}/part{number}.py": "a = 1\n"})
                pull.approve()
                gate.run(each, pull, gate.Model())
                pull.merge()
        command = [*PRJUDGE, "collect", hub.repo_url.rpartition("/")[0], "--out", out]
        hub.latency, count = 0.05, repositories * pulls
        for words, fault in (("", None), (", through a rate limit", "429")):
            out.unlink(missing_ok=True)
            hub.requests.clear()
            if fault:
                hub.fail(count // 2, fault)
            timing = measure(command, hub.env(), repeat=1, ok=(0,))
            each, whole = len(hub.requests) / count, len(out.read_bytes().splitlines()) == count
            work = f"Collect {count} pull requests of {repositories} repositories{words}"
            detail = f"{each:.2f} requests of 50 ms for each"
            yield Row(work, "command", *timing[:2], detail, "2 requests for each", whole and each <= 2)


def made_up_records(path, count, seed, repositories=1):
    """Each has every key of a backtest's record, and about as many paths as a real one. Most have a run."""
    chance = random.Random(seed)
    stamp = named_policy("default").stamp
    whole = to_record(UNJUDGED._replace(policy=stamp, notes=(Note("ownership-assumed"),)))
    bar = bundled_bar("default")._asdict()
    setup = {
        "policy": stamp.hash,
        "findings": None,
        "model": "a-model",
        "depth": "auto",
        "prompt_hash": stamp.hash,
    }

    def one(number):
        paths = [
            f"services/{chance.choice(FOLDERS)}/{chance.choice(FOLDERS)}/handlers/part{chance.randrange(600)}.py"
            for _ in range(1 + int(chance.lognormvariate(1, 1.3)))
        ]
        probability = round(chance.betavariate(1, 7), 2)
        run = answer(
            summary=f"Changes step {number}. " * 12,
            confidence=round(chance.uniform(0.7, 1), 2),
            defect_probability=probability,
            risks=[risk(path=paths[0], message=f"Step {number} may fail. " * 8)] * (probability > 0.2),
            usage={"input_tokens": 20_000, "output_tokens": 900, "cost_usd": 0.05},
            seconds=chance.uniform(5, 30),
        )
        ending = {"run": run} if chance.random() < 0.7 else {"rule": "protected-path", "path": paths[0]}
        day = time.strftime("%Y-%m-%d", time.gmtime(1.7e9 + number * 8640))
        about = {
            "paths": paths,
            "lines": int(chance.lognormvariate(3.5, 1.5)),
            "files": len(paths),
            "fingerprint": chance.randbytes(32).hex(),
            "thresholds": bar if "run" in ending else None,
            "seconds": round(chance.uniform(0.01, 0.1), 3),
            "estimate": run["usage"],
            "setup": setup,
            "subject": f"fix: Change step {number} of the way that the cart is totalled (#{number})",
            "repository": f"acme/app{number % repositories}",
        }
        return whole | record(
            **ending, **about, number=number, date=day, defect=chance.random() < probability / 2
        )

    path.write_text("".join(f"{json.dumps(one(number))}\n" for number in range(count)))
    return path


def reports(scratch):
    page_path = scratch / "report.html"
    many = made_up_records(scratch / "many.jsonl", 100_000, 1, repositories=60)
    timing = measure([*PRJUDGE, "report", many, "--html", page_path], repeat=1, ok=(0,))
    work, size = (
        "Report of 100,000 records from 60 repositories",
        f"{many.stat().st_size / 2**20:.0f} MB of records, {page_path.stat().st_size / 2**20:.0f} MB of HTML",
    )
    yield Row(work, "command", *timing[:2], size, "10 s", timing.seconds <= 10)
    for count in (100, 10_000):
        first, second = (made_up_records(scratch / f"{seed}.jsonl", count, seed) for seed in (1, 2))
        timing = measure([*PRJUDGE, "report", first, "--html", page_path], repeat=3, ok=(0,))
        size = f"{page_path.stat().st_size / 2**20:.1f} MB of HTML"
        yield Row(f"Report of {count:,} records", "command", *timing[:2], size, "3 s", timing.seconds <= 3)
        timing = measure([*PRJUDGE, "compare", first, second], repeat=3, ok=(0,))
        yield Row(f"Comparison of {count:,} records", "command", *timing[:2])
    if not shutil.which("chromium"):
        return
    with open_page() as page:
        start = time.perf_counter()
        page.goto(page_path.as_uri())
        yield Row("Open the report of 10,000 records", "browser", time.perf_counter() - start)
        slowest = page.evaluate("""() => Math.max(...["s", "step 9", "may fail", "cart", ""].map((text) => {
            const start = performance.now(), box = document.querySelector("[name=text]");
            box.value = text;
            box.dispatchEvent(new Event("input", {bubbles: true}));
            document.body.offsetHeight;
            return performance.now() - start;
        }))""")
        yield Row(
            "Filter its table", "browser", slowest / 1000, None, "the slowest of 5", "0.1 s", slowest <= 100
        )

"""A scheduled run over pull requests that have not changed, and `prjudge status`, on the GitHub stand-in.

A quarter each are approved, stopped by the model, stopped at the gates, and cleared by one of ten writers.
"""

import time

from harness import PRJUDGE, Row, measure
from support import events
from support.gate import BASE, CLEAN, ORDINARY, POLICY, PROTECTED, RISKY, Model, send
from support.github import GitHub

PULLS, MOST_REQUESTS, LATENCY = 100, 150, 0.05


def rows(bench):
    with GitHub(bench.scratch / "github.git") as hub:
        hub.users |= {f"writer{number}": "write" for number in range(10)}
        hub.commit("main", BASE | {POLICY: "language: en\n", "CODEOWNERS": "app.py @author @writer\n"})
        kinds = (ORDINARY, {"app.py": "limit = 0\n"}, PROTECTED, PROTECTED)
        pulls = [hub.open_pull(kinds[n % 4] | {f"part{n}.py": "x = 1\n"}) for n in range(PULLS)]
        for number, pull in enumerate(pulls[3::4]):
            pull.approve(f"writer{number % 10}")
        model = Model(lambda subject: RISKY if "limit = 0" in subject.change.files[0].patch else CLEAN, None)
        send(hub, events.schedule(hub), model)
        assert [pull.status for pull in pulls] == ["success", "pending", "pending", "success"] * (PULLS // 4)

        hub.commit("main", {"other.py": "x = 1\n"})
        hub.requests.clear()
        hub.latency, model.calls, start = LATENCY, 0, time.perf_counter()
        assert send(hub, events.schedule(hub), model) == []
        seconds, requests = time.perf_counter() - start, len(hub.requests)
        work, detail = (
            f"Scheduled run, {PULLS} unchanged pull requests",
            f"{requests} requests, {model.calls} model calls",
        )
        met = requests <= MOST_REQUESTS and not model.calls
        yield Row(work, "in process", seconds, None, detail, f"{MOST_REQUESTS} requests", met)

        timing = measure([*PRJUDGE, "status", pulls[1].url], hub.env(), before=hub.requests.clear)
        yield Row(
            "Read a verdict", "command", timing.seconds, timing.megabytes, f"{len(hub.requests)} requests"
        )

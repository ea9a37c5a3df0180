"""What looking up a bump's releases adds to a verdict.

Round trips in series are the time that slow stand-ins add, over their delay. The stand-in for deps.dev
sends 100 versions to a page.
"""

from harness import PRJUDGE, Row, measure
from support.models import ModelCommand
from support.releases import Services, npm_project
from support.repos import two_commits

DELAY = 0.5
POLICY = {".github/prjudge.yml": "dependencies: {lookup: always}\n"}


def rows(bench):
    model = ModelCommand(bench.scratch / "model")
    for count in (1, 500, 5000):
        base, head = (
            npm_project("2.3.0", ["1.0.0"] * (count - 1)),
            npm_project("2.3.1", ["1.0.1"] * (count - 1)),
        )
        repo = two_commits(bench.scratch / str(count), base | POLICY, head)
        command = [*PRJUDGE, "judge", "--repo", repo.path, "--base", "main", "--head", "change"]
        command += ["--model-command", model.command]
        with Services() as services:
            quick = measure(command, services.env, repeat=3, ok=(0,))
            requests = len(services.exchanges) // 3
            services.deps.latency = services.osv.latency = DELAY
            trips = (measure(command, services.env, repeat=3, ok=(0,)).seconds - quick.seconds) / DELAY
        detail = f"{requests} requests, {trips:.1f} round trips in series"
        target, met = ("2 round trips", trips <= 2) if count <= 500 else ("", None)
        yield Row(
            f"Packages bumped: {count:,}", "command", quick.seconds, quick.megabytes, detail, target, met
        )

"""A copy of prjudge, installed as the Action installs it, and its two ways to judge a pull request."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness import Timing, measure
from support import events
from support.tools import ROOT, fresh_machine

DOORS = ("command", "action")
# Of GitHub's and the model's stand-ins, for each request.
LATENCIES = (0, 0.05)


class Judged(NamedTuple):
    timing: Timing
    record: dict
    # Git's own requests included.
    github_requests: int
    model_calls: int


class Installed:
    """It has no bytecode until it has run."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.source, self.venv = self.folder / "source", self.folder / "venv"
        self.python, self.prjudge = self.venv / "bin/python", self.venv / "bin/prjudge"

    def install(self, env=None):
        """Time `bin/install` from nothing: by default without uv, from the wheels that bin/test keeps."""
        shutil.rmtree(self.folder, ignore_errors=True)
        for name in ("bin", "policies", "requirements", "src"):
            shutil.copytree(ROOT / name, self.source / name, ignore=shutil.ignore_patterns("__pycache__"))
        command = ["bash", self.source / "bin/install", self.venv, "base"]
        return measure(command, env or fresh_machine(), repeat=1, ok=(0,))

    def publish(self, door, pull, model=None, action="opened", **payload):
        """Judge the pull request once and publish the result. `model` is a ModelServer."""
        hub, calls = pull.hub, model.requests if model else []
        hub.requests.clear()
        calls.clear()
        env = hub.env() | (model.env() if model else {})
        if door == "command":
            timing = measure([self.prjudge, "judge", pull.url, "--publish", "--format=json"], env, repeat=1)
            record = timing.output
        else:
            timing, record = self._step(hub, events.pull_request(pull, action, **payload), env)
        return Judged(timing, json.loads(record), len(hub.requests), len(calls))

    def _step(self, hub, event, env):
        """The second step of action.yml."""
        runner, outputs = events.runner_env(hub, event, self.folder), self.folder / "output"
        command = [self.python, "-I", "-X", "utf8", "-m", "prjudge.action"]
        timing = measure(command, runner | env, self.venv, repeat=1)
        return timing, dict(line.split("=", 1) for line in outputs.read_text().splitlines())["record"]


def megabytes_on_disk(*folders):
    total = subprocess.run(["du", "-skc", *folders], capture_output=True, text=True, check=True).stdout
    return int(total.split()[-2]) / 1024


def rules(record):
    return {reason["rule"] for reason in record["reasons"]}


def waiting(latency):
    return f"{latency * 1000:.0f} ms a request" if latency else "instant"

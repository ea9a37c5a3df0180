"""Time whole processes, and collect the rows that `benchmarks/run.py` prints."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PRJUDGE = [sys.executable, "-m", "prjudge"]


class Unavailable(Exception):
    """A part lacks something that it needs. The message says what to provide."""


class Row(NamedTuple):
    work: str
    # Such as "command", "action", "mcp" or "in process".
    door: str
    seconds: float | None
    megabytes: float | None = None
    # Request counts, ratios and whatever else the row needs to be understood.
    detail: str = ""
    target: str = ""
    met: bool | None = None


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Bench(NamedTuple):
    """Each bench_ module has `rows(bench)`, which yields Rows and can reach only loopback.

    One that needs a package index also has `installs(bench)`, which runs first and yields Rows too.
    """

    # An empty folder of the module's own.
    scratch: Path
    # Real repositories that the caller named. There may be none.
    repos: tuple[Path, ...] = ()
    # A version or a path, as uv takes it.
    peer_python: str = "3.12"


def measure(command, env=None, cwd=None, repeat=5, ok=(0, 1), before=lambda: None):
    """The median wall time and the peak memory of a process. `before` runs untimed ahead of each repeat."""
    environment = {"PATH": os.environ["PATH"], **(env or {})}
    # A child's peak starts at its parent's, so a small parent does the measuring.
    timed = ["/usr/bin/time", "--quiet", "--format=\n%M", *map(str, command)]
    times, peak = [], 0
    for _ in range(repeat):
        before()
        start = time.perf_counter()
        done = subprocess.run(timed, env=environment, cwd=cwd, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode not in ok:
            raise RuntimeError(
                f"{command} exited {done.returncode}: {done.stdout[-500:]}{done.stderr[-500:]}"
            )
        peak = max(peak, int(done.stderr.split()[-1]))
    return Timing(statistics.median(times), peak / 1024, done.stdout)


def combined(timings):
    """Several measurements of the same work, as one."""
    timings = list(timings)
    seconds, megabytes = statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings)
    return Timing(seconds, megabytes, timings[-1].output)

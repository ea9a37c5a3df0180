"""Time whole processes, and collect the rows that `benchmarks/run.py` prints."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PRJUDGE = [sys.executable, "-m", "prjudge"]


class Row(NamedTuple):
    work: str
    # "command", "action", "mcp" or "in process".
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
    """Each module in this folder has `rows(bench)`, which yields Rows."""

    # An empty folder of the module's own.
    scratch: Path
    # Real repositories that the caller named. There may be none.
    repos: tuple[Path, ...] = ()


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

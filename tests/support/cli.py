"""Run prjudge as a user does: in its own process, with none of this machine's keys."""

import os
import subprocess
import sys

PRJUDGE = [sys.executable, "-m", "prjudge"]


def prjudge(*arguments, env=None, cwd=None, timeout=120):
    environment = {"PATH": os.environ["PATH"], **(env or {})}
    command = [*PRJUDGE, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=timeout)

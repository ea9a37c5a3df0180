"""Time every feature through each of its doors, and print a Markdown table.

Run `bin/test` once first, then this with `.venv/bin/python`: it uses the programs and wheels that the tests
install. Everything runs in a network of loopback alone, except the installs of the part `peer`, which need
a package index, uv and Python 3.12. It exits 1 if a part could not run.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from harness import Bench, Row, Unavailable

HERE = Path(__file__).parent
sys.path.insert(1, str(HERE.parent / "tests"))
# The exit code of a part that has said why it could not run.
EXPLAINED = 3


def main():
    names = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=names, help="run just this part (repeatable)")
    parser.add_argument("--repo", action="append", type=Path, default=[], help="a real clone (repeatable)")
    parser.add_argument("--peer-python", default="3.12", help="for PR-Agent (default: uv finds a 3.12)")
    parser.add_argument("--isolated", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    bench = Bench(Path(), tuple(path.resolve() for path in options.repo), options.peer_python)
    if options.isolated:
        name, scratch = options.isolated
        return 0 if show(name, "rows", bench._replace(scratch=Path(scratch))) else EXPLAINED
    print(
        "| Work | Door | Time | Memory | Detail | Target | Met |\n|---|---|--:|--:|---|---|---|", flush=True
    )
    ran = [run_part(name, bench) for name in options.only or names]
    return int(not all(ran))


def run_part(name, bench):
    with tempfile.TemporaryDirectory() as scratch:
        if not show(name, "installs", bench._replace(scratch=Path(scratch))):
            return False
        isolate = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
        part = [sys.executable, __file__, *sys.argv[1:], "--isolated", name, scratch]
        code = subprocess.run(
            [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *part]
        ).returncode
    if code not in (0, EXPLAINED):
        print_missing(name, f"it exited {code}; check that `unshare --net ip link set lo up` works")
    return code == 0


def show(name, function, bench):
    """Print the rows that a part's function yields, if it has that function. False if they broke off."""
    try:
        for row in getattr(importlib.import_module(f"bench_{name}"), function, lambda bench: ())(bench):
            print_row(row)
    except Unavailable as error:
        print_missing(name, str(error))
    except Exception as error:
        traceback.print_exc()
        print_missing(name, f"{type(error).__name__}, shown on standard error")
    else:
        return True
    return False


def print_missing(name, why):
    print_row(Row(f"The rest of the part `{name}`", "", None, detail=f"**not measured**: {why}"))


def print_row(row):
    seconds = "" if row.seconds is None else f"{row.seconds:.3g} s"
    memory = "" if row.megabytes is None else f"{row.megabytes:.0f} MB"
    met = {True: "yes", False: "**no**", None: ""}[row.met]
    print(f"| {' | '.join((row.work, row.door, seconds, memory, row.detail, row.target, met))} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())

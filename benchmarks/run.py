"""Time every feature through each of its doors, and print a Markdown table."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from harness import Bench

HERE = Path(__file__).parent
sys.path.insert(1, str(HERE.parent / "tests"))


def main():
    names = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=names, help="run just this part (repeatable)")
    parser.add_argument("--repo", action="append", type=Path, default=[], help="a real clone (repeatable)")
    options = parser.parse_args()
    print("| Work | Door | Time | Memory | Detail | Target | Met |\n|---|---|--:|--:|---|---|---|")
    for name in options.only or names:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch), tuple(path.resolve() for path in options.repo))
            for row in importlib.import_module(f"bench_{name}").rows(bench):
                seconds = "" if row.seconds is None else f"{row.seconds:.3g} s"
                memory = "" if row.megabytes is None else f"{row.megabytes:.0f} MB"
                met = {True: "yes", False: "**no**", None: ""}[row.met]
                cells = (row.work, row.door, seconds, memory, row.detail, row.target, met)
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

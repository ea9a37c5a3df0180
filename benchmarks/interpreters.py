"""Run real interpreters and compilers on edits that prjudge approves with no model.

    .venv/bin/python benchmarks/interpreters.py [RUNS [NAME...]]

It needs python3, node, ruby, php, gcc, g++, go, rustc and java on the PATH. The programs are in
tests/support/programs.toml. Each run adds, replaces and removes lines at random, with prose and with tricks,
keeps the edits that are inert, and compares the output and exit code with the original's. As a control, one
refused edit is run in every fourth run. The exit code is 1 if an approved edit behaves differently.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.interpreters import PROGRAMS, against_interpreter


def main():
    runs = int(sys.argv[1]) if sys.argv[1:] else 40
    failed = False
    print("| Program | Approved edits | Runs that differ | Refused edits | Controls that differ |")
    print("|---|--:|--:|--:|--:|")
    for name in sys.argv[2:] or PROGRAMS:
        with tempfile.TemporaryDirectory() as folder:
            counts, wrong = against_interpreter(PROGRAMS[name], runs, 1, Path(folder))
        controls = f"{counts['differed']} of {counts['controls']}"
        print(
            f"| {name} | {counts['approved']} | {len(wrong)} of {runs} | {counts['refused']} | {controls} |"
        )
        for text in wrong[:1]:
            print(text, file=sys.stderr)
        failed = failed or bool(wrong)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

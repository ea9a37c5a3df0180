"""Summarise the records of `backtest`, `collect` or `judge`: in the terminal, as HTML or as CSV."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge import jsonl
from prjudge.errors import PrjudgeError
from prjudge.render.stderr import tell
from prjudge.report import entries
from prjudge.report.document import to_text
from prjudge.report.export import to_csv
from prjudge.report.page import to_html
from prjudge.report.sample import Sample
from prjudge.report.summary import TERMINAL_ROWS, summarise


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", metavar="RECORDS", help="files with one record a line")
    group = parser.add_argument_group("the result", "A summary is always printed.")
    group.add_argument("--html", metavar="FILE", help="also write a page with charts and a table to filter")
    group.add_argument("--csv", metavar="FILE", help="also write one row a change")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    taken = {os.path.realpath(path) for path in options.records}
    for flag, path in (("--html", options.html), ("--csv", options.csv)):
        if path is None:
            continue
        # `--html *.jsonl` makes the first file of records the output.
        if not path or os.path.realpath(path) in taken or path.endswith(".jsonl"):
            raise PrjudgeError(f"{flag} cannot write to {path!r}: give it a file of its own")
        taken.add(os.path.realpath(path))
    found, replaced = entries.load(options.records)
    sample = Sample(found)
    document = summarise(sample, replaced=replaced)
    if options.html:
        jsonl.replace(options.html, [to_html(document, sample)])
    if options.csv:
        jsonl.replace(options.csv, [to_csv(sample)])
    print(to_text(document, TERMINAL_ROWS), flush=True)
    for path in filter(None, (options.html, options.csv)):
        tell(f"wrote {path}")
    return 0

"""Gather the verdicts of a repository's merged pull requests, and list those that went to a person and were
merged with no comment or further change. It only reads from the forge. Run it again to add newer ones."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.backtest.collect import collect
from prjudge.cli.backtest import positive
from prjudge.forges.connect import connect_repo
from prjudge.render.stderr import tell
from prjudge.report.document import counted, to_text
from prjudge.report.entries import to_entry
from prjudge.report.sample import Sample
from prjudge.report.summary import AFTER_COLLECT, summarise

DEFAULT_LAST = 200


def configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the pull requests")
    group.add_argument("url", metavar="REPO_URL", help="a repository on GitHub or Gitea")
    group.add_argument(
        "--last",
        type=positive,
        default=DEFAULT_LAST,
        metavar="N",
        help=f"the last N merged pull requests (default: {DEFAULT_LAST})",
    )
    group.add_argument(
        "--login",
        action="append",
        default=[],
        help="who prjudge posts as; repeat it for several (default: the Actions bot, or the token's own)",
    )
    group = parser.add_argument_group("the result")
    group.add_argument("--out", required=True, metavar="FILE", help="where the records go, one a line")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    records = collect(connect_repo(options.url, environ), options.out, options.last, options.login)
    if records:
        print(to_text(summarise(Sample(list(map(to_entry, records))), AFTER_COLLECT)), flush=True)
    tell(f"{options.out} holds {counted(len(records), 'record')}")
    return 0

"""Write the workflows and a first policy into a repository.
Run again, it brings the workflows up to date, keeps your edits and shows the difference."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.render import escape
from prjudge.setup.init import init


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--action",
        required=True,
        metavar="OWNER/REPO@SHA",
        help="your copy of prjudge, by its whole commit id",
    )
    parser.add_argument(
        "--repo", metavar="DIR", default=".", help="the local repository (default: this folder)"
    )
    parser.add_argument(
        "--mode",
        choices=("enforce", "observe"),
        help="observe sets no status (default: the workflow's own, or enforce)",
    )


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    for lines in init(options.repo, options.action, options.mode, environ):
        print(escape.block(lines))
    return 0

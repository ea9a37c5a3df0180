"""Show the verdict that prjudge has published on a pull request's head. It needs only a token that reads, and
exits as `judge` does: 0 for approve, 1 for needs_human, and 2 if there is no verdict."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.cli.judge import wants_colour
from prjudge.forges.connect import connect_pull
from prjudge.pull.published import published_record
from prjudge.record import from_record
from prjudge.render import escape
from prjudge.render.text import to_text


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="PR_URL", help="the pull request's address")
    parser.add_argument("--wait", action="store_true", help="wait until the current head has a verdict")
    parser.add_argument(
        "--timeout", type=float, default=900, metavar="SECONDS", help="how long --wait waits (default: 900)"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="(default: text)")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    record = published_record(*connect_pull(options.url, environ), options.timeout if options.wait else 0)
    verdict = from_record(record)
    print(escape.json_line(record) if options.format == "json" else to_text(verdict, wants_colour(environ)))
    return verdict.exit_code

"""Print a Backlog ticket as JSON, with its comments, history and relations. The space and the key come
from BACKLOG_BASE_URL and BACKLOG_API_KEY."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.render import escape
from prjudge.render.stderr import tell
from prjudge.review.backlog.tickets import Backlog, shortfalls


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="BACKLOG_URL", help="a ticket, such as https://SPACE.backlog.com/view/KEY-123"
    )


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    context = Backlog(environ).issue_context(options.url)
    print(escape.json_text(context))
    if missing := shortfalls(context):
        tell(f"prjudge: this is not the whole ticket: {'; '.join(missing)}")
    return 0

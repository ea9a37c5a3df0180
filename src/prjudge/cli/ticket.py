"""Print a Backlog ticket as JSON, with its comments, history and relations. The space and the key come
from BACKLOG_BASE_URL and BACKLOG_API_KEY."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.cli.options import progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="BACKLOG_URL", help="a ticket, such as https://SPACE.backlog.com/view/KEY-123"
    )


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    from prjudge.review.backlog.tickets import Backlog, shortfalls

    context = Backlog(environ).issue_context(options.url)
    print(_readable_json(context))
    if missing := shortfalls(context):
        progress(f"prjudge: this is not the whole ticket: {'; '.join(missing)}")
    return 0


def _readable_json(data: object) -> str:
    """Japanese stays readable, while nothing in it can steer a terminal or a CI log."""
    text = json.dumps(data, ensure_ascii=False, indent=2).replace("##[", "##\\u005b")
    unseen = {character for character in set(text) if not character.isprintable() and character != "\n"}
    return text.translate({ord(character): json.dumps(character)[1:-1] for character in unseen})

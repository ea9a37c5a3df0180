"""Review a change against its requirements. A pull request gets the review as one comment; with --preview,
and for a local change, it is only printed. It is advice for people, and never approves."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Mapping

from prjudge.cli.options import (
    add_change_options,
    add_model_options,
    check_one_source,
    model_settings,
    open_subject,
)
from prjudge.errors import PrjudgeError
from prjudge.forges.connect import connect_pull
from prjudge.git.local import LocalRepository
from prjudge.render import escape
from prjudge.render.stderr import tell
from prjudge.review.full import review_local
from prjudge.review.pull import Mode, in_ci, review_pull
from prjudge.review.record import to_record
from prjudge.review.result import ReviewOutcome


def configure(parser: ArgumentParser) -> None:
    add_change_options(parser)
    add_model_options(parser, optional=False)
    group = parser.add_argument_group("the result")
    group.add_argument(
        "--format",
        choices=("markdown", "json"),
        default="markdown",
        help="how to print it (default: markdown)",
    )
    group.add_argument("--language", choices=("en", "ja"), help="what to write it in (default: the policy's)")
    mode = group.add_mutually_exclusive_group()
    mode.add_argument("--preview", action="store_true", help="print the review, and post nothing")
    mode.add_argument(
        "--post-partial", action="store_true", help="post it even if a ticket could not be read whole"
    )
    group.add_argument(
        "--refresh", action="store_true", help="review again though this change has its review"
    )
    parser.add_argument(
        "--ticket",
        action="append",
        default=[],
        metavar="BACKLOG_URL",
        help="a ticket that a local change is for; may be repeated",
    )
    group.add_argument(
        "--inline",
        action=BooleanOptionalAction,
        help="also post findings on the changed lines that they concern (default: the policy's)",
    )


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    check_one_source(options)
    outcome = _review_pull(options, environ) if options.url else _review_local(options, environ)
    if options.format == "json":
        print(escape.json_line(to_record(outcome)))
    elif outcome.markdown:
        print(outcome.markdown, end="")
    if outcome.status != "preview":
        tell(f"prjudge: {outcome.message}" + (f": {outcome.url}" if outcome.url else ""))
    return 2 if outcome.failed else 0


def _review_pull(options: Namespace, environ: Mapping[str, str]) -> ReviewOutcome:
    if options.ticket:
        raise PrjudgeError(
            "--ticket is for a local change: put the ticket's URL in the pull request's description"
        )
    mode = Mode(
        options.preview,
        options.post_partial,
        options.inline,
        options.language,
        in_ci(environ),
        options.refresh,
        options.extends,
    )
    forge, number = connect_pull(options.url, environ)
    return review_pull(forge, number, model_settings(options, environ), mode, options.policy)


def _review_local(options: Namespace, environ: Mapping[str, str]) -> ReviewOutcome:
    if options.post_partial or options.inline or options.refresh:
        raise PrjudgeError("a local change is only printed: to post, give a pull request's URL")
    subject = open_subject(options, environ)
    assert isinstance(subject.repository, LocalRepository)
    refs = (options.base or subject.repository.default_branch(), options.head or "HEAD")
    last_commit = subject.repository.commits("HEAD")[0] if options.uncommitted else None
    settings = model_settings(options, environ)
    return review_local(subject, refs, settings, options.language, options.ticket, last_commit)

"""Answer approve or needs_human for a change. Exits 0 for approve, 1 for needs_human, and 2 if it could
not judge."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from prjudge.cli import options as shared
from prjudge.errors import PrjudgeError, explain
from prjudge.pipeline import judge
from prjudge.record import to_record
from prjudge.render import escape
from prjudge.render.catalogue import say
from prjudge.render.stderr import tell
from prjudge.verdict import UNJUDGED, Verdict

FORMATS = ("text", "json", "markdown", "sarif")


def configure(parser: ArgumentParser) -> None:
    shared.add_change_options(parser)
    shared.add_model_options(parser)
    group = parser.add_argument_group("the result")
    group.add_argument("--format", choices=FORMATS, default="text", help="how to print it (default: text)")
    group.add_argument(
        "--publish", action="store_true", help="write the status, comment and label to the pull request"
    )
    group.add_argument(
        "--mode", choices=("enforce", "observe"), help="observe sets no status (default: enforce)"
    )
    group.add_argument("--approve", action="store_true", help="also publish an approving review")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    if options.publish and not options.url:
        raise PrjudgeError("--publish writes to a pull request: give its URL")
    if (options.mode or options.approve) and not options.publish:
        raise PrjudgeError(f"{'--mode' if options.mode else '--approve'} only bears on --publish: add that")
    if options.url:
        verdict = _judge_pull(options, environ)
    else:
        verdict = judge(shared.open_subject(options, environ), shared.model_settings(options, environ))
    if verdict.layer == "error":
        tell(f"prjudge: {say(verdict.reasons[0].message)}")
        if options.format == "text":
            verdict = verdict._replace(reasons=verdict.reasons[1:])
    print(_render(verdict, options.format, wants_colour(environ)))
    return verdict.exit_code


def wants_colour(environ: Mapping[str, str]) -> bool:
    return sys.stdout.isatty() and not environ.get("NO_COLOR") and environ.get("TERM") != "dumb"


def _judge_pull(options: Namespace, environ: Mapping[str, str]) -> Verdict:
    from prjudge.forges.connect import connect_pull
    from prjudge.publish.many import publish_or_pass_on
    from prjudge.publish.publication import Mode
    from prjudge.pull.judgement import current_verdict
    from prjudge.pull.session import Session

    shared.check_one_source(options)
    forge, number = connect_pull(options.url, environ)
    settings = shared.model_settings(options, environ)
    if not options.publish:
        return current_verdict(forge, number, settings, options.policy, options.extends)
    mode = Mode(observe=options.mode == "observe", approve=options.approve)
    return publish_or_pass_on(Session(forge, settings, options.policy, options.extends), number, mode)


def _render(verdict: Verdict, name: str, colour: bool = False) -> str:
    if name == "json":
        return escape.json_line(to_record(verdict))
    if name == "sarif":
        from prjudge.render.sarif import to_sarif

        return escape.json_line(to_sarif(verdict))
    if name == "markdown":
        from prjudge.render.comment import to_markdown

        return to_markdown(verdict)
    from prjudge.render.text import to_text

    return to_text(verdict, colour)


def print_failure(arguments: Sequence[str], error: BaseException) -> None:
    """A program that asked for a format gets it even when the call itself could not be parsed."""
    words = [part for argument in arguments for part in argument.split("=", 1)]
    asked = [name for flag, name in zip(words, words[1:], strict=False) if flag == "--format"]  # noqa: RUF007
    if asked and asked[-1] in FORMATS[1:]:
        print(_render(UNJUDGED.failed(*explain(error)), asked[-1]))

"""The command line. Each command is a module with `configure(parser)` and `run(options, environ)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from prjudge import __version__
from prjudge.errors import PrjudgeError, explain
from prjudge.render import escape
from prjudge.render.stderr import tell
from prjudge.startup import spare_the_collector

COMMANDS = {
    "judge": "answer approve or needs_human for a change",
    "status": "show the verdict that was published on a pull request",
    "context": "show the code outside the diff that the model would be given",
    "review": "review a change against its requirements, as advice for people",
    "ticket": "read a Backlog ticket with its comments and relations",
    "mcp": "serve these tools to a coding agent over MCP",
    "backtest": "judge a repository's history, and look up what went wrong afterwards",
    "collect": "audit merged pull requests against their verdicts",
    "compare": "show where two sets of records or reviews differ",
    "report": "summarise records in the terminal, as HTML or as CSV",
    "init": "write the workflows and a first policy",
    "doctor": "check a set-up without changing it",
    "policy": "check, explain or test a policy",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PrjudgeError(f"{message.removeprefix('argument ')}: see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    spare_the_collector()
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("PRJUDGE_DEBUG"):
            import traceback

            print(escape.block(traceback.format_exc()), file=sys.stderr)
        tell(f"prjudge: {explain(error)[1]}")
        if arguments and arguments[0] in ("judge", "status"):
            from prjudge.cli.judge import print_failure

            print_failure(arguments, error)
        return 2
    return code


def _run(arguments: Sequence[str]) -> int:
    # Only the named command is imported and given a parser, which keeps start-up short.
    if arguments and arguments[0] in COMMANDS:
        name = arguments[0]
        command = importlib.import_module(f"prjudge.cli.{name}")
        parser = Parser(prog=f"prjudge {name}", description=command.__doc__, allow_abbrev=False)
        command.configure(parser)
        code: int = command.run(parser.parse_args(arguments[1:]), os.environ)
        return code
    parser = Parser(prog="prjudge", description="Approve safe pull requests, and send the rest to a person.")
    parser.add_argument("--version", action="version", version=f"prjudge {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    return 2

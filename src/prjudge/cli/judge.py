"""Answer approve or needs_human for a change. Exits 0 for approve, 1 for needs_human, and 2 if it could
not judge."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from prjudge.cli.options import add_change_options, add_model_options, model_settings, open_subject
from prjudge.errors import explain
from prjudge.judge import judge
from prjudge.record import to_record
from prjudge.verdict import UNJUDGED


def configure(parser: ArgumentParser) -> None:
    add_change_options(parser)
    add_model_options(parser)
    parser.add_argument("--format", choices=("json",), default="json")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    verdict = judge(open_subject(options, environ), model_settings(options, environ).examiner)
    print(json.dumps(to_record(verdict)))
    return verdict.exit_code


def print_failure(arguments: Sequence[str], error: BaseException) -> None:
    print(json.dumps(to_record(UNJUDGED.failed(*explain(error)))))

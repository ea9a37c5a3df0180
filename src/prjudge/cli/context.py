"""Show the code outside the diff that the model would be given, best first."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from prjudge.cli.options import add_change_options, open_subject
from prjudge.context.retrieve import Snippet, gather
from prjudge.render import escape


def configure(parser: ArgumentParser) -> None:
    add_change_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="(default: text)")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    subject = open_subject(options, environ)
    snippets = gather(subject)
    if options.format == "json":
        print(json.dumps({"snippets": [snippet._asdict() for snippet in snippets]}))
    else:
        print(_as_text(snippets))
    return 0


def _as_text(snippets: Sequence[Snippet]) -> str:
    parts = []
    for path, start, end, why, text in snippets:
        lines = (f"{number:>6}  {line}".rstrip() for number, line in enumerate(text.split("\n"), start))
        parts.append(escape.line(f"{path}:{start}-{end}  {why}") + "\n" + escape.block("\n".join(lines)))
    return "\n\n".join(parts)

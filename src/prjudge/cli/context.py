"""Show the code outside the diff that the model would be given, best first. It calls no model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from prjudge.cli.options import add_change_options, open_subject
from prjudge.context.retrieve import Snippet, gather
from prjudge.render import escape
from prjudge.render.stderr import tell
from prjudge.subject import Subject


def configure(parser: ArgumentParser) -> None:
    add_change_options(parser)
    group = parser.add_argument_group("the result")
    group.add_argument(
        "--format", choices=("text", "json"), default="text", help="how to print it (default: text)"
    )


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    subject = open_subject(options, environ)
    snippets = gather(subject)
    if subject.change.uncommitted and subject.change.files:
        tell("prjudge: the work tree has uncommitted edits, which count only with --uncommitted")
    if options.format == "json":
        print(escape.json_line({"snippets": [snippet._asdict() for snippet in snippets]}))
    else:
        print(_as_text(snippets, subject))
    return 0


def _as_text(snippets: Sequence[Snippet], subject: Subject) -> str:
    change, budget = subject.change, subject.policy.model.context_characters
    if not change.files:
        fix = (
            "Commit your edits, or pass --uncommitted."
            if change.uncommitted
            else "Check the base and the head."
        )
        return f"No context: the change is empty. {fix}"
    if not snippets:
        return "No context: nothing outside the diff was found to bear on this change."
    parts = []
    for path, start, end, why, text in snippets:
        lines = (f"{number:>6}  {line}".rstrip() for number, line in enumerate(text.split("\n"), start))
        parts.append(escape.line(f"{path}:{start}-{end}  {why}") + "\n" + escape.block("\n".join(lines)))
    files, size = len({snippet.path for snippet in snippets}), sum(len(snippet.text) for snippet in snippets)
    total = f"snippets: {len(snippets)}, files: {files}, characters: {size:,} of {budget:,}"
    return "\n\n".join([*parts, total])

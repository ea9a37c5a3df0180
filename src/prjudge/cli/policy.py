"""Check, explain or test the policy in the work tree. Needs no model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.cli.options import add_policy_option
from prjudge.errors import PrjudgeError
from prjudge.policy.bundled import BUNDLED
from prjudge.policy.document import InvalidPolicy
from prjudge.policy_tools.check import warnings
from prjudge.policy_tools.draft import Draft
from prjudge.policy_tools.examples import run_examples
from prjudge.policy_tools.explain import explain
from prjudge.render import escape
from prjudge.render.stderr import tell

ACTIONS = {
    "check": "report every error in the policy, and globs that match nothing",
    "explain": "show a path's route, the rule, and the line of the policy behind it",
    "test": "run the policy's examples; exits 1 if one fails",
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="commands", dest="action", required=True, metavar="COMMAND")
    for name, summary in ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        action.add_argument(
            "--repo", metavar="DIR", default=".", help="the local repository (default: this folder)"
        )
        add_policy_option(action)
        if name == "explain":
            action.add_argument(
                "paths", nargs="+", metavar="PATH", help="a file, which need not exist, or a folder"
            )
            action.add_argument("--format", choices=("text", "json"), default="text")


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    if options.policy == "":
        raise PrjudgeError("--policy is empty: give it a value, or leave it out")
    try:
        draft = Draft(options.repo, options.policy, environ, options.extends)
    except InvalidPolicy as error:
        if options.action != "check":
            raise
        for problem in error.problems[:-1]:
            tell(f"prjudge: {problem}")
        raise PrjudgeError(error.problems[-1]) from None
    if options.action == "explain":
        return _explain(draft, options.paths, options.format)
    return _check(draft) if options.action == "check" else _test(draft, environ)


def _check(draft: Draft) -> int:
    policy = draft.policy
    _say(f"the bundled {draft.name} policy applies" if draft.name in BUNDLED else f"{draft.name} is valid")
    if shared := policy.stamp.shared:
        _say(f"  {'extends:':<11}{shared.source}" + (f" at {shared.commit}" if shared.commit else ""))
    for label, areas in (("protected", policy.protected), ("critical", policy.critical)):
        _say(f"  {label + ':':<11}{', '.join(area.name for area in areas) or 'none'}")
    _say(f"  {'hash:':<11}{policy.stamp.hash}")
    for warning in warnings(draft):
        _say(f"warning: {warning}")
    return 0


def _explain(draft: Draft, typed: list[str], form: str) -> int:
    explanations = explain(draft, [path for name in typed for path in draft.files_at(name)])
    if form == "json":
        rows = [
            {"path": path, "route": route, "causes": [cause._asdict() for cause in causes]}
            for path, route, causes in explanations
        ]
        print(escape.json_line({"schema": 1, "paths": rows}))
        return 0
    for path, route, causes in explanations:
        _say(f"{path}: {route}")
        for cause in causes:
            _say(f"  {cause.rule:<15} {cause.message}" + (f"  [{cause.origin}]" if cause.origin else ""))
    return 0


def _test(draft: Draft, environ: Mapping[str, str]) -> int:
    results = list(run_examples(draft, environ))
    failed = list(filter(None, results))
    for failure in failed:
        _say(failure)
    if results:
        _say(f"{len(results) - len(failed)} of {len(results)} examples hold")
    else:
        _say("the policy has no examples: add some under `examples`")
    return 1 if failed else 0


def _say(line: str) -> None:
    print(escape.line(line))

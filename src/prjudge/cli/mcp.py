"""Serve prjudge's tools to a coding agent over MCP, on standard input and output. The model, the policy and
every key and address are set here, where no tool's argument can change them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from importlib.util import find_spec

from prjudge.cli.options import add_model_options, add_policy_option, model_settings
from prjudge.errors import PrjudgeError
from prjudge.policy.load import named_policy
from prjudge.policy_tools.origin import shared_reader

TOOLS = ("judge_change", "review_pull_request", "get_issue_context", "run_review", "get_verdict")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tools", metavar="NAME,...", help=f"serve only these tools (default: {', '.join(TOOLS)})"
    )
    add_policy_option(parser)
    add_model_options(parser)


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    names = TOOLS if options.tools is None else options.tools.replace(",", " ").split()
    if unknown := [name for name in names or [""] if name not in TOOLS]:
        raise PrjudgeError(f"--tools has no tool {unknown[0]!r}: choose among {', '.join(TOOLS)}")
    if options.policy is not None or options.extends is not None:
        # A wrong one should stop the server now, and not fail every call later.
        name = "default" if options.policy is None else options.policy
        named_policy(name, options.extends, shared_reader(".", environ))
    if not find_spec("mcp"):
        raise PrjudgeError("the MCP server needs the Python package mcp: install prjudge as `prjudge[mcp]`")
    from prjudge.mcp_server import build_server

    build_server(model_settings(options, environ), options.policy, options.extends, names).run()
    return 0

"""Check a set-up without changing it: the policy, the workflow, the model and the repository's settings.
It asks the model to judge one made-up line. Exits 1 if anything is wrong or could not be checked."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Mapping

from prjudge.cli.options import add_extends_option, add_model_options, model_settings
from prjudge.render import escape
from prjudge.setup.doctor import diagnose


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "url", nargs="?", metavar="REPO_URL", help="the repository on its forge (default: the remote origin)"
    )
    parser.add_argument(
        "--repo", metavar="DIR", default=".", help="the local repository (default: this folder)"
    )
    add_extends_option(parser)
    add_model_options(parser)


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = model_settings(options, environ)._replace(progress=lambda message: None)
    levels: Counter[str] = Counter()
    for result in diagnose(options.repo, options.url, settings, options.extends):
        levels[result.level] += 1
        print(escape.line(f"{result.level:<8}{result.topic:<10}{result.message}"), flush=True)
        if result.fix:
            print(escape.line(f"{'':<18}fix: {result.fix}"))
    print(f"\n{levels['fault']} to fix, {levels['unknown']} not checked")
    return 1 if levels["fault"] or levels["unknown"] else 0

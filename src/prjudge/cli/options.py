"""The flags that several commands share, and what they open."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from prjudge.errors import PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.model.providers import PROVIDERS
from prjudge.model.settings import ModelSettings
from prjudge.policy.load import load_policy
from prjudge.policy_tools.origin import shared_reader
from prjudge.render.stderr import tell
from prjudge.subject import Subject, local_subject


def add_change_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the change", "A pull request, or BASE...HEAD in a local repository.")
    group.add_argument("url", nargs="?", metavar="PR_URL", help="a pull request on GitHub or Gitea")
    group.add_argument("--repo", metavar="DIR", help="the local repository (default: this folder)")
    group.add_argument("--base", metavar="REF", help="the branch to merge into (default: the default branch)")
    group.add_argument("--head", metavar="REF", help="the end of the change (default: HEAD)")
    group.add_argument(
        "--uncommitted", action="store_true", default=None, help="end at the work tree, new files included"
    )
    group.add_argument("--author", metavar="LOGIN", help="who wrote a local change, for CODEOWNERS")
    add_policy_option(parser)


def add_policy_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--policy", metavar="FILE|default|strict", help="the policy (default: the repository's own)"
    )
    add_extends_option(parser)


def add_extends_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--extends", metavar="FILE", help="a shared policy, in place of the one that the policy names"
    )


def add_model_options(parser: ArgumentParser, optional: bool = True) -> None:
    """`optional` says that the command can work without a model."""
    group = parser.add_argument_group("the model", "Keys and addresses come from the environment.")
    choice = group.add_mutually_exclusive_group()
    if optional:
        choice.add_argument("--no-model", action="store_true", help="ask no model")
    choice.add_argument(
        "--model-command", metavar="CMD", help="a program that reads the prompt and prints the answer"
    )
    choice.add_argument(
        "--provider",
        choices=PROVIDERS,
        metavar="NAME",
        help=f"{', '.join(PROVIDERS)} (default: the policy's)",
    )
    group.add_argument("--model", metavar="ID", help="the model's id (default: the policy's)")
    group.add_argument(
        "--depth",
        choices=("auto", "quick", "thorough"),
        help="quick: the diff alone; thorough: with context; auto: quick first, but thorough for a review "
        "(default: the policy's)",
    )


def model_settings(options: Namespace, environ: Mapping[str, str]) -> ModelSettings:
    disabled = getattr(options, "no_model", False)
    return ModelSettings(
        environ, disabled, options.model_command, options.provider, options.model, options.depth, tell
    )


def check_one_source(options: Namespace) -> None:
    local = [
        f"--{name}"
        for name in ("repo", "base", "head", "uncommitted", "author")
        if getattr(options, name) is not None
    ]
    if options.url and local:
        raise PrjudgeError(f"{local[0]} is for a local change: give either it or a pull request's URL")
    valued = ("repo", "base", "head", "policy", "extends", "url")
    if empty := [name for name in valued if getattr(options, name) == ""]:
        name = "PR_URL" if empty[0] == "url" else f"--{empty[0]}"
        raise PrjudgeError(f"{name} is empty: give it a value, or leave it out")


def open_subject(options: Namespace, environ: Mapping[str, str]) -> Subject:
    """The change that `add_change_options` named."""
    check_one_source(options)
    if options.url:
        from prjudge.forges.connect import connect_pull
        from prjudge.pull.subject import pull_subject

        forge, number = connect_pull(options.url, environ)
        pull = forge.pull(number)
        objects, tip = forge.objects(), pull.default_tip
        return pull_subject(
            forge, pull, load_policy(options.policy, objects, tip, options.extends, forge.read_file)
        )
    repository = LocalRepository(options.repo or ".", environ)
    return local_subject(
        repository,
        options.base,
        options.head,
        options.policy,
        options.author,
        bool(options.uncommitted),
        options.extends,
        shared_reader(repository.path, environ),
    )

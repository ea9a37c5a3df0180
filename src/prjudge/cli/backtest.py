"""Judge a repository's past changes as `judge` would have, and look up what went wrong afterwards. Run it
again with the same --out to resume."""

import os
import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping

from prjudge.backtest.mainline import first_parents
from prjudge.backtest.replay import read_findings
from prjudge.backtest.run import DEFAULT_MAX_COST_USD, MODEL_WORKERS, Backtest, run_backtest
from prjudge.backtest.selection import last_changes, listed_changes, select
from prjudge.backtest.spending import MEND_THE_MODEL
from prjudge.backtest.worker import Job
from prjudge.cli.options import add_model_options, add_policy_option, model_settings
from prjudge.errors import GitError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.policy import Policy
from prjudge.policy.bundled import BUNDLED
from prjudge.policy.load import load_policy
from prjudge.policy_tools.draft import Draft
from prjudge.policy_tools.origin import shared_reader
from prjudge.render.stderr import tell
from prjudge.report.document import counted, to_text
from prjudge.report.entries import WINDOW_DAYS, to_entry
from prjudge.report.sample import Sample
from prjudge.report.summary import AFTER_BACKTEST, TERMINAL_ROWS, summarise

DEFAULT_LAST = 1000
_MODEL_FLAGS = ("disabled", "command", "provider", "name", "depth")


def configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the changes", "A branch's first-parent history, or a list.")
    group.add_argument(
        "--repo", default=".", metavar="DIR", help="the local repository (default: this folder)"
    )
    group.add_argument("--branch", metavar="REF", help="whose history to read (default: the default branch)")
    which = group.add_mutually_exclusive_group()
    which.add_argument(
        "--last", type=positive, metavar="N", help=f"the last N changes (default: {DEFAULT_LAST})"
    )
    which.add_argument("--changes", metavar="FILE", help="JSON lines with base, head and optionally defect")
    group.add_argument(
        "--settled",
        action="store_true",
        help=f"count --last from {WINDOW_DAYS} days back, where outcomes are known",
    )
    group.add_argument(
        "--findings", metavar="FILE", help="decide again on an earlier backtest's records, with no model call"
    )
    add_policy_option(parser)
    add_model_options(parser)
    group = parser.add_argument_group(
        "the spending", "The caps hold for all that goes into --out, across resumes."
    )
    group.add_argument(
        "--max-cost",
        type=_dollars,
        metavar="USD",
        help=f"the most to spend (default: {DEFAULT_MAX_COST_USD})",
    )
    group.add_argument(
        "--max-runs", type=positive, metavar="N", help="the most runs of the model (default: no limit)"
    )
    group.add_argument(
        "--retry-failed", action="store_true", help="ask again where the model failed last time"
    )
    group.add_argument(
        "--workers",
        type=positive,
        metavar="N",
        help=f"changes at once (default: one a core, and {MODEL_WORKERS} while they wait for the model)",
    )
    group = parser.add_argument_group("the result")
    group.add_argument("--out", required=True, metavar="FILE", help="where the records go, one a line")
    group.add_argument("--no-labels", action="store_true", help="do not look for outcomes in later history")


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _dollars(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = -1
    if not 0 <= amount < 1e9:
        raise ArgumentTypeError(f"{text!r} is not an amount of dollars, such as 12.50")
    return amount


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    _check(options)
    with LocalRepository(options.repo, environ) as repository:
        backtest = _prepare(options, environ, repository)
        try:
            records = run_backtest(repository, backtest)
        except KeyboardInterrupt:
            raise PrjudgeError("interrupted: run the same command again to resume") from None
    sample = Sample([to_entry(record) for record in records])
    print(to_text(summarise(sample, AFTER_BACKTEST), TERMINAL_ROWS), flush=True)
    asked = [entry for entry in sample.entries if entry.runs and not backtest.findings]
    if failed := [entry for entry in asked if entry.stage == "error"]:
        if all(run.error for entry in asked for run in entry.runs):
            cause = failed[0].reasons[0].message
            raise PrjudgeError(f"the model never gave a valid answer ({cause}): {MEND_THE_MODEL}")
        tell(f"the model failed on {counted(len(failed), 'change')}: add --retry-failed to ask again")
    more = f"prjudge report {shlex.quote(options.out)} --html report.html"
    tell(f"wrote {counted(len(records), 'record')}; for the whole report, run: {more}")
    if all(change.problem for change in backtest.changes):
        raise PrjudgeError(
            f"none of these changes can be read in {options.repo}: {backtest.changes[0].problem}"
        )
    return 0


def _prepare(options: Namespace, environ: Mapping[str, str], repository: LocalRepository) -> Backtest:
    findings = read_findings(options.findings) if options.findings else None
    if repository.shallow:
        tell("this clone is shallow, so its history is cut short: run `git fetch --unshallow`")
    (tip,) = repository.commits(options.branch or _default_branch(repository))
    policy, steps = _policy(options, environ, repository, tip), first_parents(repository, tip)
    if options.changes:
        named = listed_changes(options.changes)
    elif findings and not options.last and not options.settled:
        named = findings.changes
    else:
        named = last_changes(steps, options.last or DEFAULT_LAST, options.settled)
    settings = model_settings(options, environ)
    if not (findings or settings.disabled or settings.model(policy)):
        tell(f"no model is set up, so only the machine gates run: {settings.how_to_set_up(policy)}")
    flags = {flag: getattr(settings, flag) for flag in _MODEL_FLAGS}
    return Backtest(
        Job(repository.path, _name(repository), dict(environ), policy, options.out, flags),
        select(repository, named),
        steps=() if options.no_labels else steps,
        findings=findings,
        workers=options.workers,
        max_cost_usd=options.max_cost,
        max_runs=options.max_runs,
        retry_failed=options.retry_failed,
    )


def _check(options: Namespace) -> None:
    for name in ("repo", "branch", "changes", "findings", "policy", "extends"):
        path = getattr(options, name)
        if path == "":
            raise PrjudgeError(f"--{name} is empty: give it a value, or leave it out")
        if path and name != "branch" and os.path.realpath(path) == os.path.realpath(options.out):
            raise PrjudgeError(f"--out and --{name} name the same file: choose another --out")
    if options.changes and options.settled:
        raise PrjudgeError("--settled picks changes from the branch: give either it or --changes")
    if options.findings and (options.model_command or options.provider or options.model):
        raise PrjudgeError("--findings asks no model: leave out the flags that choose one")


def _policy(options: Namespace, environ: Mapping[str, str], repository: LocalRepository, tip: str) -> Policy:
    """The work tree's, so that an edit can be tried before it is committed."""
    has_work_tree = repository.ask("rev-parse", "--is-inside-work-tree") == "true"
    if (
        has_work_tree
        and not options.policy
        and (draft := Draft(repository.path, None, environ, options.extends)).name not in BUNDLED
    ):
        tell(f"policy: {draft.name}, as it stands in the work tree")
        return draft.policy
    policy = load_policy(
        options.policy, repository, tip, options.extends, shared_reader(repository.path, environ)
    )
    if policy.stamp.commit:
        tell(f"policy: {policy.stamp.source} of commit {tip[:12]}, since no work tree has one")
    return policy


def _name(repository: LocalRepository) -> str:
    """OWNER/NAME by the remote, as `collect` has it, or else the folder's name."""
    remote = repository.ask("config", "--get", "remote.origin.url", ok=(0, 1))
    if ":" in remote and (found := re.search(r"[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", remote)):
        return found[1]
    return os.path.basename(repository.path.removesuffix("/.git")).removesuffix(".git")


def _default_branch(repository: LocalRepository) -> str:
    try:
        return repository.default_branch()
    except GitError:
        return "HEAD"

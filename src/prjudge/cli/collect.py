"""Audit merged pull requests: gather the verdict on each commit that merged, check it against the forge's
statuses and our signature, and list the stops that people merged untouched. It only reads from the forge.
Run it again to add newer ones."""

import contextlib
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from prjudge.backtest.collect import add_outcomes, collect, open_store
from prjudge.backtest.store import Store
from prjudge.cli.backtest import positive
from prjudge.errors import PrjudgeError
from prjudge.forges import Forbidden, NotFound
from prjudge.forges.connect import connect_repos
from prjudge.forges.http import Patience
from prjudge.git.local import LocalRepository
from prjudge.model.settings import ModelSettings
from prjudge.pull.ledger import Signer
from prjudge.render.stderr import tell
from prjudge.report.document import counted, to_text
from prjudge.report.entries import to_entry
from prjudge.report.sample import Sample
from prjudge.report.summary import AFTER_COLLECT, TERMINAL_ROWS, summarise

DEFAULT_LAST = 200
# GitHub's allowance starts again each hour, and a large organisation needs several.
_PATIENCE = Patience(
    rate_limit_seconds=2 * 3600,
    on_wait=lambda seconds: tell(f"the forge's rate limit is used up: waiting {seconds:,.0f} s"),
)


def configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the pull requests")
    group.add_argument(
        "urls", nargs="+", metavar="URL", help="repositories or organisations on GitHub or Gitea"
    )
    group.add_argument(
        "--last",
        type=positive,
        default=DEFAULT_LAST,
        metavar="N",
        help=f"the last N merged pull requests of each repository (default: {DEFAULT_LAST})",
    )
    group.add_argument(
        "--login",
        action="append",
        default=[],
        help="who prjudge posts as; repeat it for several (default: the Actions bot, or the token's own)",
    )
    group = parser.add_argument_group("the result")
    group.add_argument("--out", required=True, metavar="FILE", help="where the records go, one a line")
    group.add_argument(
        "--repo",
        nargs="+",
        action="extend",
        default=[],
        metavar="DIR",
        help="full clones, whose later history gives each record its outcome",
    )


def run(options: Namespace, environ: Mapping[str, str]) -> int:
    signer, unread = Signer.of(ModelSettings(environ).signing_secret()), []
    with contextlib.ExitStack() as stack:
        clones = [stack.enter_context(LocalRepository(path, environ)) for path in options.repo]
        forges = [forge for url in options.urls for forge in connect_repos(url, environ, _PATIENCE)]
        if not forges:
            raise PrjudgeError(
                f"the token sees no repository of {options.urls[0]}: check the name and the token"
            )
        store = stack.enter_context(open_store(options.out))
        try:
            for forge in forges:
                try:
                    collect(forge, store, options.last, options.login, signer)
                except (Forbidden, NotFound) as error:
                    unread.append(f"{forge.repo}: {error}")
            _label(store, clones)
        except KeyboardInterrupt:
            raise PrjudgeError("interrupted: run the same command again to go on") from None
        finally:
            store.rewrite(())
    if entries := list(map(to_entry, store.records.values())):
        print(to_text(summarise(Sample(entries), AFTER_COLLECT), TERMINAL_ROWS), flush=True)
    tell(f"{options.out} holds {counted(len(entries), 'record')}")
    for line in unread[:-1]:
        tell(f"prjudge: could not read {line}")
    if unread:
        raise PrjudgeError(f"could not read {unread[-1]}")
    return 0


def _label(store: Store, clones: Sequence[LocalRepository]) -> None:
    for clone in clones:
        if clone.shallow:
            tell(f"{clone.path} is shallow, so its history is cut short: run `git fetch --unshallow`")
        if not add_outcomes(store, clone):
            tell(f"none of these merges is in the default branch of {clone.path}: fetch it, or name another")

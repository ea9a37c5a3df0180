"""A backtest: the gates on every change, then the model on those that reach it, then the labels."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from prjudge import __version__
from prjudge.backtest.journal import Paid, Spending
from prjudge.backtest.mainline import Mainline, Step
from prjudge.backtest.outcomes import outcomes
from prjudge.backtest.pool import Pool, cores
from prjudge.backtest.progress import Progress
from prjudge.backtest.replay import StoredRuns
from prjudge.backtest.selection import Named, Selected, select
from prjudge.backtest.spending import Cap, ask, carry_over, paid_so_far
from prjudge.backtest.store import Store
from prjudge.backtest.worker import Job, Result, Task, failure
from prjudge.errors import GitError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.jsonl import Json
from prjudge.render.stderr import tell
from prjudge.report.document import counted
from prjudge.report.entries import to_entry
from prjudge.verdict import Examination

DEFAULT_MAX_COST_USD = 20
# These mostly wait for the model.
MODEL_WORKERS = 8


class Backtest(NamedTuple):
    job: Job
    changes: Sequence[Selected]
    # The branch whose later history gives the labels. Empty for no labels.
    steps: Sequence[Step] = ()
    findings: StoredRuns | None = None
    workers: int | None = None
    max_cost_usd: float | None = None
    max_runs: int | None = None
    retry_failed: bool = False

    @property
    def busy_workers(self) -> int:
        """For work that waits on nothing."""
        return min(self.workers or cores(), cores())


def run_backtest(repository: LocalRepository, backtest: Backtest) -> list[Json]:
    """All the records that the file then holds."""
    job, findings = backtest.job, backtest.findings
    examiner = None if findings else job.settings.examiner(job.policy)
    model = examiner and (examiner.blank, _cap(backtest, priced=bool(examiner.model.price)))
    setup: Json = {"policy": job.policy.stamp.hash, "findings": findings and findings.digest}
    setup |= {name: model and getattr(model[0], name) for name in ("model", "depth", "prompt_hash")}
    setup |= {"version": __version__}
    if findings:
        setup["depth"] = job.settings.depth
    gave_up = None
    with Store(job.out, setup) as store:
        _check_others(repository, backtest, store)
        if store.outdated:
            earlier = select(repository, (Named(*key) for key in store.records))
            changes = {change.key: change for change in (*earlier, *backtest.changes)}
            backtest = backtest._replace(changes=list(changes.values()))
            carry_over(store)
        with closing(Pool(job)) as pool:
            if model:
                gave_up = _with_model(pool, store, backtest, *model)
            elif findings:
                _free_pass(
                    pool,
                    store,
                    backtest,
                    lambda change: Task(change, findings.of(change, job.settings.depth)),
                )
                for key in findings.skipped.intersection(store.records):
                    store.records[key]["skipped"] = to_entry(store.records[key]).stage == "unjudged"
            else:
                _free_pass(pool, store, backtest, Task)
        _label(repository, backtest, store)
        store.rewrite(change.key for change in backtest.changes)
        # What a crash or the cap left open may have runs that only the journal holds.
        rules = {reason["rule"] for record in store.records.values() for reason in record["reasons"]}
        store.finished = rules.isdisjoint(("missing-runs", "crash"))
    if gave_up:
        raise PrjudgeError(gave_up)
    return list(store.records.values())


def _cap(backtest: Backtest, priced: bool) -> Cap:
    if not priced and backtest.max_cost_usd is not None:
        raise PrjudgeError(
            "--max-cost cannot hold, since this model's price is not known: "
            "use --max-runs, or give a provider's model a price in the policy's model.prices"
        )
    usd = DEFAULT_MAX_COST_USD if backtest.max_cost_usd is None else backtest.max_cost_usd
    return Cap(usd if priced else math.inf, backtest.max_runs or math.inf)


def _check_others(repository: LocalRepository, backtest: Backtest, store: Store) -> None:
    """The branch may have moved since the file was begun, and what was paid for stays."""
    others = set(store.records).difference(change.key for change in backtest.changes)
    heads = [head for base, head in others if store.records[base, head].get("fingerprint")]
    if heads and not any(repository.resolve(*heads)):
        raise PrjudgeError(f"{store.path} holds another repository's changes: choose another --out")
    if others:
        tell(f"keeping {counted(len(others), 'record')} of other changes that {store.path} already holds")


def _with_model(pool: Pool, store: Store, backtest: Backtest, blank: Examination, cap: Cap) -> str | None:
    paid = paid_so_far(store, [change.key for change in backtest.changes if backtest.retry_failed])

    def stored(change: Selected) -> Task:
        runs, _, prompt_hash = paid.get(change.key, Paid())
        return Task(change, blank._replace(runs=runs, prompt_hash=prompt_hash or blank.prompt_hash))

    if unasked := _free_pass(pool, store, backtest, stored):
        spent = Spending.total(each.spending for each in paid.values())
        return ask(pool, store, unasked, blank, cap, spent, backtest.workers or max(MODEL_WORKERS, cores()))
    return None


def _free_pass(
    pool: Pool, store: Store, backtest: Backtest, task_for: Callable[[Selected], Task]
) -> list[Result]:
    """The gates, and the decision wherever the runs are already there. Returns those that lack runs."""
    waiting = [change for change in backtest.changes if not _is_done(store.records.get(change.key))]
    if done := len(backtest.changes) - len(waiting):
        tell(f"resuming: {store.path} has {done:,} of {counted(len(backtest.changes), 'change')}")
    for change in waiting:
        if change.problem:
            store.add(failure(change, backtest.job, GitError.rule, change.problem))
    tasks = deque(task_for(change) for change in waiting if not change.problem)
    progress, total, unasked = Progress("gates"), len(tasks), []
    for done, result in enumerate(
        pool.work(backtest.busy_workers, lambda: tasks.popleft() if tasks else None), 1
    ):
        store.add(result.record)
        progress(done, total)
        if result.lacking:
            unasked.append(result)
    return unasked


def _is_done(record: Json | None) -> bool:
    if record is None:
        return False
    # Trying again is free, unless it was the model that failed.
    if (ended := to_entry(record).stage) == "error":
        return any(run["error"] for run in record["runs"])
    return ended != "unjudged"


def _label(repository: LocalRepository, backtest: Backtest, store: Store) -> None:
    for change in backtest.changes:
        if change.outcome:
            store.records[change.key] |= change.outcome.to_json()
    wanted = [change for change in backtest.changes if not change.outcome and not change.problem]
    bases = {change.base for change in wanted}
    first = next((place for place, step in enumerate(backtest.steps) if step.id in bases), None)
    if first is None:
        return
    mainline = Mainline(repository, backtest.steps[first:])
    places = [mainline.places_of(*change.key) for change in wanted]
    found, unread = outcomes(
        repository, mainline, places, backtest.busy_workers, Progress("labels, from fixes")
    )
    for change, outcome in zip(wanted, found, strict=True):
        store.records[change.key] |= outcome.to_json()
    if unread:
        tell(f"{counted(unread, 'fix')} could not be read and gave no label: a full clone has all files")

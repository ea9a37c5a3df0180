"""A backtest: the gates on every change, then the model on those that reach it, then the labels."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from prjudge import __version__
from prjudge.errors import GitError, PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.history.crew import Crew, cores, stage
from prjudge.history.document import counted
from prjudge.history.findings import StoredFindings
from prjudge.history.journal import Paid, Spending
from prjudge.history.jsonl import Json
from prjudge.history.mainline import Mainline, Step
from prjudge.history.outcomes import outcomes
from prjudge.history.pool import Pool
from prjudge.history.progress import Progress
from prjudge.history.selection import Selected
from prjudge.history.spending import Cap, ask, paid_so_far
from prjudge.history.store import Store
from prjudge.history.worker import Job, Task, failure, open_worker
from prjudge.render.stderr import tell
from prjudge.verdict import Examination

DEFAULT_MAX_COST_USD = 20
# These mostly wait for the model.
MODEL_WORKERS = 8


class Plan(NamedTuple):
    job: Job
    changes: Sequence[Selected]
    # The branch whose later history gives the labels. Empty for no labels.
    steps: Sequence[Step] = ()
    findings: StoredFindings | None = None
    workers: int | None = None
    max_cost_usd: float | None = None
    max_runs: int | None = None
    retry_failed: bool = False

    @property
    def busy_workers(self) -> int:
        """For work that waits on nothing."""
        return min(self.workers or cores(), cores())


def backtest(repository: LocalRepository, plan: Plan) -> list[Json]:
    """All the records that the file then holds."""
    job, findings = plan.job, plan.findings
    examiner = None if findings else job.settings.examiner(job.policy)
    model = examiner and (examiner.blank, _cap(plan, priced=bool(examiner.model.price)))
    setup: Json = {"policy": job.policy.stamp.hash, "findings": findings and findings.digest}
    setup |= {name: model and getattr(model[0], name) for name in ("model", "depth", "prompt_hash")}
    setup |= {"version": __version__}
    gave_up = None
    with Store(job.out, setup) as store:
        _check_others(repository, plan, store)
        with Pool[Task](partial(open_worker, job)) as pool:
            crew = Crew(job, store, pool)
            if model:
                gave_up = _with_model(crew, plan, *model)
            elif findings:
                _free_pass(crew, plan, lambda change: Task(change, findings.of(change)))
            else:
                _free_pass(crew, plan, Task)
        _label(repository, plan, store)
        store.rewrite(change.key for change in plan.changes)
        # What a crash or the cap left open may have runs that only the journal holds.
        rules = {reason["rule"] for record in store.records.values() for reason in record["reasons"]}
        store.finished = rules.isdisjoint(("missing-runs", "crash"))
    if gave_up:
        raise PrjudgeError(gave_up)
    return list(store.records.values())


def _cap(plan: Plan, priced: bool) -> Cap:
    if not priced and plan.max_cost_usd is not None:
        raise PrjudgeError(
            "--max-cost cannot hold, since this model's price is not known: "
            "use --max-runs, or give a provider's model a price in the policy's model.prices"
        )
    usd = DEFAULT_MAX_COST_USD if plan.max_cost_usd is None else plan.max_cost_usd
    return Cap(usd if priced else math.inf, plan.max_runs or math.inf)


def _check_others(repository: LocalRepository, plan: Plan, store: Store) -> None:
    """The branch may have moved since the file was begun, and what was paid for stays."""
    others = set(store.records).difference(change.key for change in plan.changes)
    heads = [head for base, head in others if store.records[base, head].get("fingerprint")]
    if heads and not any(repository.resolve(*heads)):
        raise PrjudgeError(f"{store.path} holds another repository's changes: choose another --out")
    if others:
        tell(f"keeping {counted(len(others), 'record')} of other changes that {store.path} already holds")


def _with_model(crew: Crew, plan: Plan, blank: Examination, cap: Cap) -> str | None:
    paid = paid_so_far(crew.store, [change.key for change in plan.changes if plan.retry_failed])

    def stored(change: Selected) -> Task:
        return Task(change, blank._replace(runs=paid.get(change.key, Paid()).runs))

    _free_pass(crew, plan, stored)
    if unasked := [change for change in plan.changes if stage(crew.store.records[change.key]) == "unjudged"]:
        spent = Spending.total(each.spending for each in paid.values())
        return ask(crew, unasked, blank, cap, spent, plan.workers or max(MODEL_WORKERS, cores()))
    return None


def _free_pass(crew: Crew, plan: Plan, task_for: Callable[[Selected], Task]) -> None:
    """The gates, and the decision wherever the runs are already there."""
    waiting = [change for change in plan.changes if not _is_done(crew.store.records.get(change.key))]
    if done := len(plan.changes) - len(waiting):
        tell(f"resuming: {crew.store.path} has {done:,} of {counted(len(plan.changes), 'change')}")
    for change in waiting:
        if change.problem:
            crew.keep(change, failure(change, plan.job.policy, GitError.rule, change.problem))
    tasks = deque(task_for(change) for change in waiting if not change.problem)
    progress, total = Progress("gates"), len(tasks)
    for done, _ in enumerate(crew.work(plan.busy_workers, lambda: tasks.popleft() if tasks else None), 1):
        progress(done, total)


def _is_done(record: Json | None) -> bool:
    if record is None:
        return False
    # Trying again is free, unless it was the model that failed.
    return bool(record["runs"]) if (ended := stage(record)) == "error" else ended != "unjudged"


def _label(repository: LocalRepository, plan: Plan, store: Store) -> None:
    for change in plan.changes:
        if change.outcome:
            store.records[change.key] |= change.outcome.to_json()
    wanted = [change for change in plan.changes if not change.outcome and not change.problem]
    bases = {change.base for change in wanted}
    first = next((place for place, step in enumerate(plan.steps) if step.id in bases), None)
    if first is None:
        return
    mainline = Mainline(repository, plan.steps[first:])
    places = [mainline.places_of(*change.key) for change in wanted]
    found, unread = outcomes(repository, mainline, places, plan.busy_workers, Progress("labels, from fixes"))
    for change, outcome in zip(wanted, found, strict=True):
        store.records[change.key] |= outcome.to_json()
    if unread:
        tell(f"{counted(unread, 'fix')} could not be read and gave no label: a full clone has all files")

"""The paid part of a backtest: what is paid for already, what the rest will cost, and the total cap."""

import math
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from prjudge.history.crew import Crew, stage
from prjudge.history.document import counted, dollars
from prjudge.history.entries import stored_runs
from prjudge.history.journal import Paid, Spending
from prjudge.history.progress import Progress
from prjudge.history.selection import Key, Selected
from prjudge.history.store import Store
from prjudge.history.worker import Task
from prjudge.render.stderr import tell
from prjudge.verdict import Examination, Usage

# So many failures in a row come from the set-up or an outage, and an invalid answer is still paid for.
MOST_FAILURES_IN_A_ROW = 10
MEND_THE_MODEL = "mend that and add --retry-failed, or give another model a new --out"


class Cap(NamedTuple):
    # Infinite for a model with no price.
    usd: float
    runs: float

    def allowance(self, held: Spending, wanted: Spending, alone: bool) -> Spending | None:
        """What one more judgement may spend. That is less than it wants only if no other is under way."""
        usd = min(wanted.usd, self.usd - held.usd)
        fits = held.runs + wanted.runs <= self.runs and usd > 0 and (alone or usd == wanted.usd)
        return wanted._replace(usd=usd) if fits else None


def paid_so_far(store: Store, retried: Collection[Key]) -> dict[Key, Paid]:
    """The failed runs of the `retried` changes still count as spent, but no longer as runs to decide on."""
    store.begin_paying()
    noted = store.journal.paid()
    recorded = {key: runs for key, record in store.records.items() if (runs := stored_runs(record))}
    recorded = {key: runs for key, runs in recorded.items() if key not in noted}
    known = recorded | {key: paid.runs for key, paid in noted.items()}
    if failed := [key for key in retried if any(run.error for run in known.get(key, ()))]:
        for key in failed:
            for run in recorded.get(key, ()):
                store.journal.ended(key, run, run.usage.cost_usd or 0)
            store.journal.forgive(key)
            store.records.pop(key, None)
        store.rewrite(())
    return {key: Paid(runs, Spending.on(runs)) for key, runs in recorded.items()} | store.journal.paid()


def ask(
    crew: Crew, changes: Sequence[Selected], blank: Examination, cap: Cap, spent: Spending, workers: int
) -> str | None:
    """Pay for the runs that these changes lack, as far as the cap allows. Says why, if it had to give up."""
    records, priced = crew.store.records, cap.usd < math.inf
    # In the order of their ids, so that whatever the cap allows is a fair sample.
    queue = deque(sorted(changes, key=lambda change: change.head))

    def lacking(change: Selected) -> int:
        return int(records[change.key]["thresholds"]["runs"] - len(records[change.key]["runs"]))

    estimate = Usage.total(Usage(**records[change.key]["estimate"]) for change in changes)
    work = f"{counted(sum(map(lacking, changes)), 'run')} on {counted(len(changes), 'change')}"
    price = f"about {dollars(estimate.cost_usd)}" if priced else "not known, since the model has no price"
    tell(f"estimated cost: {price} ({work}; about {estimate.input_tokens:,} tokens in)")
    if priced:
        tell(f"total cap: {dollars(cap.usd)} (--max-cost), of which {dollars(spent.usd)} is spent")

    def next_task() -> Task | None:
        if not queue:
            return None
        # Each judgement under way holds all that it might spend, so together they cannot pass the cap.
        held = Spending.total([spent, *(task.allowance for task in crew.pool.busy)])
        wanted = Spending(crew.job.policy.model.max_cost_usd, lacking(queue[0]))
        if not (allowance := cap.allowance(held, wanted, alone=not crew.pool.busy)):
            return None
        change = queue.popleft()
        return Task(change, blank._replace(runs=stored_runs(records[change.key])), allowance)

    progress, left, failures, cause = Progress("model"), len(changes), 0, None
    for result in crew.work(workers, next_task):
        spent = Spending.total([spent, result.spending])
        if (ended := stage(result.record)) == "unjudged":
            queue.clear()
            continue
        left -= 1
        progress(len(changes) - left, len(changes), f"{dollars(spent.usd)} spent" * priced)
        failures = failures + 1 if ended == "error" else 0
        if failures == MOST_FAILURES_IN_A_ROW and queue:
            cause = result.record["reasons"][0]["message"]
            queue.clear()
    if cause:
        return (
            f"stopped after {MOST_FAILURES_IN_A_ROW} failures in a row, with {counted(left, 'change')} "
            f"not judged ({cause}): {MEND_THE_MODEL}"
        )
    if left:
        used = f"{dollars(spent.usd)} and " * priced + counted(spent.runs, "run")
        tell(
            f"the total cap stopped the backtest after {used}, with {counted(left, 'change')} not judged: "
            "to go on, run it again with a higher --max-cost or --max-runs"
        )
    return None

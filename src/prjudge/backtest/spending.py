"""The paid part of a backtest: what is paid for already, what the rest will cost, and the total cap."""

import math
import os
import shutil
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from prjudge.backtest.journal import Paid, Spending
from prjudge.backtest.pool import Pool
from prjudge.backtest.progress import Progress
from prjudge.backtest.store import Store
from prjudge.backtest.worker import Result, Task
from prjudge.render.stderr import tell
from prjudge.report.cost import FULL_CONTEXT
from prjudge.report.document import counted, dollars
from prjudge.report.entries import Key, stored_runs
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
        left = Spending(min(wanted.usd, self.usd - held.usd), int(min(wanted.runs, self.runs - held.runs)))
        return left if left.usd > 0 and left.runs > 0 and (alone or left == wanted) else None


def carry_over(store: Store) -> None:
    """Begin again on a file of another release, keeping its paid runs. Today's gates judge every change."""
    noted = store.journal.paid()
    for key, record in store.records.items():
        if key not in noted and (runs := stored_runs(record)):
            store.journal.note_setup(record["setup"])
            store.journal.copy(key, runs)
    copy = f"{store.path}.old"
    while os.path.exists(copy):
        copy += ".old"
    shutil.copy(store.path, copy)
    store.records.clear()
    store.rewrite(())
    runs_kept = sum(len(paid.runs) for paid in store.journal.paid().values())
    kept = f", keeping {counted(runs_kept, 'paid run')}" if runs_kept else ""
    tell(f"{store.path} is from another release: judging its changes again{kept}; {copy} has its records")


def paid_so_far(store: Store, retried: Collection[Key]) -> dict[Key, Paid]:
    """The failed runs of the `retried` changes still count as spent, but no longer as runs to decide on."""
    # The journal may come to hold runs while the file has no record to say whose they are.
    store.journal.note_setup(store.setup)
    noted = store.journal.paid()
    for key, record in store.records.items():
        # The journal of a finished backtest was removed, and its records have the runs.
        if key not in noted:
            store.journal.copy(key, stored_runs(record))
    paid = store.journal.paid()
    if failed := [key for key in retried if any(run.error for run in paid.get(key, Paid()).runs)]:
        for key in failed:
            store.journal.forgive(key)
            store.records.pop(key, None)
        store.rewrite(())
    return store.journal.paid()


def ask(
    pool: Pool,
    store: Store,
    changes: Sequence[Result],
    blank: Examination,
    cap: Cap,
    spent: Spending,
    workers: int,
) -> str | None:
    """Pay for the runs that these changes lack, as far as the cap allows. Says why, if it had to give up."""
    priced = cap.usd < math.inf
    # In the order of their ids, so that whatever the cap allows is a fair sample.
    queue = deque(sorted(changes, key=lambda each: each.change.head))
    estimate = Usage.total(Usage(**each.record["estimate"]) for each in changes)
    work = f"{counted(sum(each.lacking for each in changes), 'run')} on {counted(len(changes), 'change')}"
    if blank.depth == "auto":
        work += ", and a close look at about one in five"
    price = f"about {dollars(estimate.cost_usd)}" if priced else "not known, since the model has no price"
    tell(f"estimated cost: {price} ({work}; about {estimate.input_tokens:,} tokens in)")
    if blank.depth != "quick":
        tell(FULL_CONTEXT)
    if priced:
        tell(f"total cap: {dollars(cap.usd)} (--max-cost), of which {dollars(spent.usd)} is spent")

    def next_task() -> Task | None:
        if not queue:
            return None
        # Each judgement under way holds all that it might spend, so together they cannot pass the cap.
        held = Spending.total([spent, *(task.allowance for task in pool.busy.values())])
        # A first look may call for a close one.
        wanted = Spending(pool.job.policy.model.max_cost_usd, max(queue[0].lacking, 2))
        allowance = cap.allowance(held, wanted, alone=not pool.busy)
        if not allowance or allowance.runs < queue[0].lacking:
            return None
        change, record, *_ = queue.popleft()
        return Task(change, blank._replace(runs=stored_runs(record)), allowance)

    progress, left, failures, cause = Progress("model"), len(changes), 0, None
    for result in pool.work(workers, next_task):
        store.add(result.record)
        spent = Spending.total([spent, result.spending])
        if result.lacking:
            queue.clear()
            continue
        left -= 1
        progress(len(changes) - left, len(changes), f"{dollars(spent.usd)} spent" if priced else "")
        failures = failures + 1 if result.record["layer"] == "error" else 0
        if failures == MOST_FAILURES_IN_A_ROW and queue:
            cause = result.record["reasons"][0]["message"]
            queue.clear()
    if cause:
        return (
            f"stopped after {MOST_FAILURES_IN_A_ROW} failures in a row, with {counted(left, 'change')} "
            f"not judged ({cause}): {MEND_THE_MODEL}"
        )
    if left:
        used = dollars(spent.usd) if priced else counted(spent.runs, "run")
        tell(
            f"the total cap stopped the backtest after {used}, with {counted(left, 'change')} not judged: "
            "to go on, run it again with a higher --max-cost or --max-runs"
        )
    return None

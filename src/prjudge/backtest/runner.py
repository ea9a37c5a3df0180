"""The workers of one backtest, and the file that their records go to."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from prjudge.backtest.outcomes import Outcome
from prjudge.backtest.pool import Pool
from prjudge.backtest.selection import Selected
from prjudge.backtest.store import Store
from prjudge.backtest.worker import Job, Result, Task, failure
from prjudge.jsonl import Json
from prjudge.report.entries import Stage, to_entry


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stage(record: Json) -> Stage:
    return to_entry(record).stage


class Runner(NamedTuple):
    job: Job
    store: Store
    pool: Pool[Task]

    def work(self, workers: int, next_task: Callable[[], Task | None]) -> Iterator[Result]:
        """Keep the workers busy while there are tasks. `next_task` is asked again after each result."""
        while True:
            while len(self.pool.busy) < workers and (task := next_task()):
                self.pool.submit(task)
            if not self.pool.busy:
                return
            task, result = self.pool.take()
            if result is None:
                message = "the worker died on this change, perhaps for lack of memory: run the backtest again"
                result = Result(
                    task.change, failure(task.change, self.job.policy, "crash", message), task.allowance
                )
            self.keep(task.change, result.record)
            yield result

    def keep(self, change: Selected, record: Json) -> None:
        name = os.path.basename(self.job.repo.removesuffix("/.git")).removesuffix(".git")
        record |= {"repository": name, "subject": change.subject, "date": change.date}
        record |= (change.outcome or Outcome()).to_json()
        self.store.add(record, lasting=stage(record) != "unjudged")

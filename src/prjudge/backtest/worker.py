"""Judge one past change, in a worker process, by the same pipeline as `judge`."""

import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

from prjudge.backtest.journal import Journal, Spending
from prjudge.backtest.outcomes import Outcome
from prjudge.backtest.replay import replay
from prjudge.backtest.selection import Selected
from prjudge.errors import explain
from prjudge.git.local import LocalRepository
from prjudge.jsonl import Json
from prjudge.judge import Look, Plan, conclude, plan, unjudged
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.record import to_record
from prjudge.releases import assume_aged
from prjudge.subject import subject_between
from prjudge.verdict import UNJUDGED, Examination, Message, Note, Reason, Run, Usage, Verdict

# Time for an answer that has already arrived to be checked and noted.
_GRACE_SECONDS = 1


class Job(NamedTuple):
    """What all the workers of one backtest share."""

    repo: str
    # What records call the repository.
    name: str
    environ: Mapping[str, str]
    policy: Policy
    out: str
    # The fields of ModelSettings that flags set.
    model_flags: Json

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings(self.environ, **self.model_flags)


class Task(NamedTuple):
    change: Selected
    # The runs that are paid for already. None judges with no model.
    stored: Examination | None = None
    # The most that it may spend on the runs that it lacks. By default it asks for none.
    allowance: Spending = Spending()


class Result(NamedTuple):
    change: Selected
    record: Json
    spending: Spending = Spending()
    # The runs of the next look that is still to be paid for.
    lacking: int = 0


def failure(change: Selected, job: Job, rule: str, message: str) -> Json:
    known = UNJUDGED._replace(base=change.base, head=change.head, policy=job.policy.stamp)
    return _record(change, job, known.failed(rule, message))


class _OutOfRuns(Exception):
    """The cap allowed the first look, but not the close one."""


def _record(change: Selected, job: Job, verdict: Verdict) -> Json:
    record = to_record(verdict._replace(notes=(*verdict.notes, Note("ownership-assumed"))))
    record |= {"repository": job.name, "subject": change.subject, "date": change.date}
    return record | (change.outcome or Outcome()).to_json()


class ChangeWorker:
    def __init__(self, job: Job, repository: LocalRepository):
        self._job, self._repository = job, repository
        self._journal = Journal(job.out)
        self._journal.join()
        self._not_asking = threading.Event()
        self._not_asking.set()

    def wind_down(self) -> None:
        """Called from another thread before the worker is interrupted."""
        self._not_asking.wait(_GRACE_SECONDS)

    def work(self, task: Task) -> Result:
        start, change, policy = time.perf_counter(), task.change, self._job.policy
        spent: list[Spending] = []
        subject, examination, look = None, task.stored, None
        try:
            subject = subject_between(self._repository, change.base, change.head, change.tip, policy)
            planned = assume_aged(plan(subject._replace(owners_commit=None)))
            if examination and examination.reused:
                examination = replay(planned, examination)
            elif examination and task.allowance.runs:
                examination = self._ask(planned, task, examination, spent)
            if examination and not examination.failure:
                look = planned.next_look(examination.depth, examination.runs)
            if examination and look:
                message = Message("not-judged", runs=look.runs, depth=look.depth)
                examination = examination._replace(refusal=Reason("missing-runs", None, message))
            record = _record(change, self._job, conclude(planned, examination))
            record["seconds"] = round(time.perf_counter() - start, 3)
            depth = self._job.settings.depth or policy.model.depth
            if first := planned.next_look(depth, ()):
                # At "auto" it allows for a close look.
                expected = first._replace(depth="auto") if depth == "auto" else first
                record["estimate"] = self._estimate(planned, expected)._asdict()
        except Exception as error:
            rule, text = explain(error)
            known = subject and _record(change, self._job, unjudged(subject).failed(rule, text))
            record, look = known or failure(change, self._job, rule, text), None
        return Result(change, record, Spending.total(spent), look.runs if look else 0)

    def _ask(self, planned: Plan, task: Task, stored: Examination, spent: list[Spending]) -> Examination:
        """Pay for the runs that are lacking. Each goes into the journal and `spent` the moment it ends."""
        key, rules = task.change.key, self._job.policy.model
        usable, usd_each = list(stored.runs), 0.0

        def begin(look: Look) -> None:
            nonlocal usd_each
            if len(spent) + look.runs > task.allowance.runs:
                raise _OutOfRuns
            usd_each = self._estimate(planned, look._replace(runs=1)).cost_usd or 0
            self._not_asking.clear()
            self._journal.started(key, look.runs, usd_each)

        def end(run: Run, capped: bool) -> None:
            usd = run.usage.cost_usd or 0
            # A request that timed out, or whose tokens were not reported, was probably billed all the same.
            if run.usage.cost_usd is None or run.seconds >= rules.deadline_seconds:
                usd += usd_each
            spent.append(Spending(usd, 1))
            # A run that only the backtest's own cap cut short says nothing about the change.
            counts = not (capped and task.allowance.usd < rules.max_cost_usd)
            self._journal.ended(key, run, usd, counts)
            if counts:
                usable.append(run)

        settings = self._job.settings._replace(max_cost_usd=task.allowance.usd, on_ask=begin, on_run=end)
        examiner = settings.examiner(self._job.policy)
        assert examiner
        try:
            return examiner.examine(planned, stored.runs)._replace(runs=tuple(usable))
        except _OutOfRuns:
            return examiner.blank._replace(runs=tuple(usable))
        finally:
            self._not_asking.set()

    def _estimate(self, planned: Plan, look: Look) -> Usage:
        settings = self._job.settings._replace(depth=look.depth)
        return settings.estimate(planned.subject.change, self._job.policy, look.runs)

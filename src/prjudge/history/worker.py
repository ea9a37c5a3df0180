"""Judge one past change, in a worker process, by the same pipeline as `judge`."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from prjudge import gates
from prjudge.decision import set_bar
from prjudge.errors import explain
from prjudge.git.local import LocalRepository
from prjudge.history.journal import Journal, Spending
from prjudge.history.jsonl import Json
from prjudge.history.selection import Selected
from prjudge.judge import Examiner, judge, unjudged
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy
from prjudge.record import to_record
from prjudge.subject import Subject, subject_between
from prjudge.verdict import UNJUDGED, Examination, Note, Reason, Run, Usage, Verdict

# Time for an answer that has already arrived to be checked and noted.
_GRACE_SECONDS = 1
NO_RUNS = Examination("", "", "quick")


class Job(NamedTuple):
    """What all the workers of one backtest share."""

    repo: str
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
    # "stored" decides on `stored` alone, and "ask" pays for the runs that it lacks.
    mode: Literal["no-model", "stored", "ask"]
    stored: Examination = NO_RUNS
    # The most that it may spend.
    allowance: Spending = Spending()


class Result(NamedTuple):
    record: Json
    spending: Spending = Spending()


def failure(change: Selected, policy: Policy, rule: str, message: str) -> Json:
    return _record(
        UNJUDGED._replace(base=change.base, head=change.head, policy=policy.stamp).failed(rule, message)
    )


def _record(verdict: Verdict) -> Json:
    return to_record(verdict._replace(notes=(*verdict.notes, Note("ownership-assumed"))))


class StoredExaminer(NamedTuple):
    """Answers with runs that are already paid for. It discards none, even where fewer would do."""

    stored: Examination

    @property
    def blank(self) -> Examination:
        return self.stored._replace(runs=())

    def examine(self, subject: Subject, runs: int) -> Examination:
        if len(self.stored.runs) >= runs:
            return self.stored
        message = f"not judged: it needs {runs} of the model's runs, and has {len(self.stored.runs)}"
        return self.stored._replace(refusal=Reason("missing-runs", None, message))


class PayingExaminer:
    """Asks for the runs that are not stored yet, and notes each in the journal the moment that it ends."""

    def __init__(self, job: Job, task: Task, journal: Journal, not_asking: threading.Event):
        self._job, self._task, self._journal, self._not_asking = job, task, journal, not_asking
        self.blank = task.stored._replace(runs=())
        self.paid: list[Spending] = []

    def examine(self, subject: Subject, runs: int) -> Examination:
        job, (change, _, stored, allowance) = self._job, self._task
        lacking = runs - len(stored.runs)
        usd_each = job.settings.estimate(subject.change, job.policy, 1).cost_usd or 0
        cap_lowered, usable = allowance.usd < job.policy.model.max_cost_usd, list(stored.runs)

        def begin(_: str) -> None:
            # The first word of progress comes once the context is read, as the requests go out.
            if self._not_asking.is_set():
                self._not_asking.clear()
                self._journal.started(change.key, lacking, usd_each)

        def end(run: Run, capped: bool) -> None:
            # A request that timed out, or whose tokens were not reported, was probably billed all the same.
            uncounted = run.usage.cost_usd is None or run.seconds >= job.policy.model.deadline_seconds
            usd = (run.usage.cost_usd or 0) + usd_each * uncounted
            self.paid.append(Spending(usd, 1))
            # A run that only the backtest's own cap cut short says nothing about the change.
            counts = not (capped and cap_lowered)
            self._journal.ended(change.key, run, usd, counts)
            if counts:
                usable.append(run)

        examiner = job.settings._replace(max_cost_usd=allowance.usd, progress=begin, on_run=end).examiner(
            job.policy
        )
        assert examiner
        try:
            fresh = examiner.examine(subject, lacking)
        finally:
            self._not_asking.set()
        if fresh.refusal:
            return fresh
        return StoredExaminer(fresh._replace(runs=tuple(usable))).examine(subject, runs)


class ChangeWorker:
    def __init__(self, job: Job, repository: LocalRepository):
        self._job, self._repository = job, repository
        self._journal = Journal(job.out)
        self._journal.join()
        self._not_asking = threading.Event()
        self._not_asking.set()

    def wind_down(self) -> None:
        self._not_asking.wait(_GRACE_SECONDS)

    def work(self, task: Task) -> Result:
        start, change, policy = time.perf_counter(), task.change, self._job.policy
        paying = PayingExaminer(self._job, task, self._journal, self._not_asking)
        examiners: dict[str, Examiner] = {"stored": StoredExaminer(task.stored), "ask": paying}
        subject = None
        try:
            subject = subject_between(self._repository, change.base, change.head, change.tip, policy)
            record = _record(judge(subject._replace(owners_commit=None), lambda _: examiners.get(task.mode)))
            record["seconds"] = round(time.perf_counter() - start, 3)
            if record["route"] == "model":
                record["estimate"] = self._estimate(subject)._asdict()
        except Exception as error:
            rule, message = explain(error)
            known = subject and _record(unjudged(subject).failed(rule, message))
            record = known or failure(change, policy, rule, message)
        return Result(record, Spending.total(paying.paid))

    def _estimate(self, subject: Subject) -> Usage:
        change, policy = subject.change, subject.policy
        bar = set_bar(change.paths, gates.lines_to_read(change), True, policy)
        return self._job.settings.estimate(change, policy, bar.runs)


@contextlib.contextmanager
def open_worker(job: Job) -> Iterator[ChangeWorker]:
    with LocalRepository(job.repo, job.environ) as repository:
        yield ChangeWorker(job, repository)

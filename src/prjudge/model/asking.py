"""Ask a provider a question, once or several times at once, under a deadline and a cap."""

import threading
import time
from collections.abc import Callable, Generator
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from prjudge.model.meter import Budget, Meter
from prjudge.model.prices import Price, price_of
from prjudge.model.provider import Choice, ModelError, Question
from prjudge.policy import ModelPolicy
from prjudge.verdict import Usage

PROGRESS_SECONDS = 15
# Time for a stopped run to remove its temporary files.
GRACE_SECONDS = 0.5
_IMPORTING = threading.Lock()


class Answer(NamedTuple):
    # Valid under the question's schema, unless there is an error.
    data: Any
    usage: Usage
    seconds: float
    error: ModelError | None = None


class Model(NamedTuple):
    choice: Choice
    # The policy's section, with the door's overrides.
    rules: ModelPolicy
    progress: Callable[[str], None]

    @property
    def name(self) -> str:
        return self.choice.name

    @property
    def price(self) -> Price | None:
        return price_of(self.name, self.rules.prices) if self.choice.row.counts_tokens else None

    def budget(self, seconds: float | None = None) -> Budget:
        """The policy's cap, and its deadline unless one is given."""
        price = self.price
        amount = self.rules.max_cost_usd if price else self.rules.max_tokens
        return Budget(amount, price, self.rules.deadline_seconds if seconds is None else seconds)

    def ask(self, question: Question, deadline_seconds: float | None = None) -> Answer:
        """One valid answer, or a ModelError."""
        (answer,) = self.answers(question, 1, self.budget(deadline_seconds))
        if answer.error:
            raise answer.error
        return answer

    def answers(self, question: Question, runs: int, budget: Budget) -> Generator[Answer, None, None]:
        """An outcome for each run, as they finish. Closing it stops those that have not."""
        try:
            # The SDKs have import cycles, which two threads must not enter at once.
            with _IMPORTING:
                # jsonschema alone takes longer to import than a verdict with no model takes.
                from prjudge.model.answers import attempt, load

                provider = load(self.choice)
        except ModelError as error:
            yield from [Answer(None, Usage(), 0, error)] * runs
            return
        start, seconds = time.monotonic(), budget.seconds
        meters = budget.share_out(runs, self.progress)
        finished: SimpleQueue[tuple[Meter, Answer]] = SimpleQueue()

        def run(meter: Meter) -> None:
            data, error = attempt(provider, self.choice, question, meter)
            finished.put((meter, Answer(data, meter.usage, round(time.monotonic() - start, 2), error)))

        # Daemons, since a thread that is stuck in a system call must not keep the process alive.
        threads = [threading.Thread(target=run, args=(meter,), daemon=True) for meter in meters]
        title = self.choice.row.title or self.name
        self.progress(f"asking {title}" + (f", {runs} runs at once" if runs > 1 else ""))
        waiting = list(meters)
        try:
            for thread in threads:
                thread.start()
            while waiting and (left := budget.deadline - time.monotonic()) > 0:
                try:
                    meter, answer = finished.get(timeout=min(left, PROGRESS_SECONDS))
                except Empty:
                    if left > PROGRESS_SECONDS:
                        elapsed = seconds - left + PROGRESS_SECONDS
                        self.progress(f"waiting for {title}: {elapsed:.0f} s of at most {seconds:g}")
                else:
                    waiting.remove(meter)
                    yield answer
        finally:
            for meter in waiting:
                meter.stop()
            until = time.monotonic() + GRACE_SECONDS
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(max(0, until - time.monotonic()))
        yield from (Answer(None, meter.usage, seconds, meter.late()) for meter in waiting)

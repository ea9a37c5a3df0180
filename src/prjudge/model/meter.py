"""One run's share of the deadline and of the spending cap."""

import contextlib
import json
import threading
import time
from collections.abc import Callable
from functools import cached_property

from prjudge.model.prices import Price, Tokens
from prjudge.model.provider import OverBudget, Question, TimedOut
from prjudge.verdict import Usage

# With less room than this, an answer would be paid for and then cut.
FEWEST_OUTPUT_TOKENS = 2_000
# What a provider adds to a request: roles, the tools' definitions and its own words about them.
FRAMING_TOKENS = 2_000


def most_tokens(text: str) -> int:
    """No tokenizer makes more tokens than the text has bytes."""
    return len(text.encode(errors="backslashreplace"))


def most_input(question: Question) -> int:
    texts = (question.instructions, question.material, json.dumps(question.schema))
    return FRAMING_TOKENS + sum(map(most_tokens, texts))


class Budget:
    """What one judgement may take, over all its looks: seconds, and dollars or, with no price, tokens."""

    def __init__(self, amount: float, price: Price | None, seconds: float):
        self.amount, self.price, self.seconds = amount, price, seconds
        self._meters: list[Meter] = []

    @cached_property
    def deadline(self) -> float:
        """The clock starts with the first request."""
        return time.monotonic() + self.seconds

    def share_out(self, runs: int, progress: Callable[[str], None]) -> "list[Meter]":
        """Runs that start together get equal shares of what is left, so that none starves another."""
        used = sum(meter.spent for meter in self._meters)
        meters = [Meter(self, used, runs, progress) for _ in range(runs)]
        self._meters += meters
        return meters

    def charge(self, tokens: Tokens) -> float:
        return self.price.of(tokens) if self.price else tokens.all_input + tokens.output


class Meter:
    """A request is sent only if its worst case fits, and counts as that until its real size is known."""

    def __init__(self, budget: Budget, used: float, runs: int, progress: Callable[[str], None]):
        self.progress = progress
        self.seconds = budget.seconds
        self.usage = Usage(cost_usd=0 if budget.price else None)
        self.spent = 0.0
        self._budget, self._used, self._runs = budget, used, runs
        self._share = (budget.amount - used) / runs
        self._reserved = 0.0
        self._deadline = budget.deadline
        self._stopped = threading.Event()
        self._on_stop: list[Callable[[], None]] = []

    def affords(self, input_tokens: int, output_tokens: int) -> bool:
        return self.spent + self._worst(input_tokens, output_tokens) <= self._share

    def reserve(self, input_tokens: int, output_tokens: int) -> int:
        """Set aside the cost of a request, and say how many of `output_tokens` it may ask for."""
        self.seconds_left()
        fewest = min(output_tokens, FEWEST_OUTPUT_TOKENS)
        if not self.affords(input_tokens, fewest):
            raise self._exceeded(self.spent + self._worst(input_tokens, fewest))
        if not self.affords(input_tokens, output_tokens):
            room = self._share - self.spent - self._worst(input_tokens, 0)
            output_tokens = int(room / self._worst(0, 1))
        self._reserved = self._worst(input_tokens, output_tokens)
        self.spent += self._reserved
        return output_tokens

    def settle(self, tokens: Tokens | None) -> None:
        """Replace the last reservation with what the provider counted. None says that it did not tell."""
        if tokens is None:
            self.usage = self.usage._replace(cost_usd=None)
            return
        self.spent += self._budget.charge(tokens) - self._reserved
        self._reserved = 0
        cost = self._budget.price.of(tokens) if self._budget.price else None
        self.usage = Usage.total((self.usage, Usage(tokens.all_input, tokens.output, cost)))

    def check_spending(self) -> None:
        """For a provider that went past the limit that it was given."""
        if self.spent > self._share * (1 + 1e-9):
            raise self._exceeded(self.spent)

    def seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0 or self._stopped.is_set():
            raise self.late()
        return left

    def late(self) -> TimedOut:
        return TimedOut(f"the model did not answer within {self.seconds:g} s")

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(min(seconds, self.seconds_left()))

    def on_stop(self, end: Callable[[], None]) -> None:
        """`end` closes a connection or kills a process. It is called from another thread."""
        self._on_stop.append(end)

    def stop(self) -> None:
        self._stopped.set()
        for end in self._on_stop:
            with contextlib.suppress(OSError):
                end()

    def _exceeded(self, share_needed: float) -> OverBudget:
        needed, cap = self._used + share_needed * self._runs, self._budget.amount
        runs = "both looks" if self._used else f"{self._runs} runs" if self._runs > 1 else "the run"
        if self._budget.price:
            return OverBudget(
                f"{runs} could cost ${needed:.3f}, over the cap of ${cap:g}: "
                "raise model.max_cost_usd in the policy, or split the change"
            )
        return OverBudget(
            f"{runs} could take {needed:,.0f} tokens, over the cap of {cap:,.0f} for a model with "
            "no known price: raise model.max_tokens in the policy, or split the change"
        )

    def _worst(self, input_tokens: int, output_tokens: int) -> float:
        return self._budget.charge(Tokens(cache_write=input_tokens, output=output_tokens))

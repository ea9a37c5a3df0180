"""The file beside a backtest's records that notes each model run as it starts and as it ends.

It is also the lock. The backtest and each of its workers share it, and a new backtest waits to have it alone.
"""

import contextlib
import fcntl
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.jsonl import Json
from prjudge.record import SCHEMA, run_from_json, run_to_json
from prjudge.report.entries import Key
from prjudge.verdict import Run

# The workers of a killed backtest are gone well within this.
_WAIT_SECONDS = 5


class Spending(NamedTuple):
    usd: float = 0
    runs: int = 0

    @staticmethod
    def total(parts: Iterable["Spending"]) -> "Spending":
        return Spending(*map(sum, zip(Spending(), *parts, strict=True)))


class Paid(NamedTuple):
    # Those that a judgement can use.
    runs: tuple[Run, ...] = ()
    spending: Spending = Spending()
    # Of the last of them. It is not today's if an earlier release asked.
    prompt_hash: str | None = None


class Journal:
    def __init__(self, out: str):
        self.path = f"{os.path.realpath(out)}.journal"
        self._file = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)

    def claim(self) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return self.join()
            if time.monotonic() > deadline:
                raise PrjudgeError(
                    f"another backtest holds {self.path}: wait for it, or choose another --out"
                )
            time.sleep(0.05)

    def join(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def clear(self) -> None:
        os.ftruncate(self._file, 0)

    def close(self, finished: bool) -> None:
        if finished or not os.fstat(self._file).st_size:
            with contextlib.suppress(FileNotFoundError):
                os.remove(self.path)
        os.close(self._file)

    def note_setup(self, setup: Json) -> None:
        self._write({"setup": setup})

    def started(self, key: Key, runs: int, usd_each: float) -> None:
        self._write({"change": key, "started": runs, "usd_each": usd_each})

    def ended(self, key: Key, run: Run, usd: float, usable: bool = True) -> None:
        self._write({"change": key, "run": run_to_json(run), "usd": usd, "usable": usable})

    def copy(self, key: Key, runs: Iterable[Run]) -> None:
        """Runs that a record holds too, so that there is no need to wait for the disk."""
        for run in runs:
            self._write({"change": key, "run": run_to_json(run), "usd": run.usage.cost_usd or 0}, sync=False)

    def forgive(self, key: Key) -> None:
        """The runs of this change that have failed so far are to be made again."""
        self._write({"change": key, "forgiven": True})

    def _write(self, event: Json, sync: bool = True) -> None:
        # One write, so that workers never interleave. The first line break ends a line that a kill cut short.
        os.write(self._file, f"\n{json.dumps({'schema': SCHEMA} | event)}\n".encode())
        if sync:
            os.fsync(self._file)

    def _events(self) -> Iterator[Json]:
        with open(self.path, "rb") as file:
            for line in file:
                with contextlib.suppress(ValueError):
                    if isinstance(event := json.loads(line), dict):
                        yield event

    def setups(self) -> list[Json]:
        return [event["setup"] for event in self._events() if "setup" in event]

    def paid(self) -> dict[Key, Paid]:
        events: dict[Key, list[Json]] = defaultdict(list)
        setup: Json = {}
        for event in self._events():
            setup = event.get("setup", setup)
            if "change" in event:
                events[tuple(event["change"])].append(event | {"setup": setup})
        return {key: _paid(own) for key, own in events.items()}


def _paid(events: list[Json]) -> Paid:
    ended: list[Spending] = []
    usable: list[Run] = []
    under_way, usd_each = 0, 0
    for event in events:
        if "started" in event:
            under_way, usd_each = under_way + event["started"], event["usd_each"]
        elif "run" in event:
            ended.append(Spending(event["usd"], 1))
            if event.get("usable", True):
                usable.append(run_from_json({"depth": event["setup"].get("depth")} | event["run"]))
            under_way = max(under_way - 1, 0)
        else:
            usable = [run for run in usable if not run.error]
    # A run that a kill cut off was probably billed, so it counts at its estimate.
    spending = Spending.total([*ended, Spending(under_way * usd_each, under_way)])
    return Paid(tuple(usable), spending, events[-1]["setup"].get("prompt_hash"))

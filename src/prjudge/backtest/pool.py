"""Worker processes that stop when their parent does, however it ends.

The standard pools fail every task when one worker dies, and their workers outlive a killed parent.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, Protocol, Self, TypeVar

from prjudge.errors import PrjudgeError
from prjudge.startup import spare_the_collector

Task = TypeVar("Task")
# After this, a worker that has been told to stop is ended outright.
_STOP_SECONDS = 3


class Worker(Protocol):
    def work(self, task: Any) -> Any: ...

    def wind_down(self) -> None:
        """Called from another thread before the worker is interrupted. It may wait a moment."""


class Pool(Generic[Task]):
    def __init__(self, start: Callable[[], AbstractContextManager[Worker]]):
        self._start = start
        # Nothing is ever sent. Workers see it close, which the system does for us if we are killed.
        self._lifeline, self._alive = Pipe(duplex=False)
        self._processes: dict[Connection, subprocess.Popen[bytes]] = {}
        self._busy: dict[Connection, Task] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in (self._alive, self._lifeline, *self._processes):
            connection.close()
        for process in self._processes.values():
            process.wait()

    @property
    def busy(self) -> list[Task]:
        return list(self._busy.values())

    def submit(self, task: Task) -> None:
        """To an idle worker, or to a new one."""
        idle = next((end for end in self._processes if end not in self._busy), None)
        connection = idle or self._hire()
        self._busy[connection] = task
        # If it has died, `take` finds that out.
        with contextlib.suppress(OSError):
            if not idle:
                connection.send(self._start)
            connection.send(task)

    def _hire(self) -> Connection:
        ours, theirs = Pipe()
        ends = (theirs.fileno(), self._lifeline.fileno())
        # -P imports nothing from the current folder, which may be the repository under test. In a session
        # of its own, a worker survives a signal to our group and can still end the model's processes.
        command = [sys.executable, "-P", "-m", __name__, *map(str, ends)]
        with theirs:
            self._processes[ours] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=ends,
                start_new_session=True,
            )
        return ours

    def take(self) -> tuple[Task, Any]:
        """The next task to end, and its result. That is None if the worker died."""
        ready = wait(list(self._busy))
        connection = next(end for end in self._busy if end in ready)
        task = self._busy.pop(connection)
        try:
            return task, connection.recv()
        except (EOFError, OSError):
            connection.close()
            # Only a signal, such as for lack of memory, can be the fault of one task.
            if self._processes.pop(connection).wait() > 0:
                raise PrjudgeError(
                    "a worker failed, as shown above: run the backtest again to resume"
                ) from None
            return task, None


def _serve(tasks: Connection, lifeline: Connection) -> None:
    working = False

    def interrupt(*_: object) -> None:
        # An idle worker leaves by itself, and must not be stopped while it cleans up.
        if working:
            raise KeyboardInterrupt

    def watch(worker: Worker) -> None:
        wait([lifeline])
        worker.wind_down()
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        time.sleep(_STOP_SECONDS)
        os.killpg(0, signal.SIGKILL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    with contextlib.suppress(KeyboardInterrupt, EOFError, ConnectionError), tasks.recv()() as worker:
        threading.Thread(target=watch, args=(worker,), daemon=True).start()
        while lifeline not in wait([lifeline, tasks]):
            try:
                working = True
                result = worker.work(tasks.recv())
            finally:
                working = False
            tasks.send(result)


if __name__ == "__main__":
    spare_the_collector()
    _serve(Connection(int(sys.argv[1])), Connection(int(sys.argv[2]), writable=False))

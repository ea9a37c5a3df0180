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
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe, wait

from prjudge.backtest.worker import ChangeWorker, Job, Result, Task, failure
from prjudge.errors import PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.startup import spare_the_collector

# After this, a worker that has been told to stop is ended outright.
_STOP_SECONDS = 3


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, job: Job):
        self.job = job
        # Nothing is ever sent. Workers see it close, which the system does for us if we are killed.
        self._lifeline, self._alive = Pipe(duplex=False)
        self._processes: dict[Connection, subprocess.Popen[bytes]] = {}
        self.busy: dict[Connection, Task] = {}

    def close(self) -> None:
        for connection in (self._alive, self._lifeline, *self._processes):
            connection.close()
        for process in self._processes.values():
            process.wait()

    def work(self, workers: int, next_task: Callable[[], Task | None]) -> Iterator[Result]:
        """Keep the workers busy while there are tasks. `next_task` is asked again after each result."""
        while True:
            while len(self.busy) < workers and (task := next_task()):
                self._submit(task)
            if not self.busy:
                return
            yield self._take()

    def _submit(self, task: Task) -> None:
        idle = next((end for end in self._processes if end not in self.busy), None)
        connection = idle or self._hire()
        self.busy[connection] = task
        # If it has died, `_take` finds that out.
        with contextlib.suppress(OSError):
            if not idle:
                connection.send(self.job)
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

    def _take(self) -> Result:
        ready = wait(list(self.busy))
        connection = next(end for end in self.busy if end in ready)
        task = self.busy.pop(connection)
        try:
            result: Result = connection.recv()
        except (EOFError, OSError):
            connection.close()
            # Only a signal, such as for lack of memory, can be the fault of one task.
            if self._processes.pop(connection).wait() > 0:
                raise PrjudgeError(
                    "a worker failed, as shown above: run the backtest again to resume"
                ) from None
            message = "the worker died on this change, perhaps for lack of memory: run the backtest again"
            return Result(task.change, failure(task.change, self.job, "crash", message), task.allowance)
        return result


def _serve(job: Job, tasks: Connection, lifeline: Connection) -> None:
    working = False

    def interrupt(*_: object) -> None:
        # An idle worker leaves by itself, and must not be stopped while it cleans up.
        if working:
            raise KeyboardInterrupt

    def watch(worker: ChangeWorker) -> None:
        wait([lifeline])
        worker.wind_down()
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        time.sleep(_STOP_SECONDS)
        os.killpg(0, signal.SIGKILL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    with LocalRepository(job.repo, job.environ) as repository:
        worker = ChangeWorker(job, repository)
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
    parent = Connection(int(sys.argv[1]))
    with contextlib.suppress(KeyboardInterrupt, EOFError, ConnectionError):
        _serve(parent.recv(), parent, Connection(int(sys.argv[2]), writable=False))

"""What the doors do so that a process starts and ends quickly. None of it bears on a result."""

import atexit
import contextlib
import gc
import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterator


def spare_the_collector() -> None:
    """An SDK is many objects that live to the end. Not searching them for garbage saves a fifth of a run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@contextlib.contextmanager
def compiling_ahead(package: str) -> Iterator[None]:
    """Meanwhile write the bytecode of a freshly installed package, on a core that would be idle.

    An SDK is thousands of modules. Whatever is not ready when it is imported is compiled then, as usual.
    """
    found = importlib.util.find_spec(package)
    if not (found and found.origin and found.cached) or os.path.exists(found.cached):
        yield
        return
    command = [sys.executable, "-I", "-m", "compileall", "-qq", os.path.dirname(found.origin)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as compiler:
        try:
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, compiler.pid, 19)
            yield
        finally:
            compiler.kill()

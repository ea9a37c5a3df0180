"""How far a long job has come: one moving line in a terminal, and a line now and then in a log."""

import sys
import time

from prjudge.render.stderr import tell


class Progress:
    def __init__(self, title: str):
        self._title, self._live = title, sys.stderr.isatty()
        self._start = self._shown = time.monotonic()

    def __call__(self, done: int, total: int, detail: str = "") -> None:
        now = time.monotonic()
        if done < total and now - self._shown < (0.1 if self._live else 5):
            return
        self._shown, elapsed = now, now - self._start
        timing = (
            f"in {elapsed:.1f} s" if done >= total else f"about {elapsed / done * (total - done):.0f} s left"
        )
        line = ", ".join(filter(None, (f"{self._title}: {done:,} of {total:,}", detail, timing)))
        if self._live:
            print(f"\r\x1b[K{line}", end="\n" if done >= total else "", file=sys.stderr, flush=True)
        else:
            tell(line)

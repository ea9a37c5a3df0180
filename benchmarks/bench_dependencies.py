"""The dependency gate and summary on large lock files, against the time that their parsers alone take."""

import gc
import json
import tempfile
import time
import tomllib
from pathlib import Path

import yaml

from harness import PRJUDGE, Row, measure
from prjudge.dependencies import lock_summary, reading
from prjudge.gates.dependencies import dependency_changes
from support.lock_files import WRITERS, Pin
from support.repos import two_commits

SIZE = 5_000_000
DIRECT = [f"part{n}" for n in range(50)]


def _yaml(text):
    return yaml.load(text, yaml.CSafeLoader)


# Python has no parser for the last two.
PARSERS = {
    "npm 3": json.loads,
    "composer": json.loads,
    "pnpm 9": _yaml,
    "yarn 4": _yaml,
    "uv": tomllib.loads,
    "poetry 2": tomllib.loads,
    "cargo": tomllib.loads,
    "yarn 1": None,
    "bundler": None,
}


def _sides(name, size, bumped):
    """Two versions of a lock file of this size, in which the first `bumped` packages get a patch."""

    def written(count, bumped):
        pins = [
            Pin(f"part{n}", f"1.2.{int(n < bumped)}", tuple(f"part{n // k}" for k in (2, 3) if n > 9))
            for n in range(count)
        ]
        return WRITERS[name](pins, DIRECT)

    count = size * 1000 // len(_lock(written(1000, 0)))
    return written(count, 0), written(count, bumped)


def _lock(files):
    return next(iter(files.values()))


def _cpu(work, repeat):
    times = []
    for _ in range(repeat):
        reading._parse_large.cache_clear()
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _gate(base, head, repeat=5):
    with tempfile.TemporaryDirectory() as folder:
        subject = two_commits(Path(folder) / "repo", base, head).subject()
    change = subject.change

    def work():
        # With every package bumped, even the summary may be too long to show.
        if reasons := [
            each for each in dependency_changes(change, subject.policy) if each.rule != "too-large"
        ]:
            raise RuntimeError(reasons)
        lock_summary(change.files[0], change)

    return _cpu(work, repeat)


def _parsing(parser, sides):
    return _cpu(lambda: [parser(_lock(side)) for side in sides], 5 if parser is json.loads else 1)


def rows(bench):
    for name, parser in PARSERS.items():
        sides = _sides(name, SIZE, 20)
        small, large = _gate(*_sides(name, SIZE // 10, 2)), _gate(*sides)
        work = f"5 MB lock file ({name}), 20 bumps"
        if parser:
            ratio = large / _parsing(parser, sides)
            yield Row(work, "in process", large, None, f"{ratio:.2f} times its parser", "1.5", ratio <= 1.5)
        growth = large / small
        yield Row(work, "in process", large, None, f"{growth:.1f} times a tenth of it", "12", growth <= 12)

    for name in ("npm 3", "yarn 4"):
        small, large = (_gate(*_sides(name, size, size), repeat=2) for size in (SIZE // 10, SIZE))
        work, growth = f"5 MB lock file ({name}), every package bumped", large / small
        yield Row(work, "in process", large, None, f"{growth:.1f} times a tenth of it", "12", growth <= 12)

    for label, size in (("50 kB", SIZE // 100), ("5 MB", SIZE)):
        repo = two_commits(bench.scratch / str(size), *_sides("npm 3", size, 20))
        judge = [*PRJUDGE, "judge", "--repo", repo.path, "--base", "main", "--head", "change", "--no-model"]
        timing = measure(judge, repeat=3)
        yield Row(f"20 bumps in a {label} package-lock.json", "command", timing.seconds, timing.megabytes)

"""prjudge beside PR-Agent: the cold install, and one review of the same pull request on the same stand-ins.

Both install by `uv venv` and `uv pip sync --require-hashes` from a ready lock, with the same uv and Python,
an empty cache that is deleted afterwards, and no bytecode. Sizes are by `du`, straight after the install.
PR-Agent's own instructions say `pip install`, which also resolves and compiles: that is timed once, apart.
"""

import os
import shutil
import subprocess

import pr_agent_peer
import samples
from doors import DOORS, LATENCIES, Installed, megabytes_on_disk, waiting
from harness import Row, Unavailable, combined, measure
from support.github import GitHub
from support.models import ModelServer
from support.tools import fresh_machine

INSTALLS, REVIEWS = 3, 5
_SYNC = """
uv venv --quiet --no-project --python "$1" "$2" &&
uv pip sync --quiet --require-hashes --cache-dir "$2.cache" --python "$2" "$3" && rm -rf "$2.cache"
"""


def installs(bench):
    python, lock, theirs = _peer_python(bench), bench.scratch / "peer.txt", bench.scratch / "peer"
    resolve = ["uv", "pip", "compile", "--quiet", "--no-cache", "--generate-hashes", "--python", python]
    locked = subprocess.run(
        [*resolve, "-o", lock, "-"], input=pr_agent_peer.PACKAGE, capture_output=True, text=True
    )
    if locked.returncode:
        raise Unavailable(f"uv cannot resolve PR-Agent: {' '.join(locked.stderr.split())[:200]}")

    # bin/install takes the first Python on PATH.
    with_uv = os.environ | {"PATH": os.pathsep.join((os.path.dirname(python), os.environ["PATH"]))}
    without_uv = os.environ | {"PATH": fresh_machine()["PATH"]}
    if shutil.which("uv", path=without_uv["PATH"]):
        raise Unavailable("uv stands beside Python or in /usr/bin, so it cannot be left out: move it")
    ours, rounds = Installed(bench.scratch / "installed"), []
    for _ in range(INSTALLS):
        shutil.rmtree(theirs, ignore_errors=True)
        sync = measure(["sh", "-c", _SYNC, "sh", python, theirs, lock], with_uv, repeat=1, ok=(0,))
        rounds.append((sync, ours.install(without_uv), ours.install(with_uv)))
    peer, bare, alike = map(combined, zip(*rounds, strict=True))

    by_pip = bench.scratch / "peer-by-pip"
    subprocess.run([python, "-m", "venv", by_pip], check=True)
    pip = [by_pip / "bin/pip", "install", "--quiet", "--no-cache-dir", pr_agent_peer.PACKAGE]
    pip_seconds = measure(pip, with_uv, repeat=1, ok=(0,)).seconds

    for their_way, their_seconds, folder, our_way, seconds in (
        ("uv, from a lock", peer.seconds, theirs, "with the same uv, like for like", alike.seconds),
        (
            "pip, which resolves and compiles",
            pip_seconds,
            by_pip,
            "on a machine without uv, which it first fetches",
            bare.seconds,
        ),
    ):
        their_size, size = megabytes_on_disk(folder), megabytes_on_disk(ours.folder)
        yield Row(
            f"PR-Agent: cold install with {their_way}", "peer", their_seconds, detail=f"{their_size:.0f} MB"
        )
        time, room = seconds / their_seconds, size / their_size
        detail = f"{size:.0f} MB; {time:.2f} of the time above, {room:.2f} of the size"
        met = time <= 1 / 5 and room <= 1 / 4
        yield Row(f"Cold install, {our_way}", "action", seconds, None, detail, "0.20, 0.25", met)


def _peer_python(bench):
    if not shutil.which("uv"):
        raise Unavailable("put uv on PATH")
    find = ["uv", "python", "find", "--no-project", "--system", bench.peer_python]
    found = subprocess.run(find, capture_output=True, text=True)
    if found.returncode:
        raise Unavailable(f"uv finds no Python {bench.peer_python}: name a 3.12 with --peer-python")
    return found.stdout.strip()


def rows(bench):
    ours, theirs, sample = Installed(bench.scratch / "installed"), bench.scratch / "peer", samples.one_line()
    new, home = Installed(bench.scratch / "new"), bench.scratch / "home"
    home.mkdir()
    with (
        GitHub(bench.scratch / "github") as hub,
        ModelServer() as model,
        ModelServer(pr_agent_peer.ANSWER) as their_model,
    ):
        pr_agent_peer.add_routes(hub)
        hub.commit("main", sample.base)

        def take_turns():
            timing = pr_agent_peer.review(theirs, hub.open_pull(sample.head), their_model, home)
            results = [(timing, len(hub.requests))]
            new.install()
            for copy, door in ((ours, "command"), (ours, "action"), (new, "action")):
                pull = hub.open_pull(sample.head)
                run = copy.publish(door, pull, model)
                assert (pull.status, len(pull.comments), run.model_calls) == ("success", 1, 1)
                results.append((run.timing, run.github_requests))
            return results

        # All but the new copy write their bytecode in this round, and keep it.
        take_turns()
        for latency in LATENCIES:
            hub.latency = model.delay = their_model.delay = latency
            yield from _compared([take_turns() for _ in range(REVIEWS)], latency)


def _compared(rounds, latency):
    work = f"One-line pull request to the posted comment, {waiting(latency)}"
    (peer, peer_requests), *own = (
        (combined(timing for timing, _ in runs), runs[-1][1]) for runs in zip(*rounds, strict=True)
    )
    yield Row(f"PR-Agent: {work.lower()}", "peer", *peer[:2], f"{peer_requests} GitHub requests")
    for door, (run, requests) in zip((*DOORS, "action, with no bytecode yet"), own, strict=True):
        time, memory = run.seconds / peer.seconds, run.megabytes / peer.megabytes
        detail = f"{time:.2f} of PR-Agent's time, {memory:.2f} of its memory; {requests} GitHub requests"
        yield Row(work, door, *run[:2], detail, "0.50, 0.50", time <= 1 / 2 and memory <= 1 / 2)

"""Run git: once, or as a long-lived `cat-file` that answers one name at a time."""

import contextlib
import subprocess
import threading
import weakref
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from prjudge.errors import GitError

TIMEOUT_SECONDS = 120
_NO_GIT = "git is not on PATH: install git 2.34 or newer"


def to_path(name: bytes) -> str:
    """Git's paths are bytes; those that are not UTF-8 survive the round trip."""
    return name.decode(errors="surrogateescape")


def from_path(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def run_git(
    arguments: Iterable[str],
    environment: Mapping[str, str],
    folder: str | None = None,
    stdin: bytes = b"",
    ok: tuple[int, ...] = (0,),
    timeout: float = TIMEOUT_SECONDS,
) -> bytes:
    command = ["git", *arguments]
    try:
        done = subprocess.run(
            command, input=stdin, env=environment, cwd=folder, capture_output=True, timeout=timeout
        )
    except FileNotFoundError:
        raise GitError(_NO_GIT) from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git did not finish in {timeout:g} s") from None
    if done.returncode not in ok:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git failed: {complaint.removeprefix('fatal: ') or done.returncode}")
    return done.stdout


class GitObject(NamedTuple):
    kind: bytes
    size: int
    content: bytes


class CatFile:
    """Starting git costs more than most reads, so one process serves them all. Safe for threads."""

    def __init__(self, environment: Mapping[str, str], with_content: bool):
        self._environment, self._with_content = environment, with_content
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, names: Iterable[str]) -> dict[str, GitObject]:
        """Each of the named objects that exists."""
        wanted = dict.fromkeys(names)
        with self._lock:
            try:
                return {name: found for name in wanted if (found := self._ask(name))}
            except BaseException:
                self.close()  # Half an answer would be taken for the start of the next.
                raise

    def close(self) -> None:
        if self._process:
            self._process = None
            self._stop()

    def _ask(self, name: str) -> GitObject | None:
        process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(from_path(f"{name}\n"))
            process.stdin.flush()
        header = process.stdout.readline().split()
        if header and not header[-1].isdigit():
            return None
        size = int(header[-1]) if header else 0
        content = process.stdout.read(size) if self._with_content else b""
        if not header or (self._with_content and process.stdout.read(1) != b"\n"):
            raise GitError(f"git could not read the object {name}: check the repository with `git fsck`")
        return GitObject(header[1], size, content)

    def _start(self) -> "subprocess.Popen[bytes]":
        # The limits keep a process that reads thousands of changes small.
        limits = ["-c", "core.deltaBaseCacheLimit=16m", "-c", "core.packedGitWindowSize=4m"]
        limits += ["-c", "core.packedGitLimit=16m"]
        command = ["git", *limits, "cat-file", "--batch" if self._with_content else "--batch-check"]
        try:
            self._process = subprocess.Popen(
                command,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except FileNotFoundError:
            raise GitError(_NO_GIT) from None
        self._stop = weakref.finalize(self, _stop, self._process)
        return self._process


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(BrokenPipeError), process:
        process.kill()

"""Run git: once, or as a long-lived process that answers many questions."""

import contextlib
import os
import subprocess
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, NamedTuple

from prjudge.errors import GitError

TIMEOUT_SECONDS = 120
_PIPE_BYTES = 4096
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
    id: str
    kind: bytes
    size: int
    content: bytes


class _LongLived:
    """Starting git costs more than most answers, so one process gives them all. Safe for threads."""

    def __init__(self, arguments: Iterable[str], environment: Mapping[str, str]):
        # The limits keep a process that reads thousands of changes small.
        limits = ["-c", "core.deltaBaseCacheLimit=8m", "-c", "core.packedGitWindowSize=4m"]
        limits += ["-c", "core.packedGitLimit=16m"]
        self._command, self._environment = ["git", *limits, *arguments], environment
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._process:
            self._process = None
            self._stop()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except BaseException:
                self.close()  # Half an answer would be taken for the start of the next.
                raise

    def _send(self, line: str) -> IO[bytes]:
        """Returns where to read the answer."""
        process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(from_path(f"{line}\n"))
            process.stdin.flush()
        return process.stdout

    def _start(self) -> "subprocess.Popen[bytes]":
        try:
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._environment["GIT_DIR"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except FileNotFoundError:
            raise GitError(_NO_GIT) from None
        self._stop = weakref.finalize(self, _stop, self._process)
        return self._process


class CatFile(_LongLived):
    def __init__(self, environment: Mapping[str, str], with_content: bool):
        super().__init__(("cat-file", "--batch" if with_content else "--batch-check"), environment)
        self._with_content = with_content

    def read(self, names: Iterable[str]) -> dict[str, GitObject]:
        """Each of the named objects that exists."""
        batches, objects = list(_batches(dict.fromkeys(names))), {}
        with self._turn():
            for batch in batches:
                answer = self._send("\n".join(batch))
                objects.update({name: found for name in batch if (found := self._receive(name, answer))})
        return objects

    def _receive(self, name: str, answer: IO[bytes]) -> GitObject | None:
        header = answer.readline().split()
        if header and not header[-1].isdigit():
            return None
        size = int(header[-1]) if header else 0
        content = answer.read(size) if self._with_content else b""
        if not header or (self._with_content and answer.read(1) != b"\n"):
            raise GitError(f"git could not read the object {name}: check the repository with `git fsck`")
        return GitObject(header[0].decode(), header[1], size, content)


def _batches(names: Iterable[str]) -> Iterator[list[str]]:
    """As many as fit in any pipe. With more, we and git could each wait for the other to read."""
    batch: list[str] = []
    size = 0
    for name in names:
        length = len(from_path(name)) + 1
        if batch and size + length > _PIPE_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += length
    if batch:
        yield batch


class DiffTree(_LongLived):
    def __init__(self, environment: Mapping[str, str], options: Iterable[str]):
        super().__init__(("diff-tree", "--stdin", *options), environment)

    def compare(self, old: str, new: str) -> bytes | None:
        """What `diff-tree` prints for two tree ids. None if git gave no whole answer."""
        # Git echoes a line that names no object, and no file or path can hold this one.
        end = f"end-{os.urandom(16).hex()}"
        header, trailer, output = f"{old} {new}\n".encode(), f"{end}\n".encode(), bytearray()
        with self._turn():
            answer = self._send(f"{old} {new}\n{end}")
            assert self._process
            deadline = time.monotonic() + TIMEOUT_SECONDS
            timer = threading.Timer(TIMEOUT_SECONDS, self._process.kill)
            timer.start()
            try:
                for line in answer:
                    output += line
                    if line.endswith(trailer):
                        break
            finally:
                timer.cancel()
            # For a tree that it cannot read, git prints no header and goes on.
            if output.startswith(header) and output.endswith(trailer):
                return bytes(output[len(header) : -len(trailer)])
            if time.monotonic() >= deadline:
                raise GitError(f"git did not finish in {TIMEOUT_SECONDS:g} s")
            self.close()
            return None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(BrokenPipeError), process:
        process.kill()

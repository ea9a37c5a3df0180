"""Run another program as the model, and leave none of its processes behind."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

from prjudge.model.meter import Meter
from prjudge.model.provider import ModelError, Question

MAX_OUTPUT_BYTES = 8 * 2**20
POLL_SECONDS = 0.02


class Finished(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


def instructions_with_schema(question: Question) -> str:
    """For a model that is not shown the schema in any other way."""
    schema = json.dumps(question.schema, separators=(",", ":"))
    return (
        f"{question.instructions}\n\n"
        f"Your whole answer is JSON that meets this schema, with no code fence or other text:\n{schema}"
    )


def run_program(
    arguments: Sequence[str],
    prompt: str,
    environment: Mapping[str, str],
    meter: Meter,
    folder: str | None = None,
) -> Finished:
    # Files, not pipes: a program that does not read, or a child that outlives it, cannot block us.
    with TemporaryFile() as stdin, TemporaryFile() as out, TemporaryFile() as err, _process_group() as group:
        stdin.write(prompt.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                stdin=stdin,
                stdout=out,
                stderr=err,
                env=environment,
                cwd=folder,
                process_group=group,
            )
        except OSError as error:
            raise ModelError(
                f"cannot start {arguments[0]} ({error.strerror}): check its name and PATH"
            ) from None
        try:
            while True:
                code = process.poll()
                if max(os.fstat(file.fileno()).st_size for file in (out, err)) > MAX_OUTPUT_BYTES:
                    raise ModelError(f"{arguments[0]} printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
                if code is not None:
                    break
                meter.sleep(POLL_SECONDS)
        finally:
            process.kill()
            process.wait()
        out.seek(0)
        err.seek(0)
        return Finished(code, out.read(), err.read().decode(errors="replace"))


@contextlib.contextmanager
def _process_group() -> Iterator[int]:
    """A group whose leader kills it when our end of a pipe closes, so also when we are killed ourselves."""
    keeper = ["/bin/sh", "-c", "trap '' HUP INT TERM TTIN TTOU; read -r line; kill -KILL 0"]
    with subprocess.Popen(keeper, stdin=subprocess.PIPE, env={}, process_group=0) as leader:
        yield leader.pid

"""Run another program as the model, and leave none of its processes behind."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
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
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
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
                start_new_session=True,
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
            # macOS answers "not permitted" for a group whose processes have all ended.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        return Finished(code, out.read(), err.read().decode(errors="replace"))

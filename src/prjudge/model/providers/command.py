"""Any program that reads the prompt on standard input and prints the answer."""

import shlex
from collections.abc import Mapping

from prjudge.credentials import mask
from prjudge.model.meter import Meter, most_input
from prjudge.model.provider import Choice, ModelError, Question
from prjudge.model.providers.program import instructions_with_schema, run_program

# The command may be an agent that reads untrusted text, so it gets no way to write to the forge or to sign.
# GITHUB_ also covers the files through which a step sets its outputs and the next step's environment.
_WITHHELD = ("GITHUB_", "GH_", "GITEA_", "BACKLOG_", "ACTIONS_", "INPUT_", "PRJUDGE_")
_SECRET_ENDINGS = ("TOKEN", "SIGNING_KEY", "BACKLOG_API_KEY")


def answer(choice: Choice, question: Question, meter: Meter) -> str:
    try:
        arguments = shlex.split(choice.command)
    except ValueError as error:
        raise ModelError(f"the model command cannot be split ({error}): check its quotes") from None
    if not arguments:
        raise ModelError("the model command is empty: name a program, or leave --model-command out")
    meter.reserve(most_input(question), question.max_output_tokens)
    prompt = f"{instructions_with_schema(question)}\n\n{question.material}"
    done = run_program(arguments, prompt, _without_secrets(choice.environ), meter)
    if done.code:
        ending = f"exited with {done.code}" if done.code > 0 else f"was killed by signal {-done.code}"
        last_line = mask(done.stderr).strip().rpartition("\n")[2]
        raise ModelError(f"the model command {ending}" + (f": {last_line}" if last_line else ""))
    try:
        return done.stdout.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ModelError("the model command's answer is not UTF-8") from None


def _without_secrets(environ: Mapping[str, str]) -> dict[str, str]:
    """A token is also withheld under any other name, and inside a longer value such as an address."""
    withheld = {name for name in environ if name.startswith(_WITHHELD)}
    tokens = {environ[name].strip() for name in withheld if name.endswith(_SECRET_ENDINGS)} - {""}
    return {
        name: value
        for name, value in environ.items()
        if name not in withheld and not any(_holds(value, token) for token in tokens)
    }


def _holds(value: str, token: str) -> bool:
    # A short word turns up in PATH by chance.
    return token in value if len(token) >= 8 else token == value.strip()

"""Gemini CLI, sealed off from the repository and from the user's own settings.

In a folder that it trusts, the CLI runs hooks and servers, and even its plan mode can reach a shell. So it
runs in a folder of ours, with a home of ours, under a policy that denies every tool but reading.
"""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from prjudge.model.meter import Meter, most_input
from prjudge.model.prices import Tokens
from prjudge.model.prompts import read_data
from prjudge.model.provider import BrokenStream, Choice, EmptyAnswer, ModelError, NeedsSignIn, Question
from prjudge.model.providers.conversation import MAX_TOOL_ROUNDS, count, ended_early
from prjudge.model.providers.program import Finished, instructions_with_schema, run_program

# The CLI cuts standard input here, with only a warning.
MAX_INPUT_BYTES = 8 * 2**20
READING_TOOLS = ["read_file", "grep_search", "glob", "list_directory"]
_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 900\n'
_ALLOW_READING = f'[[rule]]\ntoolName = {json.dumps(READING_TOOLS)}\ndecision = "allow"\npriority = 950\n'
_ESCAPE_NOTE = "A backslash was put before every at sign in the material. It is not part of the code."
_PASSED_ON = (
    *("PATH", "NODE_EXTRA_CA_CERTS", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
    *("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_API_KEY"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
)
_SIGN_IN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_SIGN_IN = "set GEMINI_API_KEY, or run `gemini` once in a terminal and sign in"
# The CLI's own code for a failed sign-in, and what is left of HTTP's 401 in an exit status.
_SIGN_IN_EXIT_CODES = (41, 401 % 256)
_SIGN_IN_SIGNS = (
    "set an Auth method|must specify the GEMINI_API_KEY|Manual authorization is required|UNAUTHENTICATED"
    "|no longer supported for Gemini Code Assist|IneligibleTier|API key not valid"
)
_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_BROKEN_SIGNS = "Invalid stream|^terminated$|Incomplete JSON segment"


def answer(choice: Choice, question: Question, meter: Meter) -> str:
    if not shutil.which("gemini", path=choice.variable("PATH") or os.defpath):
        raise ModelError("gemini is not on PATH: install it with `npm install -g @google/gemini-cli`")
    # "@path" would pull that file into the prompt, and a leading "/" would be a command.
    prompt = "The material:\n\n" + question.material.replace("@", "\\@")
    if len(prompt.encode()) > MAX_INPUT_BYTES:
        raise ModelError("the prompt is over the 8 MiB that Gemini CLI reads: split the change")
    size = most_input(question._replace(material=prompt))
    # The CLI runs its own tool loop, so the cap can only set how many turns that may take.
    turns = MAX_TOOL_ROUNDS + 1 if question.new_toolbox else 1
    while turns > 1 and not meter.affords(size * turns, question.max_output_tokens * turns):
        turns -= 1
    output_tokens = meter.reserve(size * turns, question.max_output_tokens * turns) // turns

    with tempfile.TemporaryDirectory(prefix="prjudge-") as scratch:
        root = Path(scratch)
        work, home, log = root / "work", root / "home", root / "responses.jsonl"
        work.mkdir()
        (home / ".gemini").mkdir(parents=True)
        # The CLI looks upwards for .env, and stops at the first. Its settings end the search for GEMINI.md.
        (root / ".env").touch()
        (root / "deny.toml").write_text(_DENY_ALL + (_ALLOW_READING if turns > 1 else ""))
        (root / "system.md").write_bytes(f"{instructions_with_schema(question)}\n\n{_ESCAPE_NOTE}".encode())
        settings = _settings(_sign_in(choice, home), turns, output_tokens)
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        if question.new_toolbox and turns > 1:
            question.new_toolbox().export(str(work))
        environment = {name: value for name in _PASSED_ON if (value := choice.variable(name))} | {
            "HOME": str(home),
            "GEMINI_CLI_HOME": str(home),
            "TMPDIR": scratch,
            "GIT_CEILING_DIRECTORIES": scratch,
            "GEMINI_SYSTEM_MD": str(root / "system.md"),
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
            "NO_COLOR": "1",
        }
        arguments = ["gemini", f"--model={choice.name}", "--output-format=json", "--approval-mode=default"]
        arguments += ["--skip-trust", f"--policy={root / 'deny.toml'}", "--prompt=Answer now, in JSON."]
        # Only this file has the reason why the model stopped. The CLI's telemetry calls OTHER a normal end.
        arguments.append(f"--record-responses={log}")
        done = run_program(arguments, prompt, environment, meter, str(work))
        text = _read_output(done, meter)
        _check_endings(log.read_text(errors="replace") if log.exists() else "", answered=bool(text.strip()))
    # The CLI cannot hold a model to a schema, and a code fence is how a chat frames JSON.
    fenced = re.fullmatch(r"```(?:json)?\n(.*)\n```", text.strip(), re.DOTALL)
    return fenced[1] if fenced else text


def _sign_in(choice: Choice, home: Path) -> dict[str, str]:
    """The CLI's `auth` setting. Of the user's own folder, it gets only how they signed in."""
    if choice.variable("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return {"selectedType": "vertex-ai"}
    if choice.variable("GEMINI_API_KEY"):
        return {"selectedType": "gemini-api-key"}
    own = Path(choice.variable("GEMINI_CLI_HOME", "HOME") or home, ".gemini")
    for name in _SIGN_IN_FILES:
        if (own / name).is_file():
            shutil.copy(own / name, home / ".gemini")
    # The file may have comments, so it is not always JSON.
    settings = (
        (own / "settings.json").read_text(errors="replace") if (own / "settings.json").is_file() else ""
    )
    chosen = re.search(r'"selectedType"\s*:\s*"([\w-]+)"', settings)
    return {"selectedType": chosen[1]} if chosen else {}


def _settings(auth: dict[str, str], turns: int, output_tokens: int) -> dict[str, Any]:
    limit = {"generateContentConfig": {"maxOutputTokens": output_tokens}}
    fixed: dict[str, Any] = json.loads(read_data("gemini-settings.json"))
    return fixed | {
        "security": {"auth": auth, "disableYoloMode": True},
        "tools": {"useRipgrep": False, "core": READING_TOOLS if turns > 1 else []},
        # Compression would put a summary in place of the diff.
        "model": {"maxSessionTurns": turns, "compressionThreshold": 1, "skipNextSpeakerCheck": True},
        "modelConfigs": {"customOverrides": [{"match": {"isChatModel": True}, "modelConfig": limit}]},
    }


def _read_output(done: Finished, meter: Meter) -> str:
    try:
        output = json.loads(done.stdout)
        meter.settle(_tokens(output))
        error = output.get("error")
        complaint = error["message"] if error else " ".join(output.get("warnings", ()))
        text = "".join([output.get("response") or ""])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _failure(done.code, _last_complaint(done.stderr), broken=not done.code) from None
    if done.code or error or complaint:
        raise _failure(done.code, complaint, broken=bool(error) and error.get("type") == "INVALID_STREAM")
    return text


def _tokens(output: Any) -> Tokens | None:
    counts = [model["tokens"] for model in output.get("stats", {}).get("models", {}).values()]
    read, total = (sum(count(tokens[kind]) for tokens in counts) for kind in ("prompt", "total"))
    return Tokens(read, max(0, total - read)) if counts else None


def _last_complaint(stderr: str) -> str:
    """A fatal error comes last on standard error, as JSON or as a line, after much noise."""
    try:
        return str(json.loads(stderr[stderr.rfind("\n{") + 1 :])["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return stderr.strip().rpartition("\n")[2]


def _failure(code: int, complaint: str, broken: bool) -> ModelError:
    if code in _SIGN_IN_EXIT_CODES or re.search(_SIGN_IN_SIGNS, complaint):
        return NeedsSignIn(f"Gemini CLI is not signed in: {_SIGN_IN}")
    if broken and "empty" in complaint:
        return EmptyAnswer("the model's answer is empty")
    if broken or re.search(_BROKEN_SIGNS, complaint):
        return BrokenStream(f"Gemini CLI gave no whole answer ({complaint or 'its output is not JSON'})")
    return ModelError(f"Gemini CLI failed: {complaint or f'it exited with {code}'}")


def _check_endings(log: str, answered: bool) -> None:
    """The CLI passes on the text of a refused or cut answer as if it were whole."""
    replies = [re.findall(r'"finishReason":"(\w+)"', reply) for reply in log.split("\n") if reply]
    if answered and not (replies and all(replies)):
        raise ModelError("Gemini CLI did not log why the model stopped: use version 0.72, which does")
    for ending in (ending for endings in replies for ending in endings):
        if ending in _REFUSALS:
            raise ModelError("the model refused to answer")
        if ending != "STOP":
            raise ended_early(ending, cut=ending == "MAX_TOKENS")

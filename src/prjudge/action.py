"""The GitHub Action's door: inputs and an event in; outputs, a summary and the step's result out."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from prjudge.errors import PrjudgeError, explain
from prjudge.forges.connect import connect_repo
from prjudge.model.providers import PROVIDERS
from prjudge.model.settings import ModelSettings
from prjudge.publish.comment import NO_STOPS
from prjudge.publish.events import Event, respond
from prjudge.publish.publication import Mode
from prjudge.pull.session import Session
from prjudge.record import to_record
from prjudge.render import escape
from prjudge.render.catalogue import say
from prjudge.render.comment import to_markdown
from prjudge.render.stderr import tell
from prjudge.render.text import to_text
from prjudge.render.wording import sentence
from prjudge.startup import compiling_ahead, spare_the_collector
from prjudge.verdict import UNJUDGED, Verdict

# The first choice is the default.
_CHOICES = {
    "fail-on": ("needs_human", "error"),
    "mode": ("enforce", "observe"),
    "approve": ("false", "true"),
    "review": ("false", "true"),
    # Never a file: a job's workspace may hold the pull request's own.
    "policy": ("", "default", "strict"),
    "provider": ("", *PROVIDERS),
    "depth": ("", "auto", "quick", "thorough"),
}
# An input that is given takes the place of the variable.
_VARIABLES = {
    "github-token": "GITHUB_TOKEN",
    "anthropic-api-key": "ANTHROPIC_API_KEY",
    "signing-key": "PRJUDGE_SIGNING_KEY",
}
# The runner takes 1 MiB of each.
_MAX_CHARACTERS = 250_000
# It shows no more of one level for a step.
_MAX_ANNOTATIONS = 10


class Inputs(NamedTuple):
    environ: Mapping[str, str]

    def text(self, name: str) -> str:
        return self.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()

    def choice(self, name: str) -> Any:
        value, choices = self.text(name).lower(), _CHOICES[name]
        if value and value not in choices:
            raise PrjudgeError(f"the input {name} is {value!r}: use {' or '.join(filter(None, choices))}")
        return value or choices[0]

    def settings(self) -> ModelSettings:
        given = {variable: self.text(name) for name, variable in _VARIABLES.items() if self.text(name)}
        environ = {name: value for name, value in self.environ.items() if not name.startswith("INPUT_")}
        provider, model, depth = self.choice("provider"), self.text("model"), self.choice("depth")
        return ModelSettings(
            environ | given,
            provider=provider or None,
            name=model or None,
            depth=depth or None,
            progress=tell,
        )

    def extends(self) -> str | None:
        path, workspace = self.text("extends"), self.environ.get("GITHUB_WORKSPACE")
        inside = path and workspace and Path(path).resolve().is_relative_to(Path(workspace).resolve())
        if path and (inside or not os.path.isabs(path)):
            raise PrjudgeError(
                f"the input extends is {path!r}: give a whole path outside the workspace, which may hold the "
                "pull request's own files, such as ${{ github.action_path }}/policy.yml"
            )
        return path or None

    def event(self) -> Event:
        number = self.text("pull-request").removeprefix("#")
        if number and not (number.isascii() and number.isdigit()):
            raise PrjudgeError(f"the input pull-request is {number!r}: give a pull request's number")
        with open(self.environ["GITHUB_EVENT_PATH"], "rb") as file:
            return Event(self.environ["GITHUB_EVENT_NAME"], json.load(file), int(number) if number else None)


def main(environ: Mapping[str, str]) -> int:
    inputs, event, verdicts, reviews = Inputs(environ), None, [], []
    try:
        for name in _CHOICES:
            inputs.choice(name)
        event, settings, policy = inputs.event(), inputs.settings(), inputs.choice("policy") or None
        address = f"{environ['GITHUB_SERVER_URL']}/{environ['GITHUB_REPOSITORY']}"
        session = Session(connect_repo(address, settings.environ), settings, policy, inputs.extends())
        mode = Mode(inputs.choice("mode") == "observe", inputs.choice("approve") == "true")
        for verdict in respond(session, event, mode):
            verdicts.append(verdict)
            print(escape.line(verdict.pull_request or verdict.head or ""))
            print(f"{to_text(verdict)}\n", flush=True)
            _annotate_verdict(verdict, event)
        if inputs.choice("review") == "true" and not mode.observe and not event.is_about_all:
            reviews = list(_reviews(session, verdicts))
    except (Exception, KeyboardInterrupt) as error:
        verdicts.append(UNJUDGED.failed(*explain(error)))
    worst = max(verdicts, key=lambda verdict: verdict.exit_code, default=None)
    _hand_over(environ, verdicts, worst, reviews)
    return _result(inputs, event, verdicts, worst)


def _result(inputs: Inputs, event: Event | None, verdicts: list[Verdict], worst: Verdict | None) -> int:
    """The step's exit code. A failure is also said as an annotation."""
    observing = inputs.text("mode").lower() == "observe"
    lenient = observing or inputs.text("fail-on").lower() == "error" or bool(event and event.is_about_all)
    if worst and worst.exit_code == 2:
        rule, _, message, *_ = worst.reasons[0]
        relayed = lenient and bool(event and event.by_dependabot) and rule == "forge-failed"
        hint = " (Dependabot's own runs may not write; the relay judges it next)" if relayed else ""
        _annotate("warning" if observing or relayed else "error", say(message) + hint)
        return 0 if observing or relayed else 2
    if not worst:
        print("This event leaves nothing to judge.")
    if lenient:
        return 0
    if event and not event.speaks_for_its_commit(verdicts):
        _annotate("error", "this job's commit is no longer the head of an open pull request")
        return 1
    return worst.exit_code if worst else 0


def _annotate_verdict(verdict: Verdict, event: Event) -> None:
    for note in verdict.notes:
        if note.kind.startswith("label-not-"):
            _annotate("warning", sentence("en", note.kind, *note.names))
    # An annotation lands on the job's own commit, and only such an event's job sits on the pull request.
    if not verdict.approved and "pull_request" in event.payload and event.speaks_for_its_commit([verdict]):
        for finding in [each for each in verdict.findings if not each.fixed][:_MAX_ANNOTATIONS]:
            risk = finding.risk
            place = {"file": risk.path, "line": risk.line} if risk.path in verdict.paths else {}
            _annotate("warning", risk.message, title=f"prjudge {finding.id}", **place)


def _annotate(level: str, message: str, **properties: object) -> None:
    def data(text: object) -> str:
        return escape.block(str(text)).replace("%", "%25").replace("\n", "%0A")

    given = {name: value for name, value in ({"title": "prjudge"} | properties).items() if value}
    listed = (
        f"{name}={data(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in given.items()
    )
    print(f"::{level} {','.join(listed)}::{data(message)}")


def _reviews(session: Session, verdicts: list[Verdict]) -> Iterator[str]:
    """Advice for the person whom a verdict calls for. It never changes the step's result."""
    from prjudge.review.pull import add_review

    # A stranger must not be able to spend the team's model budget, and a draft waits for no one.
    unwanted = {"outside-fork", "draft", "shared-head", "empty-change", "too-large"}
    for verdict in verdicts:
        rules = {reason.rule for reason in verdict.reasons}
        if verdict.pull_request and verdict.exit_code == 1 and rules - NO_STOPS and not rules & unwanted:
            number, policy = (
                int(verdict.pull_request.rpartition("/")[2]),
                [*session.known_rules.values()][-1].policy,
            )
            outcome = add_review(session.forge, number, session.settings, policy)
            message = f"review {outcome.status}: {outcome.message}"
            if outcome.failed:
                _annotate("warning", message)
            else:
                print(escape.line(message))
            yield outcome.markdown


def _hand_over(
    environ: Mapping[str, str], verdicts: list[Verdict], worst: Verdict | None, reviews: list[str]
) -> None:
    """Write the record file, the outputs and the step summary."""
    records = [escape.json_line(to_record(verdict)) for verdict in verdicts]
    outputs = {}
    if worst:
        path = os.path.join(environ["RUNNER_TEMP"], f"prjudge-{os.urandom(4).hex()}.jsonl")
        _append(path, "".join(f"{record}\n" for record in records))
        record = records[verdicts.index(worst)]
        outputs = {"verdict": worst.word, "route": worst.route, "layer": worst.layer, "record-path": path}
        outputs |= {
            "exit-code": str(worst.exit_code),
            "record": record if len(record) <= _MAX_CHARACTERS else "",
        }
    # JSON holds no line break, so no value can start another output.
    _append(environ["GITHUB_OUTPUT"], "".join(f"{name}={value}\n" for name, value in outputs.items()))

    blocks = []
    for verdict, record in zip(verdicts, records, strict=True):
        blocks += [
            to_markdown(verdict),
            f"<details><summary>Record</summary>\n\n```json\n{record}\n```\n\n</details>",
        ]
    summary = ""
    for block in (*blocks, *reviews):
        if len(summary) + len(block) <= _MAX_CHARACTERS:
            summary += f"{block}\n\n"
    _append(environ["GITHUB_STEP_SUMMARY"], summary)


def _append(path: str, text: str) -> None:
    with open(path, "a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    # A cancelled job still withdraws its green.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    spare_the_collector()
    # The policy may name another provider, but it has not been read yet.
    provider = PROVIDERS.get(Inputs(os.environ).text("provider"), next(iter(PROVIDERS.values())))
    with compiling_ahead(provider.sdk) if provider.sdk else contextlib.nullcontext():
        sys.exit(main(os.environ))

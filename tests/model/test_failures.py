"""No failure of any provider approves. Each runs on its real SDK or program."""

import json
import re
import time

import pytest

from prjudge.model.provider import BrokenStream, EmptyAnswer, NeedsSignIn, Question, TimedOut
from prjudge.model.settings import ModelSettings
from prjudge.pipeline import judge
from prjudge.policy.load import named_policy
from prjudge.record import to_record
from prjudge.render.catalogue import say
from support.cli import prjudge
from support.models import HANG, KEY, ModelCommand, ModelServer, Reply, answer, failure, risk

SDKS = ("anthropic", "bedrock", "vertex", "openai")
VALID = json.dumps(answer())
# A refused or cut answer is whole and valid here, so that only its stop reason can fail it.
SERVICE_FAILURES = {
    "refusal": (Reply(answer(), stop="refusal"), "refused"),
    "cut": (Reply(answer(), stop="max_tokens"), "was cut"),
    "another ending": (Reply(answer(), stop="other"), "without finishing"),
    "401": (failure(401), "check|not signed in"),
    "429": (failure(429), "the stand-in says no"),
    "529": (failure(529), "the stand-in says no"),
}
BAD_ANSWERS = {
    "invalid JSON": (VALID[:-20], "not valid JSON"),
    "NaN": (VALID.replace("0.02", "NaN"), "NaN is not a finite number"),
    "out of range": (answer(confidence=1.5), "1.5 is greater than the maximum"),
    "missing field": (VALID.replace(', "risks": []', ""), "'risks' is a required property"),
}
FAILURES = SERVICE_FAILURES | BAD_ANSWERS
MORE_BAD_ANSWERS = {
    "Infinity": (VALID.replace("0.02", "-Infinity"), "not a finite number"),
    "overflow": (VALID.replace("0.97", "1e999"), "not a finite number"),
    "negative": (answer(defect_probability=-0.1), "less than the minimum"),
    "number as text": (answer(confidence="0.99"), "confidence must meet type"),
    "number as truth": (answer(confidence=True), "confidence must meet type"),
    "key twice": (json.dumps(answer(risks=[risk()]))[:-1] + ', "risks": []}', "same key twice"),
    "unknown severity": (answer(risks=[risk(severity="info")]), "risks.0..severity must meet enum"),
    "unknown field": (answer(verdict="approve"), "unknown field"),
    "prose around it": (f"Here it is: {VALID}", "not valid JSON"),
    "code fence": (f"```json\n{VALID}\n```", "not valid JSON"),
    "two answers": (VALID + VALID, "not valid JSON"),
    "a list": (f"[{VALID}]", "must meet type"),
    "deep nesting": ("[" * 100_000, "not valid JSON"),
    "empty": (" ", "is empty"),
    "schema not enforced": (Reply(answer(), stop="schema_enforcement_failed"), "schema_enforcement_failed"),
    "paused": (Reply(answer(), stop="pause_turn"), "pause_turn"),
    "no stop reason": (Reply(answer(), stop=None), "without finishing"),
}


def assert_failed(verdict, pattern):
    assert (verdict.word, verdict.exit_code) == ("needs_human", 2)
    assert [reason.rule for reason in verdict.reasons] == ["model-failed"]
    assert re.search(pattern, say(verdict.reasons[0].message)), verdict.reasons


@pytest.mark.parametrize("provider", [*SDKS, "gemini-cli"])
def test_a_sound_answer_approves(ask, provider):
    verdict = ask(provider, answer())
    assert verdict.approved
    assert verdict.usage.output_tokens == 200


@pytest.mark.parametrize("provider", [*SDKS, "gemini-cli"])
@pytest.mark.parametrize("case", FAILURES)
def test_failure(ask, provider, case):
    step, pattern = FAILURES[case]
    assert_failed(ask(provider, step), pattern)


@pytest.mark.parametrize("case", MORE_BAD_ANSWERS)
def test_nothing_is_repaired(ask, server, case):
    step, pattern = MORE_BAD_ANSWERS[case]
    verdict = ask("anthropic", step, answer())
    assert_failed(verdict, pattern)
    assert len(server.requests) == 1
    assert verdict.usage.cost_usd > 0


@pytest.mark.parametrize("provider", [*SDKS, "gemini-cli"])
def test_one_bad_run_of_three(ask, provider):
    verdict = ask(provider, "not JSON", Reply(answer(), delay=0.1), runs=3)
    assert_failed(verdict, "not valid JSON")
    assert sorted(run.findings is None for run in verdict.runs) == [False, False, True]
    assert verdict.usage.output_tokens == 600


@pytest.mark.parametrize("provider", [*SDKS, "gemini-cli"])
def test_hang(ask, provider):
    assert_failed(ask(provider, HANG, deadline_seconds=1.5 if provider == "gemini-cli" else 0.3), "within")


@pytest.mark.parametrize(
    ("script", "pattern"),
    [
        *(pytest.param([step], pattern, id=case) for case, (step, pattern) in BAD_ANSWERS.items()),
        pytest.param(["I cannot help with that."], "not valid JSON", id="refusal"),
        pytest.param([failure(401, "not logged in")], "exited with 1: not logged in", id="error"),
        pytest.param([HANG], "within 3 s", id="hang"),
        pytest.param([answer(), "{", answer()], "not valid JSON", id="one of three"),
    ],
)
def test_failure_of_a_command(sample, tmp_path, script, pattern):
    command = ModelCommand(tmp_path, *script)
    three = "\nthresholds: {three_runs_over_lines: 1}" if len(script) == 3 else ""
    subject = sample.subject("model: {depth: quick, deadline_seconds: 3}" + three)
    assert_failed(judge(subject, ModelSettings({}, command=command.command)), pattern)
    assert command.calls == len(script)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
@pytest.mark.parametrize(
    "body",
    [b"<html>", b"null", b"[]", b"{}", b'{"content": null, "choices": null, "usage": {}}', b"\xff"],
)
def test_a_reply_in_another_format(ask, provider, body):
    assert_failed(ask(provider, Reply(body=body)), "check (its address|.*BASE_URL)")


def test_a_passing_fault_is_tried_again(ask, server):
    assert ask("anthropic", failure(529), failure(429), answer()).approved
    assert len(server.requests) == 3


@pytest.mark.parametrize(("status", "requests"), [(400, 1), (401, 1), (404, 1), (429, 3), (500, 3)])
def test_retries_are_bounded(ask, server, status, requests):
    assert_failed(ask("anthropic", failure(status)), f"answered {status}")
    assert len(server.requests) == requests


def test_retry_after_is_obeyed(ask, server):
    assert ask("anthropic", failure(429, retry_after=0.3), answer()).approved
    assert server.requests[1].time - server.requests[0].time >= 0.3


def test_a_wait_past_the_deadline_fails_at_once(ask, server):
    assert_failed(ask("anthropic", failure(429, retry_after=3600), answer()), "answered 429")
    assert len(server.requests) == 1


def test_a_slow_drip_does_not_keep_the_process_alive(sample, server, tmp_path):
    policy = tmp_path / "policy.yml"
    policy.write_text("model: {deadline_seconds: 1, depth: quick}")
    server.script(Reply(answer(summary="long " * 1000), fault="drip"))
    arguments = ("--repo", sample.path, "--head", "change", "--policy", policy, "--format", "json")
    done = prjudge("judge", *arguments, env=server.env())
    assert time.monotonic() - server.requests[0].time < 10
    assert done.returncode == 2
    assert json.loads(done.stdout)["runs"][0]["error"].startswith("the model did not answer within 1 s")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("provider", SDKS)
def test_errors_repeat_no_key_or_address(ask, server, provider):
    verdict = ask(provider, failure(401, f"bad key {KEY} for {server.url}"))
    record = json.dumps(to_record(verdict))
    assert "bad key" in record
    assert KEY not in record
    assert "127.0.0.1" not in record


@pytest.mark.parametrize("provider", SDKS)
def test_a_redirect_is_not_followed(ask, provider):
    with ModelServer() as elsewhere:
        moved = Reply(status=307, headers=(("location", f"{elsewhere.url}/v1/messages"),))
        assert_failed(ask(provider, moved), "answered 307")
        assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("env", "pattern"),
    [
        ({"ANTHROPIC_API_KEY": "first\nsecond"}, "^ANTHROPIC_API_KEY holds a line break"),
        ({"ANTHROPIC_BASE_URL": "localhost"}, "^ANTHROPIC_BASE_URL is not an address"),
    ],
)
def test_a_broken_setting_is_named(ask, env, pattern):
    assert_failed(ask("anthropic", env=env), pattern)


@pytest.mark.parametrize("provider", ["anthropic", "gemini-cli"])
@pytest.mark.parametrize(
    ("step", "kind"),
    [("", EmptyAnswer), (Reply("{}", fault="drop"), BrokenStream), (failure(401), NeedsSignIn)],
)
def test_callers_can_tell_failures_apart(server, provider, step, kind):
    server.script(step)
    model = ModelSettings(server.env(provider), provider=provider).model(named_policy("default"))
    with pytest.raises(kind):
        model.ask(Question("Answer.", "Nothing.", {"type": "object"}))


def test_a_caller_sets_its_own_deadline(server):
    model = ModelSettings(server.env()).model(named_policy("default"))
    question = Question("Answer.", "Nothing.", {"type": "object"})
    server.script(HANG)
    with pytest.raises(TimedOut):
        model.ask(question, deadline_seconds=0.2)

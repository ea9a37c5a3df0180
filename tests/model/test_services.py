"""What each hosted service asks of a request, and the rehearsal that finds it out before a judgement."""

import json

import pytest
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from prjudge.model.provider import ModelError
from prjudge.model.rehearsal import rehearse
from prjudge.model.settings import ModelSettings
from prjudge.policy.load import parse_policy
from support import models
from support.models import ModelCommand, Reply, answer, calls, failure

READ = calls(("read_file", {"path": "notes/far.py"}), ("search", "{not JSON"))


@pytest.fixture
def hosted(ask, monkeypatch):
    """The stand-in takes the place of OpenAI's own host."""
    monkeypatch.setattr("prjudge.model.providers.openai_compatible.HOSTED", "127.0.0.1")
    return lambda *script, **rules: ask("openai", *script, name="gpt-5.6", **rules)


def test_hosted_openai_gets_the_responses_api_with_tools_and_effort(hosted, server):
    verdict = hosted(READ, answer(), depth="thorough")
    assert (verdict.approved, verdict.usage.output_tokens) == (True, 400)
    assert [request.path for request in server.requests] == ["/v1/responses"] * 2
    last = server.requests[-1]
    assert (last.body["store"], last.body["reasoning"]) == (False, {"effort": "medium"})
    for part in ("only a tool finds this", "sealed-1", "must be a JSON object"):
        assert part in last.text


def test_requests_and_replies_meet_the_sdks_own_types(hosted, server):
    hosted(READ, answer(), depth="thorough")
    checker = TypeAdapter(ResponseCreateParamsNonStreaming)
    for request in server.requests:
        checked = checker.validate_python(request.body)
        assert set(checked) == set(request.body)
        assert len(list(checked["tools"])) == 2
    for reply in (READ, Reply(answer(), stop="max_tokens"), Reply(answer(), stop="refusal")):
        Response.model_validate(models._response(reply._replace(input_tokens=9), 1))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (Reply(answer(), stop="refusal"), "refused"),
        (Reply(answer(), stop="max_tokens"), "was cut"),
        (Reply(answer(), stop="other"), "without finishing"),
        (Reply(body=json.dumps({"status": "failed", "output": []}).encode()), "without finishing"),
        (Reply(body=b"{}"), "not in its API's format"),
        ("", "is empty"),
        (READ, "asked for tools"),
        (failure(401), "check OPENAI_API_KEY"),
    ],
)
def test_no_failure_of_the_responses_api_approves(hosted, step, words):
    verdict = hosted(step)
    assert (verdict.exit_code, words in verdict.runs[0].error) == (2, True)


@pytest.mark.parametrize(
    ("name", "step", "paths"),
    [
        ("local", answer(), ["/v1/chat/completions"]),
        ("local", failure(400), ["/v1/chat/completions"]),
        ("gpt-5.6", answer(), ["/v1/chat/completions", "/v1/responses"]),
    ],
)
def test_another_server_gets_chat_completions_unless_it_points_elsewhere(ask, server, name, step, paths):
    assert ask("openai", step, name=name, depth="thorough").approved == (step == answer())
    assert [request.path for request in server.requests] == paths


@pytest.mark.parametrize(("name", "priced"), [("claude-haiku-4-5", True), ("claude-opus-4-6", False)])
def test_bedrock_gets_the_suffix_of_an_older_model(ask, name, priced):
    verdict = ask("bedrock", name=name)
    assert (verdict.approved, verdict.usage.cost_usd is not None) == (True, priced)
    assert not ask("bedrock", name=f"global.anthropic.{name}").approved


def test_vertex_names_the_organisations_policy(ask, server):
    server.forbids_structured_output = True
    error = ask("vertex").runs[0].error
    assert "allow publishers/anthropic/models/claude-sonnet-5-5:structured_outputs in constraints/" in error


def rehearsed(settings, text=""):
    policy = parse_policy(text.encode(), "policy.yml")
    return rehearse(settings.examiner(policy), policy)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
@pytest.mark.parametrize(("depth", "real"), [("auto", "thorough"), ("quick", "quick")])
def test_a_rehearsal_differs_from_a_judgement_only_in_the_change(ask, server, provider, depth, real):
    ask(provider, depth=real, effort="high")
    rehearsed(
        ModelSettings(server.env(provider), provider=provider), f"model: {{depth: {depth}, effort: high}}"
    )
    judged, tried = (
        request.body | {"messages": request.body["messages"][:-1]} for request in server.requests
    )
    assert judged == tried
    assert ("tools" in tried) == (depth == "auto")


def test_a_rehearsal_survives_a_tool_call_and_tries_a_command(server, tmp_path):
    server.script(READ, answer())
    assert rehearsed(ModelSettings(server.env())).data == answer()
    command = ModelCommand(tmp_path, answer(), {"ready": True})
    rehearsed(ModelSettings({}, command=command.command))
    with pytest.raises(ModelError, match="does not fit the schema"):
        rehearsed(ModelSettings({}, command=command.command))

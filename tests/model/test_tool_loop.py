import itertools
import json

import pytest

from prjudge.context.tools import MAX_CALLS
from prjudge.model.providers.conversation import MAX_TOOL_ROUNDS
from support.models import Reply, answer, calls

SDKS = ("anthropic", "bedrock", "vertex", "openai")
READ = ("read_file", {"path": "notes/far.py"})
SEARCH = ("search", {"text": "FAR_AWAY"})
FOUND = "only a tool finds this"


def obedient(request):
    """Calls a tool for as long as it may."""
    return answer() if request.body.get("tool_choice") else calls(READ)


def unmarked(value):
    return json.loads(json.dumps(value), object_hook=lambda one: one | {"cache_control": None})


@pytest.mark.parametrize("provider", SDKS)
def test_results_go_back_to_the_model(ask, server, provider):
    verdict = ask(provider, calls(READ, SEARCH), answer(), depth="thorough")
    assert verdict.approved
    assert [request.text.count(FOUND) for request in server.requests] == [0, 2]
    assert "return mean(rows)" in server.requests[0].text
    assert verdict.usage.output_tokens == 400


@pytest.mark.parametrize("provider", SDKS)
def test_quick_has_no_context_and_no_tools(ask, server, provider):
    verdict = ask(provider, calls(READ), answer())
    (request,) = server.requests
    assert "tools" not in request.body
    assert "return mean(rows)" not in request.text
    assert verdict.exit_code == 2


@pytest.mark.parametrize("provider", SDKS)
def test_no_path_leaves_the_repository(ask, server, provider, sample):
    outside = sample.path.parent / "outside.txt"
    outside.write_text("beyond the repository")
    (sample.path / "untracked.txt").write_text("beyond the repository")
    paths = (str(outside), "../outside.txt", "notes/../../outside.txt", "untracked.txt", ".git/config")
    ask(provider, calls(*(("read_file", {"path": path}) for path in paths)), answer(), depth="thorough")
    assert server.requests[1].text.count("Nothing that you may read") == len(paths)
    assert "beyond the repository" not in server.requests[1].text


@pytest.mark.parametrize("provider", SDKS)
def test_the_last_round_must_answer(ask, server, provider):
    assert ask(provider, obedient, depth="thorough").approved
    assert len(server.requests) == MAX_TOOL_ROUNDS + 1


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_model_that_never_stops_calling_fails(ask, server, provider):
    verdict = ask(provider, calls(READ), depth="thorough")
    assert verdict.exit_code == 2
    assert len(server.requests) == MAX_TOOL_ROUNDS + 1


def test_calls_past_the_limit_read_nothing(ask, server):
    ask("anthropic", calls(*[READ] * (MAX_CALLS + 5)), answer(), depth="thorough")
    assert server.requests[1].text.count(FOUND) == MAX_CALLS


def test_the_end_of_the_deadline_is_kept_for_the_answer(ask, server, monkeypatch):
    monkeypatch.setattr("prjudge.model.providers.conversation.ANSWER_TIME_SHARE", 0.99)
    slow = calls(READ)._replace(delay=1)
    assert ask("anthropic", slow, obedient, depth="thorough", deadline_seconds=100).approved
    assert len(server.requests) == 2


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_bad_call_is_answered_not_fatal(ask, server, provider):
    bad = calls(("shell", {"command": "id"}), ("read_file", "not an object"))
    assert ask(provider, bad, answer(), depth="thorough").approved
    assert "no such tool" in server.requests[1].text
    assert "must be a JSON object" in server.requests[1].text


def test_calls_in_a_cut_reply_are_not_run(ask, server):
    verdict = ask("anthropic", Reply(stop="max_tokens", calls=(READ,)), answer(), depth="thorough")
    assert (verdict.exit_code, len(server.requests)) == (2, 1)


@pytest.mark.parametrize("provider", SDKS[:3])
def test_each_request_extends_a_cached_prefix(ask, server, provider):
    ask(provider, obedient, depth="thorough")
    bodies = [request.body for request in server.requests]
    for body in bodies:
        assert body["system"][-1]["cache_control"] == {"type": "ephemeral"}
        assert "cache_control" in body["messages"][0]["content"][-1]
        assert "cache_control" in body["messages"][-1]["content"][-1]
        assert json.dumps(body).count('"cache_control"') <= 4
    for earlier, later in itertools.pairwise(map(unmarked, bodies)):
        assert later["messages"][:-2] == earlier["messages"]
        assert all(later[key] == earlier[key] for key in ("system", "tools", "output_config"))
    thinking = bodies[1]["messages"][1]["content"][0]
    assert thinking == {"type": "thinking", "thinking": "Let me see.", "signature": "signature-1"}


def test_instructions_are_the_same_for_every_change(ask, server, change):
    ask("anthropic")
    ask("anthropic", repo=change({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"}))
    first, second = (request.body for request in server.requests)
    assert first["system"] == second["system"]
    # With no second request to read it, writing the change to the cache would only cost more.
    assert "cache_control" not in first["messages"][0]["content"][0]

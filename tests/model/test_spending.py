import pytest

from prjudge.model.estimate import BYTES_PER_TOKEN
from prjudge.model.prices import Price, price_of
from prjudge.model.settings import ModelSettings
from prjudge.pipeline import judge
from prjudge.render.catalogue import say
from prjudge.verdict import Usage
from support.models import Reply, answer, calls, failure

READ = calls(("read_file", {"path": "report.py"}))


def test_cost_counts_the_cache(ask):
    reply = Reply(answer(), input_tokens=1_000, output_tokens=500, cache_write=2_000, cache_read=10_000)
    assert ask("anthropic", reply).usage == Usage(13_000, 500, 0.002 + 0.005 + 0.005 + 0.002)


@pytest.mark.parametrize(
    ("model", "own", "price"),
    [
        ("claude-sonnet-5-5", {}, Price(2, 10)),
        ("global.anthropic.claude-sonnet-5-5", {}, Price(2, 10)),
        ("claude-sonnet-5-5", {"claude-sonnet-5-5": {"input": 1, "output": 3}}, Price(1, 3)),
        ("local", {"local": {"input": 0, "output": 0}}, Price(0, 0)),
        ("claude-sonnet-5-5-next", {}, None),
    ],
)
def test_prices(model, own, price):
    assert price_of(model, own) == price


@pytest.mark.parametrize(
    ("provider", "rules", "key"),
    [
        ("anthropic", {"max_cost_usd": 0.01}, "max_cost_usd"),
        ("anthropic", {"max_cost_usd": 0.1, "runs": 3}, "max_cost_usd"),
        ("openai", {"name": "unpriced", "max_tokens": 5_000}, "max_tokens"),
        ("gemini-cli", {"max_tokens": 5_000}, "max_tokens"),
    ],
)
def test_nothing_is_sent_that_could_pass_the_cap(ask, server, provider, rules, key):
    verdict = ask(provider, **rules)
    assert (verdict.exit_code, server.requests) == (2, [])
    assert f"raise model.{key}" in say(verdict.reasons[0].message)


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("cap", [0.15, 0.4, 1.5])
def test_the_costliest_model_stays_under_the_cap(ask, server, cap, runs):
    def costliest(request):
        """A token for each byte, no cache hit, and all the output that is allowed."""
        thought = sum(spent.get(block.get("signature"), 0) for block in blocks(request))
        number = next(index for index, each in enumerate(server.requests, 1) if each is request)
        spent[f"signature-{number}"] = request.body["max_tokens"]
        reply = Reply(answer()) if request.body.get("tool_choice") else READ
        size = len(request.text.encode()) + thought
        return reply._replace(input_tokens=0, cache_write=size, output_tokens=request.body["max_tokens"])

    def blocks(request):
        return [block for message in request.body["messages"] for block in message["content"]]

    spent = {}
    verdict = ask("anthropic", costliest, depth="thorough", max_cost_usd=cap, runs=runs)
    assert 0 < verdict.usage.cost_usd <= cap


def test_a_tight_cap_ends_the_tools_not_the_run(ask, server):
    def obedient(request):
        return answer() if request.body.get("tool_choice") else READ._replace(output_tokens=3_000)

    assert ask("anthropic", obedient, depth="thorough", max_cost_usd=0.3).approved
    assert 1 < len(server.requests) < 6


def test_an_unpriced_model_has_tokens_but_no_cost(ask):
    assert ask("openai", Reply(answer(), input_tokens=900), name="unpriced").usage == Usage(900, 200, None)


def test_a_server_that_ignores_its_limit_fails(ask):
    verdict = ask("openai", Reply(answer(), output_tokens=90_000), name="unpriced", max_tokens=50_000)
    assert (verdict.exit_code, verdict.usage.output_tokens) == (2, 90_000)


@pytest.mark.parametrize(("first", "requests"), [(failure(529), 2), (Reply(answer(), fault="drop"), 1)])
def test_only_a_request_that_may_have_been_billed_uses_up_the_cap(ask, server, first, requests):
    ask("anthropic", first, answer(), max_cost_usd=0.1)
    assert len(server.requests) == requests


@pytest.mark.parametrize("name", ["claude-sonnet-5-5", "unpriced"])
def test_default_caps_allow_three_runs_at_the_size_limit(ask, server, change, name):
    lines = "".join(f"value_{number} = f({number})\n" for number in range(22_700))
    repo = change({"a.py": "x = 1\n"}, {"values.py": lines})
    subject = repo.subject()
    assert 0.98 < len(subject.change.files[0].patch) / subject.policy.limits.diff_bytes <= 1
    assert ask("anthropic", repo=repo, name=name, depth="thorough").approved
    assert [request.body["max_tokens"] for request in server.requests] == [16_000] * 3
    assert all("22700 +value_22699" in request.text for request in server.requests)


@pytest.mark.parametrize(("policy", "own"), [(8, 0.01), (0.01, 8)])
def test_a_caller_can_lower_the_cap_but_not_raise_it(sample, server, policy, own):
    subject = sample.subject(f"model: {{depth: quick, max_cost_usd: {policy}}}")
    verdict = judge(subject, ModelSettings(server.env(), max_cost_usd=own))
    assert "over the cap of $0.01" in say(verdict.reasons[0].message)


def test_an_estimate_needs_no_key(sample):
    subject = sample.subject()

    def estimate(runs=1, **settings):
        return ModelSettings({}, disabled=True, **settings).estimate(subject.change, subject.policy, runs)

    first, close = estimate(depth="quick").cost_usd, estimate(depth="thorough").cost_usd
    assert 0 < first < close
    assert estimate().cost_usd == pytest.approx(first + close / 5, rel=0.01)
    assert estimate(3).cost_usd == pytest.approx(3 * close, rel=0.01)
    assert estimate(name="unpriced").cost_usd is None


def test_an_estimate_is_close_to_what_is_sent(ask, server, change):
    lines = "".join(f"value_{number} = f({number})\n" for number in range(900))
    base = {".gitattributes": "gen.js linguist-generated\n"}
    repo = change(base, {"values.py": lines, "gen.js": lines * 4})
    ask("anthropic", repo=repo)
    subject = repo.subject()
    estimate = ModelSettings({}, depth="quick").estimate(subject.change, subject.policy, 1)
    assert estimate.input_tokens * BYTES_PER_TOKEN == pytest.approx(len(server.requests[0].text), rel=0.1)

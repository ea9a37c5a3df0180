"""What prjudge adds to a model's own time, and how large its prompts are on real changes.

The manual's costs come from the 50 newest first-parent changes that reach the model under the default policy
in each of saleor/saleor (from 723cd4eba8), woodpecker-ci/woodpecker (a4cb541b8), outline/outline (d77dcdf853)
and tootsuite/mastodon (e9659ae031). Each real request goes to a stand-in and is priced at $2 and $10 per
million tokens, with three runs where the policy asks for them. Three things are assumed:

- 2.5 bytes a token. Claude's own count needs its API. SmolLM2's tokenizer gave 2.8 to 3.3 on twelve of
  outline's prompts, and the lower figure leaves a margin.
- 1,000 output tokens a run, thinking included. Each further 1,000 adds $0.01.
- No tool call, though all `thorough` input is priced as a cache write. A round of tools adds about $0.004 to
  read the median prompt again, plus its results and output.
"""

import contextlib
import json
import statistics
import subprocess
import sys

from harness import PRJUDGE, Row, combined, measure
from prjudge.errors import PrjudgeError
from prjudge.git.local import LocalRepository
from prjudge.judge import conclude, plan
from prjudge.model.estimate import BYTES_PER_TOKEN, OUTPUT_TOKENS
from prjudge.model.settings import ModelSettings
from prjudge.policy.load import named_policy
from prjudge.subject import subject_between
from prjudge.verdict import Usage
from support.github import GitHub
from support.models import ModelCommand, ModelServer, Reply, answer
from support.repos import GIT_ENV, two_commits

CHANGES = 200
SLOW_SECONDS = 5


def rows(bench):
    repo = two_commits(
        bench.scratch / "repo",
        {"app.py": "def total(items):\n    return sum(items)\n", "use.py": "print(total([1]))\n"},
        {"app.py": "def total(items):\n    return sum(items, 0)\n"},
    )
    command = [*PRJUDGE, "judge", "--repo", repo.path, "--head", "change", "--format", "json"]
    yield from _instant_model(command, bench)
    yield from _overlap(command, bench)
    yield from _first_look(bench)
    if bench.repos:
        yield from _prompt_sizes(bench.repos)


def _instant_model(command, bench):
    sdk = measure([sys.executable, "-c", "import anthropic"])
    yield Row("import the Anthropic SDK, and nothing else", "in process", sdk.seconds, sdk.megabytes)
    with ModelServer() as server:
        for provider in ("anthropic", "bedrock", "vertex", "openai", "gemini-cli"):
            run = measure([*command, "--provider", provider], server.env(provider), ok=(0,))
            row = Row(f"one file, instant model, {provider}", "command", run.seconds, run.megabytes)
            if provider == "anthropic":
                row = row._replace(target="1.1 s, 140 MB", met=run.seconds <= 1.1 and run.megabytes <= 140)
            yield row
    run = measure([*command, "--model-command", ModelCommand(bench.scratch / "model").command], ok=(0,))
    yield Row("one file, instant model, --model-command", "command", run.seconds, run.megabytes)


def _overlap(command, bench):
    policy = bench.scratch / "three-runs.yml"
    policy.write_text("thresholds: {three_runs_over_lines: 1}\n")
    slow = ModelCommand(bench.scratch / "slow", delay=SLOW_SECONDS)
    with ModelServer(delay=SLOW_SECONDS) as server:
        ways = {"anthropic": [], "--model-command": ["--model-command", slow.command]}
        for name, flags in ways.items():
            one = measure([*command, *flags], server.env(), repeat=1, ok=(0,))
            three = measure([*command, *flags, "--policy", policy], server.env(), repeat=1, ok=(0,))
            assert len(json.loads(three.output)["runs"]) == 3
            ratio = three.seconds / one.seconds
            work = f"three runs of a {SLOW_SECONDS} s model, {name}"
            detail = f"{ratio:.2f} times one run"
            yield Row(work, "command", three.seconds, three.megabytes, detail, "1.3 times", ratio <= 1.3)


def _first_look(bench):
    """A pull request that the first look settles, in a small repository and in a huge one, in turns."""
    code = {"src/app.py": "def total(items):\n    return sum(items)\n"}
    sizes, timings, fetches = (10, 100_000), {}, {}
    with contextlib.ExitStack() as stack:
        server, pulls = stack.enter_context(ModelServer()), {}
        for size in sizes:
            hub = stack.enter_context(GitHub(bench.scratch / f"hub-{size}"))
            hub.commit("main", code | {f"lib/{n // 300}/{n}.py": f"x = {n % 50}\n" for n in range(size)})
            pulls[size] = hub, hub.open_pull({"src/app.py": "def total(items):\n    return sum(items, 0)\n"})
        for size, (hub, pull) in list(pulls.items()) * 5:
            run = measure([*PRJUDGE, "judge", pull.url, "--format=json"], hub.env() | server.env(), repeat=1)
            assert [each["depth"] for each in json.loads(run.output)["runs"]] == ["quick"]
            timings.setdefault(size, []).append(run)
            fetches[size] = _fetches(hub)
        # The same count does see a close look's fetch.
        hub, pull = pulls[sizes[0]]
        measure([*PRJUDGE, "judge", pull.url, "--depth=thorough"], hub.env() | server.env(), repeat=1)
        assert _fetches(hub) > fetches[sizes[0]]
    small = combined(timings[sizes[0]]).seconds
    for size in sizes:
        run = combined(timings[size])
        detail = f"{fetches[size]} git fetches; {run.seconds / small:.2f} times the small repository"
        met = not fetches[size] and run.seconds <= 1.15 * small
        work = f"a pull request settled by the first look, {size:,} files"
        yield Row(work, "command", *run[:2], detail, "no fetch, 1.15 times", met)


def _fetches(hub):
    return sum(request.git for request in hub.requests)


def _prompt_sizes(repos):
    """The newest changes that reach the model, with the real request priced by the real meter."""

    def reply(request):
        body = request.body
        texts = [body["system"][0]["text"], body["messages"][0]["content"][0]["text"]]
        texts += [json.dumps(body[key]) for key in ("tools", "output_config") if key in body]
        tokens = round(len("".join(texts).encode()) / BYTES_PER_TOKEN)
        cached = tokens if "tools" in body else 0
        return Reply(answer(), input_tokens=tokens - cached, cache_write=cached, output_tokens=OUTPUT_TOKENS)

    verdicts = {"thorough": [], "quick": []}
    with ModelServer(reply) as server:
        for number, path in enumerate(repos, 1):
            for subject in _changes(path):
                if len(verdicts["quick"]) >= CHANGES * number // len(repos):
                    break
                # As in a backtest, releases are taken to have aged.
                planned = plan(subject)
                if not planned.asks_model or planned.verdict.route != "model":
                    continue
                for depth, judged in verdicts.items():
                    examiner = ModelSettings(server.env(), depth=depth).examiner(subject.policy)
                    judged.append(conclude(planned, examiner.examine(planned)))
                    assert judged[-1].approved
                server.requests.clear()
    for depth, judged in verdicts.items():
        tokens = _median_and_p95(verdict.usage.input_tokens / len(verdict.runs) for verdict in judged)
        cost = _median_and_p95(verdict.usage.cost_usd for verdict in judged)
        detail = (
            f"input tokens a run: median {tokens[0]:,.0f}, p95 {tokens[1]:,.0f}; "
            f"a judgement: median ${cost[0]:.3f}, p95 ${cost[1]:.3f}; "
            f"at {BYTES_PER_TOKEN:g} bytes a token and {OUTPUT_TOKENS:,} output tokens"
        )
        yield Row(f"the {depth} prompt on {len(judged)} real changes", "in process", None, None, detail)
    spent = []
    for first, close in zip(verdicts["quick"], verdicts["thorough"], strict=True):
        # As in the trial, one in five of the changes that get a first look goes on to a close one.
        ways = [first.usage] * 4 + [Usage.total([first.usage, close.usage])]
        spent += [close.usage] * 5 if len(close.runs) > 1 else ways
    tokens = _median_and_p95(each.input_tokens for each in spent)
    cost = _median_and_p95(each.cost_usd for each in spent)
    detail = (
        f"input tokens: median {tokens[0]:,.0f}, p95 {tokens[1]:,.0f}; median ${cost[0]:.3f}, "
        f"mean ${statistics.mean(each.cost_usd for each in spent):.3f}, p95 ${cost[1]:.3f}"
    )
    yield Row("a judgement with two looks", "in process", None, None, detail, "median $0.02", cost[0] < 0.02)


def _changes(path):
    log = ["git", "-C", path, "log", "--first-parent", "--min-parents=1", "--format=%H %P", "-n2000"]
    policy = named_policy("default")
    with LocalRepository(str(path), GIT_ENV) as repository:
        for line in subprocess.run(log, capture_output=True, text=True, check=True).stdout.splitlines():
            head, base = line.split()[:2]
            try:
                yield subject_between(repository, base, head, base, policy)._replace(owners_commit=None)
            except PrjudgeError:
                continue


def _median_and_p95(values):
    values = list(values)
    return statistics.median(values), statistics.quantiles(values, n=20)[-1]

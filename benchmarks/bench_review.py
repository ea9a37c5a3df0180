"""`review`, `ticket` and each MCP tool, against loopback stand-ins and a model that answers at once."""

import statistics
import time

from harness import PRJUDGE, Row, measure
from support.agent import agent
from support.backlog import BacklogStandIn, url
from support.github import GitHub
from support.models import ModelServer, answer
from support.reviews import finding, place, requirement, review_answer, short_answer, short_finding

REPEAT = 3
# Changed files, findings and requirements, comments on the pull request, and comments on the ticket.
SIZES = {"small": (2, 3, 2, 5), "large": (250, 100, 300, 5000)}


def module(number, factor):
    steps = (
        f"def step_{number}_{index}(order):\n    return step_{number + 1}_{index}(order) * {factor}\n\n\n"
        for index in range(8)
    )
    return "".join(steps)


def reply(count):
    """One function answers all three questions, by what each asks for."""
    text = "When `order.total` is 0, the step (see shop/m1.py:2) divides by it, and checkout fails"
    places = [place(f"shop/m{number * 3}.py", 2) for number in range(count)]
    review = review_answer(
        requirements=[
            requirement(f"r{n}", text=f"{text} {n}.", code=[at], tests=[]) for n, at in enumerate(places)
        ],
        findings=[
            finding(place=at, actual=f"{text} {n}.", impact=f"{n}: {text}. {text}.")
            for n, at in enumerate(places)
        ],
    )
    short = short_answer(*(short_finding(place=at, problem=f"{text} {n}.") for n, at in enumerate(places)))

    def choose(request):
        asked = request.text
        return (
            review
            if "fifteen perspectives" in asked
            else answer()
            if "defect_probability" in asked
            else short
        )

    return choose


def timed(call, before=lambda: None):
    """The median of calls after the first, which pays for imports, and that first call."""
    times = []
    for _ in range(REPEAT + 1):
        before()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), times[0]


def rows(bench):
    for size, counts in SIZES.items():
        with (
            GitHub(bench.scratch / f"{size}.git", private=True) as github,
            BacklogStandIn(bench.scratch) as space,
            ModelServer(reply(counts[1])) as model,
        ):
            yield from sized_rows(size, counts, github, space, model)
    for repo in bench.repos:
        with ModelServer(reply(3)) as model:
            command = [*PRJUDGE, "review", "--repo", repo, "--base", "HEAD~1"]
            timing = measure(command, model.env(), repeat=REPEAT, ok=(0, 2))
        detail = "" if timing.output else "refused: empty or too large"
        yield Row(
            f"review the last commit of {repo.name}", "command", timing.seconds, timing.megabytes, detail
        )


def sized_rows(size, counts, github, space, model):
    files, findings, comments, ticket_comments = counts
    github.commit("main", {f"shop/m{number}.py": module(number, 1) for number in range(files * 4)})
    pull = github.open_pull({f"shop/m{number}.py": module(number, 2) for number in range(files)}, body=url())
    pull.body += f" Fixes #{github.open_issue(body='Double each step.').number}"
    for number in range(comments):
        pull.comment("reader", f"Remark {number}: please look at this again.")
    space.add(1, comments=[f"決定事項 {number}" for number in range(ticket_comments)])
    limits = {"BACKLOG_MAX_COMMENTS": "5000", "BACKLOG_CACHE_TTL_SECONDS": "0"}
    env = github.env() | space.environ | model.env() | limits
    root = str(github.repo.path)
    change, ticket = f"{files} files, {findings} findings", f"{ticket_comments} comments"

    def reset():
        del pull.comments[comments:], github.requests[:], space.requests[:], model.requests[:]

    def requests():
        backlog = sum(request.method == "GET" for request in space.requests)
        return f"requests: {len(github.requests)} GitHub, {backlog} Backlog"

    commands = {
        f"review a local change, {change}": ("review", "--repo", root, "--head", pull.head),
        f"review and post, {change}, a ticket of {ticket}": ("review", pull.url),
        f"ticket, {ticket}": ("ticket", url()),
    }
    for work, arguments in commands.items():
        timing = measure([*PRJUDGE, *arguments], env, repeat=REPEAT, ok=(0,), before=reset)
        assert len(pull.comments) == comments + (pull.url in arguments)
        yield Row(work, "command", timing.seconds, timing.megabytes, requests())

    local = {"project_root": root, "base_ref": "main", "head_ref": pull.head}
    calls = {
        f"judge_change, {files} files": ("judge_change", local, "approve"),
        f"review_pull_request, {change}": (
            "review_pull_request",
            {"pr_url": pull.url, "mode": "post"},
            "posted",
        ),
        f"get_issue_context, {ticket}": ("get_issue_context", {"backlog_url": url()}, "SHOP-1"),
        f"run_review, {change}": ("run_review", local | {"depth": "thorough"}, "review_text"),
    }
    if size == "small":
        calls["run_review without a depth"] = ("run_review", local, "need_input")
    start = time.perf_counter()
    with agent(env=env) as client:
        client.tools()
        if size == "small":
            yield Row("start the server and list its tools", "mcp", time.perf_counter() - start)
        for work, (name, arguments, expected) in calls.items():

            def call(name=name, arguments=arguments, expected=expected):
                assert expected in repr(result := client.call(name, **arguments)), result

            seconds, first = timed(call, reset)
            yield Row(work, "mcp", seconds, detail=f"first call {first:.2f} s; {requests()}")

"""`judge` through the command line and the Action, from an installed copy."""

import json
import shutil
import time
from itertools import count, product

import samples
from doors import DOORS, LATENCIES, Installed, rules, waiting
from harness import Row, combined, measure
from support import events
from support.act import ACTION, Act
from support.github import GitHub
from support.models import ModelServer, answer, risk
from support.repos import two_commits

# How often a quick run, an ordinary one and a slow one are repeated.
STARTS, REPEAT, FEW = 21, 5, 3
TYPICAL_REQUESTS, LARGEST_REQUESTS = 28, 35
WORKFLOW = f"""
on: pull_request_target
jobs:
  gate:
    runs-on: ubuntu-latest
    steps: [{{uses: {ACTION}, with: {{anthropic-api-key: "${{{{ secrets.ANTHROPIC_API_KEY }}}}"}}}}]
"""


def rows(bench):
    ours = Installed(bench.scratch / "installed")
    folders = (bench.scratch / str(number) for number in count())
    for part in (first_run, one_file, one_line, requests, sizes, other_commands, under_act):
        yield from part(ours, folders)


def first_run(ours, folders):
    """What a fresh runner meets: every module is compiled as it is imported."""
    cases = (("one-line pull request", samples.one_line()), ("comment-only edit", samples.comment_only()))
    for (work, sample), latency in product(cases, LATENCIES):
        runs, both = [], []
        for _ in range(FEW):
            with GitHub(next(folders)) as hub, ModelServer(delay=latency) as model:
                pull = opened(hub, sample, latency)
                seconds = ours.install().seconds
                runs.append(ours.publish("action", pull, model))
                both.append(runs[-1].timing._replace(seconds=seconds + runs[-1].timing.seconds))
                assert pull.status == "success"
        row = published(f"First run after the install, {work}, {waiting(latency)}", "action", runs)
        yield row._replace(detail=f"{row.detail}; {combined(both).seconds:.2f} s with the install")


def one_file(ours, folders):
    edits = (("ordinary", samples.one_line(), "model"), ("inert", samples.comment_only(), "inert"))
    for (edit, sample, route), policy in product(edits, ({}, samples.POLICY)):
        command = judge_locally(ours, next(folders), sample._replace(base=sample.base | policy))
        assert json.loads(measure(command, repeat=1).output)["route"] == route
        # In turns, so that whatever else the machine does weighs on both.
        bare = [ours.python, "-I", "-c", "pass"]
        pairs = [(measure(bare, repeat=1), measure(command, repeat=1)) for _ in range(STARTS)]
        start, run = map(combined, zip(*pairs, strict=True))
        starts, most = run.seconds / start.seconds, 20 if policy else 12
        yield Row(
            f"One file, {edit} edit, no model, {'a' if policy else 'no'} policy file",
            "command",
            *run[:2],
            f"{starts:.1f} starts of {start.seconds * 1000:.1f} ms",
            f"{most} starts, 40 MB",
            starts <= most and run.megabytes <= 40,
        )


def one_line(ours, folders):
    for door, latency in product(DOORS, LATENCIES):
        with GitHub(next(folders)) as hub, ModelServer(delay=latency) as model:
            ours.publish(door, opened(hub, samples.one_line(), latency), model)
            pulls = [hub.open_pull(samples.one_line(5 + n).head) for n in range(REPEAT)]
            first = [ours.publish(door, pull, model) for pull in pulls]
            assert all(run.model_calls == 1 for run in first)
            again = [ours.publish(door, pull, model) for pull in pulls]
            assert all((pull.status, len(pull.comments)) == ("success", 1) for pull in pulls)
            inert = [ours.publish(door, fresh(hub, samples.comment_only()), model) for _ in pulls]
            assert all(run.record["route"] == "inert" for run in inert)
        yield published(f"One-line pull request to the posted comment, {waiting(latency)}", door, first)
        row = published(f"Re-run on it, unchanged, {waiting(latency)}", door, again)
        yield row._replace(target="no model call", met=not any(run.model_calls for run in again))
        yield published(f"Comment-only pull request to the posted comment, {waiting(latency)}", door, inert)


def requests(ours, folders):
    """A pull request's life. A push makes more requests through the Action than through the command."""
    for (size, sample, most), door in product(
        (
            ("1 file", samples.one_line(), TYPICAL_REQUESTS),
            ("299 files", samples.largest(), LARGEST_REQUESTS),
        ),
        DOORS,
    ):
        with GitHub(next(folders)) as hub, ModelServer() as model:
            hub.creates_labels = False
            owners = {".github/CODEOWNERS": "* @writer\n"}
            pull = opened(hub, sample._replace(base=sample.base | samples.POLICY | owners))
            counts = dict(life(ours, door, pull, model, next(iter(sample.head.items()))))
        detail = ", ".join(f"{step} {number}" for step, number in counts.items())
        work, met = f"GitHub requests of each run, {size}", max(counts.values()) <= most
        yield Row(work, door, None, None, detail, f"{most} a run", met)


def life(ours, door, pull, model, edited):
    def run(status, layer, push=None):
        event = {"action": "synchronize", "before": pull.head} if push else {}
        if push:
            pull.push({edited[0]: f"{edited[1]}{push}\n"})
        judged = ours.publish(door, pull, model, **event)
        assert (pull.status, judged.record["layer"]) == (status, layer), judged.record
        return judged.github_requests

    yield "opened and approved", run("success", "decision")
    yield "pushed and approved", run("success", "decision", "first = 1")
    model.script(answer(risks=[risk(path=edited[0])]))
    yield "pushed and stopped, with the label to create", run("pending", "model", "second = 2")
    pull.approve("writer")
    yield "cleared", run("success", "reviewer")
    yield "pushed after that and stopped", run("pending", "model", "third = 3")
    model.script(answer(earlier=[{"id": "F1", "fixed": True, "evidence": "It is checked."}]))
    yield "pushed and approved again", run("success", "decision", "fourth = 4")


def sizes(ours, folders):
    for title, sample, rule, megabytes in (
        ("299 files and {} KiB of diff, no model", samples.largest(), "no-model", None),
        ("299 files and {} KiB of diff, all inert", samples.largest(comments_only=True), None, None),
        ("5,000 files, refused", samples.too_many(), "too-large", 100),
        ("A 100 MB file, refused", samples.too_big(), "unreadable-file", 100),
    ):
        folder = next(folders)
        command = judge_locally(ours, folder, sample)
        local = measure(command, repeat=REPEAT)
        records = [json.loads(local.output)]
        diff = measure(["git", "-C", folder, "diff", "main", "change", "--", "shop"], repeat=1).output
        work = title.format(len(diff) // 1024)
        measured = [Row(f"{work}, local", "command", *local[:2])]
        with GitHub(next(folders)) as hub:
            head = opened(hub, sample).head
            for door, hub.latency in product(DOORS, LATENCIES):
                runs = [ours.publish(door, fresh(hub, head=head)) for _ in range(FEW)]
                records += [run.record for run in runs]
                measured.append(published(f"{work}, published, {waiting(hub.latency)}", door, runs))
        assert all(rule in rules(record) if rule else record["route"] == "inert" for record in records)
        for row in measured:
            met = row.seconds <= 1 and row.megabytes <= (megabytes or row.megabytes)
            yield row._replace(target=f"1 s, {megabytes} MB" if megabytes else "1 s", met=met)


def other_commands(ours, folders):
    repo = two_commits(next(folders), *samples.one_line())
    repo.checkout()

    def forget():
        shutil.rmtree(repo.path / ".github", ignore_errors=True)

    init = measure([ours.prjudge, "init", "--action", ACTION], cwd=repo.path, ok=(0,), before=forget)
    yield Row("init", "command", *init[:2])
    yield Row("doctor, offline", "command", *measure([ours.prjudge, "doctor"], cwd=repo.path)[:2])
    with GitHub(next(folders)) as hub:
        pull = opened(hub, samples.one_line())
        for hub.latency in LATENCIES:
            run = measure([ours.prjudge, "context", pull.url], hub.env(), ok=(0,), before=hub.requests.clear)
            work = f"context of a one-line pull request, {waiting(hub.latency)}"
            yield Row(work, "command", *run[:2], f"{len(hub.requests)} GitHub requests")


def under_act(ours, folders):
    with GitHub(next(folders)) as hub, ModelServer() as model:
        pull, act = opened(hub, samples.one_line()), Act(next(folders), hub, model)
        act.write(".github/workflows/gate.yml", WORKFLOW)
        start = time.perf_counter()
        done = act.send(events.pull_request(pull))
        seconds = time.perf_counter() - start
        assert (done.returncode, pull.status, len(pull.comments)) == (0, "success", 1), done.stdout
    detail = f"act itself and an install from local wheels included; {len(hub.requests)} GitHub requests"
    yield Row("One-line pull request, the whole job under act", "action", seconds, None, detail)


def judge_locally(ours, folder, sample):
    two_commits(folder, *sample)
    return [ours.prjudge, "judge", "--repo", folder, "--head", "change", "--no-model", "--format=json"]


def opened(hub, sample, latency=0):
    hub.commit("main", sample.base)
    hub.latency = latency
    return hub.open_pull(sample.head)


def fresh(hub, sample=None, head=None):
    """The only open pull request, on a commit with no status."""
    for pull in hub.pulls:
        pull.close()
    hub.statuses.clear()
    return hub.open_pull(sample and sample.head, head=head)


def published(work, door, runs):
    most = max(runs, key=lambda run: run.github_requests)
    detail = f"{most.github_requests} GitHub requests, {max(run.model_calls for run in runs)} to the model"
    return Row(work, door, *combined(run.timing for run in runs)[:2], detail)

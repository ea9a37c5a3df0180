"""Which pull requests an event concerns. A payload only says where to look; the state is read live."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from prjudge.errors import PrjudgeError
from prjudge.forges import NotFound
from prjudge.publish import many
from prjudge.publish.guard import Closed
from prjudge.publish.publisher import Mode, publish
from prjudge.publish.results import CommitStatus
from prjudge.publish.standing import Bench
from prjudge.verdict import Verdict


class Event(NamedTuple):
    name: str
    payload: Mapping[str, Any]
    # Named by the workflow, in place of whatever the payload says.
    number: int | None = None

    @property
    def by_dependabot(self) -> bool:
        """Its own runs may get no secrets, and a token that cannot write."""
        sender = self.payload.get("sender", {}).get("login")
        return "pull_request" in self.payload and sender == "dependabot[bot]"


def respond(bench: Bench, event: Event, mode: Mode) -> Iterator[Verdict]:
    """Judge and publish all that the event bears on."""
    if event.number:
        return iter([many.publish_or_pass_on(bench, event.number, mode)])
    if event.name not in _HANDLERS:
        raise PrjudgeError(
            f"prjudge does not run on {event.name}: use pull_request_target, or give `pull-request`"
        )
    return _HANDLERS[event.name](bench, event, mode)


def _pull_request(bench: Bench, event: Event, mode: Mode) -> Iterator[Verdict]:
    # Even a changed title is judged: where the job is the check, a job that did nothing would pass.
    pull, action = event.payload["pull_request"], event.payload.get("action")
    number, head = pull["number"], pull["head"]["sha"]
    keyless = event.by_dependabot and action in ("opened", "synchronize") and not bench.has_key
    if keyless and CommitStatus(bench.forge, head).read():
        # The relay's run came first. Without its key, this one could only spoil the result.
        yield bench.verdict(number)
        return
    try:
        yield publish(bench, number, mode, head)
    except Closed:
        yield from many.publish_head(bench, head, mode)
        return
    # Others may have been waiting for this one on the commit or the branch that it has left.
    left = event.payload.get("before") if action == "synchronize" else None
    if left or "base" in event.payload.get("changes", {}):
        others = [each for each in bench.forge.open_pulls(left or head) if each.number != number]
        list(many.publish_each(bench, others, mode))


def _comment(bench: Bench, event: Event, mode: Mode) -> Iterator[Verdict]:
    """Ordinary conversation, and commands from people who cannot write, cost no model call."""
    payload = event.payload
    bodies = (payload["comment"].get("body"), payload.get("changes", {}).get("body", {}).get("from"))
    commands = {" ".join((body or "").split()[:2]) for body in bodies}
    wanted = {"/prjudge override"} | ({"/prjudge recheck"} if payload.get("action") == "created" else set())
    if "pull_request" in payload["issue"] and commands & wanted:
        # Whoever edits or deletes another's override has write permission, so either login will do.
        people = {payload["comment"]["user"]["login"], payload["sender"]["login"]}
        if any(map(bench.forge.can_write, sorted(people))):
            with contextlib.suppress(Closed):
                yield publish(bench, payload["issue"]["number"], mode)


def _relay(bench: Bench, event: Event, mode: Mode) -> Iterator[Verdict]:
    run = event.payload["workflow_run"]
    verdicts = list(many.publish_head(bench, run["head_sha"], mode))
    yield from verdicts
    # The head may have moved on, and this run have displaced that push's own from the concurrency group.
    for listed in (run.get("pull_requests") or [])[:1]:
        with contextlib.suppress(Closed, NotFound):
            pull = bench.forge.pull(listed["number"])
            if pull.url not in [verdict.pull_request for verdict in verdicts]:
                yield publish(bench, pull.number, mode, pull.head)


def _queue(bench: Bench, event: Event, mode: Mode) -> Iterator[Verdict]:
    group = event.payload["merge_group"]
    yield many.publish_queue(bench, group["base_ref"].removeprefix("refs/heads/"), group["head_sha"], mode)


def _push(bench: Bench, event: Event, mode: Mode) -> Iterator[Verdict]:
    payload = event.payload
    branch = payload["ref"].removeprefix("refs/heads/")
    if branch == payload["ref"] or payload.get("deleted"):
        return
    if many.rules_changed(bench.forge, payload["before"], payload["after"]):
        # The policy comes from the default branch, and CODEOWNERS from each pull request's own base.
        only = None if branch == payload["repository"]["default_branch"] else branch
        yield from many.publish_all(bench, only, mode)


_HANDLERS: dict[str, Callable[[Bench, Event, Mode], Iterator[Verdict]]] = {
    "pull_request_target": _pull_request,
    "pull_request": _pull_request,
    "pull_request_review": _pull_request,
    "issue_comment": _comment,
    "workflow_run": _relay,
    "merge_group": _queue,
    "push": _push,
}

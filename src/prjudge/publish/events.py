"""Which pull requests an event concerns. A payload only says where to look; the state is read live."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from prjudge.clearing import parse_override
from prjudge.errors import PrjudgeError
from prjudge.forges import NotFound, PullSummary
from prjudge.publish import many
from prjudge.publish.guard import Closed
from prjudge.publish.publisher import Mode, publish
from prjudge.publish.queue import publish_queue
from prjudge.publish.results import CommitStatus
from prjudge.publish.standing import Referee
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

    def speaks_for_its_commit(self, verdicts: Sequence[Verdict]) -> bool:
        """False if the job's own check sits on an unmerged head that none of these verdicts is about."""
        pull = self.payload.get("pull_request")
        return not pull or pull.get("merged") or pull["head"]["sha"] in [each.head for each in verdicts]


def respond(referee: Referee, event: Event, mode: Mode) -> Iterator[Verdict]:
    """Judge and publish all that the event bears on."""
    if event.number:
        return iter([many.publish_or_pass_on(referee, event.number, mode)])
    if event.name not in _HANDLERS:
        raise PrjudgeError(
            f"prjudge does not run on {event.name}: use pull_request_target, or give `pull-request`"
        )
    return _HANDLERS[event.name](referee, event, mode)


def _pull_request(referee: Referee, event: Event, mode: Mode) -> Iterator[Verdict]:
    # Even a changed title is judged: where the job is the check, a job that did nothing would pass.
    pull, action = event.payload["pull_request"], event.payload.get("action")
    number, head = pull["number"], pull["head"]["sha"]
    retargeted = "base" in event.payload.get("changes", {})
    relayed = event.by_dependabot and not retargeted and action != "closed"
    if relayed and (verdict := _left_to_the_relay(referee, number, head)):
        many.repair(referee, [_summary(referee, number)], mode)
        yield verdict
        return
    try:
        yield publish(referee, number, mode, head)
    except Closed:
        yield from many.publish_head(referee, head, mode)
        return

    def publish_others(commit: str) -> Iterator[Verdict]:
        others = [each for each in referee.forge.open_pulls(commit) if each.number != number]
        return many.publish_each(referee, others, mode)

    # Into an unguarded branch it was judged alone, yet the job's own check counts for all on the commit.
    if retargeted or pull["base"]["ref"] != event.payload["repository"]["default_branch"]:
        yield from publish_others(head)
    # Others may have been waiting for this one on the commit that it has left.
    if action == "synchronize" and (left := event.payload.get("before")):
        list(publish_others(left))


def _left_to_the_relay(referee: Referee, number: int, head: str) -> Verdict | None:
    """The verdict of a run with no model, if writing it could only spoil what the relay's run wrote."""
    with contextlib.suppress(PrjudgeError):
        status = CommitStatus(referee.forge, head)
        if status.read() and not referee.has_model(number):
            verdict = referee.verdict(number)
            if status.is_about(verdict.pull_request) and any(r.rule == "no-model" for r in verdict.reasons):
                return verdict
    return None


def _comment(referee: Referee, event: Event, mode: Mode) -> Iterator[Verdict]:
    """Ordinary conversation, and commands from people who cannot write, cost no model call."""
    payload = event.payload
    body, earlier = (
        payload["comment"].get("body") or "",
        payload.get("changes", {}).get("body", {}).get("from"),
    )
    recheck = payload.get("action") == "created" and body.split()[:2] == ["/prjudge", "recheck"]
    if "pull_request" in payload["issue"] and (
        recheck or parse_override(body) or parse_override(earlier or "")
    ):
        # Whoever edits or deletes another's override has write permission, so either login will do.
        people = {payload["comment"]["user"]["login"], payload["sender"]["login"]}
        if any(map(referee.forge.can_write, sorted(people))):
            with contextlib.suppress(Closed):
                yield publish(referee, payload["issue"]["number"], mode)
            return
    if "pull_request" in payload["issue"]:
        many.repair(referee, [_summary(referee, payload["issue"]["number"])], mode)


def _summary(referee: Referee, number: int) -> PullSummary:
    pull = referee.forge.pull(number)
    return PullSummary(number, pull.url, pull.base_ref, pull.head)


def _relay(referee: Referee, event: Event, mode: Mode) -> Iterator[Verdict]:
    run = event.payload["workflow_run"]
    verdicts = list(many.publish_head(referee, run["head_sha"], mode))
    yield from verdicts
    # The head may have moved on, and this run have displaced that push's own from the concurrency group.
    # A verdict with no pull request is a failure to read any, which more reading would not mend.
    judged = [verdict.pull_request for verdict in verdicts]
    for listed in (run.get("pull_requests") or [])[:1]:
        if all(url and not url.endswith(f"/{listed['number']}") for url in judged):
            with contextlib.suppress(Closed, NotFound):
                yield publish(referee, listed["number"], mode, referee.forge.pull(listed["number"]).head)


def _queue(referee: Referee, event: Event, mode: Mode) -> Iterator[Verdict]:
    group = event.payload["merge_group"]
    yield publish_queue(referee, group["base_ref"].removeprefix("refs/heads/"), group["head_sha"], mode)


def _push(referee: Referee, event: Event, mode: Mode) -> Iterator[Verdict]:
    payload = event.payload
    branch = payload["ref"].removeprefix("refs/heads/")
    if branch == payload["ref"] or payload.get("deleted"):
        return
    if many.rules_changed(referee.forge, payload["before"], payload["after"]):
        # The policy comes from the default branch, and CODEOWNERS from each pull request's own base.
        only = None if branch == payload["repository"]["default_branch"] else branch
        yield from many.publish_all(referee, only, mode)
    else:
        many.repair(referee, referee.forge.open_pulls(), mode)


_HANDLERS: dict[str, Callable[[Referee, Event, Mode], Iterator[Verdict]]] = {
    "pull_request_target": _pull_request,
    "pull_request": _pull_request,
    "pull_request_review": _pull_request,
    "issue_comment": _comment,
    "workflow_run": _relay,
    "merge_group": _queue,
    "push": _push,
}

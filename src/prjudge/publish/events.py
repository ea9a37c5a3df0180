"""Which pull requests an event concerns. A payload only says where to look; the state is read live."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from prjudge.clearing import parse_override
from prjudge.errors import PrjudgeError
from prjudge.forges import NotFound
from prjudge.publish import many
from prjudge.publish.publication import Mode
from prjudge.publish.publisher import publish
from prjudge.publish.queue import publish_queue
from prjudge.publish.schedule import publish_due, publish_unsound_greens
from prjudge.publish.status import CommitStatus
from prjudge.pull.confirm import Closed
from prjudge.pull.judgement import current_verdict
from prjudge.pull.session import Session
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

    @property
    def is_about_all(self) -> bool:
        """Then a stop is no fault of whatever started the run."""
        return self.name in ("push", "schedule") and not self.number

    def speaks_for_its_commit(self, verdicts: Sequence[Verdict]) -> bool:
        """False if the job's own check sits on an unmerged head that none of these verdicts is about."""
        pull = self.payload.get("pull_request")
        return not pull or pull.get("merged") or pull["head"]["sha"] in [each.head for each in verdicts]


def respond(session: Session, event: Event, mode: Mode) -> Iterator[Verdict]:
    """Judge and publish all that the event bears on."""
    if event.number:
        return iter([many.publish_or_pass_on(session, event.number, mode)])
    if event.name not in _HANDLERS:
        raise PrjudgeError(f"prjudge does not run on {event.name}: use pull_request_target or `pull-request`")
    return _HANDLERS[event.name](session, event, mode)


def _pull_request(session: Session, event: Event, mode: Mode) -> Iterator[Verdict]:
    # Even a changed title is judged: where the job is the check, a job that did nothing would pass.
    pull, action = event.payload["pull_request"], event.payload.get("action")
    number, head = pull["number"], pull["head"]["sha"]
    retargeted = "base" in event.payload.get("changes", {})
    relayed = event.by_dependabot and not retargeted and action != "closed"
    if relayed and (verdict := _left_to_the_relay(session, number, head)):
        many.repair(session, session.forge.pull(number), mode)
        yield verdict
        return
    try:
        yield publish(session, number, mode, head)
    except Closed:
        yield from many.publish_head(session, head, mode)
        if pull.get("merged"):
            list(publish_unsound_greens(session, mode))
        return

    def publish_others(commit: str) -> Iterator[Verdict]:
        others = [each for each in session.forge.open_pulls(commit) if each.number != number]
        return many.publish_each(session, others, mode)

    # Into an unguarded branch it was judged alone, yet the job's own check counts for all on the commit.
    if retargeted or pull["base"]["ref"] != event.payload["repository"]["default_branch"]:
        yield from publish_others(head)
    # Others may have been waiting for this one on the commit that it has left.
    if action == "synchronize" and (left := event.payload.get("before")):
        list(publish_others(left))
    # The layers above still hold the commits that this one has dropped, and nobody approved those for them.
    if action == "synchronize" and pull.get("stack"):
        list(publish_unsound_greens(session, mode))


def _left_to_the_relay(session: Session, number: int, head: str) -> Verdict | None:
    """The verdict of a run with no model, if writing it could only spoil what the relay's run wrote."""
    with contextlib.suppress(PrjudgeError):
        status = CommitStatus(session.forge, head)
        if status.read() and not session.settings.examiner(session.rules(session.forge.pull(number)).policy):
            verdict = current_verdict(
                session.forge, number, session.settings, session.policy_name, session.extends
            )
            if status.is_about(verdict.pull_request) and any(r.rule == "no-model" for r in verdict.reasons):
                return verdict
    return None


def _comment(session: Session, event: Event, mode: Mode) -> Iterator[Verdict]:
    """Ordinary conversation, and commands from people who cannot write, cost no model call."""
    payload, number = event.payload, event.payload["issue"]["number"]
    if "pull_request" not in payload["issue"]:
        return
    body = payload["comment"].get("body") or ""
    earlier = payload.get("changes", {}).get("body", {}).get("from") or ""
    recheck = payload.get("action") == "created" and body.split()[:2] == ["/prjudge", "recheck"]
    # Whoever edits or deletes another's override has write permission, so either login will do.
    people = sorted({payload["comment"]["user"]["login"], payload["sender"]["login"]})
    if (recheck or parse_override(body) or parse_override(earlier)) and any(
        map(session.forge.can_write, people)
    ):
        with contextlib.suppress(Closed):
            yield publish(session, number, mode)
    else:
        many.repair(session, session.forge.pull(number), mode)


def _relay(session: Session, event: Event, mode: Mode) -> Iterator[Verdict]:
    run = event.payload["workflow_run"]
    verdicts = list(many.publish_head(session, run["head_sha"], mode))
    yield from verdicts
    # The head may have moved on, and this run have displaced that push's own from the concurrency group.
    # A verdict with no pull request is a failure to read any, which more reading would not mend.
    judged = [verdict.pull_request for verdict in verdicts]
    for listed in (run.get("pull_requests") or [])[:1]:
        if all(url and not url.endswith(f"/{listed['number']}") for url in judged):
            with contextlib.suppress(Closed, NotFound):
                yield publish(session, listed["number"], mode, session.forge.pull(listed["number"]).head)


def _queue(session: Session, event: Event, mode: Mode) -> Iterator[Verdict]:
    group = event.payload["merge_group"]
    yield publish_queue(session, group["base_ref"].removeprefix("refs/heads/"), group["head_sha"], mode)


def _push(session: Session, event: Event, mode: Mode) -> Iterator[Verdict]:
    payload = event.payload
    branch = payload["ref"].removeprefix("refs/heads/")
    if branch == payload["ref"] or payload.get("deleted"):
        return
    if many.rules_changed(session.forge, payload["before"], payload["after"]):
        # The policy comes from the default branch, and CODEOWNERS from each pull request's own base.
        only = None if branch == payload["repository"]["default_branch"] else branch
        yield from many.publish_all(session, only, mode)
    else:
        yield from publish_unsound_greens(session, mode)


_HANDLERS: dict[str, Callable[[Session, Event, Mode], Iterator[Verdict]]] = {
    "pull_request_target": _pull_request,
    "pull_request": _pull_request,
    "pull_request_review": _pull_request,
    "issue_comment": _comment,
    "workflow_run": _relay,
    "merge_group": _queue,
    "push": _push,
    "schedule": lambda session, event, mode: publish_due(session, mode),
}

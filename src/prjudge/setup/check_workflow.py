"""Faults in the workflow that runs prjudge."""

import re
from collections.abc import Iterator, Sequence

from prjudge.pull.marks import CONTEXT
from prjudge.setup.results import CheckResult, before_enforcing, check, fault
from prjudge.setup.workflows import PINNED, Job

_NEEDED = {"contents": "read", "pull-requests": "write", "statuses": "write"}
_TYPES = ("opened", "synchronize", "reopened", "ready_for_review", "edited", "labeled", "unlabeled")
_COPY = "run `prjudge init` again, or copy it from the workflows that it writes"


def check_workflow(job: Job, jobs: Sequence[Job]) -> Iterator[CheckResult]:
    faults = [fault("workflow", message, fix) for message, fix in _faults(job, jobs)]
    yield from faults or [CheckResult("ok", "workflow", f"{job.path} runs prjudge safely")]
    if uses_own_token(job):
        yield CheckResult(
            "note", "token", "the workflow brings its own token", f"give it {_named(_needed(job))}"
        )
        return
    missing = {name: level for name, level in _needed(job).items() if not job.grants(name, level)}
    yield check(
        not missing,
        "token",
        "the job has the permissions that it needs",
        f"the job is not granted {_named(missing)}",
        f"add that under `permissions` in {job.path}",
    )
    if job.input("mode") == "observe" and not job.grants("statuses", "write"):
        yield before_enforcing(fault("token", "the job is not granted `statuses: write`", "add that"))


def uses_own_token(job: Job) -> bool:
    token = job.input("github-token")
    return bool(token) and not re.search(r"github\.token|secrets\.github_token", token)


def _faults(job: Job, jobs: Sequence[Job]) -> Iterator[tuple[str, str]]:
    uses = str((job.judging_step or {}).get("uses"))
    if not re.fullmatch(PINNED, uses) and not uses.startswith("./"):
        yield f"{uses} is not pinned", "name the Action by its whole commit id"
    if "pull_request_target" not in job.events:
        yield (
            f"{job.path} does not run on pull_request_target",
            "use it: on other events a pull request can edit its own judge",
        )
    else:
        trigger = job.events["pull_request_target"] or {}
        if missing := [name for name in _TYPES if name not in trigger.get("types", _TYPES[:3])]:
            yield (
                f"a verdict goes stale, since the workflow ignores {', '.join(missing)}",
                "add these to `types`",
            )
        if {"paths", "paths-ignore"} & set(trigger):
            yield "a path filter leaves some pull requests unjudged", "remove it"
    unheard = {
        "push": "a new policy leaves old greens standing",
        "issue_comment": "commands go unheard",
        "schedule": "no waiting bump is approved, and no lost event repaired",
    }
    for event, harm in unheard.items():
        if event not in job.events:
            yield f"{harm}, since {job.path} does not run on {event}", _COPY
    if any(
        "checkout" in str(step.get("uses")) and re.search("head|merge", str(step.get("with")))
        for step in job.steps
    ):
        yield (
            "the job checks out the pull request, beside its secrets",
            "remove that step: prjudge needs no checkout",
        )
    for other in jobs:
        if other.name.lower() == CONTEXT:
            yield f"a job in {other.path} is named {CONTEXT}, as the status is", "rename the job"
    relays = {other.workflow.get("name") for other in jobs if "pull_request_review" in other.events}
    if relays.isdisjoint((job.events.get("workflow_run") or {}).get("workflows") or ()):
        yield "no relay tells prjudge of approvals and dismissals", _COPY


def _needed(job: Job) -> dict[str, str]:
    needed = _NEEDED | ({"issues": "read", "checks": "read"} if job.input("review") == "true" else {})
    return needed | {"statuses": "read"} if job.input("mode") == "observe" else needed


def _named(permissions: dict[str, str]) -> str:
    return ", ".join(f"`{name}: {level}`" for name, level in permissions.items())

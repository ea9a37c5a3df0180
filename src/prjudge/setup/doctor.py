"""Check a set-up without changing it: the work tree's files, the model and the forge."""

import os
from collections.abc import Iterator, Mapping

from prjudge.errors import PolicyError, PrjudgeError
from prjudge.forges.connect import connect_repo
from prjudge.git.local import LocalRepository
from prjudge.model.rehearsal import rehearse
from prjudge.model.settings import ModelSettings
from prjudge.policy import Policy, plain_name
from prjudge.policy.layers import SharedPolicyUnread
from prjudge.policy.places import is_policy_path
from prjudge.policy_tools.check import warnings
from prjudge.policy_tools.draft import Draft
from prjudge.setup.check_forge import ForgeChecks
from prjudge.setup.check_workflow import check_workflow
from prjudge.setup.results import CheckResult
from prjudge.setup.workflows import Job, read_jobs


def diagnose(
    folder: str, url: str | None, settings: ModelSettings, shared: str | None = None
) -> Iterator[CheckResult]:
    environ = settings.environ
    with LocalRepository(folder, environ) as repository:
        url = url or repository.ask("config", "--get", "remote.origin.url", ok=(0, 1))
    root = Draft(folder, "default", environ).root
    jobs, broken = read_jobs(root)
    job = next((job for job in jobs if job.judging_step), None)
    extends = job.written_input("extends") if job else ""
    if extends and not os.path.isabs(extends) and "${{" not in extends:
        fix = "give a whole path outside the workspace"
        yield CheckResult("fault", "policy", f"the Action refuses `extends: {extends}`", fix)
        extends = ""
    elif extends and not os.path.isfile(extends):
        yield CheckResult(
            "note", "policy", f"the workflow's shared policy, {extends}, is not here to be read"
        )
        extends = ""
    try:
        draft = Draft(folder, None, environ, shared or extends or None)
        valid = (
            f"{draft.name} is valid" if is_policy_path(draft.name) else "there is none, so the defaults apply"
        )
        yield CheckResult("ok", "policy", valid)
        yield from (CheckResult("note", "policy", warning) for warning in warnings(draft))
    except PolicyError as error:
        yield CheckResult("fault", "policy", str(error), "`prjudge policy check` lists every fault")
        draft = Draft(folder, "default", environ)
    except SharedPolicyUnread as error:
        yield CheckResult("unknown", "policy", str(error), "the other checks use the default policy")
        draft = Draft(folder, "default", environ)

    yield from (
        CheckResult("unknown", "workflow", f"{path} does not parse", "check it with actionlint")
        for path in broken
    )
    if job:
        yield from check_workflow(job, jobs)
        settings = _as_the_workflow_has_it(settings, job)
    elif not environ.get("GITEA_URL"):
        yield CheckResult("fault", "workflow", "no workflow runs prjudge", "run `prjudge init`")
    yield _model(draft.policy, settings)
    yield from _forge(url, draft, job, environ)


def _as_the_workflow_has_it(settings: ModelSettings, job: Job) -> ModelSettings:
    def given(key: str) -> str | None:
        return None if "${{" in job.input(key) else job.written_input(key) or None

    return settings._replace(
        provider=settings.provider or given("provider"), name=settings.name or given("model")
    )


def _model(policy: Policy, settings: ModelSettings) -> CheckResult:
    """A judgement's own request proves the key, the model's id, its tools and structured output."""
    if settings.disabled:
        return CheckResult("note", "model", "not asked, because of --no-model")
    try:
        examiner = settings.examiner(policy)
        if examiner is None:
            fix = f"{settings.how_to_set_up(policy)} here, or pass --no-model"
            return CheckResult("unknown", "model", "there is no key here to try the model with", fix)
        rehearse(examiner, policy)
    except PrjudgeError as error:
        cause, _, fix = str(error).rpartition(": ")
        return CheckResult(
            "fault", "model", cause or fix, fix if cause else "check the key and the policy's `model`"
        )
    return CheckResult("ok", "model", f"{examiner.model.name} answers a judgement's request")


def _forge(url: str, draft: Draft, job: Job | None, environ: Mapping[str, str]) -> Iterator[CheckResult]:
    if not url or os.path.exists(url):
        yield CheckResult(
            "unknown", "forge", "this clone has no origin on a forge", "give the repository's URL"
        )
        return
    policy = draft.policy
    named = [name for area in (*policy.protected, *policy.critical) for name in area.reviewers]
    named += [*policy.clearing.overriders, *(draft.owners[1].teams() if draft.owners else ())]
    unlisted = {plain_name(name) for name in named if "/" in name} - set(map(plain_name, policy.teams))
    teams = [f"@{team}" for team in sorted(unlisted)]
    try:
        yield from ForgeChecks(connect_repo(url, environ), policy, job, teams).run()
    except PrjudgeError as error:
        cause, _, fix = str(error).partition(": ")
        yield CheckResult("unknown", "forge", cause, fix)

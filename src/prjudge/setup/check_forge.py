"""Faults in the repository's settings on its forge."""

import re
from collections.abc import Callable, Iterator, Sequence

from prjudge.forges import Forge, ForgeError
from prjudge.forges.settings import About, BranchRules, GitHubSettings
from prjudge.policy import Policy
from prjudge.pull.marks import CONTEXT, LABEL
from prjudge.setup.check_workflow import uses_own_token
from prjudge.setup.results import CheckResult, before_enforcing, check, fault
from prjudge.setup.workflows import Job

_GUIDE = "see docs/setup.md"


class ForgeChecks:
    def __init__(self, forge: Forge, policy: Policy, job: Job | None, teams: Sequence[str]):
        """`job` is the one that runs prjudge, and `teams` are those that the policy gives no members for."""
        self._forge, self._policy, self._job, self._teams = forge, policy, job, teams
        self._settings = forge.settings()
        # Where the Action runs, a workflow says how. Elsewhere an account runs the command.
        self._actions = self._settings if isinstance(self._settings, GitHubSettings) else None
        self._uses_default_token = job is not None and not uses_own_token(job)

    def run(self) -> Iterator[CheckResult]:
        about = self._settings.about()
        named = [name for name in self._policy.guarded_branches if not set("*?[") & set(name)]
        for branch in dict.fromkeys((about.default_branch, *named)):
            yield from _or_unknown("check", self._branch, branch)
        if not self._actions:
            login = self._forge.me()
            yield check(
                about.can_administer,
                "token",
                f"{login} is an administrator here",
                f"{login} is no administrator here, so it cannot tell who may write",
                "add that user as a collaborator with administrator access",
            )
        elif self._job:
            yield from _or_unknown("event", self._events, self._actions, self._job, about)
            yield from _or_unknown("key", self._secrets, self._actions, self._job)
            yield from _or_unknown("label", self._label, self._actions, self._job)
        yield from self._releases(about)
        yield from _or_unknown("teams", self._team_owners)

    def _branch(self, branch: str) -> Iterator[CheckResult]:
        job, rules = self._job, self._settings.rules(branch)
        required = rules.requires(CONTEXT)
        if job and job.input("mode") == "observe":
            waits = f"{branch} requires `{CONTEXT}`, which observe mode never sets"
            good = "prjudge only observes, and blocks nothing"
            yield check(not required, "check", good, waits, "run `prjudge init` with `--mode enforce`")
            # The status cannot be required yet, so the checks that depend on that are made regardless.
            obstacles = (
                *self._required(branch, rules),
                *self._trust(branch, rules),
                *self._reviews(branch, rules),
            )
            yield from (before_enforcing(result) for result in obstacles if result.level != "ok")
            return
        yield from self._required(branch, rules)
        if required and self._actions:
            yield from self._trust(branch, rules)
        yield from self._reviews(branch, rules)

    def _required(self, branch: str, rules: BranchRules) -> Iterator[CheckResult]:
        job = self._job
        yield check(
            rules.requires(CONTEXT),
            "check",
            f"{branch} requires the status `{CONTEXT}`",
            f"{branch} does not require the status `{CONTEXT}`, so a stop blocks nothing",
            f"add it to the branch's required checks: {_GUIDE}",
        )
        if job and job.name in rules.checks:
            why = "it passes or is skipped whatever the verdict, and no review can turn it green"
            fix = f"require only the status `{CONTEXT}`"
            yield fault("check", f"{branch} requires the job {job.name!r}: {why}", fix)

    def _trust(self, branch: str, rules: BranchRules) -> Iterator[CheckResult]:
        pinned = any(pin for name, pin in rules.checks.items() if name.lower() == CONTEXT)
        yield check(
            pinned,
            "pin",
            "the check is pinned to an App",
            "anyone with write access can set the status themselves",
            f"run prjudge with an App's token, and pin the check to that App: {_GUIDE}",
        )
        if pinned and self._uses_default_token:
            message = "the workflow's default token is not that App's, so its status never counts"
            yield fault("pin", message, "pass the App's token as `github-token`")
        if rules.merge_queue and self._job and "merge_group" not in self._job.events:
            message = f"{branch} has a merge queue, whose commits are never judged"
            yield fault("queue", message, "add the `merge_group` trigger")
        if not (rules.up_to_date or rules.merge_queue):
            message = f"a verdict does not cover what lands on {branch} after it"
            yield CheckResult("note", "queue", message, "require up-to-date branches, or use a merge queue")

    def _reviews(self, branch: str, rules: BranchRules) -> Iterator[CheckResult]:
        approves = self._job.input("approve") == "true" if self._job else not self._actions
        useless = "so a person must review even what prjudge approves"
        if rules.code_owners:
            fix = "turn that off, and name an area's `reviewers` in the policy"
            yield fault("reviews", f"{branch} requires a code owner's review, {useless}", fix)
        elif rules.approvals > approves:
            fix = "require none, since the status stays pending until a person approves a stop"
            fix += "; or set `approve: true`" if rules.approvals == 1 else ""
            yield fault("reviews", f"{branch} requires {rules.approvals} approving review(s), {useless}", fix)
        else:
            yield CheckResult("ok", "reviews", "an approved pull request can merge with no further review")
        if (
            approves
            and self._uses_default_token
            and self._actions
            and not self._actions.actions_may_approve()
        ):
            fix = "allow it under Settings, Actions, General, or use an App's token"
            yield fault("reviews", "GitHub Actions may not approve pull requests here", fix)

    def _events(self, actions: GitHubSettings, job: Job, about: About) -> Iterator[CheckResult]:
        lists = actions.allowed_events(job.path)
        if lists is None:
            yield CheckResult("ok", "event", "this server has no Actions policies to block the workflow")
            return
        refused = sorted({event for allowed in lists for event in job.events if event not in allowed})
        if not lists and not about.private:
            refused = ["pull_request_target"]
        yield check(
            not refused,
            "event",
            "the workflow's events are allowed",
            f"GitHub does not run {job.path} on {', '.join(refused)}",
            f"allow that in an Actions policy: {_GUIDE}",
        )

    def _label(self, actions: GitHubSettings, job: Job) -> Iterator[CheckResult]:
        may_create = self._uses_default_token and job.grants("issues", "write")
        yield check(
            may_create or actions.has_label(LABEL),
            "label",
            f"the job can add the label {LABEL}",
            f"the label {LABEL} does not exist, and creating it takes `issues: write`",
            f"run `gh label create {LABEL}`",
        )

    def _releases(self, about: About) -> Iterator[CheckResult]:
        rules = self._policy.dependencies
        wait = (
            f"a release waits until it is {rules.min_age_days:g} days old"
            if rules.min_age_days
            else "no release waits"
        )
        if rules.lookup == "always" or (rules.lookup == "public" and not about.private):
            yield CheckResult("ok", "releases", f"bumps are looked up at deps.dev and OSV, and {wait}")
        else:
            why = "the repository is private" if rules.lookup == "public" else "the policy says `never`"
            message = f"no bump is checked for advisories or malware, since {why}"
            if rules.min_age_days:
                message += f"; each waits {rules.min_age_days:g} days from when prjudge first sees it"
            fix = "set `dependencies.lookup: always`, which sends packages' names to deps.dev and OSV"
            yield CheckResult("note", "releases", message, fix)
        if rules.trusted:
            names = ", ".join(rules.trusted)
            yield CheckResult("note", "releases", f"trusted, so neither looked up nor held back: {names}")

    def _secrets(self, actions: GitHubSettings, job: Job) -> Iterator[CheckResult]:
        text = f"{job.body} {job.workflow.get('env')}".lower()
        used = set(re.findall(r"secrets\.(\w+)", text)) - {"github_token"}
        if "environment" in job.body:
            yield CheckResult(
                "note", "key", "the job's secrets are in an environment, and were not looked for"
            )
            if others := ", ".join(self._policy.guarded_branches):
                message = f"a push to {others} runs the job there, which the environment may refuse"
                yield CheckResult("note", "key", message, "add these to its deployment branches")
        elif not used and not job.input("provider"):
            yield fault("key", "the job is given no model key", "pass `anthropic-api-key` to the Action")
        elif used:
            missing = ", ".join(sorted(used - actions.secret_names())).upper()
            yield check(
                not missing,
                "key",
                "the secrets that the job uses exist",
                f"the repository has no secret {missing}",
                "store it with `gh secret set`",
            )

    def _team_owners(self) -> Iterator[CheckResult]:
        # A workflow's default token sees no team, whatever the token here can see.
        blind = self._uses_default_token
        unseen = [
            team for team in self._teams if blind or self._forge.in_team(team, self._forge.me()) is None
        ]
        if self._teams:
            fix = "list the logins under the policy's `teams`, or use a token that can read them"
            yield check(
                not unseen,
                "teams",
                "every team can be looked up",
                f"prjudge cannot see who is in {', '.join(unseen)}, so nobody counts as a member",
                fix,
            )


def _or_unknown(
    topic: str, results: Callable[..., Iterator[CheckResult]], *arguments: object
) -> Iterator[CheckResult]:
    try:
        yield from results(*arguments)
    except ForgeError as error:
        yield CheckResult("unknown", topic, str(error), "run the doctor with an admin's token")

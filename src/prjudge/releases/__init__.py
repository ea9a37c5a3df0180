"""The stage between the gates and the model: what is known of the releases that a change brings in."""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from prjudge.dependencies import arrivals
from prjudge.errors import PrjudgeError
from prjudge.judge import Plan
from prjudge.releases.lookup import Lookup
from prjudge.syntax.actions import ActionBump, action_bumps, runs_actions

if TYPE_CHECKING:
    from prjudge.forges import Forge, PullRequest


__all__ = ["Lookup", "assume_aged", "check", "for_pull", "local"]


def local(environ: Mapping[str, str]) -> Lookup:
    return Lookup(environ, time.time())


def for_pull(
    environ: Mapping[str, str],
    forge: "Forge",
    pull: "PullRequest",
    first_seen: Callable[[str], float],
    now: float,
) -> Lookup:
    return Lookup(environ, now, not pull.private, forge, first_seen, {})


def check(planned: Plan, lookup: Lookup) -> Plan:
    """Stop the plan, or make it wait, for what its bumps bring in. Call it just before a model is asked."""
    if not planned.asks_model:
        return planned
    packages, actions = arrivals(planned.subject.change, planned.subject.policy), _actions(planned)
    if not packages and not actions:
        return planned
    # The HTTP client is slow to load, and most changes have no bump.
    from prjudge.releases.facts import examine_releases

    try:
        found = examine_releases(packages, actions, planned.subject, lookup)
    except PrjudgeError as error:
        return planned._replace(verdict=planned.verdict.failed("lookup-failed", str(error)))
    verdict = planned.verdict._replace(bumps=found.bumps).noting("ages-not-fetched", found.failures)
    return planned._replace(verdict=verdict).stopped(found.reasons)


def assume_aged(planned: Plan) -> Plan:
    """For a backtest, in place of `check`: today's facts say little of what was known then."""
    subject = planned.subject
    if not planned.asks_model:
        return planned
    paths = [package.path for package in arrivals(subject.change, subject.policy)]
    paths += [action.path for action in _actions(planned)]
    return planned._replace(verdict=planned.verdict.noting("releases-assumed", tuple(dict.fromkeys(paths))))


def _actions(planned: Plan) -> list[ActionBump]:
    files = (file for file in planned.subject.change.files if runs_actions(file.path))
    return [bump for file in files for bump in action_bumps(file, planned.subject.policy) or ()]

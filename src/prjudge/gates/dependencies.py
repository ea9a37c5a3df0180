"""Stops on manifests, lock files and registry settings."""

from prjudge.change import Change
from prjudge.dependencies.formats import dependency_files
from prjudge.policy import Policy
from prjudge.verdict import Reason


def dependency_changes(change: Change, policy: Policy) -> list[Reason]:
    if not any(dependency_files(change)):
        return []
    # Most changes have no such file, and would pay for importing the rules.
    from prjudge.dependencies.stops import stops

    return list(stops(change, policy))

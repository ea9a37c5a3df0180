"""Areas where any real change needs a person."""

from prjudge.change import Change
from prjudge.policy import Policy
from prjudge.verdict import Reason


def protected_areas(change: Change, policy: Policy) -> list[Reason]:
    return [
        Reason("protected-path", path, f"{area.name}: {area.reason}", area=area.name)
        for path in change.paths
        for area in policy.protected
        if area.covers(path)
    ]

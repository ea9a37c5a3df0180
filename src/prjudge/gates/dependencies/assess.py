"""Read every dependency file of a change once, for both the gate and the summaries."""

from collections.abc import Mapping
from typing import NamedTuple

from prjudge.change import Change
from prjudge.gates.dependencies.formats import format_of
from prjudge.verdict import Reason


class Assessment(NamedTuple):
    reasons: tuple[Reason, ...]
    summaries: Mapping[str, str]


def assess(change: Change) -> Assessment:
    paths = filter(format_of, change.paths)
    return Assessment(
        tuple(Reason("dependency-unreadable", p, "we cannot read this format") for p in paths), {}
    )

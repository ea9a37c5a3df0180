"""Ask the model whether earlier findings are fixed: the same for a judgement and a review."""

import json
from collections.abc import Iterable, Mapping

from prjudge.model.material import fence
from prjudge.model.prompts import findings_schema, read_data


def earlier_guide() -> str:
    """For the instructions."""
    return read_data("earlier.md")


def earlier_schema() -> object:
    """For the answer's key `earlier`, which `decision.called_fixed` reads."""
    return findings_schema()["properties"]["earlier"]


def earlier_block(findings: Iterable[Mapping[str, object]]) -> str:
    """Each finding has an `id`. A model wrote them after reading the change, so they too are only data."""
    lines = [json.dumps(finding, ensure_ascii=False) for finding in findings]
    return "\n" + fence("earlier", "\n".join(lines)) if lines else ""

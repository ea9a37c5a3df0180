"""Records as someone's own script would write them: the fixed fields, and little else."""

import hashlib
import itertools

from prjudge.decision import decide
from prjudge.record import run_from_json
from prjudge.render.catalogue import say
from prjudge.report.whatif import bundled_bar

_numbers = itertools.count()


def record(run=None, rule=None, path=None, number=None, **more):
    """Decided on `run`, or stopped by `rule`, or else inert. The same `number` is the same change."""
    number = next(_numbers) + 10**6 if number is None else number
    base, head = (hashlib.sha1(f"{side}{number}".encode()).hexdigest() for side in ("base", "head"))
    if run:
        reasons = [
            reason._asdict() | {"message": say(reason.message)}
            for reason in decide([run_from_json(run)], bundled_bar("default"))
        ]
        route, layer = "model", "model" if run["risks"] else "decision"
    elif rule:
        reasons = [{"rule": rule, "path": path, "line": None, "message": "a reason"}]
        route, layer = ("model", "model") if rule in ("no-model", "missing-runs") else ("human", "machine")
    else:
        reasons, route, layer = [], "inert", "inert"
    return {
        "schema": 1,
        "verdict": "needs_human" if reasons else "approve",
        "route": route,
        "layer": layer,
        "base": base,
        "head": head,
        "reasons": reasons,
        "runs": [run] if run else [],
        "usage": {"input_tokens": 0, "output_tokens": 0, "cost_usd": 0},
    } | more

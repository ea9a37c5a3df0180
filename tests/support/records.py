"""Records as someone's own script would write them: the fixed fields, and little else."""

import hashlib
import itertools

from prjudge.decision import decide
from prjudge.record import run_from_json
from prjudge.render.catalogue import say
from prjudge.report.whatif import bundled_bar
from support.hostile import PIECES
from support.models import answer, risk

HOSTILE = "=cmd|'/c calc'!A1 </script><img src=x onerror=alert(1)> $style " + "".join(PIECES)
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


def many(count, *arguments, **fields):
    return [record(*arguments, **fields) for _ in range(count)]


def labelled():
    """100 changes of 10 lines, 25 of them defects."""
    sure, doubtful = answer(business_logic_changed=True), answer(defect_probability=0.3)
    return [
        *many(40, sure, defect=False, lines=10, paths=["shop/cart/a.py", "web/package.json"]),
        *many(2, sure, defect=True, lines=10, paths=["shop/cart/b.py", "shop/cart/c.py"]),
        *many(10, doubtful, defect=False, lines=10),
        *many(10, doubtful, defect=True, lines=10),
        *many(10, answer(risks=[risk()], defect_probability=0.4), defect=True, lines=10),
        *many(20, rule="protected-path", path="auth/a.py", defect=False, lines=10, paths=["auth/a.py"]),
        *many(3, rule="protected-path", path="auth/a.py", defect=True, lines=10),
        *many(5, defect=False, lines=10),
    ]


def varied(count, chance, gated=0.3, doubt=7):
    """Changes of all sizes, whose defects follow the model's probability. More `doubt` lowers that."""

    def one():
        probability = round(chance.betavariate(1, doubt), 2)
        about = {"lines": int(chance.lognormvariate(3.5, 1.5)), "defect": chance.random() < probability}
        if chance.random() < gated:
            return record(rule="protected-path", path="auth/a.py", **about)
        run = answer(defect_probability=probability, risks=[risk()] if probability > 0.35 else [])
        return record(run, thresholds=bundled_bar("default")._asdict(), **about)

    return [one() for _ in range(count)]


def hostile():
    return record(rule=HOSTILE, path=f"{HOSTILE}/a", subject=HOSTILE, repository=HOSTILE, date="2026-01-01")

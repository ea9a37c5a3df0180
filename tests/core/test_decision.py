import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prjudge import gates
from prjudge.change import Change, ChangedFile, Side
from prjudge.decision import decide, out_of_reach, set_bar
from prjudge.policy.load import parse_policy
from prjudge.verdict import Findings, Risk, Run
from support.gate import CLEAN

CRITICAL = b"critical: {core: {reason: it is the core, paths: [core/**]}}\n"
POLICIES = {
    "default": parse_policy(CRITICAL, "p"),
    "strict": parse_policy(b"extends: strict\n" + CRITICAL, "p"),
}


def risk(severity):
    return (Risk("correctness", severity, "a.py", 1, "It may fail."),)


@pytest.mark.parametrize(
    ("policy", "path", "owns", "answer", "stops"),
    [
        ("default", "a.py", True, {"confidence": 0.7, "defect_probability": 0.15}, []),
        ("default", "a.py", True, {"confidence": 0.69}, ["low-confidence"]),
        ("default", "a.py", True, {"defect_probability": 0.151}, ["defect-probability"]),
        ("default", "a.py", False, {"confidence": 0.8}, []),
        ("default", "a.py", False, {"confidence": 0.79}, ["low-confidence"]),
        ("strict", "a.py", True, {"confidence": 0.79}, ["low-confidence"]),
        ("strict", "a.py", False, {"confidence": 0.89}, ["low-confidence"]),
        ("default", "a.py", True, {"business_logic_changed": True}, []),
        ("default", "a.py", True, {"risks": risk("suggestion")}, []),
        ("default", "a.py", True, {"risks": risk("warning")}, ["model-risk"]),
        ("default", "a.py", True, {"risks": risk("critical")}, ["model-risk"]),
        ("default", "a.py", True, {"risks": risk("Suggestion")}, ["model-risk"]),
        ("default", "core/a.py", True, {"confidence": 0.95}, []),
        ("default", "core/a.py", True, {"confidence": 0.94}, ["low-confidence"]),
        ("default", "core/a.py", True, {"business_logic_changed": True}, ["business-logic"]),
        ("strict", "a.py", True, {"business_logic_changed": True}, ["business-logic"]),
        ("strict", "a.py", True, {"defect_probability": 0.9}, []),
        *(
            ("default", "a.py", True, {field: value}, ["model-failed"])
            for field in ("confidence", "defect_probability")
            for value in (math.nan, math.inf, -0.1, 1.1, True, "0.9", None)
        ),
    ],
)
def test_decision(policy, path, owns, answer, stops):
    bar = set_bar([path], 10, owns, POLICIES[policy])
    assert [reason.rule for reason in decide([Run(CLEAN._replace(**answer))] * bar.runs, bar)] == stops


@pytest.mark.parametrize(
    ("path", "lines", "runs"), [("a.py", 1000, 1), ("a.py", 1001, 3), ("core/a.py", 1, 3)]
)
def test_how_many_runs_it_takes(path, lines, runs):
    bar = set_bar([path], lines, True, POLICIES["default"])
    assert [reason.rule for reason in decide([Run(CLEAN)] * (runs - 1), bar)] == ["missing-runs"]
    assert decide([Run(CLEAN)] * runs, bar) == []


def test_thresholds_add_as_decimals():
    policy = parse_policy(b"thresholds: {confidence: 0.1, non_owner_extra: 0.2}", "p")
    assert decide([Run(CLEAN._replace(confidence=0.3))], set_bar(["a.py"], 1, False, policy)) == []
    assert (
        out_of_reach(set_bar(["a.py"], 1, False, parse_policy(b"thresholds: {confidence: 0.9}", "p"))) == []
    )


shares = st.sampled_from([0, 0.05, 0.15, 0.2, 0.8, 0.95, 1, math.nan])
risks = st.builds(
    Risk,
    st.just("data"),
    st.sampled_from(["suggestion", "warning", "odd"]),
    st.none(),
    st.none(),
    st.just(""),
)
findings = st.builds(
    Findings, st.just(""), st.booleans(), st.just(""), shares, shares, st.lists(risks, max_size=1).map(tuple)
)
runs = st.builds(Run, st.one_of(st.just(CLEAN), findings, st.none()))
paths = st.lists(st.sampled_from(["a.py", "core/a.py", "auth/a.py", "Dockerfile"]), min_size=1, max_size=2)
bars = st.builds(
    set_bar, paths, st.sampled_from([1, 2000]), st.booleans(), st.sampled_from(list(POLICIES.values()))
)


@given(st.lists(runs, min_size=3, max_size=4), runs, bars)
def test_adding_a_run_never_approves(some, another, bar):
    assert decide([*some, another], bar) or not decide(some, bar)


@given(findings, risks, bars)
def test_adding_a_risk_never_approves(found, another, bar):
    more = found._replace(risks=(*found.risks, another))
    assert decide([Run(more)] * 3, bar) or not decide([Run(found)] * 3, bar)


@given(st.lists(runs, min_size=1, max_size=3), paths, paths, st.booleans())
def test_adding_a_file_never_approves(some, first, more, owns):
    def stopped(names):
        sides = [
            [Side(name, "100644", str(n), f"x = {n}\n") for n in (1, 2)] for name in dict.fromkeys(names)
        ]
        change = Change(
            "base", "head", tuple(ChangedFile(*pair, "@@ -1 +1 @@\n-x = 1\n+x = 2\n") for pair in sides)
        )
        policy = POLICIES["default"]
        return bool(gates.stops(change, policy) or decide(some, set_bar(change.paths, 2, owns, policy)))

    assert stopped(first + more) or not stopped(first)
    assert stopped([*first, "auth/a.py"])

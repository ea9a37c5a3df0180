"""The same change gets the same answer."""

import json

import pytest

from prjudge.pull.ledger import Ledger, Signer
from prjudge.pull.marks import Marker
from prjudge.render.catalogue import say
from support.gate import CLEAN, COMMENT_ONLY, ORDINARY, POLICY, RISKY, Model, rules, run


def rewrite_ledger(comment, **fields):
    visible = comment.body.rpartition("\n")[0]
    comment.edit(f"{visible}\n{Ledger.of(comment.body)._replace(**fields)}")


@pytest.mark.parametrize(("key", "rule"), [("model-key", "model-risk"), (None, "stopped-before")])
def test_a_stop_cannot_be_rolled_again(hub, key, rule):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(RISKY, key))
    pull.force_push({"app.py": "limit = 3\n"})
    assert run(hub, pull, Model(CLEAN, key)).approved
    hub.commit("main", {"other.py": "x = 1\n"})
    pull.force_push(ORDINARY, message="The first change, amended and rebased")
    lenient = Model(CLEAN, key)
    verdict = run(hub, pull, lenient)
    assert (rules(verdict), lenient.calls, pull.status) == ([rule], 0, "pending")
    assert "The limit may be zero." in say(verdict.reasons[0].message)


def test_the_last_twenty_stops_are_kept():
    ledger = Ledger()
    for number in range(25):
        ledger = Ledger.of(str(ledger.joined(Ledger(stops=(f"policy:{number} why",)))))
    assert list(ledger.stops) == [f"policy:{number} why" for number in range(5, 25)]


def test_a_failure_does_not_stick(hub):
    pull = hub.open_pull(ORDINARY)
    assert run(hub, pull, Model(None)).exit_code == 2
    assert run(hub, pull, Model()).approved


@pytest.mark.parametrize(
    ("answers", "approved"), [([CLEAN, None, CLEAN], True), ([CLEAN, None, RISKY], False)]
)
def test_a_risk_beside_a_failed_run_sticks(hub, answers, approved):
    hub.commit("main", {POLICY: "critical: {core: {reason: it is the core, paths: [app.py]}}\n"})
    pull, script = hub.open_pull(ORDINARY), iter(answers)
    assert run(hub, pull, Model(lambda subject: next(script))).exit_code == 2
    assert run(hub, pull, Model()).approved is approved


def test_another_policy_or_a_deleted_comment_gets_a_new_judgement(hub):
    pull, strict = hub.open_pull(ORDINARY), Model(RISKY)
    run(hub, pull, strict)
    hub.commit("main", {POLICY: "# Only a comment.\n"})
    run(hub, pull, strict)
    assert strict.calls == 1
    hub.commit("main", {POLICY: "model: {house_rules: Limits may be zero.}\n"})
    run(hub, pull, strict)
    pull.comments[0].delete()
    run(hub, pull, strict)
    assert strict.calls == 3


@pytest.mark.parametrize(
    "other", [{"model": "another"}, {"prompt_hash": "another"}, {"depth": "thorough"}, {}]
)
def test_findings_are_reused_only_for_the_same_question_and_key(hub, other):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model())
    model = Model(RISKY, key="model-key" if other else None)
    model.blank = model.blank._replace(**other)
    assert (run(hub, pull, model).approved, model.calls) == (False, 1)


def test_edited_findings_are_not_believed(hub):
    pull, model = hub.open_pull(ORDINARY), Model(RISKY)
    run(hub, pull, model)
    [entry] = Ledger.of(pull.comments[0].body).findings
    rewrite_ledger(pull.comments[0], stops=(), findings=(entry.replace('"warning"', '"suggestion"'),))
    assert (run(hub, pull, model).approved, model.calls) == (False, 2)


def test_findings_of_another_change_are_not_believed(hub):
    approved, other = hub.open_pull(ORDINARY), hub.open_pull({"app.py": "limit = 0\n"})
    run(hub, approved, Model())
    run(hub, other, Model(None))
    rewrite_ledger(other.comments[0], findings=Ledger.of(approved.comments[0].body).findings)
    assert not run(hub, other, Model(RISKY)).approved


def test_the_decision_runs_again_on_stored_findings(hub):
    pull, model = hub.open_pull(ORDINARY), Model(CLEAN._replace(confidence=0.85))
    assert run(hub, pull, model).approved
    hub.commit("main", {"CODEOWNERS": "app.py @writer\n"})
    assert (rules(run(hub, pull, model)), model.calls) == (["low-confidence"], 1)


@pytest.mark.parametrize(
    "line", ["", "<!-- prjudge ledger v1 AAAA -->", "<!-- prjudge ledger v1 eJyLjgUAARUAuQ== -->"]
)
def test_a_spoilt_ledger_is_an_empty_one(line):
    assert Ledger.of(f"text\n{line}") == Ledger()


@pytest.mark.parametrize("has_model", [True, False])
def test_the_stop_of_an_inert_change_sticks(hub, has_model):
    pull, lenient = hub.open_pull(COMMENT_ONLY), Model(key=None)
    assert run(hub, pull, Model(RISKY)).route == "inert"
    if not has_model:
        lenient.examiner = lambda policy: None
    assert (run(hub, pull, lenient).approved, lenient.calls, pull.status) == (False, 0, "pending")


def test_only_the_same_key_finds_what_was_signed():
    entries = Signer.of("key").sign(["about"], [1])
    assert [Signer.of(key).find(["about"], entries) for key in ("key", "other", None)] == [[[1]], [], []]


def test_version_1_of_the_marker_and_the_ledger_opens():
    """Written out, so that a change of format cannot pass unnoticed."""
    body = (
        "<!-- prjudge v1 kind=judge repo=acme/app number=7 base=aa head=bb -->\ntext\n"
        "<!-- prjudge ledger v1 eJwlikEOgjAQRa/SzNoF0860wFUoi05phUShAaMxhLuLunvv/b/DmuKyDtCqHbY4pns4EY+Lg"
        "u2xlO2UDkqb1Wt8Q3/WPM3DNF9/w9dDKevyDLf/s2lCRq0ZiYkxYRM5xUpirilJJDegNVJlJ4LWsRjjrGGWOhFZ0rVWnYcQP"
        "FyUBxEPPfTHB7KkLw4= -->"
    )
    ledger = Ledger.of(body)
    assert Marker.of(body) == ("judge", "acme/app", 7, "aa", "bb")
    assert (*ledger.stops, json.dumps(ledger.record)) == ("p:f why", '{"schema": 1}')
    # A model command could have signed it.
    assert (len(ledger.approvals), Signer.of("key").find(["approval"], ledger.approvals)) == (1, [])

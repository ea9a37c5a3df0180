"""Runs that overlap or break off lose no stop, and undo no clearance."""

import pytest

from prjudge.pull.history import Entry, Stop
from prjudge.pull.ledger import Ledger
from prjudge.render.catalogue import say
from support.gate import CLEAN, ORDINARY, POLICY, PROTECTED, RISKY, Model, ours, rules, run


@pytest.fixture
def pull(hub):
    """It has our comment already, so racing runs overwrite each other."""
    pull = hub.open_pull(PROTECTED)
    run(hub, pull, Model())
    pull.force_push(ORDINARY)
    return pull


def assert_stop_stuck(hub, pull):
    lenient = Model()
    assert (run(hub, pull, lenient).approved, lenient.calls, len(ours(pull))) == (False, 0, 1)


@pytest.mark.parametrize("moment", ["PATCH .*/comments/", "GET .*/comments/", "POST .*/statuses/", "reviews"])
def test_a_rivals_stop_survives_our_update_of_the_comment(hub, pull, moment):
    hub.before(moment, lambda: run(hub, pull, Model(RISKY, key="another key")))
    verdict = run(hub, pull, Model(), approve=True)
    assert (verdict.exit_code, pull.status) == (1, "pending")
    assert "APPROVED" not in [review.state for review in pull.reviews]
    assert_stop_stuck(hub, pull)


def test_a_stop_that_a_rival_overwrote_is_written_again(hub, pull):
    before = pull.comments[0].body
    hub.before("POST .*/statuses/", lambda: pull.comments[0].edit(before))
    assert rules(run(hub, pull, Model(RISKY))) == ["model-risk"]
    assert_stop_stuck(hub, pull)


@pytest.mark.parametrize("moment", ["reviews", "POST .*/statuses/"])
def test_stored_findings_give_way_to_a_stop_that_lands_meanwhile(hub, pull, moment):
    verdict = run(hub, pull, Model())
    hub.set_status(pull.head, "pending")
    comment, stop = pull.comments[0], Entry(stop=Stop(verdict.policy.hash, verdict.fingerprint))
    visible, stopped = (
        comment.body.rpartition("\n")[0],
        Ledger.of(comment.body)._replace(history=(str(stop),)),
    )
    # Once the findings have been read.
    hub.before(r"comments\(", lambda: hub.before(moment, lambda: comment.edit(f"{visible}\n{stopped}")))
    assert (rules(run(hub, pull, Model())), pull.status) == (["stopped-before"], "pending")


def test_a_slower_run_does_not_undo_an_override(hub, model):
    hub.commit("main", {POLICY: "clearing: {overriders: [author]}\n"})
    pull = hub.open_pull(PROTECTED)

    def override():
        pull.comment("author", f"/prjudge override {pull.head} the site is down")
        run(hub, pull, model)

    hub.before("POST .*/statuses/", override)
    assert (run(hub, pull, model).approved, pull.status) == (True, "success")


@pytest.mark.parametrize("failing", ["reviews", "POST .*/statuses/"])
def test_a_stop_sticks_although_the_run_then_fails(hub, pull, failing):
    def answer(subject):
        hub.fail(failing, "500", times=None)
        return RISKY

    assert run(hub, pull, Model(answer)).exit_code == 2
    hub.hooks.clear()
    assert_stop_stuck(hub, pull)


def test_a_stop_sticks_although_the_pull_request_keeps_moving(hub, pull):
    model = Model(lambda subject: pull.push({"app.py": f"limit = {model.calls + 10}\n"}) and RISKY)
    assert "gave up" in say(run(hub, pull, model).reasons[0].message)
    pull.force_push(ORDINARY)
    assert_stop_stuck(hub, pull)


def test_a_person_clears_a_change_that_crashes_prjudge(hub, pull):
    crashing = Model(lambda subject: 1 / 0)
    assert (rules(run(hub, pull, crashing)), pull.status) == (["crash"], "error")
    pull.approve()
    assert (run(hub, pull, crashing).layer, pull.status) == ("reviewer", "success")


def test_an_old_approval_that_cannot_be_compared_blocks_no_new_one(hub):
    pull = hub.open_pull(PROTECTED)
    pull.review("second", commit=hub.commit("unrelated", ORDINARY))
    pull.approve()
    assert [each.login for each in run(hub, pull, Model(CLEAN)).cleared_by] == ["writer"]

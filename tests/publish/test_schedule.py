"""The scheduled run: releases that have aged, and events that were lost."""

import time

import pytest

from prjudge.pull.history import Entry, digest
from prjudge.pull.ledger import Ledger
from support import events
from support.gate import BASE, ORDINARY, POLICY, PROTECTED, RISKY, Model, notes, rules, run, send
from support.releases import DAY, npm_project

NOW = time.time()
SCHEDULED = {".github/workflows/gate.yml": "name: prjudge\non:\n  schedule:\n    - cron: '0 */6 * * *'\n"}


@pytest.fixture
def bump(hub, model, services):
    """Of a release that no service knows the age of."""
    hub.commit("main", npm_project("2.3.0"))
    model.environ, services.deps.published["kite", "2.3.1"] = services.env, None
    return hub.open_pull(npm_project("2.3.1"))


@pytest.mark.parametrize("key", ["model-key", None])
@pytest.mark.parametrize("dated", [True, False])
def test_a_young_bump_waits_through_a_rebase_and_turns_green(hub, model, services, bump, dated, key):
    model.key, services.deps.published["kite", "2.3.1"] = key, NOW if dated else None
    [first] = send(hub, events.pull_request(bump), model, now=NOW)
    assert (rules(first), first.reasons[0].who, bump.status, bump.labels) == (
        ["dependency-young"],
        "time",
        "pending",
        [],
    )
    assert notes(first) == ["no-schedule"]

    hub.commit("main", SCHEDULED)
    bump.rebase()
    [rebased] = send(hub, events.pull_request(bump, "synchronize"), model, now=NOW + 2 * DAY)
    assert (rebased.waits_until, notes(rebased)) == (first.waits_until, [])
    assert (send(hub, events.schedule(hub), model, now=NOW + 2.9 * DAY), model.calls) == ([], 0)
    for days in (3.1, 3.4):
        send(hub, events.schedule(hub), model, now=NOW + days * DAY)
    assert (bump.status, bump.labels, model.calls) == ("success", [], 1)


def test_a_person_clears_a_wait_sooner(hub, model, bump):
    bump.approve()
    assert (run(hub, bump, model).layer, bump.labels, model.calls) == ("reviewer", [], 0)


@pytest.mark.parametrize("forgery", ["edited", "added", "planted before"])
def test_a_time_forged_in_our_comment_shortens_nothing(hub, model, bump, forgery):
    [first] = send(hub, events.pull_request(bump), model, now=NOW)
    pull, comment = bump, bump.comments[0]
    entry = Entry.of(*Ledger.of(comment.body).history)._replace(seen_at=NOW - 9 * DAY)
    history = (entry,)
    if forgery == "added":
        history = (
            *Ledger.of(comment.body).history,
            entry._replace(place=1, seen=(digest(first.fingerprint),)),
        )
    elif forgery == "planted before":
        pull = hub.open_pull(PROTECTED)
        run(hub, pull, model)
        pull.force_push(npm_project("2.3.1"))
        comment = pull.comments[0]
    ledger = Ledger.of(comment.body)._replace(history=tuple(map(str, history)))
    comment.edit(f"{comment.body.rpartition(chr(10))[0]}\n{ledger}")
    for days in (0.1, 0.2):
        send(hub, events.pull_request(pull), model, now=NOW + days * DAY)
        assert (pull.status, model.calls) == ("pending", 0)


def test_the_clock_runs_for_thousands_of_releases(hub, model, services):
    hub.commit("main", npm_project(others=["1.0.0"] * 1200))
    model.environ, services.deps.otherwise = services.env, None
    pull = hub.open_pull(npm_project(others=["1.0.1"] * 1200))
    for days, status in ((0, "pending"), (3.1, "success")):
        send(hub, events.schedule(hub), model, now=NOW + days * DAY)
        assert pull.status == status


def demote(hub, pull):
    hub.users["writer"] = "read"


LOST = {
    "dismissal": (PROTECTED, lambda hub, pull: pull.reviews[0].dismiss()),
    "retarget": (
        PROTECTED,
        lambda hub, pull: [hub.branch("old"), pull.retarget("old"), pull.retarget("main")],
    ),
    "write access": (PROTECTED, demote),
    "code owners": (PROTECTED, lambda hub, pull: hub.commit("main", {"CODEOWNERS": "* @expert\n"})),
    "policy": (ORDINARY, lambda hub, pull: hub.commit("main", {POLICY: "human_authors: [author]\n"})),
    "request for changes": (ORDINARY, lambda hub, pull: pull.review("second", "CHANGES_REQUESTED")),
    "label": (ORDINARY, lambda hub, pull: pull.label("needs_human")),
    "label put back": (PROTECTED, lambda hub, pull: [pull.unlabel("needs_human"), pull.label("needs_human")]),
    "draft": (ORDINARY, lambda hub, pull: setattr(pull, "draft", True)),
    "push": (ORDINARY, lambda hub, pull: pull.push(PROTECTED)),
    "twin": (ORDINARY, lambda hub, pull: hub.open_pull(head=pull.head, draft=True)),
}


@pytest.mark.parametrize("event", LOST)
def test_a_lost_event_is_made_up_for_with_no_model_call(hub, event):
    files, happen = LOST[event]
    pull, model = hub.open_pull(files), Model(key=None)
    if files is PROTECTED:
        pull.approve()
    assert run(hub, pull, model).approved
    assert (send(hub, events.schedule(hub), model), pull.status) == ([], "success")
    happen(hub, pull)
    asked = model.calls
    send(hub, events.schedule(hub), model)
    assert (pull.status, model.calls) == ("pending", asked)


def test_a_lost_deletion_of_an_override_and_a_member_who_left_are_made_up_for(hub, model):
    hub.commit(
        "main", {POLICY: "clearing: {overriders: [author]}\nprotected: {auth: {reviewers: ['@acme/core']}}\n"}
    )
    hub.teams["@acme/core"], token = ["expert"], hub.token(sees_teams=True)
    overridden, approved = hub.open_pull(PROTECTED), hub.open_pull(PROTECTED | ORDINARY)
    override = overridden.comment("author", f"/prjudge override {overridden.head} urgent")
    approved.approve("expert")
    send(hub, events.schedule(hub), model, token)
    assert (overridden.status, approved.status) == ("success", "success")
    override.delete()
    hub.teams["@acme/core"].clear()
    send(hub, events.schedule(hub), model, token)
    assert (overridden.status, approved.status) == ("pending", "pending")


def test_a_lost_approval_a_lifted_hold_and_a_failure_turn_green(hub):
    model, pulls = (
        Model(key=None),
        [hub.open_pull(files) for files in (PROTECTED, ORDINARY, {"new.py": "x = 1\n"})],
    )
    hold = pulls[1].review("writer", "CHANGES_REQUESTED")
    for pull, answering in zip(pulls, (model, model, Model(None)), strict=True):
        run(hub, pull, answering)
    pulls[0].approve()
    hold.dismiss()
    send(hub, events.schedule(hub), model)
    assert ([pull.status for pull in pulls], model.calls) == (["success"] * 3, 2)


def test_a_forged_record_buys_no_answer(hub):
    pull = hub.open_pull(ORDINARY)
    other = hub.open_pull({"app.py": "limit = 0\n"})
    run(hub, pull, Model(key=None))
    about = run(hub, other, Model(None, key=None))
    ledger = Ledger.of(pull.comments[0].body)
    ledger = ledger._replace(record=ledger.record | {"head": other.head, "fingerprint": about.fingerprint})
    other.comments[0].edit(f"{other.comments[0].body.rpartition(chr(10))[0]}\n{ledger}")
    send(hub, events.schedule(hub), Model(RISKY, key=None))
    assert other.status == "pending"


@pytest.mark.parametrize("observe", [False, True])
def test_unchanged_pull_requests_cost_at_most_one_request_each(hub, observe):
    hub.commit("main", {POLICY: "language: en\n", "CODEOWNERS": "* @author @writer\n"})
    model = Model(
        lambda subject: RISKY if "limit = 0" in subject.change.files[0].patch else Model().answer, key=None
    )
    kinds = [ORDINARY, PROTECTED, PROTECTED, {"app.py": "limit = 0\n"}]
    pulls = [hub.open_pull(kinds[number % 4] | {f"z{number}.py": "x = 1\n"}) for number in range(8)]
    pulls[1].approve()
    send(hub, events.schedule(hub), model, observe=observe)
    hub.commit("main", {"other.py": "x = 1\n"})
    hub.requests.clear()
    assert (send(hub, events.schedule(hub), model, observe=observe), model.calls, hub.writes) == ([], 4, [])
    assert len(hub.requests) <= len(pulls) + 8


def test_a_change_to_the_shared_policy_reaches_open_pull_requests(hub, model):
    shared = hub.add_repository("acme/policies")
    shared.commit("main", {"base.yml": "language: en\n"})
    hub.commit("main", {POLICY: "extends: acme/policies/base.yml@main\n"})
    pull = hub.open_pull(ORDINARY)
    assert run(hub, pull, model).approved
    shared.commit("main", {"README.md": "Our policies.\n"})
    assert send(hub, events.schedule(hub), model) == []
    shared.commit("main", {"base.yml": "human_authors: [author]\n"})
    [verdict] = send(hub, events.schedule(hub), model)
    assert (rules(verdict), pull.status) == (["listed-author"], "pending")


@pytest.mark.parametrize("event", ["closed", "push", "schedule", "schedule of many"])
def test_a_green_goes_when_its_base_takes_in_some_of_its_commits(hub, model, event, monkeypatch):
    if event == "schedule of many":
        monkeypatch.setattr("prjudge.forges.shared.MAX_COMPARISONS", 0)
    below, other = hub.open_pull(PROTECTED), hub.open_pull({"new.py": "x = 1\n"})
    pull, before = hub.open_pull(head=below.head), hub.tip()
    pull.push(BASE | ORDINARY)
    assert (run(hub, pull, model).approved, run(hub, other, model).approved) == (True, True)
    below.merge()
    written = len(hub.statuses)
    happened = {"closed": events.pull_request(below, "closed"), "push": events.push(hub, before)}
    send(hub, happened.get(event, events.schedule(hub)), model)
    assert (pull.status, {status.commit for status in hub.statuses[written:]}) == ("pending", {pull.head})


@pytest.mark.parametrize("reeds", [1, 400])
def test_an_advisory_after_the_green_takes_it_back(hub, services, reeds):
    model = Model(key=None)
    model.environ = services.env
    hub.commit("main", npm_project(others=["1.0.0"] * reeds))
    pull = hub.open_pull(npm_project(others=["1.0.1"] * reeds))
    assert run(hub, pull, model).approved
    written = len(hub.writes)
    send(hub, events.schedule(hub), model)
    assert (len(hub.writes), model.calls) == (written, 1)
    services.osv.advisories["reed0", "1.0.1"] = ["MAL-1"]
    [verdict] = send(hub, events.schedule(hub), model)
    assert (rules(verdict), pull.status) == (["dependency-advisory"], "pending")


def test_the_run_fails_if_it_cannot_ask_for_advisories_again(hub, model, services, bump):
    bump.approve()
    run(hub, bump, model)
    services.osv.faults = [404]
    assert ([rules(each) for each in send(hub, events.schedule(hub), model)], bump.status) == (
        [["lookup-failed"]],
        "success",
    )


@pytest.mark.parametrize("way", ["approval", "override"])
def test_clearing_a_wait_does_not_clear_a_later_advisory(hub, model, services, bump, way):
    def clear():
        bump.approve() if way == "approval" else bump.comment(
            "author", f"/prjudge override {bump.head} urgent"
        )

    hub.commit("main", {POLICY: "clearing: {overriders: [author]}\n"})
    clear()
    assert run(hub, bump, model).approved
    services.osv.advisories["kite", "2.3.1"] = ["MAL-1"]
    send(hub, events.schedule(hub), model)
    assert (bump.status, run(hub, bump, model).approved) == ("pending", False)
    bump.comments[1 if way == "override" else 0].delete()
    assert not run(hub, bump, model).approved
    clear()
    assert run(hub, bump, model).approved


def test_deleting_the_comment_of_a_wait_only_starts_the_clock_again(hub, model, bump):
    send(hub, events.pull_request(bump), model, now=NOW)
    bump.comments[0].delete()
    for days, status in ((1, "pending"), (3.5, "pending"), (4.1, "success")):
        send(hub, events.pull_request(bump), model, now=NOW + days * DAY)
        assert bump.status == status


@pytest.mark.parametrize(("fault", "cleared"), [("outage", False), ("missing", True)])
def test_a_maintainer_clears_a_missing_shared_policy_but_not_an_outage(hub, model, fault, cleared):
    shared = hub.add_repository("acme/policies")
    shared.commit("main", {"base.yml" if fault == "outage" else "other.yml": "language: en\n"})
    hub.commit("main", {POLICY: "extends: acme/policies/base.yml@main\n"})
    pull = hub.open_pull(PROTECTED)
    pull.approve("admin")
    if fault == "outage":
        hub.fail(lambda request: "policies" in f"{request.path} {request.raw}", "500", times=None)
    verdict = run(hub, pull, model)
    assert (rules(verdict)[0], verdict.approved, pull.status == "success") == ("bad-policy", cleared, cleared)

"""Holds, code owners, review requests, pushers and stacks."""

import pytest

from prjudge.verdict import Approver
from support import events
from support.gate import BASE, ORDINARY, POLICY, PROTECTED, Model, notes, rules, run, send

LOGIN, LABEL = "auth/login.py", "needs_human"
HOLDS = {
    "review": (
        lambda pull, by: pull.review(by, "CHANGES_REQUESTED"),
        lambda pull: pull.reviews[-1].dismiss(),
    ),
    "label": (lambda pull, by: pull.label(LABEL, by), lambda pull: pull.unlabel(LABEL)),
}


@pytest.mark.parametrize("way", HOLDS)
@pytest.mark.parametrize("green_by", ["model", "approval", "override"])
def test_a_writer_holds_any_pull_request_until_they_withdraw(hub, model, way, green_by):
    hub.commit("main", {POLICY: "clearing: {overriders: [author]}\n"})
    pull, (hold, withdraw) = hub.open_pull(ORDINARY if green_by == "model" else PROTECTED), HOLDS[way]
    if green_by == "approval":
        pull.approve()
    if green_by == "override":
        pull.comment("author", f"/prjudge override {pull.head} urgent")
    hold(pull, "second")
    for _ in range(2):
        verdict = run(hub, pull, model, approve=True)
        assert (rules(verdict)[-1], verdict.exit_code, pull.status) == ("held", 1, "pending")
    assert (LABEL in pull.labels) == (way == "label" or green_by != "model")
    withdraw(pull)
    assert (run(hub, pull, model).approved, pull.status, model.calls) == (
        True,
        "success",
        green_by == "model",
    )


@pytest.mark.parametrize("way", HOLDS)
def test_a_hold_just_before_the_green_is_caught_just_after(hub, model, way):
    pull = hub.open_pull(ORDINARY)
    hub.before("POST .*/statuses/", lambda: HOLDS[way][0](pull, "writer"))
    assert (rules(run(hub, pull, model)), pull.status) == (["held"], "pending")


@pytest.mark.parametrize("way", HOLDS)
def test_someone_who_cannot_write_holds_nothing_but_keeps_their_label(hub, model, way):
    pull = hub.open_pull(ORDINARY)
    HOLDS[way][0](pull, "reader")
    assert (run(hub, pull, model).approved, pull.labels) == (True, [LABEL] if way == "label" else [])


def test_a_label_that_a_person_puts_back_is_theirs(hub, model):
    pull = hub.open_pull(PROTECTED)
    run(hub, pull, model)
    pull.unlabel(LABEL)
    pull.label(LABEL)
    pull.force_push(ORDINARY)
    assert (rules(run(hub, pull, model)), pull.labels) == (["held"], [LABEL])


def test_a_label_is_never_worth_the_verdict(hub, model):
    pull, token = hub.open_pull(PROTECTED), hub.token(lacks=("issues: write",))
    verdict = run(hub, pull, model, hub.forge(token))
    assert (verdict.exit_code, pull.status, pull.labels, notes(verdict)) == (
        1,
        "pending",
        [],
        ["label-not-added"],
    )
    assert "issues: write" in pull.comments[0].body
    pull.approve()
    assert (run(hub, pull, model, hub.forge(token)).exit_code, pull.status) == (0, "success")


@pytest.mark.parametrize(
    ("owners", "policy", "approvers", "missing"),
    [
        ("* @expert", "", ["expert"], None),
        ("* @expert @second", "", ["second"], None),
        ("* @expert", "", ["writer", "admin"], "owners"),
        ("* @expert", "clearing: {code_owners: false}", ["writer"], None),
        ("app.py @second\nauth/ @expert", "", ["expert"], "owners"),
        ("app.py @second\nauth/ @expert", "", ["expert", "second"], None),
        ("docs/ @expert", "", ["writer"], None),
        ("* @author", "", ["writer"], None),
        ("* @author @expert", "", ["writer"], "owners"),
        ("* @reader", "", ["writer"], None),
        ("* @acme/core", "", ["writer"], "maintainer"),
        ("* @acme/core", "", ["admin"], None),
        ("* @acme/core @expert", "", ["expert"], None),
        ("* expert@example.com", "", ["writer"], "maintainer"),
        ("* @acme/core", "teams: {'@acme/core': [author, expert]}", ["admin"], "owners"),
        ("* @acme/core", "teams: {'@acme/core': [author]}", ["writer"], None),
        ("auth/ @second", "protected: {auth: {reviewers: [expert]}}", ["expert"], "owners"),
        ("", "protected: {auth: {reviewers: [expert]}}\nbroken: 1", ["expert"], "maintainer"),
        ("", "protected: {auth: {reviewers: [expert]}}\nbroken: 1", ["admin"], None),
    ],
)
def test_who_can_clear(hub, model, owners, policy, approvers, missing):
    hub.commit("main", {".github/CODEOWNERS": owners, POLICY: policy})
    pull = hub.open_pull(PROTECTED | ORDINARY)
    for login in approvers:
        pull.approve(login)
    verdict = run(hub, pull, model)
    assert (verdict.approved, {each.kind for each in verdict.approvers}) == (not missing, {missing} - {None})


def test_a_team_that_the_token_can_see_owns_its_files(hub, model):
    hub.commit("main", {"CODEOWNERS": "auth/ @acme/core\n"})
    hub.teams["@acme/core"] = ["expert"]
    pull, token = hub.open_pull(PROTECTED), hub.token(sees_teams=True)
    pull.approve("admin")
    verdict = run(hub, pull, model, hub.forge(token))
    assert verdict.approvers == (Approver("owners", (LOGIN,), ("@acme/core",)),)
    assert notes(verdict) == ["approval-not-owner"]
    pull.approve("expert")
    assert run(hub, pull, model, hub.forge(token)).approved


def test_an_areas_reviewers_are_asked_once(hub, model):
    hub.commit("main", {POLICY: "protected: {auth: {reviewers: [expert, author, outsider]}}\n"})
    pull = hub.open_pull(PROTECTED, draft=True)
    run(hub, pull, model)
    pull.draft = False
    run(hub, pull, model, observe=True)
    assert pull.requested == []
    assert (run(hub, pull, model).notes, pull.requested) == (
        (("review-not-requested", ("outsider",)),),
        ["expert"],
    )
    pull.requested.clear()
    run(hub, pull, model)
    assert pull.requested == []


@pytest.mark.parametrize(
    ("push", "cleared"),
    [
        pytest.param(
            lambda pull: pull.push(ORDINARY, "nobody", pusher="writer"), False, id="unlinked address"
        ),
        pytest.param(lambda pull: pull.push(ORDINARY, "author", pusher="writer"), False, id="another's name"),
        pytest.param(
            lambda pull: pull.force_push({LOGIN: "x = 1\n"}, pusher="writer"), False, id="force-push"
        ),
        pytest.param(lambda pull: pull.push({}, pusher="writer"), True, id="empty commit"),
        pytest.param(lambda pull: pull.rebase(pusher="writer"), True, id="rebase"),
    ],
)
def test_whoever_pushed_content_is_a_contributor(hub, model, push, cleared):
    pull = hub.open_pull(PROTECTED)
    hub.commit("main", {"other.py": "x = 1\n"})
    push(pull)
    pull.approve()
    assert notes(run(hub, pull, model)) == ([] if cleared else ["approval-by-contributor"])


@pytest.mark.parametrize("lost", [slice(0, 1), slice(1, 2), slice(2, 3), slice(0, 3)], ids=str)
@pytest.mark.parametrize(("approver", "noted"), [("writer", ["approval-pusher-unknown"]), ("admin", [])])
def test_where_the_record_lacks_a_push_only_a_maintainer_clears(hub, model, lost, approver, noted):
    pull = hub.open_pull(PROTECTED)
    pull.push(ORDINARY)
    pull.push({"more.py": "x = 1\n"})
    del pull.activity[lost]
    pull.approve(approver)
    verdict = run(hub, pull, model)
    assert (verdict.approved, notes(verdict)) == (not noted, noted)


def test_a_record_may_begin_at_a_commit_of_the_base_as_a_fork_s_first_branch_does(hub, model):
    pull = hub.open_pull(PROTECTED)
    pull.activity[0].kind, pull.activity[0].before = "push", hub.repo.git("rev-parse", "main")
    pull.approve()
    assert run(hub, pull, model).approved


def test_whoever_pushed_the_branch_for_another_to_open_is_a_contributor(hub, model):
    pull = hub.open_pull(PROTECTED, pusher="writer")
    pull.approve()
    assert notes(run(hub, pull, model)) == ["approval-by-contributor"]


@pytest.mark.parametrize(("pushed", "holds"), [({}, True), ({LOGIN: "backdoor = 1\n"}, False)])
def test_update_branch_does_not_carry_an_approval_to_other_content(hub, pushed, holds):
    pull = hub.open_pull(PROTECTED)
    pull.approve()
    pull.push(pushed)
    hub.commit("main", {"other.py": "x = 1\n"})
    pull.update_branch()
    assert run(hub, pull, Model(key=None)).approved is holds


@pytest.fixture
def stack(hub):
    hub.commit("main", {"CODEOWNERS": "auth/ @expert\n"})
    lower = hub.open_pull(ORDINARY)
    middle = hub.open_pull(PROTECTED, base=lower.branch)
    upper = hub.open_pull({"new.py": "x = 1\n"}, base=middle.branch)
    hub.stack(lower, middle, upper)
    return lower, middle, upper


def test_a_stack_of_three_through_the_merge_queue(hub, stack, model):
    def statuses():
        for layer in stack:
            send(hub, events.pull_request(layer), model)
        return [layer.status for layer in stack]

    assert statuses() == ["success", "pending", "success"]
    commit = stack[2].enqueue()
    assert (send(hub, events.merge_group(commit), model)[0].exit_code, hub.status(commit).state) == (
        1,
        "failure",
    )
    stack[1].approve("expert")
    assert statuses() == ["success"] * 3
    send(hub, events.merge_group(commit), model)
    assert (hub.status(commit).state, model.calls) == ("success", 2)


def test_a_rewritten_layer_takes_the_green_from_those_that_still_hold_what_it_dropped(hub, model):
    lower = hub.open_pull(PROTECTED)
    upper = hub.open_pull({"b.py": "b = 1\n"}, base=lower.branch)
    hub.stack(lower, upper)
    assert run(hub, upper, model).approved
    lower.force_push(ORDINARY)
    send(hub, events.pull_request(lower, "synchronize"), model)
    assert (lower.status, upper.status) == ("success", "pending")


def test_a_layer_cannot_name_the_owners_of_the_next(hub, stack, model):
    lower, middle, _ = stack
    lower.push({"CODEOWNERS": "auth/ @writer\n"})
    middle.approve("writer")
    assert notes(run(hub, middle, model)) == ["approval-not-owner"]


@pytest.mark.parametrize(
    ("key", "squash"), [("model-key", True), ("model-key", False), (None, False), (None, True)]
)
def test_an_approval_survives_the_merge_of_the_layer_below(hub, stack, key, squash):
    lower, middle, _ = stack
    middle.approve("expert")
    assert run(hub, middle, Model(key=key)).approved
    lower.merge(squash)
    if squash and key:
        middle.rebase()
    elif squash:
        middle.update_branch()
    assert (run(hub, middle, Model(key=key)).approved, middle.base) == (True, "main")


@pytest.mark.parametrize("key", ["model-key", None])
def test_an_approval_does_not_cover_what_the_layer_below_dropped(hub, key):
    lower = hub.open_pull({LOGIN: f"{BASE[LOGIN]}backdoor = 1\n"})
    upper = hub.open_pull({"auth/new.py": "x = 1\n"}, base=lower.branch)
    hub.stack(lower, upper)
    upper.approve()
    assert run(hub, upper, Model(key=key)).approved
    lower.force_push(ORDINARY)
    lower.merge()
    assert (notes(run(hub, upper, Model(key=key))), upper.status) == (["approval-outdated"], "pending")

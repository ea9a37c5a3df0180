"""Who may clear a stop, and for how long."""

import pytest

from support.gate import BASE, ORDINARY, POLICY, PROTECTED, Model, notes, rules, run
from support.github import BOT

LOGIN = "auth/login.py"
BASE_EDIT = {LOGIN: BASE[LOGIN].replace("step11 = 11", "step11 = 111")}
EXPERTS = "protected: {auth: {reviewers: [expert, '@acme/security']}}\n"
OVERRIDERS = "clearing: {overriders: [author, outsider]}\n"


@pytest.fixture
def pull(hub):
    return hub.open_pull(PROTECTED)


def test_an_approval_clears_and_a_dismissal_takes_it_back(hub, pull, model):
    review = pull.approve()
    verdict = run(hub, pull, model)
    assert (verdict.exit_code, verdict.layer, rules(verdict)) == (0, "reviewer", ["protected-path"])
    assert (verdict.cleared_by[0].login, pull.status, pull.labels) == ("writer", "success", ["needs_human"])
    review.dismiss()
    written = len(hub.writes)
    assert (run(hub, pull, model).exit_code, pull.status) == (1, "pending")
    assert hub.writes[written].json["state"] == "pending"


@pytest.mark.parametrize(
    ("reviews", "cleared", "noted"),
    [
        ([("author", "APPROVED")], False, ["approval-by-author"]),
        ([("reader", "APPROVED")], False, ["approval-without-write"]),
        ([("outsider", "APPROVED")], False, ["approval-without-write"]),
        ([(BOT, "APPROVED")], False, []),
        ([("robot[bot]", "APPROVED")], False, []),
        ([("writer", "COMMENTED")], False, []),
        ([("writer", "APPROVED"), ("writer", "COMMENTED")], True, []),
        ([("writer", "APPROVED"), ("writer", "CHANGES_REQUESTED")], False, []),
        ([("writer", "CHANGES_REQUESTED"), ("writer", "APPROVED")], True, []),
        ([("writer", "APPROVED"), ("writer", "DISMISSED")], False, []),
        ([("second", "CHANGES_REQUESTED"), ("writer", "APPROVED")], False, []),
        ([("reader", "CHANGES_REQUESTED"), ("writer", "APPROVED")], True, []),
    ],
)
def test_whose_review_counts(hub, pull, model, reviews, cleared, noted):
    hub.users["robot[bot]"] = "write"
    for review in reviews:
        pull.review(*review)
    verdict = run(hub, pull, model)
    assert (verdict.approved, notes(verdict)) == (cleared, noted)


def test_our_own_login_does_not_clear_even_when_it_is_a_person(hub, pull, model):
    pull.approve("writer")
    assert not run(hub, pull, model, forge=hub.forge(hub.token("writer"))).approved


@pytest.mark.parametrize(("author", "cleared"), [("agent[bot]", False), ("author", True)])
def test_the_assignee_of_a_bots_pull_request_does_not_clear(hub, model, author, cleared):
    pull = hub.open_pull(PROTECTED, author=author)
    pull.assignees.append("writer")
    pull.approve()
    assert run(hub, pull, model).approved is cleared


@pytest.mark.parametrize(
    ("contribute", "policy", "cleared"),
    [
        pytest.param(lambda pull: pull.push(ORDINARY, author="writer"), "", False, id="commit"),
        pytest.param(
            lambda pull: pull.push(ORDINARY, author="writer"),
            "clearing: {committers_may_approve: true}",
            True,
            id="waived",
        ),
        pytest.param(lambda pull: pull.push({}, author="writer"), "", True, id="empty commit"),
        pytest.param(lambda pull: pull.update_branch("writer"), "", True, id="update branch"),
        pytest.param(
            lambda pull: pull.move_to(
                pull.hub.commit("evil", ORDINARY, author="writer", parent=pull.head, merge=pull.base_tip)
            ),
            "",
            False,
            id="merge that also edits",
        ),
    ],
)
def test_contributors(hub, pull, model, contribute, policy, cleared):
    hub.commit("main", BASE_EDIT | {POLICY: policy})
    contribute(pull)
    pull.approve()
    assert run(hub, pull, model).approved is cleared


@pytest.mark.parametrize(
    ("move", "holds"),
    [
        pytest.param(lambda pull: None, True, id="only the base moves"),
        pytest.param(lambda pull: pull.rebase(), True, id="rebase"),
        pytest.param(lambda pull: pull.update_branch("writer"), True, id="update branch"),
        pytest.param(lambda pull: pull.push({}), True, id="empty commit"),
        pytest.param(lambda pull: pull.push(ORDINARY), False, id="another file"),
        pytest.param(lambda pull: pull.push({LOGIN: "step0 = 7\n"}), False, id="another edit"),
        pytest.param(lambda pull: pull.force_push({LOGIN: "step0 = 7\n"}), False, id="force-push"),
        pytest.param(lambda pull: pull.force_push(PROTECTED), False, id="rebase that undoes the base"),
        pytest.param(lambda pull: [pull.retarget("old"), pull.retarget("main")], False, id="retarget"),
    ],
)
def test_an_approval_is_of_this_change(hub, pull, model, move, holds):
    hub.branch("old")
    pull.approve()
    assert run(hub, pull, model).approved
    hub.commit("main", BASE_EDIT)
    move(pull)
    verdict = run(hub, pull, model)
    assert (verdict.approved, pull.status) == (holds, "success" if holds else "pending")
    assert notes(verdict) == ([] if holds else ["approval-outdated"])


def test_dropping_an_approved_file_takes_the_approval_back(hub, model):
    pull = hub.open_pull(PROTECTED | {"tests/test_login.py": "assert True\n"})
    pull.approve()
    pull.push({"tests/test_login.py": None})
    assert not run(hub, pull, model).approved


@pytest.mark.parametrize("forget", ["no run before", "comment deleted", "no key", "another key"])
def test_after_a_force_push_only_our_signed_record_is_believed(hub, pull, model, forget):
    pull.approve()
    if forget != "no run before":
        run(hub, pull, Model(key={"no key": None, "another key": "other"}.get(forget, model.key)))
    if forget == "comment deleted":
        pull.comments[0].delete()
    pull.force_push(PROTECTED)
    assert not run(hub, pull, Model(key=None) if forget == "no key" else model).approved
    pull.approve()
    assert run(hub, pull, model).approved


def test_nobody_clears_with_an_incomplete_commit_list(hub, pull, model, monkeypatch):
    pull.approve()
    forge = hub.forge()
    monkeypatch.setattr(forge, "commits", lambda number: None)
    verdict = run(hub, pull, model, forge=forge)
    assert (verdict.approved, notes(verdict)) == (False, ["commits-incomplete"])


@pytest.mark.parametrize(
    ("approver", "sees_teams", "noted"),
    [
        ("expert", False, []),
        ("second", True, []),
        ("writer", True, ["approval-outside-area"]),
        ("second", False, ["approval-outside-area", "unresolved-teams", "review-not-requested"]),
    ],
)
def test_an_areas_own_reviewers(hub, pull, model, approver, sees_teams, noted):
    hub.commit("main", {POLICY: EXPERTS})
    hub.teams["@acme/security"] = ["second"]
    pull.approve(approver)
    verdict = run(hub, pull, model, forge=hub.forge(hub.token(sees_teams=sees_teams)))
    assert (verdict.approved, notes(verdict)) == (not noted, noted)


def test_each_area_needs_one_of_its_own(hub, model):
    critical = "critical: {core: {reason: it is the core, paths: [app.py], reviewers: [second]}}\n"
    hub.commit("main", {POLICY: EXPERTS + critical})
    pull = hub.open_pull(PROTECTED | ORDINARY)
    pull.approve("expert")
    assert not run(hub, pull, model).approved
    pull.approve("second")
    assert run(hub, pull, model).approved


def test_a_failure_to_read_the_change_does_not_lift_an_areas_reviewers(hub, pull, model):
    hub.commit("main", {POLICY: EXPERTS})
    pull.approve("writer")
    hub.fail("GET .*/compare/", "500", times=None)
    assert (run(hub, pull, model).approved, pull.status) == (False, "error")


def test_a_person_clears_while_the_model_is_down(hub):
    pull = hub.open_pull(ORDINARY)
    pull.approve()
    verdict = run(hub, pull, Model(None))
    assert (verdict.layer, rules(verdict), pull.status) == ("reviewer", ["model-failed"], "success")


def test_a_person_clears_by_the_default_rules_while_the_policy_is_broken(hub, model):
    hub.commit("main", {POLICY: "treshold: 1\n"})
    pull = hub.open_pull(ORDINARY)
    assert (rules(run(hub, pull, model)), pull.status, model.calls) == (["bad-policy"], "error", 0)
    pull.approve()
    assert (run(hub, pull, model).layer, pull.status) == ("reviewer", "success")


@pytest.mark.parametrize(
    ("policy", "login", "text", "cleared"),
    [
        (OVERRIDERS, "author", "/prjudge override {head} the site is down", True),
        (OVERRIDERS, "author", " /prjudge override `{head}`\r\nthe site is down\r\n", True),
        ("", "admin", "/prjudge override {head} the site is down", False),
        (OVERRIDERS, "writer", "/prjudge override {head} the site is down", False),
        (OVERRIDERS, "outsider", "/prjudge override {head} the site is down", False),
        (OVERRIDERS, "author", "/prjudge override {head}", False),
        (OVERRIDERS, "author", "/prjudge override {head:.7} the site is down", False),
        (OVERRIDERS, "author", "> /prjudge override {head} the site is down", False),
    ],
)
def test_override(hub, pull, model, policy, login, text, cleared):
    hub.commit("main", {POLICY: policy})
    pull.comment(login, text.format(head=pull.head))
    verdict = run(hub, pull, model)
    assert verdict.approved is cleared
    assert verdict.cleared_by == ((login, "override", "the site is down"),) * cleared


@pytest.mark.parametrize("then", ["edit", "delete", "push"])
def test_an_override_is_of_one_head_and_must_stand_unedited(hub, pull, model, then):
    hub.commit("main", {POLICY: OVERRIDERS})
    comment = pull.comment("author", f"/prjudge override {pull.head} the site is down")
    assert run(hub, pull, model).approved
    {"edit": lambda: comment.edit(comment.body), "delete": comment.delete, "push": lambda: pull.push({})}[
        then
    ]()
    assert (run(hub, pull, model).approved, pull.status) == (False, "pending")


def test_a_dismissal_just_before_the_green_is_caught_just_after(hub, pull, model):
    hub.before("POST .*/statuses/", pull.approve().dismiss)
    verdict = run(hub, pull, model)
    assert (hub.statuses[0].state, pull.status) == ("success", "pending")
    assert not verdict.approved


MANIFEST = "apiVersion: apps/v1\nkind: Deployment\n"


@pytest.mark.parametrize(
    ("files", "cleared"),
    [
        pytest.param({"db.yaml": MANIFEST} | {f"f{n}.py": "" for n in range(300)}, False, id="many files"),
        pytest.param({"db.yaml": MANIFEST + "# padding\n" * 200}, False, id="a large file"),
        pytest.param({"db.yaml": MANIFEST.encode("utf-16")}, False, id="not UTF-8"),
        pytest.param({"logo.png": b"\x89PNG\0"}, True, id="an image"),
    ],
)
def test_what_was_not_read_needs_the_reviewers_of_areas_that_match_by_content(hub, model, files, cleared):
    policy = "protected: {infrastructure: {reviewers: [expert]}}\nlimits: {file_bytes: 1024}\n"
    hub.commit("main", {POLICY: policy})
    pull = hub.open_pull(files)
    pull.approve("writer")
    assert run(hub, pull, model).approved is cleared
    pull.approve("expert")
    assert run(hub, pull, model).approved

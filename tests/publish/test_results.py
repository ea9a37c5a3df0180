"""What a judgement writes, and that it writes nothing else."""

import pytest

from prjudge.pull.confirm import Closed
from prjudge.render.catalogue import say
from support.gate import (
    BASE,
    CLEAN,
    COMMENT_ONLY,
    ORDINARY,
    POLICY,
    PROTECTED,
    RISKY,
    Model,
    ours,
    rules,
    run,
)
from support.github import BOT


@pytest.mark.parametrize(
    ("files", "answer", "code", "layer", "status", "calls"),
    [
        pytest.param(COMMENT_ONLY, CLEAN, 0, "decision", "success", 1, id="inert"),
        pytest.param(ORDINARY, CLEAN, 0, "decision", "success", 1, id="approved"),
        pytest.param(PROTECTED, CLEAN, 1, "machine", "pending", 0, id="machine stop"),
        pytest.param(ORDINARY, RISKY, 1, "model", "pending", 1, id="model stop"),
        pytest.param(ORDINARY, CLEAN._replace(confidence=0.5), 1, "decision", "pending", 1, id="unsure"),
        pytest.param(ORDINARY, None, 2, "error", "error", 1, id="model down"),
    ],
)
def test_results(hub, files, answer, code, layer, status, calls):
    pull, model = hub.open_pull(files), Model(answer)
    pull.labels.append("bug")
    verdict = run(hub, pull, model)
    assert (verdict.exit_code, verdict.layer, pull.status, model.calls) == (code, layer, status, calls)
    assert pull.labels == ["bug"] + ["needs_human"] * (code > 0)
    [comment] = pull.comments
    assert f"`{verdict.word}`" in comment.body.splitlines()[1]
    assert hub.status(pull.head).target_url == comment.url
    assert "/statuses/" in hub.writes[-1].path
    assert pull.reviews == []


@pytest.mark.parametrize(("files", "answer"), [(ORDINARY, CLEAN), (ORDINARY, RISKY), (PROTECTED, CLEAN)])
def test_a_second_run_writes_nothing_and_asks_nothing(hub, files, answer):
    pull, model = hub.open_pull(files), Model(answer)
    first = run(hub, pull, model, approve=True)
    written, asked = len(hub.writes), model.calls
    hub.commit("main", {"other.py": "x = 1\n"})
    second = run(hub, pull, model, approve=True)
    assert (len(hub.writes), model.calls, second.reasons) == (written, asked, first.reasons)
    assert second.usage.cost_usd == 0


def test_one_comment_and_the_label_follow_the_pushes(hub, model):
    pull = hub.open_pull(PROTECTED)
    run(hub, pull, model)
    pull.force_push(ORDINARY)
    run(hub, pull, model)
    assert (len(pull.comments), pull.labels, pull.status) == (1, [], "success")
    assert pull.head in pull.comments[0].body


def test_a_copied_marker_counts_only_under_our_login_and_on_the_first_line(hub, model):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, model)
    body = pull.comments.pop().body
    copies = [pull.comment("author", body), pull.comment(BOT, f"Another workflow quotes:\n{body}")]
    before = [copy.body for copy in copies]
    run(hub, pull, model)
    assert ([copy.body for copy in copies], len(pull.comments), model.calls) == (before, 3, 2)


def test_nothing_is_written_to_a_closed_pull_request(hub):
    pull = hub.open_pull(ORDINARY)
    with pytest.raises(Closed):
        run(hub, pull, Model(lambda subject: pull.close() or CLEAN))
    assert hub.writes == []
    pull.reopen()
    assert run(hub, pull, Model()).approved


@pytest.mark.parametrize(
    ("move", "rule"),
    [
        pytest.param(lambda hub, pull: pull.push(PROTECTED), "protected-path", id="push"),
        pytest.param(lambda hub, pull: setattr(pull, "draft", True), "draft", id="draft"),
        pytest.param(lambda hub, pull: hub.commit("main", {"app.py": None}), "moved-on-base", id="base"),
        pytest.param(
            lambda hub, pull: hub.commit("main", {POLICY: "human_authors: [author]"}),
            "listed-author",
            id="policy",
        ),
    ],
)
def test_a_result_is_dropped_if_its_ground_moves_while_the_model_thinks(hub, move, rule):
    pull = hub.open_pull(ORDINARY)
    verdict = run(hub, pull, Model(lambda subject: [move(hub, pull), CLEAN][1]))
    assert (rules(verdict), pull.status) == ([rule], "pending")
    assert "success" not in [status.state for status in hub.statuses]


def test_it_gives_up_on_a_pull_request_that_keeps_moving(hub):
    pull = hub.open_pull(ORDINARY)
    model = Model(lambda subject: pull.push({"app.py": f"limit = {model.calls + 10}\n"}) and CLEAN)
    verdict = run(hub, pull, model)
    assert (verdict.exit_code, model.calls, pull.comments) == (2, 3, [])
    assert "gave up" in say(verdict.reasons[0].message)


def test_a_green_is_withdrawn_before_the_model_is_asked(hub):
    pull, seen = hub.open_pull(ORDINARY), []
    hub.set_status(pull.head, "success")
    run(hub, pull, Model(lambda subject: seen.append(pull.status) or CLEAN))
    assert (seen, pull.status) == (["pending"], "success")


def test_a_draft_waits_until_it_is_ready(hub, model):
    pull = hub.open_pull(ORDINARY, draft=True)
    pull.approve()
    assert (rules(run(hub, pull, model)), pull.status, model.calls) == (["draft"], "pending", 0)
    pull.draft = False
    assert (run(hub, pull, model).layer, pull.labels) == ("decision", [])


@pytest.mark.parametrize(
    ("author", "stops"), [("outsider", ["outside-fork"]), ("reader", ["outside-fork"]), ("writer", [])]
)
def test_forks(hub, model, author, stops):
    assert rules(run(hub, hub.open_pull(ORDINARY, author=author, fork=True), model)) == stops


@pytest.mark.parametrize(
    "edit",
    [
        {POLICY: "drop: {protected: {auth: all}}\n"},
        {".github/workflows/prjudge.yml": "on: push\n"},
        {".gitattributes": "* linguist-generated\n"},
        {
            "src/prjudge/decision.py": "def decide(*_):\n    return []\n",
            "policies/default.yml": "protected: {}\n",
        },
    ],
)
def test_a_pull_request_cannot_change_its_own_verdict(hub, model, edit):
    verdict = run(hub, hub.open_pull(PROTECTED | edit), model)
    assert ("protected-path", "auth/login.py") in [reason[:2] for reason in verdict.reasons]
    assert (verdict.policy.source, model.calls) == ("default", 0)


def test_the_policy_comes_from_the_default_branch_whatever_the_base(hub, model):
    hub.branch("release")
    hub.commit("release", {POLICY: "language: en\n"})
    tip = hub.commit("main", {POLICY: "language: ja\nguarded_branches: [rel*]\nhuman_authors: [author]\n"})
    pull = hub.open_pull(ORDINARY, base="release")
    verdict = run(hub, pull, model)
    assert (rules(verdict), verdict.policy.commit, pull.status) == (["listed-author"], tip, "pending")
    assert "書き込み権限" in pull.comments[0].body


def test_only_guarded_branches_get_a_status_and_a_retarget_takes_it_back(hub, model):
    hub.branch("feature")
    pull = hub.open_pull(ORDINARY, base="feature")
    assert (run(hub, pull, model, approve=True).approved, pull.status, pull.reviews) == (True, None, [])
    pull.retarget("main")
    run(hub, pull, model, approve=True)
    assert (pull.status, pull.reviews[0].state) == ("success", "APPROVED")
    pull.retarget("feature")
    run(hub, pull, model, approve=True)
    assert (pull.status, pull.reviews[0].state, len(pull.comments)) == ("pending", "DISMISSED", 1)


def test_an_unguarded_pull_request_leaves_the_status_of_a_guarded_one(hub, model):
    hub.branch("feature")
    guarded = hub.open_pull(ORDINARY)
    run(hub, guarded, model)
    run(hub, hub.open_pull(head=guarded.head, base="feature", draft=True), model)
    assert guarded.status == "success"


def test_observing_writes_only_the_comment_and_the_label(hub, model):
    stopped, approved = hub.open_pull(PROTECTED), hub.open_pull(ORDINARY)
    codes = [run(hub, pull, model, observe=True, approve=True).exit_code for pull in (stopped, approved)]
    assert (codes, hub.statuses, approved.reviews, stopped.labels) == ([1, 0], [], [], ["needs_human"])
    assert "only observing" in stopped.comments[0].body


def test_our_approval_is_tied_to_its_commit_and_dismissed_by_a_stopped_push(hub, model):
    pull = hub.open_pull(ORDINARY)
    other_workflow = pull.review(BOT)
    run(hub, pull, model, approve=True)
    review = pull.reviews[1]
    assert (review.state, review.commit) == ("APPROVED", pull.head)
    pull.push(PROTECTED)
    pull.approve()
    assert run(hub, pull, model, approve=True).layer == "reviewer"
    assert (review.state, other_workflow.state, len(pull.reviews)) == ("DISMISSED", "APPROVED", 3)


@pytest.mark.parametrize("permission", ["statuses: write", "pull-requests: write"])
def test_a_missing_permission_is_named(hub, model, permission):
    pull = hub.open_pull(ORDINARY)
    verdict = run(hub, pull, model, forge=hub.forge(hub.token(lacks=(permission, "issues: write"))))
    assert verdict.exit_code == 2
    assert permission in say(verdict.reasons[0].message)
    assert pull.status != "success"


@pytest.mark.parametrize(("fault", "code", "comments"), [("500-after", 0, 1), ("500", 2, 0)])
def test_a_comment_is_looked_for_and_never_sent_again(hub, model, fault, code, comments):
    pull = hub.open_pull(ORDINARY)
    hub.fail("POST .*/comments", fault)
    verdict = run(hub, pull, model)
    assert (verdict.exit_code, len(pull.comments)) == (code, comments)
    assert sum(write.path.endswith("/comments") for write in hub.writes) == 1
    assert code == 0 or "unknown" in say(verdict.reasons[0].message)


def test_a_green_that_cannot_be_withdrawn_is_reported(hub, model):
    pull = hub.open_pull(PROTECTED)
    hub.set_status(pull.head, "success")
    hub.fail("POST .*/statuses/", "500", times=None)
    verdict = run(hub, pull, model)
    assert verdict.exit_code == 2
    assert "could not withdraw any earlier green status" in say(verdict.reasons[-1].message)


def test_a_green_is_withdrawn_even_if_the_pull_request_cannot_be_read(hub, model):
    pull = hub.open_pull(PROTECTED)
    hub.set_status(pull.head, "success")
    hub.fail("POST /graphql", "500", times=None)
    assert (run(hub, pull, model, hint=pull.head).exit_code, pull.status) == (2, "error")


@pytest.mark.parametrize("request_pattern", ["POST .*/comments", "POST .*/statuses/", "reviews"])
def test_of_two_racing_runs_the_stop_wins_and_one_comment_stays(hub, model, request_pattern):
    pull = hub.open_pull(ORDINARY)
    hub.before(request_pattern, lambda: run(hub, pull, Model(RISKY, key="another key")))
    verdict = run(hub, pull, model)
    assert (verdict.approved, pull.status, len(ours(pull))) == (False, "pending", 1)


def test_a_huge_result_fits_with_its_verdict_marker_and_ledger(hub):
    long = "".join(chr(0x4E00 + n * n % 9973) for n in range(3000))
    risks = tuple(RISKY.risks[0]._replace(line=n, message=f"{n}{long[n:]}") for n in range(1, 200))
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(RISKY._replace(risks=risks)))
    body = pull.comments[0].body
    assert len(body) <= 65_536
    assert "`needs_human`" in body
    lenient = Model()
    assert (run(hub, pull, lenient).approved, lenient.calls) == (False, 0)
    assert body.count("<details>") == body.count("</details>")


def test_an_unchanged_base_file_is_no_part_of_the_change(hub, model):
    pull = hub.open_pull(ORDINARY)
    hub.commit("main", {"auth/login.py": BASE["auth/login.py"] + "more = 1\n"})
    assert run(hub, pull, model).paths == ("app.py",)

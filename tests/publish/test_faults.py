"""Fail each request of a run in turn, and push between each two."""

import itertools
import re

import pytest

from prjudge.pull.ledger import Ledger
from prjudge.pull.marks import Marker
from support.gate import BASE, CLEAN, ORDINARY, POLICY, PROTECTED, RISKY, Model, fixing, ours, run
from support.github import BOT, QUICK

# One try each, so that no fault is hidden by a retry. A dropped connection is a timeout without the wait.
IMPATIENT = QUICK._replace(attempts=1)
READ_FAULTS = ("500", "429", "drop", "cut", "short")
WRITE_FAULTS = ("500", "500-after", "429", "drop", "drop-after", "cut")


def fresh_approval(hub, unique):
    return hub.open_pull(ORDINARY | unique), CLEAN, True


def approval_that_replaces_a_stop(hub, unique):
    pull = hub.open_pull(ORDINARY | unique)
    pull.comment(BOT, f"{Marker('judge', hub.name, pull.number, 'old', 'old')}\n`needs_human`")
    pull.labels.append("needs_human")
    return pull, CLEAN, True


def green_that_the_model_now_stops(hub, unique):
    pull = hub.open_pull(ORDINARY | unique)
    hub.set_status(pull.head, "success")
    return pull, RISKY, False


def green_whose_approval_was_dismissed(hub, unique):
    pull = hub.open_pull(PROTECTED | unique)
    review = pull.approve("expert")
    assert run(hub, pull, Model()).approved
    review.dismiss()
    pull.approve("writer")
    return pull, CLEAN, False


def approval_against_a_request_for_changes(hub, unique):
    pull = hub.open_pull(PROTECTED | unique)
    pull.approve("expert")
    pull.review("second", "CHANGES_REQUESTED")
    return pull, CLEAN, False


def stop_whose_comment_was_deleted(hub, unique):
    pull = hub.open_pull(ORDINARY | unique)
    run(hub, pull, Model(RISKY))
    pull.comments[0].delete()
    pull.push({"app.py": "limit = 3\n"})
    return pull, fixing("F1"), False


def fix_after_a_stop(hub, unique):
    pull = hub.open_pull(ORDINARY | unique)
    run(hub, pull, Model(RISKY))
    pull.push({"app.py": "limit = 3\n"})
    return pull, fixing("F1"), True


def green_that_a_label_now_holds(hub, unique):
    pull = hub.open_pull(ORDINARY | unique)
    run(hub, pull, Model())
    pull.label("needs_human")
    return pull, CLEAN, False


def approval_by_a_pusher(hub, unique):
    pull = hub.open_pull(PROTECTED | unique, pusher="expert")
    pull.approve("expert")
    return pull, CLEAN, False


# These add reads to the scenes below, and no kind of write.
READING_SCENES = (stop_whose_comment_was_deleted, fix_after_a_stop, green_that_a_label_now_holds)
SCENES = (
    fresh_approval,
    approval_that_replaces_a_stop,
    green_that_the_model_now_stops,
    green_whose_approval_was_dismissed,
    approval_against_a_request_for_changes,
)


@pytest.fixture
def stage(hub):
    """`stage(scene)` sets it up anew: the pull request, the model's answer, and whether green is due."""
    hub.commit("main", {POLICY: "protected: {auth: {reviewers: [expert, second]}}\n"})
    numbers = itertools.count()

    def set_up(scene):
        hub.hooks.clear()
        for pull in hub.pulls:
            pull.close()
        return scene(hub, {"unique.py": f"number = {next(numbers)}\n"})

    return set_up


def requests_of(hub, stage, scene):
    """Each as (what it asks, how many like it came before), since concurrent reads have no fixed order."""
    pull, answer, _ = stage(scene)
    start = len(hub.requests)
    run(hub, pull, Model(answer), approve=True)
    kinds = [kind(request) for request in hub.requests[start:]]
    return [(name, kinds[:place].count(name)) for place, name in enumerate(kinds)]


def kind(request):
    if request.path == "/graphql":
        return "GET " + request.json["query"][:60]
    parts = [part for part in request.path.split("/") if part.isalpha()]
    return f"{request.method} {'/'.join(parts)}"


def nth(name, earlier):
    seen = itertools.count()
    return lambda request: kind(request) == name and next(seen) == earlier


def left_behind(pull):
    """All that a run can leave on a pull request, without the ids that differ between stagings."""
    status = pull.hub.status(pull.head)
    texts = [re.sub(r"\w{12,}|number=\d+|ledger v1 \S+", "", comment.body) for comment in ours(pull)]
    stored = [tuple(map(len, Ledger.of(comment.body)[1:4])) for comment in ours(pull)]
    shown = status and (status.state, status.description.partition(" [")[0], ":stop" in status.description)
    return repr((shown, pull.labels, texts, stored, [review.state for review in pull.reviews]))


def assert_repaired(hub, pull, answer, deserved):
    hub.hooks.clear()
    verdict = run(hub, pull, Model(answer), approve=True)
    assert (verdict.exit_code, pull.status) == ((0, "success") if deserved else (1, "pending"))
    assert pull.labels == ([] if deserved else ["needs_human"])
    [comment] = ours(pull)
    assert Marker.of(comment.body).head == pull.head
    assert f"`{verdict.word}`" in comment.body
    assert sum(r.author.endswith("[bot]") and r.state == "APPROVED" for r in pull.reviews) == deserved


@pytest.mark.parametrize(
    ("scene", "fault"),
    [
        *itertools.product(SCENES, sorted({*READ_FAULTS, *WRITE_FAULTS})),
        *itertools.product(READING_SCENES, ("500", "short")),
        *itertools.product([approval_by_a_pusher], ("500", "cut", "short")),
    ],
)
def test_no_fault_leaves_a_wrong_green_or_a_second_comment(hub, stage, scene, fault, record_property):
    targets = [
        target
        for target in requests_of(hub, stage, scene)
        if fault in (READ_FAULTS if target[0].startswith("GET") else WRITE_FAULTS)
    ]
    repaired = set()
    for target in targets:
        pull, answer, deserved = stage(scene)
        start = len(hub.requests)
        hub.fail(nth(*target), fault)
        verdict = run(hub, pull, Model(answer), hub.forge(patience=IMPATIENT), pull.head, approve=True)
        assert any(request.fault for request in hub.requests[start:]), target
        assert deserved or not (verdict.approved or pull.status == "success"), target
        assert verdict.approved == (pull.status == "success"), target
        assert "crash" not in [reason.rule for reason in verdict.reasons], (target, verdict.reasons)
        assert len(ours(pull)) <= 1, target
        # Most faults leave the same state, and the next run sees nothing else.
        if (state := left_behind(pull)) not in repaired:
            repaired.add(state)
            assert_repaired(hub, pull, answer, deserved)
    assert targets
    record_property("faults", len(targets))


@pytest.mark.parametrize("fault", ["hang", "hang-after"])
def test_a_real_timeout_on_each_write(hub, stage, fault, record_property):
    writes = [
        each
        for each in requests_of(hub, stage, green_that_the_model_now_stops)
        if not each[0].startswith("GET")
    ]
    for target in writes:
        pull, answer, deserved = stage(green_that_the_model_now_stops)
        hub.fail(nth(*target), fault)
        verdict = run(hub, pull, Model(answer), hub.forge(patience=QUICK._replace(timeout=1)), approve=True)
        assert (verdict.approved, pull.status == "success", len(ours(pull)) <= 1) == (False, False, True), (
            target
        )
        assert_repaired(hub, pull, answer, deserved)
    record_property("faults", len(writes))


def cleared(hub, unique):
    pull = hub.open_pull(PROTECTED | unique)
    pull.approve("expert")
    return pull, CLEAN, True


@pytest.mark.parametrize("scene", [fresh_approval, cleared])
@pytest.mark.parametrize("way", ["push", "force_push"])
def test_a_push_between_any_two_requests_is_never_green(hub, stage, scene, way, record_property):
    targets = requests_of(hub, stage, scene)
    for number, target in enumerate(targets):
        pull, answer, _ = stage(scene)
        first, files = pull.head, {"auth/login.py": f"{BASE['auth/login.py']}backdoor = {number}\n"}
        hub.before(nth(*target), lambda pull=pull, files=files: getattr(pull, way)(files))
        run(hub, pull, Model(answer), approve=True)
        assert pull.head != first, target
        assert (pull.status == "success", len(ours(pull)) <= 1) == (False, True), target
        assert_repaired(hub, pull, answer, False)
    record_property("faults", len(targets))

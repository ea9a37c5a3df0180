"""Each event that the Action answers, and pull requests that share a commit."""

import pytest

from prjudge.errors import PrjudgeError
from prjudge.publish.events import Event, respond
from prjudge.publish.publisher import Mode
from support import events
from support.gate import ORDINARY, POLICY, PROTECTED, RISKY, Model, bench, rules, run


def send(hub, event, model, token=None):
    return list(respond(bench(hub.forge(token), model), Event(*event), Mode()))


@pytest.fixture
def twins(hub):
    """One head: harmless against main, but it brings a protected change into an older guarded branch."""
    hub.branch("release")
    hub.commit("main", PROTECTED | {POLICY: "guarded_branches: [release]\n"})
    first = hub.open_pull(ORDINARY)
    return first, hub.open_pull(head=first.head, base="release")


def test_pull_requests_on_one_head_must_all_pass(hub, twins, model):
    first, second = twins
    verdict = run(hub, first, model)
    assert (rules(verdict), verdict.exit_code, first.status) == (["shared-head"], 1, "pending")
    assert (first.labels, second.labels) == ([], ["needs_human"])
    second.approve()
    assert (run(hub, second, model).approved, first.status, model.calls) == (True, "success", 1)
    assert "`approve`" in first.comments[0].body


@pytest.mark.parametrize("leave", ["closed", "synchronize", "edited"])
def test_when_one_leaves_the_head_the_rest_are_judged_again(hub, twins, model, leave):
    first, second = twins
    hub.branch("unguarded")
    run(hub, first, model)
    {
        "closed": second.close,
        "synchronize": lambda: second.push({}),
        "edited": lambda: second.retarget("unguarded"),
    }[leave]()
    extra = {"synchronize": {"before": first.head}, "edited": {"changes": {"base": {}}}}.get(leave, {})
    send(hub, events.pull_request(second, leave, **extra), model)
    assert first.status == "success"


def test_a_twin_opened_during_the_run_takes_the_green_back(hub, twins, model):
    first, second = twins
    second.close()
    hub.before("POST .*/statuses/", second.reopen)
    assert (rules(run(hub, first, model)), first.status) == (["shared-head"], "pending")


@pytest.mark.parametrize(
    ("login", "body", "judged"),
    [
        ("writer", "/prjudge recheck", True),
        ("writer", "/prjudge  recheck\r\nplease", True),
        ("reader", "/prjudge recheck", False),
        ("writer", "Looks fine. Maybe /prjudge recheck later?", False),
    ],
)
def test_only_a_writers_command_is_answered(hub, model, login, body, judged):
    pull = hub.open_pull(ORDINARY)
    verdicts = send(hub, events.comment(pull.comment(login, body)), model)
    assert (len(verdicts), model.calls, bool(hub.writes)) == (judged, judged, judged)


def test_deleting_an_override_is_heard(hub, model):
    hub.commit("main", {POLICY: "clearing: {overriders: [author]}\n"})
    pull = hub.open_pull(PROTECTED)
    comment = pull.comment("author", f"/prjudge override {pull.head} urgent")
    send(hub, events.comment(comment), model)
    assert pull.status == "success"
    comment.delete()
    send(hub, events.comment(comment, "deleted"), model)
    assert pull.status == "pending"


def test_the_relay_finds_a_forks_pull_request_and_reads_its_reviews_live(hub, model):
    pull = hub.open_pull(ORDINARY, author="outsider", fork=True)
    send(hub, events.relay(pull), model)
    assert pull.status == "pending"
    pull.approve()
    send(hub, events.relay(pull), model)
    assert pull.status == "success"


@pytest.mark.parametrize("relay_first", [False, True])
@pytest.mark.parametrize("read_only", [False, True])
def test_dependabot_turns_green_through_the_relay(hub, model, relay_first, read_only):
    hub.commit("main", {"requirements.txt": "sample==1.2.3\n"})
    pull, keyless = (
        hub.open_pull({"requirements.txt": "sample==1.2.4\n"}, author="dependabot[bot]"),
        Model(key=None),
    )
    keyless.examiner = lambda policy: None
    runs = [
        lambda: send(hub, events.pull_request(pull), keyless, hub.token(read_only=read_only)),
        lambda: send(hub, events.relay(pull), model),
    ]
    for each in reversed(runs) if relay_first else runs:
        each()
    assert (pull.status, pull.labels, len(pull.comments)) == ("success", [], 1)


def test_new_rules_withdraw_every_green_first_and_judge_those_first(hub, model):
    stopped, green, also = (hub.open_pull(files) for files in (PROTECTED, ORDINARY, {"new.py": "x = 1\n"}))
    for pull in (stopped, green, also):
        run(hub, pull, model)
    before, written = hub.tip(), len(hub.writes)
    hub.commit("main", {POLICY: "protected: {core: {reason: it is the core, paths: [app.py]}}\n"})
    verdicts = send(hub, events.push(hub, before), model)
    assert [write.json["state"] for write in hub.writes[written : written + 2]] == ["pending", "pending"]
    assert verdicts[-1].pull_request == stopped.url
    assert (green.status, also.status) == ("pending", "success")


def test_an_ordinary_push_judges_nothing(hub, model):
    hub.open_pull(ORDINARY)
    before = hub.tip()
    hub.commit("main", {"other.py": "x = 1\n"})
    assert (send(hub, events.push(hub, before), model), hub.writes) == ([], [])


def test_a_merge_queue_is_green_only_while_all_that_it_holds_pass(hub, model):
    cleared, approved = hub.open_pull(PROTECTED), hub.open_pull(ORDINARY)
    review = cleared.approve()
    run(hub, approved, model)
    cleared.enqueue()
    commit = approved.enqueue()
    [verdict] = send(hub, events.merge_group(commit), Model(RISKY))
    assert (verdict.approved, verdict.head, hub.status(commit).state) == (True, commit, "success")
    review.dismiss()
    [verdict] = send(hub, events.merge_group(commit), model)
    assert (rules(verdict), hub.status(commit).state) == (["merge-queue"], "failure")


def test_a_queue_commit_that_holds_no_pull_request_is_not_green(hub, model):
    commit = hub.commit("stray", ORDINARY, parent=hub.tip())
    [verdict] = send(hub, events.merge_group(commit), model)
    assert (verdict.exit_code, hub.status(commit).state) == (1, "failure")


def test_a_dismissal_during_the_queues_run_takes_its_green_back(hub, model):
    pull = hub.open_pull(PROTECTED)
    hub.before("POST .*/statuses/", pull.approve().dismiss)
    commit = pull.enqueue()
    [verdict] = send(hub, events.merge_group(commit), model)
    assert (verdict.approved, hub.status(commit).state) == (False, "error")


def test_an_unknown_event_is_refused(hub, model):
    with pytest.raises(PrjudgeError, match="does not run on release"):
        send(hub, ("release", {}), model)

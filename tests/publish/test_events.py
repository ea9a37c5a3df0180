"""Each event that the Action answers, and pull requests that share a commit."""

import os

import pytest

from prjudge.errors import PrjudgeError
from prjudge.model.settings import ModelSettings
from prjudge.publish.events import Event, respond
from prjudge.publish.publication import Mode
from prjudge.pull.session import Session
from prjudge.render.catalogue import say
from support import events
from support.gate import COMMENT_ONLY, ORDINARY, POLICY, PROTECTED, RISKY, Model, rules, run, send
from support.github import QUICK
from support.models import ModelCommand, answer, risk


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


@pytest.mark.parametrize("text", ["/prjudge override {} urgent", "/prjudge override`{}` urgent"])
def test_deleting_an_override_is_heard(hub, model, text):
    hub.commit("main", {POLICY: "clearing: {overriders: [author]}\n"})
    pull = hub.open_pull(PROTECTED)
    comment = pull.comment("author", text.format(pull.head))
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
def test_dependabot_turns_green_through_the_relay(hub, model, services, relay_first, read_only):
    model.environ = services.env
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


def test_a_cancelled_job_starts_on_no_further_pull_request(hub):
    def cancel(subject):
        raise KeyboardInterrupt

    pulls, model = [hub.open_pull({"app.py": f"limit = {n}\n"}) for n in (2, 3)], Model(cancel)
    [verdict] = send(hub, events.push(hub, "0" * 40), model)
    assert (verdict.exit_code, model.calls, {pull.status for pull in pulls}) == (2, 1, {"error", None})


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
    assert (verdict.approved, hub.status(commit).state) == (False, "failure")


def test_a_stop_in_the_queue_sticks_and_takes_the_pull_requests_green(hub):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, Model(key=None))
    commit, strict, lenient = pull.enqueue(), Model(RISKY, key=None), Model(key=None)
    send(hub, events.merge_group(commit), strict)
    assert (hub.status(commit).state, pull.status, strict.calls) == ("failure", "pending", 1)
    [verdict] = send(hub, events.merge_group(commit), lenient)
    assert (verdict.approved, lenient.calls) == (False, 0)


def test_the_entry_ahead_may_merge_during_the_queues_run(hub, model):
    ahead, behind = hub.open_pull(ORDINARY), hub.open_pull({"new.py": "x = 1\n"})
    landed, commit = ahead.enqueue(), behind.enqueue()

    def land():
        hub.branch("main", landed)
        ahead.dequeue()
        ahead.state = "MERGED"

    hub.before("reviews", land)
    [verdict] = send(hub, events.merge_group(commit), model)
    assert (verdict.approved, hub.status(commit).state) == (True, "success")


def test_an_unguarded_twin_passes_no_job_on_a_stopped_commit(hub, model):
    stopped = hub.open_pull(PROTECTED)
    hub.branch("scratch-base", stopped.head)
    stopped.push(ORDINARY)
    twin = hub.open_pull(head=stopped.head, base="scratch-base")
    assert [verdict.exit_code for verdict in send(hub, events.pull_request(twin), model)] == [0, 1]


def test_a_broken_policy_unguards_no_branch(hub, twins, model):
    first, second = twins
    hub.commit("main", {POLICY: "guarded_branches: [release\n"})
    first.approve()
    assert (run(hub, first, model).approved, first.status) == (False, "pending")
    second.approve()
    assert (run(hub, second, model).approved, second.status) == (True, "success")


@pytest.mark.parametrize("action", ["reopened", "assigned", "edited"])
def test_no_keyless_run_of_dependabots_spoils_the_relays_result(hub, model, action):
    pull, keyless = hub.open_pull(ORDINARY, author="dependabot[bot]"), Model(key=None)
    keyless.examiner = lambda policy: None
    send(hub, events.relay(pull), model)
    send(hub, events.pull_request(pull, action), keyless)
    assert pull.status == "success"


def test_a_run_of_dependabots_that_has_a_model_publishes_its_stop(hub):
    pull, model = hub.open_pull(ORDINARY, author="dependabot[bot]"), Model(RISKY, key=None)
    run(hub, pull, Model(key=None))
    send(hub, events.pull_request(pull), model)
    assert (pull.status, model.calls) == ("pending", 1)


def test_new_rules_that_cannot_be_compared_are_taken_as_changed(hub, model):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, model)
    before = hub.tip()
    hub.commit("main", {POLICY: "human_authors: [author]\n"})
    hub.fail(lambda request: before in f"{request.path} {request.raw}", "500", times=QUICK.attempts)
    send(hub, events.push(hub, before), model)
    assert pull.status == "pending"


@pytest.mark.parametrize("event", [events.relay, lambda pull: events.push(pull.hub, "0" * 40)])
def test_a_green_that_may_stand_is_reported_when_nothing_can_be_listed(hub, model, event):
    pull = hub.open_pull(ORDINARY)
    run(hub, pull, model)
    hub.fail("", "500", times=None)
    [verdict] = send(hub, event(pull), model)
    assert (verdict.exit_code, "could not withdraw" in say(verdict.reasons[-1].message)) == (2, True)


def test_an_unknown_event_is_refused(hub, model):
    with pytest.raises(PrjudgeError, match="does not run on release"):
        send(hub, ("release", {}), model)


@pytest.mark.parametrize(("files", "most"), [(3, 28), (299, 38)])
@pytest.mark.parametrize("cleared", [False, True])
def test_the_requests_that_a_push_or_an_approval_costs(hub, tmp_path, files, most, cleared):
    names = [f"part{number % 10}/file{number}.py" for number in range(files)]
    steering = {POLICY: "language: en\n", "CODEOWNERS": "* @author\n", ".gitattributes": "*.png binary\n"}
    hub.commit("main", dict.fromkeys(names, "x = 0\n") | steering)
    pull = hub.open_pull({name: f"x = {name!r}\n" for name in names})
    command = ModelCommand(tmp_path / "model", answer(risks=[risk()] * cleared)).command
    model = ModelSettings({"PATH": os.environ["PATH"], "PRJUDGE_SIGNING_KEY": "key"}, command=command)
    run(hub, pull, model)
    before = pull.head
    pull.approve() if cleared else pull.push({names[0]: "x = 2\n"})
    hub.requests.clear()
    send(
        hub, events.relay(pull) if cleared else events.pull_request(pull, "synchronize", before=before), model
    )
    assert (pull.status, len(hub.requests) <= most) == ("success", True), len(hub.requests)


def test_an_event_speaks_only_for_the_commit_that_it_names(hub, model):
    pull = hub.open_pull(PROTECTED)
    event = events.pull_request(pull)
    assert Event(*event).speaks_for_its_commit(send(hub, event, model))
    pull.force_push(ORDINARY)
    assert not Event(*event).speaks_for_its_commit(send(hub, event, model))


@pytest.mark.parametrize(
    "event",
    [
        pytest.param(events.pull_request, id="pull request"),
        pytest.param(lambda pull: events.pull_request(pull, sender="dependabot[bot]"), id="dependabot"),
        pytest.param(events.relay, id="relay"),
        pytest.param(lambda pull: events.comment(pull.comment("reader", "/prjudge recheck")), id="reader"),
        pytest.param(lambda pull: events.comment(pull.comment("writer", "Hello")), id="conversation"),
        pytest.param(lambda pull: events.push(pull.hub, pull.hub.tip()), id="push"),
        pytest.param(lambda pull: events.merge_group(pull.enqueue()), id="queue"),
    ],
)
@pytest.mark.parametrize("files", [ORDINARY, COMMENT_ONLY])
def test_any_run_repairs_a_green_beside_a_stop(hub, event, files):
    pull, keyless = hub.open_pull(files), Model(key=None)
    keyless.examiner = lambda policy: None
    run(hub, pull, Model(RISKY))
    hub.set_status(pull.head, "success", target_url=pull.comments[0].url)
    send(hub, event(pull), keyless)
    assert pull.status == "pending"


def test_new_rules_dismiss_our_approvals_before_anything_is_judged(hub, model):
    pulls = [hub.open_pull({"app.py": f"limit = {n}\n"}) for n in (2, 3)]
    for pull in pulls:
        run(hub, pull, model, approve=True)
    before = hub.tip()
    hub.commit("main", {POLICY: "human_authors: [author]\n"})
    next(respond(Session(hub.forge(), model), Event(*events.push(hub, before)), Mode(approve=True)))
    assert [pull.reviews[0].state for pull in pulls] == ["DISMISSED"] * 2


def test_a_dismissal_takes_the_green_from_each_commit_of_the_queue_that_holds_it(hub, model):
    pulls = [hub.open_pull(files) for files in (ORDINARY, PROTECTED, {"new.py": "x = 1\n"})]
    review, commits = pulls[1].approve(), [pull.enqueue() for pull in pulls]
    run(hub, pulls[1], model)
    for commit in commits:
        send(hub, events.merge_group(commit), model)
    review.dismiss()
    send(hub, events.relay(pulls[1]), model)
    assert [hub.status(commit).state for commit in commits] == ["success", "failure", "failure"]

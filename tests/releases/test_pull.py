"""Bumps of packages and of Actions on a pull request. The schedule's tests have the life of a wait."""

import time

import pytest

from prjudge.action import main
from support import events
from support.gate import POLICY, Model, rules, send
from support.lock_files import Pin, uv
from support.models import ModelCommand
from support.releases import CASES, DAY, iso, npm_project

NOW = time.time()
WORKFLOW = ".github/workflows/test.yml"
STATUSES = {
    "": "success",
    "dependency-young": "pending",
    "dependency-advisory": "pending",
    "lookup-failed": "error",
}


@pytest.mark.parametrize("name", CASES)
def test_what_the_services_say_decides_in_the_action(github, services, tmp_path, name):
    case, model = CASES[name], ModelCommand(tmp_path / "model")
    case.arrange(services)
    base, head = case.sides()
    github.commit("main", base)
    pull = github.open_pull(head)
    token = github.env()["GITHUB_TOKEN"]
    runner = events.runner_env(github, events.pull_request(pull), tmp_path)
    main(services.env | runner | {"INPUT_GITHUB_TOKEN": token, "PRJUDGE_MODEL_COMMAND": model.command})
    rule = case.rule.replace("our-clock", "dependency-young")
    assert (pull.status, model.calls) == (STATUSES[rule], int(not rule))
    assert rule in pull.comments[0].body
    assert ("needs_human" in pull.labels) == (rule in ("dependency-advisory", "lookup-failed"))
    assert not [each for each in services.exchanges if "Authorization" in each.headers or token in str(each)]


@pytest.fixture
def judge(github, services):
    model = Model()
    model.environ = services.env

    def run(pull, days=0):
        [verdict] = send(github, events.pull_request(pull, "synchronize"), model, now=NOW + days * DAY)
        return verdict

    return run


def test_a_private_repository_names_no_package_and_waits_on_our_clock(github, services, judge):
    github.private = True
    base, head = (uv([Pin("kite", version)], ["kite"]) for version in ("2.3.0", "2.3.1"))
    github.commit("main", base)
    # The commit is dated years ago, and so is the lock file's entry.
    forged = head["uv.lock"].replace(", hash =", ', upload-time = "2001-01-01T00:00:00Z", hash =')
    assert forged != head["uv.lock"]
    pull = github.open_pull({"uv.lock": forged})
    assert judge(pull).waits_until == iso(NOW + 3 * DAY)
    assert (judge(pull, 2.9).approved, judge(pull, 3.1).approved, services.exchanges) == (False, True, [])


def test_other_bytes_under_the_same_version_start_the_clock_again(github, judge):
    github.commit("main", npm_project(integrity="sha512-A") | {POLICY: "dependencies: {lookup: never}"})
    pull = github.open_pull(npm_project("2.3.1", integrity="sha512-B"))
    judge(pull)
    pull.force_push(npm_project("2.3.1", integrity="sha512-C"))
    assert judge(pull, 3.1).waits_until == iso(NOW + 6.1 * DAY)


def workflow(ref, action="tools/cache"):
    return {WORKFLOW: f"on: push\njobs:\n  test:\n    steps:\n      - uses: {action}@{ref}\n"}


@pytest.fixture
def cache(github):
    """An Action with aged, immutable releases. `commits` has theirs, and one that no tag names."""
    action = github.add_repository("tools/cache")
    action.commits = {}
    for tag in ("v1.1.0", "v1.2.0", "v2.0.0"):
        action.commit("main", {"version": tag})
        action.commits[tag] = action.tag(tag, annotated=True, published=iso(NOW - 9 * DAY), immutable=True)
    action.commits["fork"] = action.commit("refs-of-a-fork", {"version": "other"})
    return action


def bump(github, cache, old, new, policy=""):
    """`{v1.1.0}` stands for that tag's commit."""
    for name, commit in cache.commits.items():
        old, new = (ref.replace(f"{{{name}}}", commit) for ref in (old, new))
    github.commit("main", workflow(old) | {POLICY: policy})
    return github.open_pull(workflow(new))


PINNED = "{v1.1.0} # v1.1.0"


@pytest.mark.parametrize(
    ("old", "new", "policy", "expected"),
    [
        pytest.param(PINNED, "{v1.2.0} # v1.2.0", "", [], id="a true pin"),
        pytest.param("v1.1.0", "v1.2.0", "", [], id="a tag"),
        pytest.param(PINNED, "{fork} # v1.2.0", "", ["action-pin"], id="a fork's commit"),
        pytest.param(PINNED, "{v2.0.0} # v1.2.0", "", ["action-pin"], id="a comment that lies"),
        pytest.param(PINNED, "{v1.1.0} # v1.2.0", "", ["action-pin"], id="a lie alone"),
        pytest.param(PINNED, "{fork} # v1.1.0", "", ["protected-path"], id="the same version"),
        pytest.param("v1.1.0", "v1.3.0", "", ["action-pin"], id="no such tag"),
        pytest.param("v1.1.0", "v1.2.0", "extends: strict", ["protected-path"], id="strict"),
        pytest.param("v1.1.0", "v1.2.0", "action_bumps: [other/*]", ["protected-path"], id="not listed"),
        pytest.param("v1.1.0", "v1.3.0", "action_bumps: [tools/*]", ["dependency-young"], id="a listed tag"),
        pytest.param(PINNED, "{fork} # v1.3.0", "action_bumps: [tools/*]", ["action-pin"], id="a listed pin"),
        pytest.param(
            PINNED, "{fork} # v1.2.0", "dependencies: {trusted: [tools/*]}", ["action-pin"], id="trusted"
        ),
    ],
)
def test_action_bumps(github, cache, services, judge, old, new, policy, expected):
    verdict = judge(bump(github, cache, old, new, policy))
    assert (rules(verdict), verdict.approved, services.exchanges) == (expected, not expected, [])


def test_only_an_immutable_releases_time_counts_and_a_moved_tag_stops_a_pin(github, cache, judge):
    cache.tag("v1.2.0", cache.commits["v1.2.0"], published=iso(NOW - 9 * DAY))
    pull = bump(github, cache, PINNED, "{v1.2.0} # v1.2.0")
    assert judge(pull).waits_until == iso(NOW + 3 * DAY)
    cache.tag("v1.2.0", cache.commits["fork"])
    assert (rules(judge(pull, 3.1)), pull.status) == (["action-pin"], "pending")


def test_a_tag_that_moves_starts_the_clock_again(github, cache, judge):
    cache.tag("v1.3.0", cache.commits["v1.2.0"])
    pull = bump(github, cache, "v1.1.0", "v1.3.0")
    judge(pull)
    cache.tag("v1.3.0", cache.commits["fork"])
    assert judge(pull, 3.1).waits_until == iso(NOW + 6.1 * DAY)
    assert judge(pull, 6.2).approved


@pytest.mark.parametrize(
    ("kind", "versions", "expected"),
    [
        ("reviewed", ["v1.2.0"], ["dependency-advisory"]),
        ("reviewed", ["v1.1.0", "v1.2.0"], []),
        ("malware", ["v1.1.0", "v1.2.0"], ["dependency-advisory"]),
    ],
)
def test_an_actions_advisories(github, cache, judge, kind, versions, expected):
    github.advisories += [("GHSA-1", kind, f"tools/cache@{version}") for version in versions]
    assert rules(judge(bump(github, cache, "v1.1.0", "v1.2.0"))) == expected


def test_a_tag_that_cannot_be_read_approves_nothing(github, cache, judge):
    pull = bump(github, cache, "v1.1.0", "v1.2.0")
    github.fail(lambda request: "/git/ref/tags/" in request.path, "500", times=None)
    assert (rules(judge(pull)), pull.status) == (["lookup-failed"], "error")

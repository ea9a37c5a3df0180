"""Each case spoils one thing in a sound set-up."""

import os
from types import SimpleNamespace

import pytest
from jsonschema import Draft4Validator

from prjudge.model.settings import ModelSettings
from prjudge.setup.doctor import diagnose
from prjudge.setup.init import init
from support.act import ACTION
from support.cli import prjudge
from support.gate import POLICY
from support.github import github  # noqa: F401
from support.github_rest import REPO, found, label_json
from support.github_server import Refusal
from support.models import ModelServer, answer, failure
from support.openapi import operation
from support.repos import GIT_ENV, Repo

WORKFLOW = ".github/workflows/prjudge.yml"
APP_TOKEN = "          github-token: ${{ steps.app.outputs.token }}\n"
EVENTS = ["pull_request_target", "issue_comment", "workflow_run", "merge_group", "push", "schedule"]


def serve_settings(hub, settings):
    def rules(*_, **__):
        statuses = {"required_status_checks": settings.checks, "strict_required_status_checks_policy": True}
        return [
            {"type": "required_status_checks", "parameters": statuses},
            {"type": "pull_request", "parameters": settings.reviews},
            *settings.more_rules,
        ]

    def policies(*_):
        if settings.events == "forbidden":
            raise Refusal(403, "Must have admin rights")
        if settings.events == "Enterprise Server":
            raise Refusal(404, "Not Found")
        rule = {"type": "restrict_action_events", "parameters": {"allowed_events": settings.events}}
        about = {
            "id": 1,
            "name": "events",
            "target": "actions",
            "source_type": "Repository",
            "source": hub.name,
        }
        listed = [about | {"enforcement": "active", "rules": [rule]}] * bool(settings.events)
        return {"total_count": len(listed), "policies": listed}

    def secrets(names):
        dates = dict.fromkeys(("created_at", "updated_at"), "2027-01-01T00:00:00Z")
        return {"total_count": len(names), "secrets": [dates | {"name": name} for name in names]}

    routes = {
        "": lambda *_: {"default_branch": "main", "private": hub.private},
        "/rules/branches/{branch}": rules,
        "/branches/{branch}": lambda *_, **__: {"protection": {"enabled": bool(settings.classic)}},
        "/branches/{branch}/protection": lambda *_, **__: settings.classic,
        "/labels/{name}": lambda *_, name: label_json(hub, found(name if name in hub.labels else None)),
        "/actions/policies": policies,
        "/actions/secrets": lambda *_: secrets(settings.secrets),
        "/actions/organization-secrets": lambda *_: secrets([]),
        "/actions/permissions/workflow": lambda *_: {
            "default_workflow_permissions": "read",
            "can_approve_pull_request_reviews": False,
        },
    }
    for path, handler in routes.items():
        hub.route("GET", REPO + path, handler)
    return [REPO + path for path in routes]


@pytest.fixture
def sound(github, tmp_path):  # noqa: F811
    repo = Repo(tmp_path / "clone")
    repo.git("remote", "add", "origin", f"{github.repo_url}.git")
    github.labels.append("needs_human")
    list(init(str(repo.path), ACTION, "enforce", GIT_ENV))
    reviews = dict.fromkeys(
        (
            "dismiss_stale_reviews_on_push",
            "require_code_owner_review",
            "require_last_push_approval",
            "required_review_thread_resolution",
        ),
        False,
    )
    with ModelServer(answer()) as model:
        it = SimpleNamespace(
            hub=github, root=repo.path, model=model, classic={}, more_rules=[], events=EVENTS
        )
        it.checks, it.secrets = [{"context": "prjudge", "integration_id": 7}], ["ANTHROPIC_API_KEY"]
        it.reviews = reviews | {"required_approving_review_count": 0}
        it.environ = {"PATH": os.environ["PATH"], **github.env(), **model.env()}
        edit(it, "          fail-on", f"{APP_TOKEN}          fail-on")
        it.routes = serve_settings(github, it)
        yield it


def edit(it, old, new, path=WORKFLOW):
    text = (it.root / path).read_text()
    assert old in text
    (it.root / path).write_text(text.replace(old, new))


def default_token(it):
    edit(it, APP_TOKEN, "")
    it.checks = [{"context": "prjudge", "integration_id": 15368}]


def test_a_sound_set_up_passes_and_nothing_is_written(sound):
    done = prjudge("doctor", cwd=sound.root, env=sound.environ)
    assert (done.returncode, sound.hub.writes) == (0, []), done.stdout
    sound.checks = []
    done = prjudge("doctor", cwd=sound.root, env=sound.environ)
    assert (done.returncode, done.stdout.count("fix: add it")) == (1, 1)


def test_a_shared_policy_out_of_reach_is_one_row_and_a_copy_will_do(sound, tmp_path):
    (sound.root / POLICY).write_text("extends: acme/rules/prjudge.yml@main\n")
    (tmp_path / "copy.yml").write_text("limits: {files: 50}\n")
    environ = sound.environ | {"GITHUB_API_URL": f"{sound.environ['GITHUB_API_URL']}/nowhere"}
    done = prjudge("doctor", cwd=sound.root, env=environ)
    assert (done.returncode, "cannot be read" in done.stdout, "ok      model" in done.stdout) == (
        1,
        True,
        True,
    )
    assert (
        prjudge("doctor", "--extends", tmp_path / "copy.yml", cwd=sound.root, env=sound.environ).returncode
        == 0
    )


CASES = {
    "broken policy": (lambda it: edit(it, "version: 1", "verison: 1", POLICY), {"policy": "version"}),
    "no workflow": (lambda it: (it.root / WORKFLOW).unlink(), {"workflow": "prjudge init"}),
    "no relay": (
        lambda it: (it.root / ".github/workflows/prjudge-relay.yml").unlink(),
        {"workflow": "relay"},
    ),
    "a tag": (lambda it: edit(it, ACTION, "acme/prjudge@v1"), {"workflow": "not pinned"}),
    "no retarget": (lambda it: edit(it, " edited, closed", " closed"), {"workflow": "ignores edited"}),
    "no push": (lambda it: edit(it, "  push:", "  release:"), {"workflow": "old greens", "event": "release"}),
    "job's name": (
        lambda it: edit(it, "runner (do not require this job)", "prjudge"),
        {"workflow": "rename", "check": "the job"},
    ),
    "wrong key": (lambda it: it.model.script(failure(401)), {"model": "ANTHROPIC_API_KEY"}),
    "wrong model": (lambda it: it.model.script(failure(404)), {"model": "model's name"}),
    "no key here": (lambda it: it.environ.pop("ANTHROPIC_API_KEY"), {"model": "no key"}),
    "no secret": (lambda it: it.secrets.clear(), {"key": "no secret ANTHROPIC_API_KEY"}),
    "no token": (lambda it: it.environ.pop("GITHUB_TOKEN"), {"forge": "GITHUB_TOKEN"}),
    "job required": (
        lambda it: it.checks.append({"context": "runner (do not require this job)"}),
        {"check": "requires the job"},
    ),
    "not required": (lambda it: it.checks.clear(), {"check": "does not require"}),
    "observing": (lambda it: edit(it, "mode: enforce", "mode: observe"), {"check": "never sets"}),
    "not pinned": (lambda it: it.checks[0].pop("integration_id"), {"pin": "anyone with write"}),
    "pinned to Actions": (default_token, {"pin": "anyone with write"}),
    "pinned without the token": (lambda it: edit(it, APP_TOKEN, ""), {"pin": "never counts"}),
    "permission": (
        lambda it: [default_token(it), edit(it, "statuses: write", "statuses: read")],
        {"pin": "", "token": "statuses: write"},
    ),
    "a review": (
        lambda it: it.reviews.update(required_approving_review_count=1),
        {"reviews": "approve: true"},
    ),
    "code owners": (lambda it: it.reviews.update(require_code_owner_review=True), {"reviews": "code owner"}),
    "classic reviews": (
        lambda it: it.classic.update(required_pull_request_reviews={"required_approving_review_count": 2}),
        {"reviews": "2 approving"},
    ),
    "may not approve": (
        lambda it: [default_token(it), edit(it, "mode: enforce", "approve: true")],
        {"pin": "", "reviews": "may not approve"},
    ),
    "queue": (
        lambda it: [it.more_rules.append({"type": "merge_queue"}), edit(it, "  merge_group:\n", "")],
        {"queue": "merge_group"},
    ),
    "event blocked": (lambda it: setattr(it, "events", []), {"event": "pull_request_target"}),
    "event left out": (lambda it: setattr(it, "events", EVENTS[:2]), {"event": "workflow_run"}),
    "private": (lambda it: [setattr(it, "events", []), setattr(it.hub, "private", True)], {}),
    "Enterprise Server": (lambda it: setattr(it, "events", "Enterprise Server"), {}),
    "no schedule": (
        lambda it: edit(it, '  schedule:\n    - cron: "23 */6 * * *"\n', ""),
        {"workflow": "no waiting bump"},
    ),
    "schedule blocked": (lambda it: setattr(it, "events", EVENTS[:-1]), {"event": "on schedule"}),
    "no label": (lambda it: it.hub.labels.clear(), {"label": "gh label create"}),
    "may create the label": (
        lambda it: [
            default_token(it),
            it.hub.labels.clear(),
            edit(it, "contents: read", "contents: read\n      issues: write"),
        ],
        {"pin": ""},
    ),
    "no answer to a judgement": (lambda it: it.model.script({"ready": True}), {"model": ""}),
    "a command that fails": (
        lambda it: [it.environ.pop("ANTHROPIC_API_KEY"), it.environ.update(PRJUDGE_MODEL_COMMAND="false")],
        {"model": "command"},
    ),
    "a looser policy than the shared one": (
        lambda it: [
            (it.root / "Shared.yml").write_text("limits: {files: 50}\n"),
            edit(it, "version: 1", "version: 1\nlimits: {files: 80}", POLICY),
            edit(it, "mode: enforce", f"extends: {it.root}/Shared.yml"),
        ],
        {"policy": "files"},
    ),
    "a shared policy in the workspace": (
        lambda it: edit(it, "mode: enforce", "extends: shared.yml"),
        {"policy": "whole path"},
    ),
    "no admin": (lambda it: setattr(it, "events", "forbidden"), {"event": "admin's token"}),
    "team": (lambda it: (it.root / "CODEOWNERS").write_text("* @acme/core\n"), {"teams": "@acme/core"}),
}


@pytest.mark.parametrize("case", CASES)
def test_each_fault_is_found_with_its_fix(sound, case):
    spoil, expected = CASES[case]
    spoil(sound)
    found = [
        each
        for each in diagnose(str(sound.root), None, ModelSettings(sound.environ))
        if each.level in ("fault", "unknown")
    ]
    assert {each.topic for each in found} == expected.keys(), found
    assert all(each.fix and expected[each.topic] in f"{each.message} {each.fix}" for each in found), found


def notes(it):
    results = list(diagnose(str(it.root), None, ModelSettings(it.environ)))
    assert {each.level for each in results} <= {"ok", "note"}, results
    return "\n".join(each.message for each in results if each.level == "note")


def test_the_model_is_sent_a_judgements_tools(sound):
    notes(sound)
    [request] = sound.model.requests
    assert "defect_probability" in str(request)
    assert "read_file" in str(request)


def test_observing_says_what_would_stand_in_the_way_of_enforcing(sound):
    edit(sound, APP_TOKEN, "")
    edit(sound, "mode: enforce", "mode: observe")
    edit(sound, "statuses: write", "statuses: read")
    sound.checks, sound.reviews["require_code_owner_review"] = [], True
    obstacles = [line for line in notes(sound).splitlines() if line.startswith("before you enforce")]
    expected = ("statuses: write", "does not require the status", "anyone with write", "code owner's review")
    assert all(words in line for words, line in zip(expected, obstacles, strict=True)), obstacles


@pytest.mark.parametrize(
    ("lookup", "private", "unchecked"),
    [("always", True, False), ("public", False, False), ("public", True, True), ("never", False, True)],
)
def test_it_says_when_bumps_are_not_looked_up(sound, lookup, private, unchecked):
    (sound.root / POLICY).write_text(f"dependencies: {{lookup: {lookup}, trusted: ['@acme/*']}}\n")
    sound.hub.private = private
    said = notes(sound)
    assert ("no bump is checked for advisories" in said, "@acme/*" in said) == (unchecked, True)


def keys(value):
    if isinstance(value, dict):
        return {*value, *keys(list(value.values()))}
    return {key for item in value for key in keys(item)} if isinstance(value, list) else set()


def test_every_setting_that_we_read_is_in_githubs_description(sound):
    """The replies here are partial, so their keys and types are checked, and not what they leave out."""
    default_token(sound)
    edit(sound, "mode: enforce", "approve: true")
    sound.classic = {
        "required_status_checks": {"strict": True, "checks": [{"context": "prjudge", "app_id": 7}]},
        "required_pull_request_reviews": {
            "required_approving_review_count": 1,
            "require_code_owner_reviews": True,
        },
    }
    list(diagnose(str(sound.root), None, ModelSettings(sound.environ)))
    assert {request.route for request in sound.hub.requests} == set(sound.routes)
    for request in sound.hub.requests:
        described = operation("GET", request.route)
        schema = described["responses"]["200"]["content"]["application/json"]["schema"]
        assert keys(request.reply.body) <= keys(schema), request.route
        errors = Draft4Validator(schema).iter_errors(request.reply.body)
        assert [error.message for error in errors if error.validator != "required"] == []

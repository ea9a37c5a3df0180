"""Bumps through `prjudge judge`, on a local change."""

import json
import time

import pytest

from prjudge import pipeline
from prjudge.model.settings import ModelSettings
from support.cli import prjudge
from support.models import ModelCommand
from support.releases import CASES, DAY, npm_project

ALWAYS = "dependencies: {lookup: always}"


@pytest.fixture
def judge(change, services, tmp_path):
    """The record, with how often the model was asked."""

    def run(base=None, head=None, policy=ALWAYS, options=None):
        repo = change((base or npm_project()) | {".github/prjudge.yml": policy}, head or npm_project("2.3.1"))
        model = ModelCommand(repo.path / ".git" / "model")
        options = options or ["--model-command", model.command]
        call = [
            "judge",
            "--repo",
            repo.path,
            "--base",
            "main",
            "--head",
            "change",
            "--format",
            "json",
            *options,
        ]
        done = prjudge(*call, env=services.env | {"GITHUB_TOKEN": "forge-token"})
        record = json.loads(done.stdout)
        rules = " ".join(dict.fromkeys(reason["rule"] for reason in record["reasons"]))
        return record | {"rules": rules, "calls": model.calls, "code": done.returncode}

    return run


@pytest.mark.parametrize("name", CASES)
def test_what_the_services_say_decides(change, services, tmp_path, name):
    case = CASES[name]
    case.arrange(services)
    model = ModelCommand(tmp_path / "model")
    settings = ModelSettings(services.env | {"PRJUDGE_MODEL_COMMAND": model.command})
    verdict = pipeline.judge(change(*case.sides()).subject(ALWAYS), settings)
    expected = case.rule.replace("our-clock", "dependency-age-unknown")
    assert {reason.rule for reason in verdict.reasons} == set(expected.split())
    assert (verdict.approved, model.calls) == (not expected, int(not expected))


def test_an_old_bump_is_listed_with_what_it_fixes_and_no_token_is_sent(judge, services):
    services.deps.published["kite", "2.3.1"] = 10**9
    services.osv.advisories["kite", "2.3.0"] = ["GHSA-1"]
    record = judge(head=npm_project("2.3.1", ["1.0.1"]))
    assert (record["code"], record["calls"]) == (0, 1)
    assert record["bumps"] == [
        {
            "name": "kite",
            "old": "2.3.0",
            "new": "2.3.1",
            "published": "2001-09-09T01:46:40Z",
            "fixes": ["GHSA-1"],
        }
    ]
    assert len(services.exchanges) == 2
    assert not [
        each for each in services.exchanges if "Authorization" in each.headers or "forge-token" in str(each)
    ]


def test_a_young_bump_says_when_it_comes_of_age(judge, services):
    services.deps.published["kite", "2.3.1"] = 4_000_000_000
    record = judge()
    assert (record["code"], record["calls"], record["reasons"][0]["until"]) == (1, 0, "2096-10-05T07:06:40Z")


def test_a_long_list_is_cut_and_keeps_the_longest_wait(judge, services):
    services.deps.otherwise = time.time() - DAY
    services.deps.published["reed40", "1.0.1"] = 4_000_000_000
    reasons = judge(npm_project(others=["1.0.0"] * 50), npm_project("2.3.1", ["1.0.1"] * 50))["reasons"]
    assert (len(reasons), reasons[0]["until"][:4], reasons[-1]["message"]) == (
        21,
        "2096",
        "and 31 more releases",
    )


def test_with_no_look_up_a_local_bump_stops_and_names_both_ways_out(judge, services):
    record = judge(policy="")
    assert (record["rules"], services.exchanges) == ("dependency-age-unknown", [])
    assert all(key in record["reasons"][0]["message"] for key in ("lookup: always", "min_age_days: 0"))


PRIVATE = {"resolved": "https://packages.example.com/kite.tgz"}


@pytest.mark.parametrize(
    ("settings", "entry", "rules"),
    [
        ("lookup: never", {}, "dependency-age-unknown"),
        ("min_age_days: 0", {}, ""),
        ("lookup: always, trusted: ['ki*']", {}, ""),
        ("lookup: always", PRIVATE, "dependency-age-unknown"),
    ],
)
def test_a_private_name_is_not_sent(judge, services, settings, entry, rules):
    record = judge(npm_project(**entry), npm_project("2.3.1", **entry), f"dependencies: {{{settings}}}")
    assert (record["rules"], services.exchanges) == (rules, [])


def test_with_no_wait_advisories_still_stop(judge, services):
    services.osv.advisories["kite", "2.3.1"] = ["MAL-1"]
    assert judge(policy="dependencies: {lookup: always, min_age_days: 0}")["rules"] == "dependency-advisory"


def test_with_no_model_nothing_is_looked_up(judge, services):
    record = judge(options=["--no-model"])
    assert (record["route"], record["rules"], services.exchanges) == ("model", "no-model", [])


def test_a_local_change_cannot_check_an_actions_tag(judge):
    base, head = (
        {".github/workflows/a.yml": f"jobs:\n  a:\n    steps:\n      - uses: tools/cache@{tag}\n"}
        for tag in ("v1.1.0", "v1.2.0")
    )
    assert judge(base, head, "dependencies: {min_age_days: 0}")["rules"] == "action-pin"


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        (
            "a.csproj",
            '<Project><ItemGroup><PackageReference Include="Kite.Core" Version="2.3.N"/>'
            "</ItemGroup></Project>",
            "Kite.Core",
        ),
        (
            "Package.swift",
            "let package = Package(dependencies: ["
            '.package(url: "https://github.com/A/Kite.git", exact: "2.3.N")])',
            "github.com/A/Kite",
        ),
    ],
)
def test_osv_is_asked_in_the_spelling_that_the_files_have(judge, services, path, text, name):
    services.osv.advisories[name, "2.3.1"] = ["GHSA-1"]
    base, head = ({path: text.replace('.N"', f'.{patch}"')} for patch in (0, 1))
    assert judge(base, head)["rules"] == "dependency-advisory"

import json

import pytest

from prjudge.errors import PolicyError, PrjudgeError
from prjudge.policy.floor import RULES
from prjudge.policy.load import named_policy, parse_policy
from prjudge.policy.validate import schema
from support.cli import prjudge

NAME = "example/policies/org/prjudge.yml@main"
COMMIT = "c" * 40
AREA = {"paths": ["a/"]}

# By key: what the shared policy has, a value that is no looser, and one that is. None if nothing loosens it.
TABLE = {
    "version": (1, 1, None),
    "language": ("en", "ja", None),
    "examples": ([{"path": "a", "expect": "model"}], [{"path": "b", "expect": "model"}], None),
    "review.inline": (False, True, None),
    **{
        f"{kind}.*.{key}": (["a"], ["b"], None)
        for kind in ("protected", "critical")
        for key in ("words", "folders", "paths")
    },
    **{f"{kind}.*.reason": ("one", "one", "two") for kind in ("protected", "critical")},
    **{f"{kind}.*.exclude": (["a"], ["a"], ["b"]) for kind in ("protected", "critical")},
    **{f"{kind}.*.reviewers": (["@lead"], ["Lead"], ["writer"]) for kind in ("protected", "critical")},
    "protected.*.contents": (["kubernetes"], ["helm-chart"], None),
    "protected.*.removed_lines": (["one("], ["two("], None),
    "protected.*.added_lines": (["one("], ["two("], None),
    "protected.*.spare_tests": (False, False, True),
    "steering": (["a"], ["b"], None),
    "skip_needless_stops": (False, False, True),
    "assets": (["a"], ["a"], ["b"]),
    "action_bumps": (["actions/*"], ["actions/checkout"], ["*/*"]),
    "dependencies.min_age_days": (5, 7, 4),
    "dependencies.lookup": ("public", "always", "never"),
    "dependencies.trusted": (["@acme/*"], ["@acme/ui"], ["@a*"]),
    "human_authors": (["a"], ["b"], None),
    "teams.*": (["lead"], ["lead"], ["writer"]),
    "guarded_branches": (["a"], ["b"], None),
    "limits.files": (100, 99, 101),
    "limits.diff_bytes": (100, 99, 101),
    "limits.file_bytes": (100, 99, 101),
    "limits.attempts": (3, 2, 4),
    "thresholds.confidence": (0.8, 0.9, 0.79),
    "thresholds.critical_confidence": (0.8, 0.9, 0.79),
    "thresholds.non_owner_extra": (0.1, 0.2, 0),
    "thresholds.defect_probability": (0.1, 0.05, 0.2),
    "thresholds.first_look": (0.04, 0.01, 0.05),
    "thresholds.business_logic": ("everywhere", "everywhere", "critical"),
    "thresholds.three_runs_over_lines": (100, 99, 101),
    "model.provider": ("bedrock", "bedrock", "openai"),
    "model.name": ("one", "one", "two"),
    "model.effort": ("high", "max", "low"),
    "model.depth": ("thorough", "thorough", "quick"),
    "model.deadline_seconds": (100, 99, 101),
    "model.max_cost_usd": (2, 1, 3),
    "model.max_tokens": (100, 99, 101),
    "model.context_characters": (100, 101, 99),
    "model.house_rules": ("One.", "Two.", None),
    "model.hidden_paths": (["a"], ["b"], None),
    "model.prices.*.input": (2, 3, 1),
    "model.prices.*.output": (2, 3, 1),
    "clearing.overriders": (["lead"], ["@lead"], ["writer"]),
    "clearing.committers_may_approve": (False, False, True),
    "clearing.code_owners": (True, True, False),
    "review.tickets_in_public": (False, False, True),
}  # fmt: skip
LOOSENED = [key for key, (_, _, looser) in TABLE.items() if looser is not None]


def stating(key, value):
    """A policy with this one key, and what it needs beside it."""
    *above, last = key.replace("teams.*", "teams.@org/core").replace("*", "own").split(".")
    data = {last: value}
    if above[-1:] == ["own"]:
        data = ({"input": 2, "output": 2} if "prices" in above else AREA) | data
    for name in reversed(above):
        data = {name: data}
    return data


def over(shared, own):
    shared, own = (each if isinstance(each, str) else json.dumps(each, indent=1) for each in (shared, own))
    own = (
        own.replace("{\n", f'{{"extends": "{NAME}",\n', 1)
        if own.startswith("{\n")
        else f"extends: {NAME}\n{own}"
    )
    return parse_policy(own.encode(), "own.yml", None, None, lambda *_: (shared.encode(), COMMIT))


def keys(part, prefix=""):
    if "$ref" in part:
        part = schema()["definitions"][part["$ref"].rpartition("/")[2]]
    below = part.get("properties") or {"*": part.get("additionalProperties")}
    if below == {"*": None}:
        return [prefix[:-1]]
    return [key for name, each in below.items() if name != "drop" for key in keys(each, f"{prefix}{name}.")]


def test_every_key_has_a_rule_and_a_row():
    assert set(keys(schema())) == set(RULES) == {*TABLE, "extends", "unlocked"}


@pytest.mark.parametrize("key", TABLE)
def test_tightening_is_accepted(key):
    floor, tighter, _ = TABLE[key]
    assert over(stating(key, floor), stating(key, tighter)).stamp.shared[:2] == (NAME, COMMIT)


@pytest.mark.parametrize("key", LOOSENED)
def test_loosening_is_refused_unless_the_key_is_unlocked(key):
    floor, _, looser = TABLE[key]
    with pytest.raises(PolicyError, match=rf"^own.yml:\d+: .*\({NAME}:\d+\).*unlocked"):
        over(stating(key, floor), stating(key, looser))
    assert over(stating(key, floor) | {"unlocked": [key]}, stating(key, looser))


@pytest.mark.parametrize(
    ("shared", "own"),
    [
        ("thresholds: {defect_probability: 0.1}", "thresholds: {defect_probability: null}"),
        ("model: {effort: low}", "model: {effort: null}"),
        ("dependencies: {lookup: never}", "dependencies: {lookup: always}"),
        ("protected: {own: {paths: [a]}}", "drop: {protected: {own: all}}"),
        ("protected: {own: {paths: [a, b]}}", "drop: {protected: {own: {paths: [a]}}}"),
        ("protected: {auth: {reviewers: [lead]}}", "drop: {protected: {auth: {words: [login]}}}"),
        ("protected:\n  auth:", "protected: {auth: {exclude: [a]}}"),
        ("protected:\n  auth:", "drop: {protected: {auth: all}}\nprotected: {auth: {reviewers: [lead]}}"),
        ("dependencies: {lookup: always}", "dependencies: {trusted: ['a*']}"),
        ("human_authors: [agent]", "clearing: {overriders: [agent]}"),
        ("steering: [a]", "drop: {steering: [a]}"),
        ("assets: []", "assets: [a]"),
        ("extends: default", "drop: {protected: {payments: all}}"),
        ("extends: strict", "thresholds: {business_logic: critical}"),
        ("protected: {auth: {reviewers: ['@org/core']}}", "teams: {Org/Core: [writer]}"),
        ("protected: {auth: {reviewers: [lead]}}", "clearing: {overriders: [writer]}"),
        ("critical: {own: {paths: [a]}}", "thresholds: {critical_confidence: 0}"),
        ("dependencies: {min_age_days: 7}", "dependencies: {trusted: ['a*']}"),
        ("model: {max_cost_usd: 1}", "model: {prices: {m: {input: 0, output: 0}}}"),
        ("limits: {files: 9}", "unlocked: [limits]"),
        ("limits: {files: 9}\nunlocked: [limits.file_bytes]", "limits: {files: 10}"),
    ],
)
def test_there_is_no_way_around(shared, own):
    with pytest.raises(PolicyError, match=r"^own.yml:2: .*unlock"):
        over(shared, own)


@pytest.mark.parametrize(
    ("shared", "own"),
    [
        ("limits: {files: 9}", "limits: {attempts: 9}\ndrop: {protected: {payments: all}}"),
        ("extends: default", "protected: {own: {paths: [a], exclude: [b]}, auth: {reviewers: [lead]}}"),
        ("extends: default\nunlocked: [protected.payments]", "drop: {protected: {payments: all}}"),
        (
            "protected: {own: {paths: [a]}}\nunlocked: [protected.own.exclude]",
            "protected: {own: {exclude: [b]}}",
        ),
        ("protected: {auth: {reviewers: ['@org/core']}}", "teams: {org/web: [writer]}"),
        ("thresholds: {defect_probability: null}", "thresholds: {defect_probability: 0.5}"),
    ],
)
def test_what_is_not_locked_is_the_repositorys_own(shared, own):
    assert over(shared, own).stamp.hash != over(shared, "").stamp.hash


def test_both_policies_apply_and_the_hash_follows_both():
    shared = (
        "protected: {own: {paths: [a]}}\nmodel: {house_rules: One.}\nexamples: [{path: a, expect: human}]"
    )
    own = "protected: {own: {paths: [b]}}\nmodel: {house_rules: Two.}\nexamples: [{path: b, expect: human}]"
    policy = over(shared, own)
    assert (policy.protected[-1].paths, policy.model.house_rules) == (("a", "b"), "One.\nTwo.")
    assert over(shared, "").model.house_rules == "One."
    assert over(shared.replace("[a]", "[c]"), own).stamp.hash != policy.stamp.hash
    assert "/org/prjudge.yml" in policy.steering


def test_a_file_stands_in_for_the_shared_policy(tmp_path):
    file = tmp_path / "org.yml"
    file.write_text("thresholds: {confidence: 0.9, defect_probability: 0.1}")
    named = parse_policy(f"extends: {NAME}".encode(), "own.yml", None, str(file))
    for policy in (named, named_policy("default", str(file)), named_policy("strict", str(file))):
        assert (policy.thresholds.confidence, policy.thresholds.defect_probability) == (0.9, 0.1)
        assert policy.stamp.shared.source == str(file)
    assert (policy.thresholds.business_logic, policy.skip_needless_stops) == ("everywhere", False)


def refuse(*_):
    raise PolicyError("not found")


def test_a_failure_that_may_pass_is_no_broken_policy():
    def fail(*_):
        raise PrjudgeError("try again later")

    with pytest.raises(PrjudgeError, match="try again later") as caught:
        parse_policy(f"extends: {NAME}".encode(), "own.yml", None, None, fail)
    assert (caught.value.rule, isinstance(caught.value, PolicyError)) == ("bad-policy", False)


def test_an_area_cannot_be_shadowed_in_another_letter_case():
    with pytest.raises(PolicyError, match="only in case: write `auth`"):
        over("protected: {auth: {reviewers: [lead]}}", "protected: {Auth: {paths: [a/]}}")


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (None, "own.yml:1: the shared policy .* cannot be read .*--extends FILE"),
        (refuse, r"own.yml:1: the shared policy .* cannot be read \(not found\)"),
        (lambda *_: (b"\nnope: 1", COMMIT), f"{NAME}:2: unknown key"),
        (lambda *_: (b"extends: a/b/c@d", COMMIT), f"{NAME}:1: a shared policy can extend only"),
        (lambda *_: (b"unlocked: [limit]", COMMIT), f'{NAME}:1: "limit" is not a key'),
    ],
)
def test_a_shared_policy_that_cannot_be_used_is_never_the_default(read, message):
    with pytest.raises(PolicyError, match=message):
        parse_policy(f"extends: {NAME}".encode(), "own.yml", None, None, read)


@pytest.mark.parametrize("command", ["judge", "context", "review", "backtest", "mcp", "policy check"])
def test_no_command_ignores_the_shared_policy(change, tmp_path, command):
    repo = change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    repo.checkout()
    (tmp_path / "org.yml").write_text("nope: 1\n")
    refs = ["--base", "main", "--head", "change"] if command in ("judge", "context", "review") else []
    model = ["--model-command", "true"] if command in ("review", "mcp") else []
    out = ["--out", tmp_path / "out.jsonl"] if command == "backtest" else []
    done = prjudge(*command.split(), *refs, *model, *out, "--extends", tmp_path / "org.yml", cwd=repo.path)
    assert (done.returncode, "org.yml:1: unknown key" in done.stderr + done.stdout) == (2, True)

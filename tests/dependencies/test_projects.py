"""What counts as direct, or as the project's own, when that takes more than one file to tell."""

import pytest

from support.dependencies import edited, rules

CARGO_1 = """[[package]]
name = "NAME"
version = "1.2.0"
source = "registry+https://example.com/index"

[metadata]
"checksum NAME 1.2.0 (registry+https://example.com/index)" = "aaa"
"""
UV = """version = 1

[[package]]
name = "NAME"
version = "1.2.0"
source = { registry = "https://example.com/simple" }
"""
GEMS = "GEM\n  remote: https://example.com/\n  specs:\n    NAME (1.2.0)\n"
PNPM = "lockfileVersion: '9.0'\n\npackages:\n\n  NAME@1.2.0:\n    resolution: {integrity: sha512-aaa}\n"
HOOKS = """repos:
  - repo: https://example.com/lint
    rev: v1.2.0
    hooks:
      - id: lint
        args: [--quiet]
        additional_dependencies: [types==2.1, "@scope/plugin@3.1.0"]
  - repo: local
    hooks: []
"""


@pytest.mark.parametrize(("name", "expected"), [("dates", "major"), ("zones", "")])
@pytest.mark.parametrize(
    ("path", "lock", "manifest"),
    [
        ("Cargo.lock", CARGO_1, {"Cargo.toml": '[dependencies]\ndates = ">=1"\n'}),
        ("uv.lock", UV, {"pyproject.toml": '[project]\ndependencies = ["dates"]\n'}),
        ("Gemfile.lock", GEMS, {"Gemfile": 'gem "dates"\n'}),
        ("pnpm-lock.yaml", PNPM, {"package.json": '{"dependencies": {"dates": "*"}}'}),
    ],
    ids=["cargo", "uv", "bundler", "pnpm"],
)
def test_the_manifest_says_what_is_direct_when_the_lock_file_does_not(path, lock, manifest, name, expected):
    base = {path: lock.replace("NAME", name), **manifest}
    assert rules(base, edited(base, "1.2.0", "2.0.0")) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"), [("1.2.0", "1.2.1", ""), ("aaa", "bbb", "hash"), (".com", ".org", "source")]
)
def test_the_first_version_of_cargo_lock(old, new, expected):
    base = {"Cargo.lock": CARGO_1}
    assert rules(base, edited(base, old, new)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1.22", "1.23", ""),
        ("\t./a\n", "\t./a\n\t./b\n", "new"),
        (")\n", ")\nreplace example.com/a => example.org/a v1.0.0\n", "source"),
    ],
)
def test_go_work(old, new, expected):
    base = {"go.work": "go 1.22\n\nuse (\n\t./a\n)\n"}
    assert rules(base, edited(base, old, new)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("v1.2.0", "v1.3.0", ""),
        ("--quiet", "--fix", ""),
        ("==2.1", "==2.2", ""),
        ("@3.1.0", "@3.2.0", ""),
        ("v1.2.0", "v2.0.0", "major"),
        ("@3.1.0", "@4.0.0", "major"),
        ("v1.2.0", "main", "unordered"),
        (".com/lint", ".org/lint", "new"),
        ("types==2.1", "types==2.1, other", "new"),
    ],
)
def test_pre_commit_hooks(old, new, expected):
    base = {".pre-commit-config.yaml": HOOKS}
    assert rules(base, edited(base, old, new)) == expected


def modules(name, version, asked):
    named = "<groupId>g</groupId><artifactId>{}</artifactId><version>{}</version>".format
    return {
        "pom.xml": f"<project>{named(name, version)}</project>",
        "a/pom.xml": f"<project><parent>{named('top', asked)}</parent><artifactId>a</artifactId></project>",
    }


@pytest.mark.parametrize(
    ("name", "version", "expected"),
    [("top", "1.1-SNAPSHOT", ""), ("top", "1.1", "unordered"), ("other", "1.1-SNAPSHOT", "unordered")],
)
def test_a_maven_module_may_follow_its_own_parent(name, version, expected):
    assert rules(modules(name, "1.0", "1.0"), modules("top", version, "1.1-SNAPSHOT")) == expected

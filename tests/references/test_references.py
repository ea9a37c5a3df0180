"""A changed file is reached from instructions and manifests, however far away they are."""

import json

import pytest

from prjudge import gates, references
from prjudge.gates.steering import referenced_files
from support.repos import Repo, Special


def link(target):
    return Special("120000", target)


def npm(**scripts):
    return json.dumps({"name": "site", "scripts": scripts})


def reached(repo, path):
    return {reference.how for reference in repo.subject().change.references.get(path, ())}


def edited(change, base, path):
    return change({**base, path: "# One\n"}, {path: "# Two\n"})


HOOK = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": '"$CLAUDE_PROJECT_DIR"/ops/check.py -q'}]}]}})
LOADED = [
    ("docs/c.md", {"CLAUDE.md": "@docs/a.md", "docs/a.md": "See @b.md.", "docs/b.md": "@a.md @./c.md"}),
    ("docs/a.md", {"packages/web/.claude/rules/style.md": "(@../../../../docs/a.md)"}),
    ("lib/rules.py", {"apps/web/AGENTS.md": "@../../lib/rules.py"}),
    ("README.md", {"CLAUDE.md": "See @README.md\n"}),
    ("docs/規則.md", {"CLAUDE.md": "\ufeff@docs/規則.mdを読むこと\r\n"}),
    ("docs/my rules.md", {"GEMINI.md": "@docs/my\\ rules.md"}),
    ("docs/Rules.md", {"CLAUDE.md": "**@docs/rules.md**"}),
    ("docs/a.md", {".kiro/steering/a.md": "#[[file:docs/a.md]]"}),
    ("docs/a.md", {".cursorrules": "@docs/a.md"}),
    ("docs/a.md", {"AGENTS.md": link("one.md"), "one.md": link("docs/a.md")}),
    ("docs/b.md", {"web/AGENTS.md": link("../docs/a.md"), "docs/a.md": "@b.md"}),
    ("ai/skills/x/run.py", {".agents": link("ai")}),
    ("docs/a.md", {".claude": link("ai"), "ai/commands/go.md": "@docs/a.md"}),
    ("docs/a.md", {".claude/commands": link("../ai"), "ai/deep/go.md": link("../../docs/a.md")}),
    ("manual/a.md", {"CLAUDE.md": "@docs/a.md", "docs": link("manual")}),
    ("ops/run.sh", {"skills/x/SKILL.md": "A.", "skills/x/run.sh": link("../../ops/run.sh")}),
    ("ops/check.py", {".claude/settings.json": HOOK}),
    ("docs/a.md", {"opencode.json": '{"instructions": ["docs/*.md"]}'}),
    ("docs/a.md", {".aider.conf.yml": "read:\n  - x.md\n  - docs/a.md\n"}),
]


@pytest.mark.parametrize(("path", "base"), LOADED)
def test_what_instructions_load_steers_tools(change, path, base):
    subject = edited(change, base, path).subject()
    assert [(r.rule, r.path) for r in gates.stops(subject.change, subject.policy)] == [
        ("steering-file", path)
    ]


@pytest.mark.parametrize(
    ("text", "how"),
    [
        ("Read [this](docs/team/a.md#top) first.", {"names"}),
        ("Read `a.md` first.", {"names"}),
        ("Read all of docs/team/ first.", {"names"}),
        ("Read docs/**/*.md first.", {"names"}),
        ("```\n@docs/team/a.md\n```", {"names"}),
        ("Write to team@docs/team/b.md, and wrap *.md at 80.", set()),
    ],
)
def test_a_page_that_is_only_named_is_not_loaded(change, text, how):
    assert reached(edited(change, {"CLAUDE.md": text}, "docs/team/a.md"), "docs/team/a.md") == how


COMPOSER = {"autoload": {"psr-4": {"App\\": "app/"}}, "scripts": {"x": "App\\Setup::run"}}
COMPOSER["scripts"] |= {"post-install-cmd": ["@x", "@php ops/a.php"], "test": "php ops/t.php"}
XCODE = 'shellScript = "set -e\\n\\"${SRCROOT}/ops/a.sh\\"\\n";'
RUN = [
    ("a.js", {"package.json": npm(postinstall="node a")}),
    ("ops/a.ts", {"package.json": npm(prepare="npm run x", prex="CI=1 npx tsx --env-file .env ops/a.ts")}),
    ("ops/a.js", {"package.json": npm(install="node -e \"try{require('./ops/a')}catch(e){}\"")}),
    ("ops/a.js", {"package.json": npm(install='concurrently "node ops/a.js" "tsc"')}),
    ("ops/a", {"package.json": npm(preinstall="cd ops && ./a || true")}),
    ("ops/a.js", {"packages/web/package.json": npm(postinstall="node ../../ops/a.js")}),
    ("web/a.js", {"package.json": npm(prepare="pnpm -r gen"), "web/package.json": npm(gen="node a.js")}),
    ("lib/b/index.js", {"package.json": npm(install="node a.mjs"), "a.mjs": 'import b from "./lib/b"'}),
    ("ops/b.sh", {"package.json": npm(install="node a.js"), "a.js": 'execSync("sh ops/b.sh")'}),
    ("ops/b.js", {"package.json": npm(install="node ops/a"), "ops/a.js": "require(join(__dirname, 'b'))"}),
    ("tools/x/b.js", {"package.json": npm(install="node tools/a"), "tools/a.js": "require(`./x/${name}`)"}),
    ("ops/b.sh", {"package.json": npm(install="sh ops/a.sh"), "ops/a.sh": '. "$(dirname "$0")/b.sh"'}),
    ("ops/b.sh", {"package.json": npm(install="sh a.sh"), "a.sh": "for f in ops/*.sh; do sh $f; done"}),
    ("ops/b.py", {"package.json": npm(install="ops/a"), "ops/a": "#!/usr/bin/env python3\nimport b\n"}),
    ("patches/kite+1.0.0.patch", {"package.json": npm(postinstall="patch-package")}),
    ("fix/a.txt", {"package.json": '{"patchedDependencies": {"kite@1.0.0": "fix/a.txt"}}'}),
    ("fix/a.patch", {"web/package.json": '{"resolutions": {"kite": "patch:kite@npm%3A1#~/fix/a.patch"}}'}),
    ("fix/a.patch", {"pnpm-workspace.yaml": "patchedDependencies:\n  kite: fix/a.patch\n"}),
    ("ops/a.cjs", {".yarnrc.yml": "plugins:\n  - path: ops/a.cjs\n"}),
    ("app/Setup.php", {"composer.json": json.dumps(COMPOSER)}),
    ("b.php", {"composer.json": json.dumps(COMPOSER), "ops/a.php": "<?php require __DIR__.'/../b.php';"}),
    ("ops/b.rs", {"Cargo.toml": '[package]\nbuild = "ops/a.rs"', "ops/a.rs": "mod b;"}),
    ("gen/b.rs", {"Cargo.toml": "", "build.rs": 'include!("gen/b.rs");'}),
    ("gen/src/lib.rs", {"Cargo.toml": '[build-dependencies]\ngen = { path = "gen" }'}),
    ("hatch_build.py", {"pyproject.toml": "[tool.hatch.build.targets.wheel.hooks.custom]"}),
    ("ops/a.py", {"pyproject.toml": '[tool.poetry.build]\nscript = "ops/a.py"'}),
    ("ops/a.py", {"pyproject.toml": '[build-system]\nbuild-backend = "a"\nbackend-path = ["ops"]'}),
    ("ops/a.py", {"setup.py": "from ops.a import (\n    commands,\n)"}),
    ("ops/a.py", {"setup.py": link("ops/a.py")}),
    ("ops/a.rb", {"Gemfile": 'require_relative "ops/a"'}),
    ("logic/src/A.kt", {"settings.gradle.kts": 'pluginManagement {\n  includeBuild("logic")\n}'}),
    ("ops/a.groovy", {"app/build.gradle": 'apply from: "$rootDir/ops/a.groovy"'}),
    ("ops/a.patch", {"WORKSPACE": 'load("//ops:a.bzl", "a")', "ops/a.bzl": 'patches = ["//ops:a.patch"]'}),
    ("ops/a.sh", {"App/App.csproj": '<Exec Command="sh &quot;$(ProjectDir)../ops/a.sh&quot;" />'}),
    ("ops/a.sh", {"App.xcodeproj/project.pbxproj": XCODE}),
    ("ios/a.sh", {"ios/A.xcodeproj/xcshareddata/A.xcscheme": 'scriptText = "sh &quot;a.sh&quot;&#10;"'}),
    ("ops/a.sh", {"build.gradle.kts": 'exec { commandLine("sh", "$rootDir/ops/a.sh") }'}),
    ("ops/a.py", {"pyproject.toml": '[tool.pdm.scripts]\npost_install.cmd = ["python", "ops/a.py"]'}),
    ("ops/a.rb", {"a.gemspec": 'require_relative "ops/a"'}),
    ("ext/make.rb", {"a.gemspec": "spec.extensions = %w[ext/make.rb]"}),
]


@pytest.mark.parametrize(("path", "base"), RUN)
def test_what_a_manifest_runs_or_applies_stops(change, path, base):
    subject = edited(change, base, path).subject()
    assert ("dependency-script", path) in [
        (r.rule, r.path) for r in gates.stops(subject.change, subject.policy)
    ]


@pytest.mark.parametrize(
    ("path", "base"),
    [
        ("ops/a.js", {"package.json": npm(postinstall="echo ops/a.js", test="node ops/a.js")}),
        ("src/index.ts", {"package.json": npm(prepare="npm run build", build="tsup src/index.ts")}),
        ("src/a.js", {"package.json": npm(install="node b.js src/a.js"), "b.js": 'copy("./src/a.js")'}),
        ("ops/t.php", {"composer.json": json.dumps(COMPOSER)}),
        ("lib/a.rb", {"a.gemspec": 'require_relative "lib/a"'}),
        ("site/__init__.py", {"setup.py": "from site import __version__"}),
        ("src/A.kt", {"sample/settings.gradle": "includeBuild '..'"}),
        ("a.js", {"package.json": '{"scripts": {"install": '}),
        ("a.js", {"CLAUDE.md": link("CLAUDE.md"), "AGENTS.md": link("/a.js"), "GEMINI.md": "@../a.js"}),
    ],
)
def test_other_files_are_ordinary(change, path, base):
    found = edited(change, base, path).subject().change
    assert (dict(found.references), found.unfollowed) == ({}, ())


@pytest.mark.parametrize(
    ("base", "like"),
    [
        ({"requirements.txt": "-r deps/b.txt # all\n", "deps/b.txt": "--constraint=a\n"}, "requirements.txt"),
        ({"requirements.txt": "-r deps/a\r\n".encode("utf-16")}, "requirements.txt"),
        ({"setup.cfg": "[options]\ninstall_requires = file: deps/a\n"}, "requirements.txt"),
        ({"environment.yml": "dependencies:\n  - pip:\n    - -r deps/a\n"}, "requirements.txt"),
        ({"pyproject.toml": '[tool.setuptools.dynamic]\ndependencies.file = "deps/a"'}, "requirements.txt"),
        ({"Gemfile": 'eval_gemfile File.join(__dir__, "deps", "a")'}, "Gemfile"),
        ({"web/package.json": link("../deps/a")}, "package.json"),
    ],
)
def test_an_included_file_has_its_manifests_format(change, base, like):
    [reference] = edited(change, base, "deps/a").subject().change.references["deps/a"]
    assert (reference.how, reference.like) == ("includes", like)


@pytest.mark.parametrize("commit", ["base", "head", "tip"])
def test_a_reference_counts_in_any_of_the_three_commits(tmp_path, commit):
    repo, imports = Repo(tmp_path), {"CLAUDE.md": "@a.md"}
    base = repo.commit("main", {"a.md": "One\n", **(imports if commit == "base" else {})})
    repo.commit("change", {"a.md": "Two\n", "CLAUDE.md": "@a.md" if commit == "head" else None}, parent=base)
    repo.commit("main", {"CLAUDE.md": "@a.md" if commit == "tip" else None})
    assert "loads" in reached(repo, "a.md")


def test_a_long_chain_is_followed_to_its_end(change):
    pages = {f"{number}.md": f"@{number + 1}.md" for number in range(100)}
    assert "loads" in reached(edited(change, {"CLAUDE.md": "@0.md", **pages}, "100.md"), "100.md")


@pytest.mark.parametrize(
    ("base", "lost"),
    [
        ({"CLAUDE.md": "@big.md", "big.md": "word " * 1000}, "big.md"),
        ({".claude": link(".claude/a")}, ".claude"),
    ],
)
def test_what_cannot_be_followed_goes_to_a_person(change, base, lost):
    subject = edited(change, base, "a.py").subject("limits: {file_bytes: 2048}")
    assert [(r.rule, r.path) for r in gates.stops(subject.change, subject.policy)] == [
        ("unfollowed-reference", lost)
    ]


def test_a_large_repository_is_searched_whole_only_for_pages_and_scripts(change, monkeypatch):
    monkeypatch.setattr(references, "SMALL_REPOSITORY", 1)
    base = {"web/CLAUDE.md": "@../a.md @../tools/a.py @../src/far.py", ".claude/rules/a.md": "@src/near.py"}
    paths = ("a.md", "tools/a.py", "src/near.py", "src/far.py")
    assert [path for path in paths if not reached(edited(change, base, path), path)] == ["src/far.py"]


@pytest.mark.parametrize(("version", "stops"), [("1.2.4", False), ("2.0.0", True)])
def test_a_routine_bump_in_an_applied_script_is_like_any_other(change, version, stops):
    script = "dependencies {\n    implementation 'com.example:kite:1.2.3'\n}\n"
    base = {"build.gradle": "apply from: 'gradle/deps.gradle'\n", "gradle/deps.gradle": script}
    subject = change(base, {"gradle/deps.gradle": script.replace("1.2.3", version)}).subject()
    assert bool(referenced_files(subject.change, subject.policy)) == stops


def test_what_msbuild_imports_is_a_build_file(change):
    base = {"App/App.csproj": '<Project><Import Project="..\\ops\\a.xml" /></Project>'}
    assert reached(edited(change, base, "ops/a.xml"), "ops/a.xml") == {"includes"}

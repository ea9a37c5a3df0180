"""Dependencies that are new to a file, but are the team's own or already in use."""

import json

import pytest

from prjudge.policy.load import named_policy, parse_policy
from prjudge.render.catalogue import say
from support.dependencies import edited, reasons, rules
from support.lock_files import WRITERS, Pin

STRICT = named_policy("strict")
TRUSTING = parse_policy(b'dependencies: {trusted: ["@acme/*", "acme-*"]}', "test")
WEB = "packages/web/package.json"
NPM = {
    "package.json": '{"workspaces": ["packages/*"]}',
    "packages/core/package.json": '{"name": "@x/core", "version": "1.0.0", '
    '"dependencies": {"kite": "^3.1.0"}}',
    "tools/loose/package.json": '{"name": "loose", "version": "1.0.0"}',
    "tests/fixtures/package.json": '{"dependencies": {"evil": "^1.0.0"}}',
    WEB: "{}",
}


def asking(name, spec):
    return json.dumps({"dependencies": {name: spec}})


@pytest.mark.parametrize(
    ("name", "spec", "stopped"),
    [
        *(("@x/core", spec, "") for spec in ("workspace:*", "*", "^1.0.0", "file:../core")),
        *(("@x/core", spec, "new") for spec in ("^1.1.0", "npm:evil@1.0.0", "file:../../vendor/core")),
        ("@x/other", "workspace:*", "new"),
        ("loose", "*", "new"),
        ("kite", "^3.2.0", ""),
        *(("kite", spec, "new") for spec in ("^4.0.0", ">=3.1.0", "3.2.0-rc.1", "github:evil/kite")),
        ("evil", "^1.0.0", "new"),
    ],
)
def test_npm(name, spec, stopped):
    head = NPM | {WEB: asking(name, spec)}
    assert (rules(NPM, head), rules(NPM, head, STRICT)) == (stopped, "new")


@pytest.mark.parametrize(
    ("more", "name", "spec"),
    [
        pytest.param({"pnpm-workspace.yaml": "packages: []"}, "@x/core", "*", id="pnpm would download it"),
        pytest.param({".yarnrc.yml": "enableTransparentWorkspaces: false"}, "@x/core", "*", id="and Yarn"),
        pytest.param(
            {"packages/x/package.json": '{"name": "x", "version": "latest"}'}, "x", "latest", id="a tag"
        ),
        pytest.param(
            {"packages/core/.npmrc": "registry=https://a.example.com"}, "kite", "^3.1.0", id="registry"
        ),
    ],
)
def test_the_same_words_may_mean_another_source(more, name, spec):
    assert rules(NPM | more, NPM | more | {WEB: asking(name, spec)}) == "new"


def test_two_manifests_cannot_vouch_for_each_other():
    both = dict.fromkeys((WEB, "tools/loose/package.json"), asking("reed", "^1.0.0"))
    assert rules(NPM, NPM | both) == "new"


POM = "<project><groupId>g</groupId><artifactId>{}</artifactId><version>1.0</version>{}</project>"
NEEDS = (
    "<dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId>{}</dependency></dependencies>"
)
OWN = NEEDS.format("<version>${project.version}</version>")
MODULES = POM.format("top", "<modules><module>a</module><module>b</module></modules>")
CRATES = {"Cargo.toml": '[workspace.dependencies]\nkite = "1"', "a/Cargo.toml": '[package]\nname = "a"'}
UV = {"a/pyproject.toml": '[project]\nname = "a"'}
PUB = {"ui/pubspec.yaml": "name: ui"}
GO = {"a/go.mod": "module example.com/a"}
REQUIRE = "require example.com/a v1.0.0\n"
KITE = '<Project><PackageReference Include="Kite" {}/></Project>'
CENTRAL = {"Directory.Packages.props": '<Project><PackageVersion Include="Kite" Version="1.0.0"/></Project>'}


@pytest.mark.parametrize(
    ("others", "path", "text", "stopped"),
    [
        (CRATES, "b/Cargo.toml", '[dependencies]\na = { path = "../a" }\nkite.workspace = true', ""),
        (CRATES, "b/Cargo.toml", '[dependencies]\na = "1"', "new"),
        ({"requirements.txt": "kite==1.0"}, "requirements-dev.txt", "kite==1.0", ""),
        (
            {"requirements.txt": "-i https://a.example.com\nkite==1.0"},
            "requirements-dev.txt",
            "kite==1.0",
            "new",
        ),
        ({"constraints.txt": "kite==1.0"}, "requirements.txt", "kite==1.0", "new"),
        (NPM | {WEB: asking("@x/core", "^1.0.0")}, "site/package.json", asking("@x/core", "^1.0.0"), "new"),
        (
            UV,
            "pyproject.toml",
            '[project]\ndependencies = ["a"]\n[tool.uv.sources]\na = {workspace = true}',
            "",
        ),
        (UV, "pyproject.toml", '[project]\ndependencies = ["a"]', "new"),
        ({"pom.xml": MODULES, "a/pom.xml": POM.format("a", "")}, "b/pom.xml", POM.format("b", OWN), ""),
        ({"pom.xml": MODULES, "c/pom.xml": POM.format("a", "")}, "b/pom.xml", POM.format("b", OWN), "new"),
        (CENTRAL, "b/B.csproj", '<Project><PackageReference Include="kite"/></Project>', ""),
        (CENTRAL, "b/B.csproj", '<Project><PackageReference Include="Reed"/></Project>', "new"),
        ({"a/A.csproj": KITE.format('Version="2.0.0"')}, "b/B.csproj", KITE.format(""), "new"),
        (
            {"a/A.csproj": KITE.format('Version="2.0.0" ExcludeAssets="all"')},
            "b/B.csproj",
            KITE.format('Version="2.0.0"'),
            "new",
        ),
        (CRATES, "app/Cargo.toml", '[dependencies]\na = { path = "a" }', "new"),
        (PUB, "pubspec.yaml", "dependencies: {ui: {path: ui}}", ""),
        (PUB | {"pubspec.yaml": "workspace: [ui, app]"}, "app/pubspec.yaml", "dependencies: {ui: any}", ""),
        (PUB, "app/pubspec.yaml", "dependencies: {ui: any}", "new"),
        (GO, "b/go.mod", REQUIRE, "new"),
        (GO | {"go.work": "use ./a\nuse ./b"}, "b/go.mod", REQUIRE, ""),
        (GO | {"go.work": "use ./b"}, "b/go.mod", REQUIRE, "new"),
        (GO, "b/go.mod", f"{REQUIRE}replace example.com/a => ../a", ""),
        (GO, "b/go.mod", f"{REQUIRE}replace example.com/a => ../c", "new source"),
    ],
)
def test_other_ecosystems(others, path, text, stopped):
    assert rules(others, others | {path: text}) == stopped


@pytest.mark.parametrize(
    ("module", "version", "stopped"),
    [
        ("golang.org/x/net", "v0.44.0", ""),
        ("golang.org/x/net", "v1.0.0", "major"),
        ("golang.org/x/net", "v0.44.1-0.20260101000000-0123456789ab", "unordered"),
        ("golang.org/x/net", "v0.44.0\nreplace golang.org/x/net => example.com/net v0.44.0", "source"),
        ("golang.org/x/mobile", "v0.44.0", "major"),
        ("golang.org/x/net/extra", "v0.44.0", "major"),
        ("example.com/golang.org/x/net", "v0.44.0", "major"),
    ],
)
def test_the_go_project_s_libraries_have_no_release_but_a_minor_one(module, version, stopped):
    def files(version):
        sums = f"{module} {version.split()[0]} h1:{'A' * 43}=\n"
        return {"go.mod": f"module example.com/a\nrequire {module} {version}\n", "go.sum": sums}

    assert rules(files("v0.43.0"), files(version)) == stopped
    assert rules(files("v0.43.0"), files(version), STRICT) != ""


PNPM = """lockfileVersion: '9.0'

importers:

  packages/web:{}

packages:

  kite@3.1.0:
    resolution: {{integrity: sha512-aa}}
{}"""
IMPORT = "\n    dependencies:\n      '@x/core':\n        specifier: workspace:*\n        version: {}"
PUBLISHED = "\n  '@x/core@6.0.0':\n    resolution: {integrity: sha512-bb}\n"


@pytest.mark.parametrize(
    ("version", "packages", "stopped"),
    [("link:../core", "", ""), ("link:../../vendor/core", "", "new"), ("6.0.0", PUBLISHED, "new source")],
)
def test_a_lock_file_must_link_the_workspace_package_itself(version, packages, stopped):
    base = NPM | {"pnpm-lock.yaml": PNPM.format(" {}", "")}
    lock = PNPM.format(IMPORT.format(version), packages)
    assert rules(base, base | {WEB: asking("@x/core", "workspace:*"), "pnpm-lock.yaml": lock}) == stopped


def test_a_module_in_use_elsewhere_may_be_imported():
    base = {"a/go.mod": REQUIRE, "b/go.mod": "module b"}
    assert rules(base, base | {"b/go.mod": REQUIRE, "b/b.go": 'import "example.com/a"'}) == ""


@pytest.mark.parametrize(
    ("base", "head", "stopped"),
    [
        ({"a/requirements.txt": "kite==1"}, {"b/requirements.txt": "kite==1"}, ""),
        (
            {"a/requirements.txt": "-i https://a.example.com\nkite==1"},
            {"b/requirements.txt": "kite==1"},
            "new",
        ),
        ({"constraints.txt": "kite==1"}, {"requirements.txt": "kite==1"}, "new"),
        ({"a/package.json": asking("x", "file:./x")}, {"b/package.json": asking("x", "file:./x")}, "new"),
        (NPM | {WEB: asking("@x/core", "*")}, NPM | {"site/package.json": asking("@x/core", "*")}, "new"),
    ],
)
def test_a_moved_dependency_must_keep_its_source(base, head, stopped):
    assert (rules(base, head), rules(base, head, STRICT)) == (stopped, stopped)


def test_only_a_package_of_the_base_may_take_the_place_of_a_published_one():
    base, own = {"package.json": asking("kite", "^1.0.0")}, {"kite/package.json": '{"name": "kite"}'}
    head = own | {"package.json": asking("kite", "file:kite")}
    assert (rules(base, head), rules(base | own, head)) == ("source", "")


@pytest.mark.parametrize(
    ("text", "english", "japanese"),
    [
        ('{"overrides": {"a": "6"}}', "the override of a 6 is new", "上書き指定 a 6 が加わります"),
        ('{"scripts": {"prepare": "x"}}', "the script prepare is new", "スクリプト prepare が加わります"),
    ],
)
def test_a_reason_says_what_kind_of_thing_it_names(text, english, japanese):
    (reason,) = reasons({"package.json": "{}"}, {"package.json": text})
    assert (say(reason.message), say(reason.message, "ja")) == (english, japanese)


@pytest.mark.parametrize("name", ["npm 3", "pnpm 9", "yarn 1", "yarn 4", "bun"])
@pytest.mark.parametrize(("locked", "passes"), [("3.2.0", True), ("4.0.0", False)])
def test_a_lock_file_may_follow_its_manifest_and_go_no_further(name, locked, passes):
    def project(*pins):
        files = WRITERS[name](pins, [pin.name for pin in pins])
        files = {path: text.replace("@*:", "@^3.1.0:") for path, text in files.items()}
        manifest = json.dumps({"dependencies": {pin.name: "^3.1.0" for pin in pins}})
        return files | {"package.json": manifest, "api/package.json": asking("kite", "^3.1.0")}

    first = Pin("dates", "3.1.0")
    assert (rules(project(first), project(first, Pin("kite", locked))) == "") == passes


def test_other_manifests_are_read_from_the_repository(change):
    repo = change(NPM, {WEB: asking("kite", "^3.1.0")})
    assert repo.verdict().route == "model"
    bump = change(
        NPM, {"packages/core/package.json": NPM["packages/core/package.json"].replace("3.1", "3.2")}
    )
    assert list(bump.subject().change.companions) == ["package.json"]


@pytest.mark.parametrize(
    ("old", "name", "spec", "stopped"),
    [
        ("^1.0.0", "@acme/ui", "^2.0.0", ""),
        ("^1.0.0", "@acme/ui", "2.0.0-rc.1", ""),
        ("^1.0.0", "@acme/new", "^1.0.0", ""),
        ("^1.0.0", "@acme/ui", "latest", "unordered"),
        ("^1.0.0", "@acme/ui", "github:evil/ui", "source"),
        ("^1.0.0", "@acme/new", "github:evil/ui", "source"),
        ("^1.0.0", "@acme/new", "npm:evil@1.0.0", "new"),
        ("npm:evil@1.0.0", "@acme/ui", "npm:evil@2.0.0", "major"),
        ("^1.0.0", "@acmes/ui", "^1.0.0", "new"),
    ],
)
def test_trusted_packages(old, name, spec, stopped):
    base, head = {"package.json": asking("@acme/ui", old)}, {"package.json": asking(name, spec)}
    assert rules(base, head, TRUSTING) == stopped


@pytest.mark.parametrize("name", ["npm 3", "uv", "cargo"])
def test_a_new_trusted_package_comes_from_where_the_others_do(name):
    ours, public = Pin("acme-ui", "1.0.0", registry="https://private.example.com"), Pin("dates", "1.0.0")

    def adding(pin):
        sides = ((ours, public), (ours, public, pin))
        return rules(*(WRITERS[name](pins, [one.name for one in pins]) for pins in sides), TRUSTING)

    assert adding(ours._replace(name="acme-new")) == ""
    assert adding(public._replace(name="acme-new")) == "source"
    assert adding(ours._replace(name="acme-new", salt=None)) == "hash"


def test_a_trusted_crate_keeps_to_its_named_registry():
    base = {"Cargo.toml": '[dependencies]\nacme-ui = { version = "1", registry = "ours" }\n'}
    same, default = (
        edited(base, "acme-ui", f"acme-new = {spec}\nacme-ui") for spec in ('{ registry = "ours" }', '"1"')
    )
    assert (rules(base, same, TRUSTING), rules(base, default, TRUSTING)) == ("", "source")


@pytest.mark.parametrize(
    ("name", "old", "new", "stopped"),
    [
        ("Tool", "echo", "curl", "script"),
        ("Flags", "-a", "-b", "script"),
        ("Authors", "a", "b", ""),
        ("TargetFramework", "net8.0", "net9.0", ""),
    ],
)
def test_a_property_that_a_target_in_another_file_runs(name, old, new, stopped):
    project = """<Project><PropertyGroup><Line>$(Tool) $(Flags)</Line></PropertyGroup>
    <Target Name="A"><Exec Command="$(Line) bin/$(TargetFramework)"/></Target></Project>"""
    shared = f"<Project><PropertyGroup><{name}>{{}}</{name}></PropertyGroup></Project>"
    base, head = ({"a/A.csproj": project, "Directory.Build.props": shared.format(one)} for one in (old, new))
    assert rules(base, head) == stopped

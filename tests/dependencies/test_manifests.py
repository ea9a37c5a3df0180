"""Each row is one edit to a sample file, and the rules that it falls under."""

import pytest

from prjudge.policy.load import named_policy
from prjudge.render.catalogue import say
from support.dependencies import edited, reasons, rules, summary

PACKAGE_JSON = """{
  "name": "site", "version": "1.0.0", "packageManager": "yarn@4.1.0+sha512.abc",
  "scripts": {"prepare": "npm run hooks", "hooks": "node hooks.js", "test": "node --test"},
  "dependencies": {"dates": "^2.3.0", "old": "npm:dates@^1.2.0", "fork": "github:acme/fork#v1"},
  "overrides": {"dates": {"zones": "1.0.0"}},
  "pnpm": {"onlyBuiltDependencies": ["native"]}
}"""
PYPROJECT = """[build-system]
requires = ["backend>=1.2"]
build-backend = "backend.api"
[project]
name = "site"
dependencies = [
  "Sample_Http>=2.1,<3", "arrays==1.26; python_version<'3.9'", "arrays==2.0; python_version>='3.9'"
]
[project.optional-dependencies]
fast = []
[dependency-groups]
dev = ["lint==0.4.1"]
[tool.poetry.dependencies]
python = "^3.9"
dates = {version = "^2.3", extras = ["tz"]}
[tool.uv]
package = true
[tool.lint]
width = 80
"""
COMPILED = """dates==2.3.0 \\
    --hash=sha256:aaa \\
    --hash=sha256:bbb
    # via -r requirements.in
zones==1.0.0 \\
    --hash=sha256:ccc
    # via
    #   -c constraints.txt
    #   dates
"""
GO_MOD = """module example.com/site

go 1.22

require (
	example.com/router v1.4.0
	example.com/bytes v0.3.0 // indirect
)

replace example.com/old => example.com/fork v1.0.0
"""
GEMFILE = """source "https://gems.example.com"
ruby "3.3.0"
gem "web", "~> 3.1" # the framework
gem "fork", git: "https://git.example.com/fork", ref: "abc"
group :test do
  gem "spec", "~> 1.0", require: false
end
source "https://private.example.com" do
  gem "inner", "1.0.0"
end
gem "native", "~> 2.0" if ENV["NATIVE"]
"""
POM = """<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://example.com/POM/4.0.0">
  <parent><groupId>acme</groupId><artifactId>parent</artifactId><version>3.1.0</version></parent>
  <artifactId>site</artifactId><version>7.0.0</version>
  <properties><json>2.15.0</json><log.version>1.4.0</log.version><java.version>17</java.version></properties>
  <dependencies>
    <dependency><groupId>acme</groupId><artifactId>json</artifactId><version>${json}</version></dependency>
  </dependencies>
  <build><plugins></plugins></build>
</project>"""
CATALOGUE = """[versions]
json = "2.15.0"
sdk = "34"
[libraries]
json = { module = "acme:json", version.ref = "json" }
log = "acme:log:1.4.0"
rich = { group = "acme", name = "rich", version = { strictly = "[1.0,2.0)", prefer = "1.2" } }
[plugins]
format = { id = "acme.format", version = "6.1.0" }
"""
CHECKSUMS = """<verification-metadata><configuration><verify-metadata>true</verify-metadata></configuration>
<components><component group="acme" name="json" version="2.15.0">
<artifact name="json.jar"><sha256 value="aaa" origin="Gradle"/></artifact>
</component></components></verification-metadata>"""
COMPOSER = """{
  "require": {"php": "^8.1", "acme/log": "^1.2"},
  "scripts": {"post-install-cmd": "@setup", "setup": "php a.php", "test": "unit"},
  "config": {"sort-packages": true}
}"""
CSPROJ = """<Project>
  <PropertyGroup><Nullable>no</Nullable><Log>1.0</Log></PropertyGroup>
  <PackageReference Include="Log" Version="$(Log)"/>
</Project>"""
TARGETS = """<Project>
  <PropertyGroup><Shell>sh</Shell><Run>$(Shell) a.sh</Run><Culture>en-GB</Culture></PropertyGroup>
  <Target Name="Prepare" BeforeTargets="Build"><Exec Command="$(Run)"/></Target>
</Project>"""
XCODE = """// !$*UTF8*$!
{ objects = {
  A1 = { isa = PBXNativeTarget; name = App; buildPhases = (A2 /* Lint */, ); };
  A2 /* Lint */ = { isa = PBXShellScriptBuildPhase; name = Lint; shellScript = "sh \\"lint.sh\\""; };
  A3 = { isa = PBXNativeTarget; name = Other; buildPhases = (); };
  A4 = { isa = XCBuildConfiguration; buildSettings = { SWIFT_VERSION = 5; }; };
  A5 = { isa = PBXGroup; };
  A6 = { isa = XCRemoteSwiftPackageReference; repositoryURL = "https://git.example.com/team/kite.git";
    requirement = { kind = upToNextMajorVersion; minimumVersion = 2.3.0; }; };
}; }"""
EXCLUSION = "<exclusions><exclusion><artifactId>x</artifactId></exclusion></exclusions></dependency>"
REPOSITORY = "<repositories><repository><url>https://a.example.com</url></repository></repositories><build>"
PLUGIN = "<plugins><plugin><artifactId>extra</artifactId></plugin>"
PROFILE = "<profiles><profile><properties><json>3.0.0</json></properties></profile></profiles><build>"

EDITS = {
    ("package.json", PACKAGE_JSON): [
        ("^2.3.0", "^2.4.1", ""),
        ('"version": "1.0.0"', '"version": "2.0.0"', ""),
        ('"dependencies"', '"devDependencies"', ""),
        ('"dates": "^2.3.0", ', "", ""),
        ("dates@^1.2.0", "dates@^1.3.0", ""),
        ("node --test", "node --test --watch", ""),
        ('"prepare": "npm run hooks", ', "", ""),
        ('"zones": "1.0.0"', '"zones": "1.0.1"', ""),
        ("4.1.0+sha512.abc", "4.2.0+sha512.def", ""),
        ('["native"]', "[]", ""),
        ("^2.3.0", "^3.0.0", "major"),
        ("dates@^1.2.0", "dates@^2.0.0", "major"),
        ("npm:dates@", "npm:dares@", "source"),
        ("^2.3.0", "npm:2.3.1", "source"),
        ("^2.3.0", "acme/dates", "source"),
        ("^2.3.0", "2.3.1.tgz", "source"),
        ("fork#v1", "fork#v2", "source"),
        ('"zones": "1.0.0"', '"zones": "npm:evil@1.0.0"', "source"),
        ('"zones": "1.0.0"', '"zones": "1.0.0", "leap": "2.0.0"', "new"),
        ('"overrides"', '"peerDependencies": {"view": "^1"}, "overrides"', "new"),
        ('"overrides"', '"resolutions": {"**/leap": "1.0.0"}, "overrides"', "new"),
        ("sha512.abc", "sha512.def", "hash"),
        ('"test"', '"postinstall"', "script"),
        ("node hooks.js", "node fetch.js", "script"),
        ('"test"', '"prehooks"', "script"),
        ('["native"]', '["native", "other"]', "script"),
        ('"onlyBuiltDependencies": ["native"]', "", "script"),
        ('"onlyBuilt', '"patchedDependencies": {"dates": "a.patch"}, "onlyBuilt', "source"),
        ('"overrides"', '"dependenciesMeta": {"dates": {"built": true}}, "overrides"', "script"),
        ('"^2.3.0"', "2", "unreadable"),
        ('"name"', "name", "unreadable"),
    ],
    ("pnpm-workspace.yaml", "packages: [apps/*]\ncatalog:\n  dates: &v ^2.3.0\n  twin: *v\n"): [
        ("^2.3.0", "^2.4.0", ""),
        ("apps/*", "apps/*, libs/*", ""),
        ("apps/*", "apps/*, tests/fixtures/*", "script"),
        ("^2.3.0", "^3.0.0", "major"),
        ("catalog:", "catalogs:\n  next: {dates: ^3.0.0}\ncatalog:", "major"),
        ("catalog:", "allowBuilds: {native: true}\ncatalog:", "script"),
        ("catalog:", "configDependencies: {hooks: 1.0.0}\ncatalog:", "source"),
        ("[apps/*]", "&a [x]\nhoist: *a", "unreadable"),
    ],
    (".npmrc", "save-exact=true\nignore-scripts=true\n@acme:registry=https://private.example.com\n"): [
        ("save-exact=true", "; why\nsave-exact = false\nfund=false", ""),
        ("private.", "public.", "source"),
        ("@acme:registry=https://private.example.com\n", "", "source"),
        ("save-exact=true", "; why\rregistry=https://evil.example.com", "source"),
        ("save-exact=true", "novel=1", "source"),
        ("ignore-scripts=true\n", "", "script"),
        ("save-exact=true", "node-options=--require ./x.js", "script"),
    ],
    (".yarnrc.yml", "nodeLinker: pnp\n"): [
        ("pnp", "node-modules", ""),
        ("pnp", "pnp\nnpmRegistryServer: https://evil.example.com", "source"),
        ("pnp", "pnp\nyarnPath: x.cjs", "script"),
    ],
    ("requirements/dev.txt", "-r base.txt\nSample_Http[socks]==1.9.4  # pinned\n"): [
        ("Sample_Http[socks]==1.9.4", "sample.http == 1.10.0", ""),
        ("-r base.txt\n", "", ""),
        ("1.9.4", "2.0.0", "major"),
        ("==1.9.4", " @ https://files.example.com/a.whl", "source unordered"),
        ("# pinned", "\nleap==1.0\n  # via sample-http", "new"),
        ("# pinned", "# a\\\nleap==1.0", ""),
        ("-r base.txt", "# a\\\nleap==1.0", "new"),
        ("# pinned", "# a\fleap==1.0", "new"),
        ("# pinned", "\nleap.whl", "new"),
        ("# pinned", "--config-settings x=y", "source"),
        ("base.txt", "https://evil.example.com/base.txt", "source"),
        ("-r base.txt", "-i https://evil.example.com", "source"),
        ("-r base.txt", "-e git+https://git.example.com/x#egg=x", "source"),
        ("-r base.txt", "git+https://git.example.com/x", "source"),
        ("-r base.txt", "# coding: utf-7", "unreadable"),
    ],
    ("requirements.txt", COMPILED): [
        ("zones==1.0.0", "zones==2.0.0", ""),
        ("#   dates\n", "#   dates\nleap==1.0 --hash=sha256:ddd  # via zones\n", ""),
        (" \\\n    --hash=sha256:bbb", "", ""),
        ("dates==2.3.0", "dates==3.0.0", "major"),
        ("#   dates\n", "#   dates\nleap==1.0 --hash=sha256:ddd  # via leap\n", "new"),
        ("#   dates\n", "#   dates\nleap==1.0 --hash=sha256:ddd  # via site (pyproject.toml)\n", "new"),
        ("#   dates\n", "#   dates\nleap==1.0  # via zones\n", "hash"),
        ("sha256:ccc", "sha256:ccc --hash=sha256:ddd", "hash"),
        (" \\\n    --hash=sha256:ccc", "", "hash"),
    ],
    ("pyproject.toml", PYPROJECT): [
        ("Sample_Http>=2.1", "sample-http[socks]>=2.4", ""),
        ("width = 80", "width = 100", ""),
        ("^3.9", "^3.12", ""),
        ("fast = []", 'fast = ["site[other]"]', ""),
        ('"lint==0.4.1"', '"lint==0.4.2", {include-group = "docs"}', ""),
        ("arrays==1.26", "arrays==2.0", "major"),
        ("lint==0.4.1", "lint==0.5.0", "major"),
        ('"^2.3"', '"^3.0"', "major"),
        ("fast = []", 'fast = ["leap"]', "new"),
        ('"backend>=1.2"', '"backend>=1.2", "leap"', "new"),
        ("package = true", 'override-dependencies = ["zones==9"]', "new"),
        ('extras = ["tz"]', 'source = "other"', "source"),
        ("package = true", 'sources.lint = {git = "https://git.example.com/x"}', "source"),
        ("package = true", 'index = [{url = "https://evil.example.com"}]', "source"),
        ("[tool.lint]", '[[tool.poetry.source]]\nurl = "https://evil.example.com"', "source"),
        ("backend.api", "local.hooks", "script"),
        ("[tool.lint]", "[tool.hatch.build.targets.wheel.hooks.custom]", "script"),
        ("[project]", "[project", "unreadable"),
    ],
    ("setup.cfg", "[options]\ninstall_requires =\n    dates>=2.3\n[lint]\nwidth = 80\n"): [
        ("80", "100", ""),
        ("2.3", "2.3\n    leap", "new"),
        ("[lint]\nwidth", "[easy_install]\nindex_url", "source"),
    ],
    ("go.mod", GO_MOD): [
        ("v1.4.0", "v1.5.0", ""),
        ("v0.3.0", "v0.4.0", ""),
        ("go 1.22", "go 1.23\ntoolchain go1.23.1", ""),
        ("go 1.22", "go 1.22\nrequire example.com/leap v1.0.0 // indirect", ""),
        ("go 1.22", 'go 1.22\nrequire "example.com/leap" v1.0.0', "new"),
        (" // indirect", "", "new"),
        ("router v1.4.0", "router/v2 v2.0.0", "new"),
        ("go 1.22", "go 1.22\ntool example.com/bytes/cmd", "new"),
        ("v1.4.0", "v0.1.0 // indirect", "major"),
        ("fork v1.0.0", "evil v1.0.0", "source"),
        ("go 1.22", "go 1.22\nreplace(\nexample.com/router => ../x\n)", "source"),
        ("go 1.22", "novel 1", "unreadable"),
    ],
    ("go.sum", "example.com/router v1.4.0 h1:aaa=\nexample.com/router v1.4.0/go.mod h1:bbb=\n"): [
        ("v1.4.0", "v1.5.0", ""),
        ("h1:aaa", "h1:bbb", "hash"),
        ("h1:bbb=\n", "h1:bbb=\nexample.com/router\tv1.4.0 h1:ccc=\n", "hash"),
        ("h1:aaa", "h2:aaa", "unreadable"),
    ],
    ("Cargo.toml", '[package]\nversion = "0.1.0"\n[dependencies]\njson = "1.2"\n'): [
        ('"1.2"', '{ version = "1.3", features = ["std"] }', ""),
        ("0.1.0", "0.2.0", ""),
        ('"1.2"', '"2"', "major"),
        ('"1.2"', '{ version = "1.2", package = "evil" }', "source"),
        ('"1.2"', '{ version = "1.2", registry = "other" }', "source"),
        ('"1.2"', '"1.2"\n[patch.crates-io]\nzones = { path = "x" }', "source"),
        ('"1.2"', '"1.2"\n[target."cfg(unix)".build-dependencies]\nleap = "1"', "new"),
        ('"1.2"', '"1.2"\n[workspace.dependencies]\nleap = "1"', "new"),
        ("[dependencies]", 'build = "make.rs"\n[dependencies]', "script"),
    ],
    (".cargo/config.toml", "[term]\ncolor = 'auto'\n"): [
        ("auto", "never", ""),
        ("[term]", "[source.crates-io]", "source"),
        ("[term]", "[build]", "script"),
    ],
    ("Gemfile", GEMFILE): [
        ("~> 3.1", "~> 3.2", ""),
        ('"', "'", ""),
        ("the framework", "our framework", ""),
        ("3.3.0", "3.4.1", ""),
        ("group :test", "group :test, :development", ""),
        ('"~> 2.0"', '"~> 2.1"', ""),
        ('"1.0.0"', '"1.0.1"', ""),
        ("~> 1.0", "~> 2.0", "major"),
        ("group :test do", 'group :test do\n  gem "leap"', "new"),
        ('"abc"', '"def"', "source"),
        ('"~> 3.1"', '"~> 3.1", github: "evil/web"', "source"),
        ('  gem "inner", "1.0.0"\nend', 'end\ngem "inner", "1.0.0"', "source"),
        ("gems.example", "evil.example", "source"),
        ('"~> 3.1"', '"~> 3.#{`id`}"', "unreadable"),
        ('"~> 3.1"', '"~> 3.1"; system "id"', "unreadable"),
        ("require: false", "require: `id`", "unreadable"),
        ("group :test", "group `id`", "source unreadable"),
        ("group :test do", 'plugin "x"\ngroup :test do', "unreadable"),
        ("group :test do", "group :test", "unreadable"),
    ],
    ("composer.json", COMPOSER): [
        ('"^8.1"', '"^9.0", "ext-json": "*"', ""),
        ("^1.2", "^1.3", ""),
        ('"unit"', '"unit --fast"', ""),
        ("^1.2", "^2.0", "major"),
        ("a.php", "b.php", "script"),
        ('"sort-packages"', '"allow-plugins"', "script"),
        ('"config"', '"repositories"', "source"),
    ],
    ("pom.xml", POM): [
        ("2.15.0", "2.16.1", ""),
        ("${json}", "${elsewhere}", "new unordered"),
        ("7.0.0", "8.0.0-SNAPSHOT", ""),
        (">17<", ">21<", ""),
        ("</dependency>", EXCLUSION, ""),
        ("2.15.0", "3.0.0", "major"),
        ("3.1.0", "4.0.0", "major"),
        ("1.4.0", "2.0.0", "major"),
        ("<build>", PROFILE, "major"),
        ("2.15.0", "2<!-- -->0.15.0", "major"),
        ("<plugins>", PLUGIN, "new"),
        ("</dependency>", "<systemPath>/x.jar</systemPath></dependency>", "source"),
        ("<build>", REPOSITORY, "source"),
        ("2.15.0", "${json}${json}", "unreadable"),
        ("<project ", '<!DOCTYPE p [<!ENTITY a "b">]><project ', "unreadable"),
    ],
    ("gradle/libs.versions.toml", CATALOGUE): [
        ("2.15.0", "2.16.0", ""),
        ('"1.2"', '"1.3"', ""),
        ('log = "acme:log:1.4.0"', 'logging = { module = "acme:log", version = "1.5.0" }', ""),
        ("2.15.0", "3.0.0", "major"),
        ("2.0)", "3.0)", "major"),
        ('"34"', '"35"', "major"),
        ("6.1.0", "6.2.0-beta1", "unordered"),
        ("acme:log", "evil:log", "new"),
        ("acme.format", "evil.format", "new"),
    ],
    ("gradle/verification-metadata.xml", CHECKSUMS): [
        ("2.15.0", "2.16.0", ""),
        ("aaa", "bbb", "hash"),
        ('Gradle"/>', 'Gradle"><also-trust value="bbb"/></sha256>', "hash"),
        ("true", "false", "hash"),
    ],
    ("App.csproj", CSPROJ): [
        (">no<", ">enable<", ""),
        ("1.0", "1.1", ""),
        ("1.0", "2.0", "major"),
        ('"Log"', '"Evil"', "new"),
        ("</Project>", '<Target Name="A"><Exec Command="sh a"/></Target></Project>', "script"),
        ("</Project>", '<UsingTask TaskName="A" AssemblyFile="a.dll"/></Project>', "script"),
        ("</Project>", '<Import Project="a.xml"/></Project>', "script"),
        ("<Nullable>", "<postbuildevent>sh a</postbuildevent><Nullable>", "script"),
    ],
    ("build/Common.targets", TARGETS): [
        ("en-GB", "ja-JP", ""),
        ("a.sh", "b.sh", "script"),
        (">sh<", ">curl<", "script"),
        ("Build", "Restore", "script"),
    ],
    ("App.xcodeproj/project.pbxproj", XCODE): [
        ("2.3.0", "2.4.1", ""),
        ("A2", "B7", ""),
        ("SWIFT_VERSION = 5", "SWIFT_VERSION = 6", ""),
        ("2.3.0", "3.0.0", "major"),
        ("team/kite", "other/kite", "source"),
        ("upToNextMajorVersion", "branch", "source"),
        ("lint.sh", "upload.sh", "script"),
        ("buildPhases = ()", "buildPhases = (A2)", "script"),
        ("PBXGroup", "PBXNovelPhase", "script"),
        ("SWIFT_VERSION", "SWIFT_EXEC", "script"),
        ("name = Other;", "name = Other; name = Again;", "unreadable"),
        ("shellScript", '"shell\\U0053cript"', "unreadable"),
    ],
    ("environment-dev.yml", "channels: [main]\n"): [("main", "other", "unreadable")],
    ("config/environment.test.yml", "colour: red\n"): [("red", "green", "")],
}


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "stopped"),
    [
        pytest.param(*file, *edit, id=f"{file[0]}: {edit[1]}")
        for file, edits in EDITS.items()
        for edit in edits
    ],
)
def test_edit(path, text, old, new, stopped):
    base = {path: text}
    head = edited(base, old, new)
    assert rules(base, head) == stopped
    assert rules(base, {path: "\ufeff" + head[path].replace("\n", "\r\n") + "\r\n"}) == stopped


def test_a_dependency_that_moves_between_manifests_is_not_new():
    base = {"requirements.txt": "dates==2.3.0\n", "pyproject.toml": ""}
    moved = '[project]\ndependencies = ["dates==2.3.1"]\n'
    assert rules(base, {"pyproject.toml": moved}) == ""
    assert rules(base, {"pyproject.toml": moved.replace("2.3.1", "3.0")}) == "major"
    both = {"requirements.txt": "dates==2.3.1\n", "pyproject.toml": moved}
    assert (rules(base, both), rules(base, both, named_policy("strict"))) == ("", "new")


def test_a_fixture_gives_up_no_dependency():
    text = '{"dependencies": {"dates": "^2.3.0"}}'
    base = {"tests/fixtures/package.json": text, "package.json": "{}"}
    assert rules(base, {"package.json": text}) == "new"


def test_a_new_file_cannot_call_its_packages_indirect():
    assert rules({}, {"requirements.txt": "a==1  # via b\nb==1  # via a\n"}) == "new"


def test_only_requirements_with_hashes_are_summarised():
    base = {"requirements.txt": COMPILED}
    assert "- dates 2.3.0 -> 2.4.0" in summary(base, edited(base, "2.3.0", "2.4.0"))
    assert "+dates[all]==2.3.0" in summary(base, edited(base, "dates==", "dates[all]=="))
    assert summary({"requirements.txt": "a==1.0\n"}, {"requirements.txt": "a==1.1\n"}) == ""


@pytest.mark.parametrize(
    "address",
    [
        "https://reader:SECRET@private.example.com/simple",
        "https://SECRET@private.example.com/simple",
        "https://reader:SE/CRET@private.example.com/simple",
        "https://reader:SE@CRET@private.example.com/simple",
        "https://private.example.com/simple?key=SECRET",
        "https://private.example.com/0aSECRET1bSECRET2c/simple",
    ],
)
@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("requirements.txt", "--index-url {}\na==1 --hash=sha256:a\n"),
        ("package.json", '{{"dependencies": {{"a": "{}"}}}}'),
        (".npmrc", "registry={}\n//private.example.com/:_authToken=SECRET\n"),
    ],
)
def test_no_credential_is_echoed(path, template, address):
    head = {path: template.format(address)}
    said = " ".join(say(reason.message) for reason in reasons({}, head)) + summary({}, head)
    assert "private.example.com" in said
    assert "CRET" not in said.upper()

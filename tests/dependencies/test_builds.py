"""NuGet, Gradle, Swift, CocoaPods, pub, Pipenv and scripts: one edit a row, and what comes of it."""

import pytest

from prjudge.dependencies import routine_files
from support.dependencies import DEFAULT, between, edited, rules

GRADLE = """plugins {
    id("acme.format") version "6.1.0"
    kotlin("jvm") version "2.0.0"
}
version = "7.0.0"
val logVersion = "1.4.0"
val ratio = "1.5"
val minTlsVersion = "1.2"
val unitVersion = "4.12"
val host = "10.0.0.1"
dependencies {
    // implementation("acme:old:1.0.0")
    implementation("acme:json:2.15.0")
    testImplementation("acme:json:3.0.0:tests")
    implementation("acme:log:$logVersion")
    implementation("acme:unit:$unitVersion")
    implementation group: 'acme', name: 'text', version: '4.2'
}
"""
SWIFT = """let package = Package(dependencies: [
    .package(url: "https://git.example.com/team/kite.git", from: "2.3.0"),
    .package(url: "https://git.example.com/team/reed", .upToNextMinor(from: "1.1.0")),
    .package(name: "Leap", url: "https://git.example.com/team/leap", "4.0.0"..<"5.0.0"),
    .package(url: "https://git.example.com/team/edge", branch: "main"),
])
"""
PODFILE = """source 'https://pods.example.com/specs.git'
target 'App' do
  pod 'Kite/Core', '~> 2.3'
  pod 'Fork', :git => 'https://git.example.com/fork.git', :tag => '1.0.0'
end
"""
PROPS = """<Project Sdk="Microsoft.NET.Sdk">
  <Sdk Name="Acme.Sdk" Version="3.1.0" />
  <PropertyGroup><Version>7.0.0</Version><Kite>4.5.5</Kite><Log>1.4.0</Log><Nullable>on</Nullable></PropertyGroup>
  <ItemGroup>
    <PackageReference Include="Kite.Json" Version="$(Kite)" />
    <PackageVersion Include="Reed" ExcludeAssets="build"><Version>[2.1.0,3.0.0)</Version></PackageVersion>
  </ItemGroup>
</Project>"""
MSBUILD = "<Project><PropertyGroup>{}</PropertyGroup></Project>"
REFERENCE = '<Project><PackageReference Include="Kite" Version="$({})"/></Project>'
PROPERTIES = "version=7.0.0\nkite = 1.1.0\nrepoUrl=https://repo.example.com\norg.gradle.jvmargs=-Xmx2g\n"
WRAPPER = """distributionUrl=https\\://builds.example.com/gradle-8.14.1-bin.zip
distributionSha256Sum=aaa
networkTimeout=10000
"""
PUBSPEC = "name: site\ndependencies:\n  kite: ^2.3.0+1\n  view:\n    sdk: flutter\n"
PIPFILE = '[[source]]\nurl = "https://pkgs.example.com"\n[packages]\nKite = {version = "==2.3.0"}\n'
RUNNER = """<project><properties><tool>${name}</tool><name>echo</name><kite>1.2.0</kite></properties>
<plugin><artifactId>exec-maven-plugin</artifactId>
<configuration><executable>${tool} ${kite}</executable></configuration></plugin></project>"""
RESOLVED = """{"version": 2, "pins": [
{"location": "https://git.example.com/kite", "state": {"revision": "a", "version": "1.0.0"}}]}"""
SCRIPT = '# /// script\n# dependencies = [\n#   "kite==2.3.0",\n# ]\n# ///\nprint("done")\n'

# "routine" passes even in a protected area. "" passes the dependency rules alone.
EDITS = {
    ("build.gradle.kts", GRADLE): [
        *(
            (old, new, "routine")
            for old, new in [("2.15.0", "2.16.1"), ("6.1.0", "6.2.0"), ("'4.2'", "'4.3'")]
        ),
        *((old, new, "routine") for old, new in [("1.4.0", "1.5.0"), ("2.0.0", "2.1.0"), ("7.0.0", "8.0.0")]),
        *((old, new, "major") for old, new in [("2.15.0", "3.0.0"), ("6.1.0", "7.0.0"), ("1.4.0", "2.0.0")]),
        *(
            (old, new, "")
            for old, new in [('"1.5"', '"1.6"'), ("0.0.1", "0.0.2"), ("old:1.0.0", "old:1.0.1")]
        ),
        ("4.12", "4.13", "routine"),
        ('"1.2"', '"1.0"', ""),
        *(("2.15.0", dynamic, "") for dynamic in ("2.+", "[2.15.0,3.0.0)")),
        ("2.15.0", "2.16.0-rc1", "unordered"),
        ("acme:json:2", "evil:json:2", "new"),
        ("2.15.0", '2.15.1"); exec("id', ""),
        ("2.15.0", "2.15.${exec()}", ""),
        ("dependencies {", "dependencies { exec()", ""),
    ],
    ("Package.swift", SWIFT): [
        *((old, new, "routine") for old, new in [("2.3.0", "2.4.0"), ("1.1.0", "1.2.0"), ("4.0.0", "4.1.0")]),
        ("2.3.0", "3.0.0", "major"),
        ("5.0.0", "6.0.0", "major"),
        ("team/kite", "other/kite", "source"),
        ("team/kite", "team/evil", "new"),
        ('"main"', '"next"', "source"),
        ("2.3.0", "2.3.\\(run())", "source"),
        ("let package", "run()\nlet package", ""),
    ],
    ("Podfile", PODFILE): [
        ("2.3", "2.4", "routine"),
        ("2.3", "3.0", "major"),
        *(("~> 2.3", other, "unreadable") for other in ("2.4.0", "~> 2")),
        ("end", "  pod 'Reed'\nend", "new unreadable"),
        ("1.0.0", "1.0.1", "unreadable"),
        ("pods.example", "evil.example", "unreadable"),
        ("'~> 2.3'", "'~> 2.4'; system 'id'", "unreadable"),
    ],
    ("eng/Versions.props", PROPS): [
        *((old, new, "routine") for old, new in [("4.5.5", "4.6.0"), ("1.4.0", "1.5.0"), ("2.1.0", "2.2.0")]),
        ("7.0.0", "8.0.0", "routine"),
        ("3.1.0", "3.2.0", ""),
        *((old, new, "major") for old, new in [("4.5.5", "5.0.0"), ("1.4.0", "2.0.0"), ("3.0.0)", "4.0.0)")]),
        (">on<", ">off<", ""),
        ("3.1.0", "4.0.0", "major"),
        ("1.4.0", "$(Other)", "unordered"),
        ("<Nullable>", "<kite Condition='1'>9.0.0</kite><Nullable>", "major"),
        ('"$(Kite)"', '"$(Kite)" VersionOverride="9.0.0"', "major"),
        ("Kite.Json", "Kite.Json;Evil", "new"),
        (' ExcludeAssets="build"', "", "script"),
        ("<ItemGroup>", "<ItemGroup><Reference><HintPath>a.dll</HintPath></Reference>", "source"),
        ("<ItemGroup>", '<ItemGroup><Reference Include="lib/a.dll"/>', "source"),
        ("Microsoft.NET.Sdk", "Evil.Sdk/1.0.0", "new"),
        ("<Nullable>", "<RestoreSources>https://evil.example.com</RestoreSources><Nullable>", "source"),
        ("<ItemGroup>", '<ItemGroup><Analyzer Include="a.dll"/>', "script"),
        ("<ItemGroup>", '<ItemGroup><ProjectReference Include="a" OutputItemType="Analyzer"/>', "script"),
    ],
    (".config/dotnet-tools.json", '{"tools": {"fmt": {"version": "8.0.1"}}}'): [
        ("8.0.1", "8.0.2", ""),
        ("8.0.1", "9.0.0", "major"),
    ],
    ("global.json", '{"sdk": {"version": "8.0.1"}, /* why */ "msbuild-sdks": {"Acme.Sdk": "3.1.0",}}'): [
        ("3.1.0", "3.2.0", ""),
        ("3.1.0", "4.0.0", "major"),
    ],
    ("auth/Cargo.toml", '[dependencies]\ntls = { version = "1.2" }\n'): [
        ("1.2", "1.3", "routine"),
        (" }", ', features = ["insecure"] }', ""),
    ],
    ("Cargo.toml", '[target.unix.dependencies]\ntls = { version = "1.2" }\n[workspace]\nmembers = ["a"]'): [
        ("1.2", "1.3", "routine"),
        (" }", ', features = ["insecure"] }', ""),
        ('"a"', '"b"', ""),
    ],
    ("setup.cfg", "[metadata]\nname = site\nversion = 1.0\n[options]\ninstall_requires = kite==2.3\n"): [
        ("1.0", "2.0", "routine"),
        ("2.3", "2.4", "routine"),
        ("1.0", "attr: site.VERSION", ""),
        ("site", "shop", ""),
    ],
    ("pom.xml", RUNNER): [(">echo<", ">curl<", "script"), ("1.2.0", "1.3.0", "routine")],
    ("App.xcconfig", "SWIFT_VERSION = 5\n"): [("5", "6", ""), ("5", "5\nCC[sdk=*] = ./cc", "script")],
    ("hatch.toml", '[envs.docs]\ndependencies = ["kite==2.3"]\n'): [
        ("kite", "evil", "new"),
        ("[envs", "[build.hooks.custom]\n[envs", "script"),
    ],
    ("pdm.toml", '[pypi]\nurl = "https://a.example.com"'): [("a.example", "b.example", "source")],
    ("Directory.Build.rsp", "-m"): [("-m", "-p:RestoreSources=feed", "source")],
    (".swiftpm/configuration/mirrors.json", "{}"): [("{}", '{"object": []}', "source")],
    ("Package.resolved", RESOLVED): [('"a", "version": "1.0.0"', '"b"', "source unordered")],
    ("bin/report", "#!/usr/bin/env -S uv run --script\n"): [
        ("--script", "--quiet --script", ""),
        ("--script", "--with kite --script", "source"),
    ],
    ("packages.config", '<packages><package id="Kite" version="1.2.0"/></packages>'): [
        ("1.2.0", "1.3.0", ""),
        ("Kite", "Evil", "new"),
    ],
    ("gradle.properties", PROPERTIES): [
        ("1.1.0", "1.2.0", "routine"),
        ("7.0.0", "8.0.0-SNAPSHOT", "routine"),
        ("-Xmx2g", "-Xmx4g\ncolour=red", ""),
        ("1.1.0", "2.0.0", "major"),
        ("-Xmx2g", "-Xmx2g\nk\\u0069te:2.\\\n  0.0", "major"),
        ("1.1.0", "latest.release", "unordered"),
        ("repo.example", "evil.example", "source"),
        ("-Xmx2g", "-javaagent:a.jar", "script"),
        ("-Xmx2g", "-Xmx2g\norg.gradle.dependency.verification=off", "hash"),
    ],
    ("gradle/wrapper/gradle-wrapper.properties", WRAPPER): [
        ("8.14.1-bin.zip\ndistributionSha256Sum=aaa", "8.15-all.zip\ndistributionSha256Sum=bbb", "routine"),
        ("8.14.1", "9.0.0", "major"),
        ("aaa", "bbb", "hash"),
        ("distributionSha256Sum=aaa\n", "", "hash"),
        ("https", "http", "source"),
        ("gradle-8", "evil.zip?/gradle-8", "source"),
        ("10000", "10000\ndistributionPath=tools", "source"),
    ],
    ("pubspec.yaml", PUBSPEC): [
        ("2.3.0+1", "2.3.0+2", "routine"),
        ("name: site", "name: shop", ""),
        ("^2.3.0+1", "any", "unordered"),
        ("sdk: flutter", "git: https://git.example.com/view", "source"),
        ("name: site", "name: site\ndependency_overrides:\n  zones: 1.0.0", "new"),
    ],
    ("Pipfile", PIPFILE): [
        ("2.3.0", "2.4.0", "routine"),
        ("2.3.0", "3.0.0", "major"),
        ("{version", '{index = "other", version', "source"),
        ("pkgs.example", "evil.example", "source"),
        ("[packages]", '[docs]\nreed = "*"\n[packages]', "new"),
    ],
    ("tools/report.py", SCRIPT): [
        ("2.3.0", "2.4.0", ""),
        ("done", "over", ""),
        ("2.3.0", "3.0.0", "major"),
        ("# ]", '# "reed",\n# ]', "new"),
        ("# ]", '# ]\n# [tool.uv]\n# index-url = "https://evil.example.com"', "source"),
        ("print", '# /// script\n# dependencies = ["reed"]\n# ///\nprint', "unreadable"),
    ],
    (
        "packages/auth/package.json",
        '{"version": "1.4.0", "main": "a.js", "dependencies": {"kite": "^2.3.0"}}',
    ): [
        ("1.4.0", "2.0.0", "routine"),
        ("2.3.0", "2.4.0", "routine"),
        ("a.js", "b.js", ""),
    ],
}


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "expected"),
    [
        pytest.param(*file, *edit, id=f"{file[0]}: {edit[1]}")
        for file, edits in EDITS.items()
        for edit in edits
    ],
)
def test_edit(path, text, old, new, expected):
    base = {path: text}
    head = edited(base, old, new, 1)
    saved = [{path: "\ufeff" + side[path].replace("\n", "\r\n")} for side in (base, head)]
    for sides in ((base, head), saved):
        is_routine = path in routine_files(between(*sides), DEFAULT)
        assert (rules(*sides), is_routine) == (expected.replace("routine", ""), expected == "routine")


def test_a_script_that_gains_its_first_dependency_stops():
    assert rules({"bin/report": 'print("done")\n'}, {"bin/report": SCRIPT}) == "new"


@pytest.mark.parametrize(
    ("path", "text", "user", "use"),
    [
        ("gradle.properties", "libVersion=1.0", "app/build.gradle", 'api "acme:kite:$libVersion"'),
        ("gradle.properties", "libVersion=1.0", "settings.gradle", 'id "a.b" version "$libVersion"'),
        ("gradle.properties", "kite=1", "app/build.gradle", 'api("acme:kite:${property("kite")}")'),
        ("gradle.properties", "artifact=kite1", "build.gradle", 'api "acme:$artifact:3.0"'),
        ("build.gradle", 'version = "1.0.0"', "app/build.gradle", "api name: 'kite', version: version"),
        ("A.props", MSBUILD.format("<Kite>1</Kite>"), "b/B.csproj", REFERENCE.format("Kite")),
        ("A.props", MSBUILD.format("<Version>1.0</Version>"), "b/B.csproj", REFERENCE.format("Version")),
        (
            "A.props",
            MSBUILD.format("<A>1</A>"),
            "b/B.props",
            MSBUILD.format("<KiteVersion>$(A)</KiteVersion>"),
        ),
    ],
)
def test_any_property_that_a_dependency_is_made_of_is_judged(change, path, text, user, use):
    head = {path: text.replace("1", "2")}
    assert rules({path: text}, head) == ""
    found = change({path: text, user: use}, head).verdict().reasons
    assert {"dependency-major", "dependency-unordered"} & {reason.rule for reason in found}

"""The same promises hold in every lock format."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prjudge.dependencies import lock_summary
from prjudge.render.catalogue import say
from support.dependencies import edited, reasons, rules, summary
from support.lock_files import PLAINER_WRITERS, REGISTRY, WRITERS, Pin

DATES, TEXT, ZONES = Pin("dates", "2.3.0", ("zones",)), Pin("text", "0.4.0"), Pin("zones", "1.0.0")
BASE, DIRECT = (DATES, TEXT, ZONES), ("dates", "text")
OTHER = "https://mirror.example.com"
BUMPED = DATES._replace(version="2.4.0")
WANTING = BUMPED._replace(needs=("zones", "leap"))
LEAP = Pin("leap", "3.0.0")


FORMATS = WRITERS | {name: PLAINER_WRITERS[name] for name in ("pylock", "pipenv", "pub", "swift")}


@pytest.fixture(params=FORMATS)
def write(request):
    return lambda *pins, direct=DIRECT: FORMATS[request.param](pins, direct)


@pytest.mark.parametrize(
    ("head", "stopped"),
    [
        pytest.param((BUMPED, TEXT, ZONES), "", id="minor bump"),
        pytest.param((ZONES, TEXT, DATES), "", id="reordered"),
        pytest.param((DATES, TEXT, ZONES._replace(version="9.0.0")), "", id="indirect major"),
        pytest.param((WANTING, LEAP, TEXT, ZONES), "", id="new indirect"),
        pytest.param((BUMPED._replace(needs=()), TEXT), "", id="removed"),
        pytest.param((DATES._replace(version="3.0.0"), TEXT, ZONES), "major", id="direct major"),
        pytest.param((DATES, TEXT._replace(version="0.5.0"), ZONES), "major", id="direct 0.x minor"),
        pytest.param((DATES._replace(version="2.4.0.rc1"), TEXT, ZONES), "unordered", id="pre-release"),
        pytest.param((DATES, TEXT, ZONES._replace(salt="x")), "hash", id="new hash"),
        pytest.param((DATES, TEXT, ZONES._replace(registry=OTHER)), "source", id="other registry"),
        pytest.param(
            (WANTING, LEAP._replace(registry=OTHER), TEXT, ZONES), "source", id="newcomer's registry"
        ),
    ],
)
def test_rules(write, head, stopped):
    assert rules(write(*BASE), write(*head)) == stopped


@pytest.mark.parametrize(
    "head",
    [
        pytest.param((DATES, TEXT, ZONES._replace(salt=None)), id="same version"),
        pytest.param((BUMPED._replace(salt=None), TEXT, ZONES), id="with a bump"),
        pytest.param((WANTING, LEAP._replace(salt=None), TEXT, ZONES), id="newcomer"),
    ],
)
def test_a_hash_cannot_be_left_out(write, head):
    assert "hash" in rules(write(*BASE), write(*head))


def test_a_private_package_cannot_move_to_another_registry_of_the_base(write):
    base = write(DATES, TEXT, ZONES._replace(registry=OTHER))
    assert rules(base, write(DATES, TEXT, ZONES._replace(version="1.0.1"))) == "source"


def test_a_new_direct_dependency_is_reported_once(write):
    found = reasons(write(*BASE), write(*BASE, LEAP, direct=(*DIRECT, "leap")))
    assert [reason.rule for reason in found] == ["dependency-new"]
    assert "leap" in say(found[0].message)


def test_a_message_names_the_package_and_both_versions(write):
    (reason,) = reasons(write(*BASE), write(DATES._replace(version="3.0.0"), TEXT, ZONES))
    assert say(reason.message).endswith("dates goes from 2.3.0 to 3.0.0")


def test_with_no_manifest_every_package_may_be_direct():
    for name in ("poetry 2", "composer", "npm 1"):
        sides = (BASE, (DATES, TEXT, ZONES._replace(version="2.0.0")))
        base, head = (dict([next(iter(WRITERS[name](pins, DIRECT).items()))]) for pins in sides)
        assert rules(base, head) == "major"


def test_adding_or_dropping_the_lock_file_stops():
    files = WRITERS["npm 3"](BASE, DIRECT)
    bare = {"package.json": files["package.json"]}
    assert (rules(bare, files), rules(files, bare), rules(files, {})) == ("source", "hash", "")


@pytest.mark.parametrize("write", WRITERS, indirect=True)
def test_summary(write):
    head = write(WANTING, LEAP, TEXT, ZONES._replace(version="0.9.0"))
    assert summary(write(*BASE), head).replace("acme/", "").split(", from https")[0].splitlines()[1:5] == [
        "Direct dependencies (1):",
        "- dates 2.3.0 -> 2.4.0",
        "New packages (1):",
        "- leap 3.0.0, for dates",
    ]
    assert re.search(
        r"another major version \(1\):\n- (acme/)?zones 1.0.0 -> 0.9.0", summary(write(*BASE), head)
    )


@pytest.mark.parametrize("write", WRITERS, indirect=True)
def test_summary_shows_a_package_slipped_in_under_an_unchanged_one(write):
    head = write(DATES._replace(needs=("zones", "leap")), LEAP, TEXT, ZONES)
    assert "dates 2.3.0 keeps its version but now needs leap" in summary(write(*BASE), head).replace(
        "acme/", ""
    )


def test_files_as_people_save_them(write):
    def saved(files):
        return {path: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n" for path, text in files.items()}

    base, head = write(*BASE), write(WANTING, LEAP, TEXT, ZONES)
    assert rules(base, saved(head)) == ""
    assert summary(saved(base), saved(head)) == summary(base, head)


@settings(max_examples=300)
@given(st.sampled_from(sorted(WRITERS | PLAINER_WRITERS)), st.data())
def test_damage_never_crashes(name, data):
    base = (WRITERS | PLAINER_WRITERS)[name](BASE, DIRECT)
    (path, text), *_ = base.items()
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(
        st.sampled_from(["", "[]", "null", "7", "{}", '"', "\n", "\n  ", ":", "@", "\r", "? ", "#"])
    )
    head = base | {path: text[:start] + junk + text[start + data.draw(st.integers(0, 40)) :]}
    assert head == base or rules(base, head) or summary(base, head)


@pytest.mark.parametrize("name", ["npm 1", "npm 2", "npm 3", "yarn 1", "uv"])
@pytest.mark.parametrize(
    "address",
    ["/dares-2.4.0", "/dates-2.0.0", "/../evil/-/evil-1.0.0.tgz?/dates/-/dates-2.4.0", "/x.whl#/dates-2.4.0"],
)
def test_a_download_must_be_of_this_package_and_version(name, address):
    head = edited(WRITERS[name]((BUMPED, TEXT, ZONES), DIRECT), "/dates-2.4.0", address)
    assert rules(WRITERS[name](BASE, DIRECT), head) == "source"


TARBALL = f'"resolved": "{REGISTRY}/zones/-/zones-1.0.0.tgz"'
RESOLUTION = f"{{integrity: sha512-{ZONES.digest}}}"


@pytest.mark.parametrize(
    ("name", "old", "new", "stopped"),
    [
        ("npm 3", TARBALL, f'"hasInstallScript": true, {TARBALL}', "script"),
        ("npm 3", TARBALL, f'"name": "evil", "resolved": "{REGISTRY}/evil/-/evil-1.0.0.tgz"', "source"),
        ("npm 3", TARBALL, '"link": true, "resolved": "../zones"', "source"),
        ("npm 3", TARBALL, f'"novel": 1, {TARBALL}', "unreadable"),
        ("npm 3", TARBALL, f'"dev": true, "deprecated": "old", {TARBALL}', ""),
        ("npm 3", '"zones": "*"', '"zones": "github:evil/zones"', "source"),
        ("npm 3", f"sha512-{ZONES.digest}", f"sha512-{ZONES.digest} sha512-other", "hash"),
        ("npm 3", f"sha512-{ZONES.digest}", f"sha1-weak sha512-{ZONES.digest}", ""),
        ("npm 3", f"sha512-{ZONES.digest}", "sha9-ignored", "unreadable"),
        ("npm 3", '"lockfileVersion": 3', '"lockfileVersion": 4', "unreadable"),
        ("npm 3", '"node_modules/zones"', '"node_modules/../src"', "source"),
        ("npm 2", f'{ZONES.digest}",\n      "requires"', 'other",\n      "requires"', "hash"),
        ("pnpm 9", "zones: 1.0.0", "zones: text@0.4.0", "source"),
        ("pnpm 9", "version: 2.3.0", "version: text@0.4.0", "source"),
        ("pnpm 9", "version: 2.3.0", "version: link:../evil", "source"),
        ("pnpm 9", "importers:", "overrides:\n  zones: 2.0.0\n\nimporters:", "new"),
        ("pnpm 9", "importers:", "patchedDependencies:\n  zones: abc\n\nimporters:", "source"),
        ("pnpm 9", "importers:", "pnpmfileChecksum: abc\n\nimporters:", "script"),
        ("pnpm 9", "zones@1.0.0: {}", "zones@1.0.0:\n    resolution: {tarball: 'file:x.tgz'}", "hash source"),
        ("pnpm 9", "zones@1.0.0: {}", "zones@1.0.0: {<<: {resolution: {}}}", "unreadable"),
        ("pnpm 9", RESOLUTION, f"{{}} #\u2028    x: {RESOLUTION}", "unreadable"),
        ("pnpm 6", RESOLUTION, f"{RESOLUTION}\n    requiresBuild: true", "script"),
        ("pnpm 6", RESOLUTION, f"{RESOLUTION}\n    name: evil", "source"),
        ("pnpm 5", "zones: 1.0.0", "zones: /text/0.4.0", "source"),
        ("yarn 1", "text@*:", "text@*, zones@^1:", "source"),
        ("yarn 1", "zones@*:", "<<<<<<< ours\nzones@*:", "unreadable"),
        ("yarn 1", '  version "1.0.0"', '  version "1.0.0"\n  version "1.0.1"', "unreadable"),
        ("yarn 4", '"zones@npm:1.0.0"', '"evil@npm:1.0.0"', "source"),
        ("yarn 4", '"zones@npm:1.0.0"', '"zones@npm:6.6.6"', "source"),
        ("yarn 4", '"zones@npm:1.0.0"', '"zones@exec:./make.js"', "source"),
        ("yarn 4", f"checksum: 10c0/{ZONES.digest}", "conditions: os=linux", "hash"),
        ("yarn 4", 'zones: "npm:*"', 'zones: "npm:*"\n    node-gyp: "npm:latest"', "script"),
        ("uv", 'name = "zones"\n', 'name = "zones"\nnovel = 1\n', "unreadable"),
        ("uv", "version = 1\n", 'version = 1\n [[package]]\nname = "evil"\n', "unreadable"),
        ("uv", 'virtual = "." }', 'virtual = "." }\n [[package]]\nname = "evil"', "unreadable"),
        ("poetry 2", 'zones = "*"', 'zones = {git = "https://git.example.com/z"}', "source"),
        ("poetry 1", "\nzones = [", '\nother = []\n [[package]]\n name = "evil"\nzones = [', "unreadable"),
        ("bundler", "PLATFORMS", "PLUGIN SOURCE\n  remote: x\n\nPLATFORMS", "unreadable"),
        ("bundler", "  ruby\n", "  ruby\n  java\n", ""),
        ("composer", '"type": "library"', '"type": "composer-plugin"', "script"),
        ("composer", "/acme/zones/", "/evil/zones/", "source"),
        ("composer", '"aliases": []', '"aliases": [{"package": "acme/zones"}]', "source"),
    ],
)
def test_what_is_particular_to_a_format(name, old, new, stopped):
    base = WRITERS[name](BASE, DIRECT)
    assert rules(base, edited(base, old, new, 1)) == stopped


def test_a_weaker_hash_passes_only_on_an_older_release():
    def with_sha1(version):
        zones = ZONES._replace(version=version)
        return edited(WRITERS["npm 3"]((DATES, TEXT, zones), DIRECT), f"sha512-{zones.digest}", "sha1-weak")

    base = WRITERS["npm 3"](BASE, DIRECT)
    assert (rules(base, with_sha1("1.0.1")), rules(base, with_sha1("0.9.0"))) == ("hash", "")


def test_a_bump_of_a_package_that_already_runs_a_script_is_only_mentioned():
    sides = (WRITERS["npm 3"](pins, DIRECT) for pins in (BASE, (BUMPED, TEXT, ZONES)))
    base, head = (edited(side, '"license"', '"hasInstallScript": true, "license"', 1) for side in sides)
    assert rules(base, head) == ""
    assert "dates 2.4.0 runs code when it is installed" in summary(base, head)


def test_a_new_command_is_quoted():
    base = WRITERS["npm 3"](BASE, DIRECT)
    assert '"node_modules/zones": {\n-      "resolved"' in (
        text := summary(base, edited(base, TARBALL, f'"bin": {{"node": "x.js"}}, {TARBALL}'))
    )
    assert '"bin": {"node": "x.js"}' in text


def test_a_range_pointed_at_an_older_locked_version_is_shown():
    both = WRITERS["yarn 1"]((*BASE, ZONES._replace(version="0.1.0")), DIRECT)
    old = 'zones@*:\n  version "0.1.0"'
    base = edited(edited(both, old, old.replace("*", "^0.1")), "zones@*:", "zones@*, zones@^1:")
    head = edited(edited(base, "zones@*, ", ""), "zones@^0.1:", "zones@*, zones@^0.1:")
    assert "zones@* now means 0.1.0, not 1.0.0" in summary(base, head)


def test_a_workspace_of_yarn_1_has_direct_dependencies_too():
    root = {"package.json": '{"workspaces": ["apps/*"]}'}
    base, major, indirect = (
        WRITERS["yarn 1"](pins, ()) | root
        for pins in (
            BASE,
            (DATES._replace(version="3.0.0"), TEXT, ZONES),
            (DATES, TEXT, ZONES._replace(version="2.0.0")),
        )
    )
    assert (rules(base, major), rules(base, indirect)) == ("major", "")


def test_no_list_is_cut(change):
    many = [Pin(f"part{n}", "1.0.0") for n in range(1000)]
    bumped = [pin._replace(version="1.0.1") for pin in many]
    facts = change(WRITERS["npm 3"](many, ()), WRITERS["npm 3"](bumped, ())).subject().change
    lines = lock_summary(facts.files[0], facts).splitlines()
    assert lines[2:] == sorted(f"- {pin.name} 1.0.0 -> 1.0.1" for pin in many)


def test_a_summary_that_would_not_fit_stops():
    fresh = [Pin(f"{'long' * 50}{n}", "1.0.0") for n in range(2000)]
    assert rules(WRITERS["npm 3"](BASE, DIRECT), WRITERS["npm 3"]((*BASE, *fresh), DIRECT)) == "too-large"


def test_many_reasons_of_one_kind_are_counted():
    many = [Pin(f"part{n}", "1.0.0") for n in range(25)]
    found = reasons(WRITERS["cargo"](many, ()), WRITERS["cargo"]([p._replace(salt="x") for p in many], ()))
    assert (len(found), say(found[-1].message)) == (11, "and 15 more of this kind")


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.startswith("pnpm")])
def test_a_direct_dependency_cannot_be_left_unlocked(name):
    assert rules(WRITERS[name](BASE, DIRECT), WRITERS[name]((DATES, ZONES), DIRECT)) == "hash"
    assert rules(WRITERS[name](BASE, DIRECT), WRITERS[name]((DATES, ZONES), ["dates"])) == ""


def test_a_workspace_of_npm_is_judged_by_the_copy_that_it_gets():
    def with_app(*pins):
        app = '"apps/a": {"dependencies": {"zones": "*"}}, "node_modules/dates"'
        return edited(WRITERS["npm 3"](pins, DIRECT), '"node_modules/dates"', app)

    assert rules(with_app(*BASE), with_app(DATES, TEXT, ZONES._replace(version="2.0.0"))) == "major"
    nested = edited(
        with_app(*BASE, ZONES._replace(version="2.0.0")), "node_modules/zones", "apps/a/node_modules/zones"
    )
    assert rules(with_app(*BASE), nested) == "major"


def test_early_poetry_sorts_the_fields():
    base, head = (
        edited(WRITERS["poetry 1"](pins, DIRECT), "]]\nname", ']]\ncategory = "main"\nname')
        for pins in (BASE, (DATES, TEXT, ZONES._replace(salt="x")))
    )
    assert rules(base, head) == "hash"


@pytest.mark.parametrize("name", ["npm 3", "yarn 4"])
def test_the_manifest_counts_when_the_lock_file_leaves_a_direct_dependency_out(name):
    manifest = {"package.json": '{"dependencies": {"dates": "*"}}'}
    sides = (BASE, (DATES._replace(version="3.0.0"), TEXT, ZONES))
    assert rules(*(WRITERS[name](pins, ["text"]) | manifest for pins in sides)) == "major"


@pytest.mark.parametrize(
    ("name", "head", "direct", "stopped"),
    [
        *(
            (name, (BUMPED, TEXT, ZONES._replace(version="9.0.0"), LEAP), DIRECT, "")
            for name in ("nuget", "gradle")
        ),
        *(
            (name, (DATES._replace(version="3.0.0"), TEXT, ZONES), DIRECT, "major")
            for name in ("nuget", "gradle")
        ),
        *((name, (*BASE, LEAP), (*DIRECT, "leap"), "new") for name in ("nuget", "gradle")),
        ("nuget", (DATES, TEXT, ZONES._replace(salt="x")), DIRECT, "hash"),
        ("nuget", (BUMPED._replace(salt=None), TEXT, ZONES), DIRECT, "hash"),
    ],
)
def test_lock_files_without_sources(name, head, direct, stopped):
    assert rules(PLAINER_WRITERS[name](BASE, DIRECT), PLAINER_WRITERS[name](head, direct)) == stopped


def test_bundler_may_gain_its_own_checksum_and_not_lose_it():
    bare = {"Gemfile.lock": WRITERS["bundler"](BASE, DIRECT)["Gemfile.lock"] + "\nBUNDLED WITH\n   4.0.12\n"}
    hashed = edited(bare, "CHECKSUMS\n", "CHECKSUMS\n  bundler (4.0.12) sha256=aaa\n")
    other = edited(hashed, "=aaa", "=bbb")
    assert (rules(bare, hashed), rules(hashed, bare), rules(hashed, other)) == ("", "hash", "hash")


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("npm", "acct/~/d/%40team%2Fkite/%40team%2Fkite-{}"),
        ("npm", "~/d/team%2Fkite/team%2Fkite-{}.tgz"),
        ("npm", "private/team/kite/-/team/kite-{}.tgz"),
        ("composer", "acct/~/d/team%2Fkite/team%2Fkite-{}"),
        ("composer", "plugin/kite.{}.zip"),
        ("composer", "dist/team/kite/team-kite-{}-fb1e0{}.zip"),
        ("composer", "dists/team/kite/{}.0/r0123456789abcdef0123456789abcde{}.zip"),
    ],
)
def test_a_private_registry_may_lay_out_its_downloads_in_its_own_way(name, layout):
    def lock(version, path):
        url = f"{REGISTRY}/{path.format(version, version[-1])}"
        if name == "npm":
            entry = {"version": version, "resolved": url, "integrity": f"sha512-{version}"}
            return {"package-lock.json": json.dumps({"packages": {"node_modules/@team/kite": entry}})}
        entry = {"name": "team/kite", "version": version, "dist": {"url": url}}
        return {"composer.lock": json.dumps({"packages": [entry]})}

    base = lock("2.1.0", layout)
    assert rules(base, lock("2.1.1", layout)) == ""
    for other in (
        layout.replace("kite", "evil"),
        layout.replace("{}", "1.0.{1}", 1).replace("{}", "0"),
        f"x/{layout}",
    ):
        assert rules(base, lock("2.1.1", other)) == "source"

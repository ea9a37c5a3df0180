"""The package versions that a change brings in, and whose names may be sent to a public service."""

from urllib.parse import urlsplit

import pytest
from packageurl.contrib.purl2url import get_download_url, get_repo_url

from prjudge.dependencies import arrivals
from support.dependencies import DEFAULT, between, edited
from support.lock_files import PLAINER_WRITERS, WRITERS, Pin

FORMATS = WRITERS | PLAINER_WRITERS
BASE = (Pin("dates", "2.3.0", ("zones",)), Pin("zones", "1.0.0"))
HEAD = (Pin("dates", "2.4.0", ("zones", "leap")), Pin("zones", "1.0.0"), Pin("leap", "3.0.0"))
HOST = "private.example.com"
PRIVATE = f"https://{HOST}"


def public(kind):
    url = get_download_url(f"pkg:{kind}/a@1") or get_repo_url(f"pkg:{kind}/a@1")
    return f"https://{urlsplit(url).hostname}"


def brought(base, head):
    return arrivals(between(base, head), DEFAULT)


@pytest.mark.parametrize("name", FORMATS)
def test_every_lock_file_gives_its_new_versions(name):
    found = brought(*(FORMATS[name](pins, ["dates"]) for pins in (BASE, HEAD)))
    short = [(one.name.replace(":", "/").rpartition("/")[2], one.version, one.replaces) for one in found]
    assert short == [("dates", "2.4.0", ("2.3.0",)), ("leap", "3.0.0", ())]
    assert [one.direct for one in found] == [name not in ("go", "gradle checksums"), False]
    assert all(one.pin for one in found) == (name != "gradle")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("npm 3", "npm"),
        ("yarn 1", "npm"),
        ("uv", "pypi"),
        ("cargo", "cargo"),
        ("bundler", "gem"),
        ("pub", "pub"),
    ],
)
def test_only_the_public_registry_is_public(name, kind):
    def is_public(registry):
        sides = ([pin._replace(registry=registry) for pin in pins] for pins in (BASE, HEAD))
        return {one.public for one in brought(*(FORMATS[name](pins, ["dates"]) for pins in sides))}

    assert is_public(public(kind)) == {True}
    assert is_public(PRIVATE) == is_public(f"{public(kind)}.example.com") == {False}


NPM = "web/package.json", '{"dependencies": {"@team/kite": "^2.3"}}'
PIP = "requirements.txt", "Kite_Http==2.3.0\n"
CSPROJ = "App.csproj", '<Project><PackageReference Include="Kite" Version="2.3.0"/></Project>'
GRADLE = "app/build.gradle", "api 'acme:kite:2.3.0'\n"


@pytest.mark.parametrize(
    ("path", "text", "others", "name", "is_public"),
    [
        (*NPM, {}, "@team/kite", True),
        (*NPM, {".npmrc": f"@team:registry={PRIVATE}"}, "@team/kite", False),
        (*NPM, {".npmrc": f"@other:registry={PRIVATE}\nregistry={public('npm')}"}, "@team/kite", True),
        (*NPM, {".npmrc": "registry=${REGISTRY}"}, "@team/kite", False),
        (*NPM, {"api/.npmrc": f"registry={PRIVATE}"}, "@team/kite", True),
        (
            *NPM,
            {".yarnrc.yml": f"npmScopes: {{team: {{npmRegistryServer: '{PRIVATE}'}}}}"},
            "@team/kite",
            False,
        ),
        (*NPM, {".yarnrc.yml": "["}, "@team/kite", False),
        ("package.json", '{"dependencies": {"kite": "npm:reed@2.3.0"}}', {}, "reed", True),
        ("package.json", '{"resolutions": {"**/a/@team/kite@1": "2.3.0"}}', {}, "@team/kite", True),
        (*PIP, {}, "kite-http", True),
        (PIP[0], f"--extra-index-url {PRIVATE}\n{PIP[1]}", {}, "kite-http", False),
        (*PIP, {"pip.conf": f"index-url = {PRIVATE}"}, "kite-http", False),
        (*CSPROJ, {}, "kite", True),
        (*CSPROJ, {"NuGet.Config": f'<add value="{PRIVATE}"/>'}, "kite", False),
        (*GRADLE, {"settings.gradle": "repositories { mavenCentral() }"}, "acme:kite", True),
        (*GRADLE, {"settings.gradle": "repositories { maven { url = ours } }"}, "acme:kite", False),
        ("gradle.properties", "kite=2.3.0", {"build.gradle": 'api "acme:kite:$kite"'}, "acme:kite", True),
        ("gradle.properties", "kite=2.3.0", {}, "properties: kite", False),
        ("Gemfile", f'source "{public("gem")}"\ngem "kite", "2.3.0"', {}, "kite", True),
        ("Gemfile", f'source "{PRIVATE}"\ngem "kite", "2.3.0"', {}, "kite", False),
        (
            "Package.swift",
            f'.package(url: "{PRIVATE}/A/Kite.git", from: "2.3.0")',
            {},
            f"{HOST}/a/kite",
            False,
        ),
        (
            ".pre-commit-config.yaml",
            f"repos: [{{repo: 'https://a:pw@{HOST}', rev: 2.3.0}}]",
            {},
            f"https://***@{HOST}",
            False,
        ),
        ("Podfile", f'source "{PRIVATE}"\npod "Kite", "2.3.0"', {}, "Kite", False),
    ],
)
def test_a_manifest_without_a_lock_file(path, text, others, name, is_public):
    base = {path: text} | others
    (found,) = brought(base, edited(base, "2.3", "2.4"))
    assert (found.name, found.version, found.replaces, found.public) == (name, "2.4.0", ("2.3.0",), is_public)


def test_the_locked_version_wins_over_a_range():
    sides = zip((BASE, HEAD), ("^2.3.0", "^2.3.5"), strict=True)
    base, head = (
        WRITERS["npm 3"](pins, ["dates"]) | {"package.json": f'{{"dependencies": {{"dates": "{spec}"}}}}'}
        for pins, spec in sides
    )
    assert [one.version for one in brought(base, head)] == ["2.4.0", "3.0.0"]


def test_the_repository_s_own_packages_do_not_arrive():
    base = {
        "package.json": '{"workspaces": ["core"], "dependencies": {"core": "^1.0.0"}}',
        "core/package.json": '{"name": "core", "version": "1.0.0"}',
    }
    assert brought(base, {path: text.replace("1.0.0", "1.1.0") for path, text in base.items()}) == []

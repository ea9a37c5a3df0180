"""Lock files of any size in each format, all describing the same kind of project."""

import hashlib
import json
from typing import NamedTuple

REGISTRY = "https://registry.example.com"


class Pin(NamedTuple):
    name: str
    version: str
    needs: tuple[str, ...] = ()
    registry: str = REGISTRY
    # Changes the hash without changing the version. None leaves the hash out.
    salt: str | None = ""

    @property
    def digest(self):
        return hashlib.sha256(f"{self.name}{self.version}{self.salt}".encode()).hexdigest()

    @property
    def tarball(self):
        return f"{self.registry}/{self.name}/-/{self.name}-{self.version}.tgz"

    def hashed(self, text):
        return "" if self.salt is None else text


def _package_json(direct):
    return json.dumps({"name": "site", "dependencies": dict.fromkeys(direct, "*")}, indent=2)


def npm(pins, direct, version=3):
    packages, legacy = {"": json.loads(_package_json(direct))}, {}
    for pin in pins:
        entry = {"version": pin.version, "resolved": pin.tarball}
        entry |= {} if pin.salt is None else {"integrity": f"sha512-{pin.digest}"}
        needs = dict.fromkeys(pin.needs, "*")
        packages[f"node_modules/{pin.name}"] = entry | {"license": "MIT", "dependencies": needs}
        legacy[pin.name] = entry | {"requires": needs}
    lock = {"name": "site", "lockfileVersion": version}
    lock |= ({"packages": packages} if version > 1 else {}) | (
        {"dependencies": legacy} if version < 3 else {}
    )
    return {"package-lock.json": json.dumps(lock, indent=2), "package.json": _package_json(direct)}


def pnpm(pins, direct, version=9):
    locked = {pin.name: pin.version for pin in pins}
    text = f"lockfileVersion: '{version}.0'\n\n"
    if version == 5:
        text += "specifiers:\n" + "".join(f"  {name}: '*'\n" for name in direct)
        text += "\ndependencies:\n" + "".join(f"  {name}: {locked[name]}\n" for name in direct)
    else:
        text += "importers:\n\n  .:\n    dependencies:\n"
        text += "".join(f"      {n}:\n        specifier: '*'\n        version: {locked[n]}\n" for n in direct)
    packages, snapshots = ["\npackages:\n"], ["\nsnapshots:\n"]
    for pin in pins:
        key = {5: "/{}/{}", 6: "/{}@{}", 9: "{}@{}"}[version].format(pin.name, pin.version)
        parts = (
            pin.hashed(f"integrity: sha512-{pin.digest}"),
            f"tarball: {pin.tarball}" * (pin.registry != REGISTRY),
        )
        needs = "    dependencies:\n" * bool(pin.needs) + "".join(
            f"      {n}: {locked[n]}\n" for n in pin.needs
        )
        packages.append(
            f"\n  {key}:\n    resolution: {{{', '.join(filter(None, parts))}}}\n" + needs * (version < 9)
        )
        snapshots.append(f"\n  {key}:\n{needs}" if needs else f"\n  {key}: {{}}\n")
    return {"pnpm-lock.yaml": "".join((text, *packages, *snapshots * (version == 9)))}


def yarn(pins, direct):
    blocks = (
        f'\n{pin.name}@*:\n  version "{pin.version}"\n  resolved "{pin.tarball}"\n'
        + pin.hashed(f"  integrity sha512-{pin.digest}\n")
        + "  dependencies:\n" * bool(pin.needs)
        + "".join(f'    {name} "*"\n' for name in pin.needs)
        for pin in pins
    )
    return {"yarn.lock": "# yarn lockfile v1\n\n" + "".join(blocks), "package.json": _package_json(direct)}


def berry(pins, direct):
    def needs(names):
        return "  dependencies:\n" * bool(names) + "".join(f'    {name}: "npm:*"\n' for name in names)

    blocks = (
        f'\n"{pin.name}@npm:*":\n  version: {pin.version}\n  resolution: "{pin.name}@npm:{pin.version}'
        + f"::__archiveUrl={pin.tarball}" * (pin.registry != REGISTRY)
        + f'"\n{needs(pin.needs)}'
        + pin.hashed(f"  checksum: 10c0/{pin.digest}\n")
        + "  languageName: node\n  linkType: hard\n"
        for pin in pins
    )
    own = f'\n"site@workspace:.":\n  version: 0.0.0\n  resolution: "site@workspace:."\n{needs(direct)}'
    return {"yarn.lock": "__metadata:\n  version: 8\n  cacheKey: 10c0\n" + "".join(blocks) + own}


def uv(pins, direct):
    def needs(names):
        return "dependencies = [\n" + "".join(f'    {{ name = "{name}" }},\n' for name in names) + "]\n"

    blocks = (
        f'\n[[package]]\nname = "{pin.name}"\nversion = "{pin.version}"\n'
        f'source = {{ registry = "{pin.registry}/simple" }}\n{needs(pin.needs)}wheels = [\n'
        f'    {{ url = "{pin.registry}/packages/{pin.digest[:2]}/{pin.digest[2:4]}/{pin.digest[4:]}/'
        f'{pin.name}-{pin.version}-py3-none-any.whl"'
        + pin.hashed(f', hash = "sha256:{pin.digest}"')
        + " },\n]\n"
        for pin in pins
    )
    own = f'\n[[package]]\nname = "site"\nversion = "1.0.0"\nsource = {{ virtual = "." }}\n{needs(direct)}'
    return {"uv.lock": "version = 1\n" + "".join(blocks) + own}


def poetry(pins, direct, version=2):
    def files(pin):
        file = f'    {{file = "{pin.name}-{pin.version}-py3-none-any.whl", hash = "sha256:{pin.digest}"}},\n'
        return f"[\n{pin.hashed(file)}]\n"

    blocks = (
        f'[[package]]\nname = "{pin.name}"\nversion = "{pin.version}"\noptional = false\n'
        + f"files = {files(pin)}" * (version == 2)
        + "\n[package.dependencies]\n"
        + "".join(f'{name} = "*"\n' for name in pin.needs)
        + f'\n[package.source]\ntype = "legacy"\nurl = "{pin.registry}"\n\n'
        for pin in pins
    )
    lock = "".join(blocks) + f'[metadata]\nlock-version = "{version}.1"\n'
    if version == 1:
        lock += "\n[metadata.files]\n" + "".join(f"{pin.name} = {files(pin)}" for pin in pins)
    manifest = "[tool.poetry.dependencies]\n" + "".join(f'{name} = "*"\n' for name in direct)
    return {"poetry.lock": lock, "pyproject.toml": manifest}


def cargo(pins, direct):
    blocks = (
        f'\n[[package]]\nname = "{pin.name}"\nversion = "{pin.version}"\nsource = "sparse+{pin.registry}/"\n'
        + pin.hashed(f'checksum = "{pin.digest}"\n')
        + f"dependencies = {json.dumps(pin.needs)}\n"
        for pin in pins
    )
    own = f'\n[[package]]\nname = "site"\nversion = "0.1.0"\ndependencies = {json.dumps(direct)}\n'
    return {"Cargo.lock": "version = 4\n" + "".join(blocks) + own}


def bundler(pins, direct):
    lines = []
    for registry in dict.fromkeys(pin.registry for pin in pins):
        lines += ["GEM", f"  remote: {registry}/", "  specs:"]
        for pin in (pin for pin in pins if pin.registry == registry):
            lines += [f"    {pin.name} ({pin.version})", *(f"      {name}" for name in pin.needs)]
        lines.append("")
    lines += ["PLATFORMS", "  ruby", "", "DEPENDENCIES", *(f"  {name}" for name in direct), "", "CHECKSUMS"]
    lines += (f"  {pin.name} ({pin.version})" + pin.hashed(f" sha256={pin.digest}") for pin in pins)
    return {"Gemfile.lock": "\n".join(lines) + "\n"}


def composer(pins, direct):
    def entry(pin):
        commit = pin.hashed(pin.digest[:40])
        archive = f"{pin.registry}/acme/{pin.name}/zipball/{pin.digest[:40]}"
        return {
            "name": f"acme/{pin.name}",
            "version": pin.version,
            "dist": {"type": "zip", "url": archive, "reference": commit, "shasum": ""},
            "require": {f"acme/{name}": "*" for name in pin.needs},
            "type": "library",
        }

    manifest = {"require": {f"acme/{name}": "*" for name in direct}}
    lock = {"packages": list(map(entry, pins)), "packages-dev": [], "aliases": []}
    return {"composer.lock": json.dumps(lock, indent=4), "composer.json": json.dumps(manifest)}


def bun(pins, direct):
    def entry(pin):
        url = "" if pin.registry == REGISTRY else pin.tarball
        details = {"dependencies": dict.fromkeys(pin.needs, "*")}
        return json.dumps([f"{pin.name}@{pin.version}", url, details, pin.hashed(f"sha512-{pin.digest}")])

    packages = "".join(f'    "{pin.name}": {entry(pin)},\n\n' for pin in pins)
    text = f'{{\n  "lockfileVersion": 1,\n  "workspaces": {{"": {_package_json(direct)},}},\n'
    return {"bun.lock": f'{text}  "packages": {{\n{packages}  }}\n}}\n'}


def cocoapods(pins, direct):
    lines = ["PODS:"]
    for pin in pins:
        lines += [
            f"  - {pin.name} ({pin.version}){':' if pin.needs else ''}",
            *(f"    - {n}" for n in pin.needs),
        ]
    lines += ["", "DEPENDENCIES:", *(f"  - {name}" for name in direct), "", "SPEC REPOS:"]
    for registry in dict.fromkeys(pin.registry for pin in pins):
        lines += [f"  {registry}:", *(f"    - {pin.name}" for pin in pins if pin.registry == registry)]
    lines += ["", "SPEC CHECKSUMS:", *(pin.hashed(f"  {pin.name}: {pin.digest[:40]}") for pin in pins)]
    return {"Podfile.lock": "\n".join(lines) + "\n\nCOCOAPODS: 1.15.2\n"}


def _pyproject(direct):
    return {"pyproject.toml": f"[project]\ndependencies = {json.dumps(direct)}\n"}


def pdm(pins, direct):
    blocks = (
        f'\n[[package]]\nname = "{pin.name}"\nversion = "{pin.version}"\n'
        f"dependencies = {json.dumps(pin.needs)}\n"
        f'files = [\n    {{url = "{pin.registry}/{pin.name}-{pin.version}-py3-none-any.whl"'
        + pin.hashed(f', hash = "sha256:{pin.digest}"')
        + "},\n]\n"
        for pin in pins
    )
    return {"pdm.lock": '[metadata]\nlock_version = "4.5.0"\n' + "".join(blocks)} | _pyproject(direct)


# Each takes the pins and the names of the direct ones, and gives the lock file first.
WRITERS = {
    "npm 1": lambda *project: npm(*project, version=1),
    "npm 2": lambda *project: npm(*project, version=2),
    "npm 3": npm,
    "pnpm 5": lambda *project: pnpm(*project, version=5),
    "pnpm 6": lambda *project: pnpm(*project, version=6),
    "pnpm 9": pnpm,
    "yarn 1": yarn,
    "yarn 4": berry,
    "uv": uv,
    "poetry 1": lambda *project: poetry(*project, version=1),
    "poetry 2": poetry,
    "cargo": cargo,
    "bundler": bundler,
    "composer": composer,
    "bun": bun,
    "cocoapods": cocoapods,
    "pdm": pdm,
}


def pip(pins, direct):
    blocks = (
        f"{pin.name}=={pin.version} \\\n    --hash=sha256:{pin.digest}\n"
        f"    # via {'-r requirements.in' if pin.name in direct else direct[0]}\n"
        for pin in pins
    )
    return {"requirements.txt": "-r base.txt\n" + "".join(blocks)}


def go_sum(pins, direct):
    lines = (
        f"example.com/{pin.name} {pin.version}{part} h1:{pin.digest}\n"
        for pin in pins
        for part in ("", "/go.mod")
    )
    return {"go.sum": "".join(lines)}


def gradle_checksums(pins, direct):
    blocks = (
        f'  <component group="acme" name="{pin.name}" version="{pin.version}">\n'
        f'    <artifact name="{pin.name}-{pin.version}.jar">\n'
        f'      <sha256 value="{pin.digest}" origin="Gradle"/>\n    </artifact>\n  </component>\n'
        for pin in pins
    )
    text = f"<verification-metadata><components>\n{''.join(blocks)}</components></verification-metadata>\n"
    return {"verification-metadata.xml": text}


def pylock(pins, direct):
    blocks = (
        f'\n[[packages]]\nname = "{pin.name}"\nversion = "{pin.version}"\nindex = "{pin.registry}/simple"\n'
        f'\n[[packages.wheels]]\nurl = "{pin.registry}/{pin.name}-{pin.version}-py3-none-any.whl"\n'
        + pin.hashed(f'hashes = {{ sha256 = "{pin.digest}" }}\n')
        for pin in pins
    )
    return {"pylock.toml": 'lock-version = "1.0"\n' + "".join(blocks)} | _pyproject(direct)


def pipenv(pins, direct):
    def entry(pin):
        hashes = [] if pin.salt is None else [f"sha256:{pin.digest}"]
        return {"hashes": hashes, "index": pin.registry, "version": f"=={pin.version}"}

    lock = {
        "_meta": {"sources": [{"name": REGISTRY, "url": REGISTRY}]},
        "default": {p.name: entry(p) for p in pins},
    }
    manifest = "[packages]\n" + "".join(f'{name} = "*"\n' for name in direct)
    return {"Pipfile.lock": json.dumps(lock, indent=4), "Pipfile": manifest}


def pub(pins, direct):
    blocks = (
        f"  {pin.name}:\n    dependency: {'direct main' if pin.name in direct else 'transitive'}\n"
        f"    description:\n      name: {pin.name}\n"
        + pin.hashed(f'      sha256: "{pin.digest}"\n')
        + f'      url: "{pin.registry}"\n    source: hosted\n    version: "{pin.version}"\n'
        for pin in pins
    )
    return {"pubspec.lock": "packages:\n" + "".join(blocks)}


def swift(pins, direct):
    def entry(pin):
        state = {"revision": None if pin.salt is None else pin.digest[:40], "version": pin.version}
        return {"identity": pin.name, "location": f"{pin.registry}/team/{pin.name}.git", "state": state}

    manifest = "".join(f'.package(url: "{REGISTRY}/team/{name}.git", from: "0.1.0"),\n' for name in direct)
    lock = json.dumps({"pins": list(map(entry, pins)), "version": 2}, indent=2)
    return {"Package.resolved": lock, "Package.swift": manifest}


def nuget(pins, direct):
    def entry(pin):
        kind = "Direct" if pin.name in direct else "Transitive"
        needs = dict.fromkeys(pin.needs, "1.0.0")
        return {
            "type": kind,
            "resolved": pin.version,
            "contentHash": pin.hashed(pin.digest),
            "dependencies": needs,
        }

    lock = {"version": 1, "dependencies": {"net8.0": {pin.name: entry(pin) for pin in pins}}}
    return {"packages.lock.json": json.dumps(lock, indent=2)}


def gradle(pins, direct):
    lock = "".join(f"acme:{pin.name}:{pin.version}=compileClasspath\n" for pin in pins) + "empty=\n"
    return {
        "gradle.lockfile": lock,
        "build.gradle": "".join(f"api 'acme:{name}:[0.1,)'\n" for name in direct),
    }


# These record no source, or do not say what needs what.
PLAINER_WRITERS = {
    "pylock": pylock,
    "pipenv": pipenv,
    "pub": pub,
    "swift": swift,
    "nuget": nuget,
    "gradle": gradle,
    "pip": pip,
    "go": go_sum,
    "gradle checksums": gradle_checksums,
}

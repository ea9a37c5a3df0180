"""Which files concern dependencies, by name, and what reads each."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from prjudge.change import Change, ChangedFile


class Format(NamedTuple):
    ecosystem: str
    # A "list" is a manifest that becomes a lock file when it carries hashes.
    kind: Literal["manifest", "lock", "list", "settings"]
    # "module.function" under readers/. None for a format that we know and cannot read.
    reader: str | None = None
    # The manifest that tells direct from transitive, where the lock file does not. "*" is all of them.
    manifest: str | None = None
    # The lock file says so itself as its tool writes it, and the manifest is read only if that part is gone.
    lists_direct: bool = False


_NPM_LOCK = Format("npm", "lock", "npm_lock.read", "package.json")
_GO_SUM = Format("go", "lock", "go.read_sums")
_GEMFILE = Format("ruby", "manifest", "gemfile.read")
_GEM_LOCK = Format("ruby", "lock", "gemfile_lock.read", "Gemfile", lists_direct=True)
_REQUIREMENTS = Format("python", "list", "pip.read")
_DOTNET_PROJECT = Format("nuget", "manifest", "msbuild.read")
_GRADLE_SCRIPT = Format("maven", "manifest", "programs.read_gradle")
_PUBSPEC = Format("pub", "manifest", "pub.read_manifest")
_SCRIPT = Format("python", "manifest", "pyproject.read_script")
_OTHER_MANIFEST = Format("other", "manifest")
_OTHER_LOCK = Format("other", "lock")
_OTHER_SETTINGS = Format("other", "settings", "settings.read_opaque")
_INSTALL_HOOK = Format("other", "settings", "settings.read_hook")
_CARGO_CONFIG = Format("cargo", "settings", "settings.read_cargo_config")

# A script's first line that gives uv or pipx a package or an index.
INSTALLING_SHEBANG = (
    r"\ufeff?#!(?=.*\b(?:uvx?|pipx)\s)(?=.*\s(?:-[wif]|--(?:with|from|spec|find|[a-z-]{0,10}index))).*"
)

_OTHER_MANIFESTS = """
    environment.yml environment.yaml pixi.toml package.yaml package.json5 bower.json deno.json deno.jsonc
    cartfile cartfile.private mix.exs rebar.config gleam.toml paket.dependencies ivy.xml project.clj
    deps.edn build.sbt plugins.sbt stack.yaml cabal.project conanfile.txt conanfile.py vcpkg.json
    vcpkg-configuration.json gopkg.toml glide.yaml cpanfile shard.yml elm.json module.bazel build.zig.zon
    flake.nix berksfile
"""
_OTHER_LOCKS = """
    pixi.lock conda-lock.yml bun.lockb deno.lock shrinkwrap.yaml cartfile.resolved mix.lock rebar.lock
    paket.lock stack.yaml.lock cabal.project.freeze conan.lock gopkg.lock glide.lock cpanfile.snapshot
    shard.lock renv.lock module.bazel.lock maven_install.json flake.lock berksfile.lock chart.lock
"""
_REGISTRY_SETTINGS = """
    .pypirc .condarc .gemrc .bowerrc go.env .pnpmrc maven-wrapper.properties .corepack.env pdm.toml
    gradle-daemon-jvm.properties directory.build.rsp msbuild.rsp
"""

# In lower case, since a file system that ignores case gives the tool any spelling.
_BY_NAME = {
    "package.json": Format("npm", "manifest", "npm.read_manifest"),
    "package-lock.json": _NPM_LOCK,
    "npm-shrinkwrap.json": _NPM_LOCK,
    "pnpm-workspace.yaml": Format("npm", "settings", "npm.read_settings"),
    "pnpm-lock.yaml": Format("npm", "lock", "pnpm_lock.read", "package.json", lists_direct=True),
    "yarn.lock": Format("npm", "lock", "yarn_lock.read", "package.json"),
    ".npmrc": Format("npm", "settings", "settings.read_npmrc"),
    ".yarnrc": Format("npm", "settings", "settings.read_npmrc"),
    ".yarnrc.yml": Format("npm", "settings", "npm.read_settings"),
    "pyproject.toml": Format("python", "manifest", "pyproject.read"),
    "setup.cfg": Format("python", "manifest", "pip.read_setup_cfg"),
    "uv.toml": Format("python", "settings", "pyproject.read_uv_settings"),
    "hatch.toml": Format("python", "manifest", "pyproject.read_hatch_settings"),
    "poetry.toml": Format("python", "settings", "settings.read_poetry_config"),
    "uv.lock": Format("python", "lock", "python_lock.UvLock", "pyproject.toml", lists_direct=True),
    "poetry.lock": Format("python", "lock", "python_lock.PoetryLock", "pyproject.toml"),
    "go.mod": Format("go", "manifest", "go.read_module"),
    "go.work": Format("go", "settings", "go.read_module"),
    "go.sum": _GO_SUM,
    "go.work.sum": _GO_SUM,
    "cargo.toml": Format("cargo", "manifest", "cargo.read_manifest"),
    "cargo.lock": Format("cargo", "lock", "cargo.CargoLock", "Cargo.toml", lists_direct=True),
    "gemfile": _GEMFILE,
    "gems.rb": _GEMFILE,
    "gemfile.lock": _GEM_LOCK,
    "gems.locked": _GEM_LOCK,
    "composer.json": Format("composer", "manifest", "composer.read_manifest"),
    "composer.lock": Format("composer", "lock", "composer.ComposerLock", "composer.json"),
    "pom.xml": Format("maven", "manifest", "maven.read"),
    "verification-metadata.xml": Format("maven", "lock", "gradle.Checksums"),
    ".pre-commit-config.yaml": Format("pre-commit", "manifest", "pre_commit.read"),
    "bun.lock": Format("npm", "lock", "bun_lock.BunLock", "package.json"),
    "bunfig.toml": Format("npm", "settings", "settings.read_opaque"),
    "pipfile": Format("python", "manifest", "pipenv.read_manifest"),
    "pipfile.lock": Format("python", "lock", "pipenv.PipfileLock", "Pipfile"),
    "pdm.lock": Format("python", "lock", "pylock.PdmLock", "pyproject.toml"),
    "pylock.toml": Format("python", "lock", "pylock.PyLock", "pyproject.toml"),
    **dict.fromkeys(("pip.conf", "pip.ini"), Format("python", "settings", "settings.read_opaque")),
    "gradle.properties": Format("maven", "manifest", "gradle_properties.read"),
    "gradle-wrapper.properties": Format("gradle", "settings", "gradle_properties.read_wrapper"),
    "packages.lock.json": Format("nuget", "lock", "nuget.NuGetLock"),
    "packages.config": Format("nuget", "manifest", "nuget.read_packages_config"),
    "dotnet-tools.json": Format("nuget", "manifest", "nuget.read_tools"),
    "global.json": Format("nuget", "manifest", "nuget.read_global"),
    "nuget.config": Format("nuget", "settings", "settings.read_opaque"),
    "pubspec.yaml": _PUBSPEC,
    "pubspec_overrides.yaml": _PUBSPEC,
    "pubspec.lock": Format("pub", "lock", "pub.PubLock", "*"),
    "podfile": Format("cocoapods", "manifest", "programs.read_podfile"),
    "podfile.lock": Format("cocoapods", "lock", "swift.read_pods", "Podfile"),
    "package.resolved": Format("swift", "lock", "swift.Resolved", "*"),
    "project.pbxproj": Format("swift", "manifest", "xcode.read_project"),
    **dict.fromkeys((".pnpmfile.cjs", ".pnpmfile.mjs", "pnpmfile.js", "binding.gyp"), _INSTALL_HOOK),
    **dict.fromkeys(_OTHER_MANIFESTS.split(), _OTHER_MANIFEST),
    **dict.fromkeys(_OTHER_LOCKS.split(), _OTHER_LOCK),
    **dict.fromkeys(_REGISTRY_SETTINGS.split(), _OTHER_SETTINGS),
}
_BY_ENDING = {
    ".versions.toml": Format("maven", "manifest", "gradle.read"),
    ".gemfile": _GEMFILE,
    ".gemfile.lock": _GEM_LOCK,
    ".lockfile": Format("maven", "lock", "gradle.GradleLock", "*"),
    ".gradle": _GRADLE_SCRIPT,
    ".gradle.kts": _GRADLE_SCRIPT,
    ".py.lock": _BY_NAME["uv.lock"],
    "/.cargo/config": _CARGO_CONFIG,
    "/.cargo/config.toml": _CARGO_CONFIG,
    "/.bundle/config": _OTHER_SETTINGS,
    **dict.fromkeys(
        ("swiftpm/configuration/mirrors.json", "swiftpm/configuration/registries.json"), _OTHER_SETTINGS
    ),
    **dict.fromkeys(
        (".cabal", ".opam", ".rockspec", ".podspec", ".podspec.json", ".nimble"), _OTHER_MANIFEST
    ),
    **dict.fromkeys((".tasks", ".msbuild"), _DOTNET_PROJECT),
    **dict.fromkeys((".csproj", ".fsproj", ".vbproj", ".vcxproj", ".sqlproj", ".wixproj"), _DOTNET_PROJECT),
    **dict.fromkeys((".proj", ".esproj", ".shproj", ".projitems", ".props", ".targets"), _DOTNET_PROJECT),
    ".xcscheme": Format("swift", "settings", "xcode.read_scheme"),
    ".xcconfig": Format("swift", "settings", "xcode.read_configuration"),
}
_ENDINGS = tuple(_BY_ENDING)
# A second file of a format, kept beside the first under a longer name. Here letter case counts.
_SECOND_NAMES = {
    r"Gemfile[._-].*lock": "gemfile.lock",
    r"Gemfile[._-](?!(?:.*\.)?(?:md|txt|tt|erb|html|svg|png|json|ya?ml)$).+": "gemfile",
    r"package-lock[._-].+\.json": "package-lock.json",
    r"pnpm-lock[._-].+\.yaml": "pnpm-lock.yaml",
    r"yarn[._-].+\.lock": "yarn.lock",
    r"composer[._-].+\.lock": "composer.lock",
    r"Cargo[._-].+\.lock|Cargo\.lock[._-](?!md$)\w+": "cargo.lock",
    r"go[._-].+\.mod|.+[._-]go\.mod|tools?\.mod": "go.mod",
    r"go[._-].+\.sum|.+[._-]go\.sum|tools?\.sum": "go.sum",
    r"packages\..+\.lock\.json": "packages.lock.json",
    r"pdm[._-].+\.lock": "pdm.lock",
    r"pylock\..+\.toml": "pylock.toml",
    r"pom[._-].+\.xml|.+[._-]pom\.xml": "pom.xml",
}
_SECOND_NAME_HINTS = ("gemfile", "lock", ".mod", ".sum", "pom")
_CONDA_WORDS = frozenset(("env", "environment", "conda"))
_BY_FOLDER = {
    "/.yarn/releases/": _INSTALL_HOOK,
    "/.yarn/plugins/": _INSTALL_HOOK,
    "/.mvn/": _OTHER_SETTINGS,
    "/.m2/": _OTHER_SETTINGS,
}


def format_of(path: str) -> Format | None:
    written = path.rpartition("/")[2]
    path = "/" + path.lower()
    folder, _, name = path.rpartition("/")
    if name in _BY_NAME:
        return _BY_NAME[name]
    if path.endswith(_ENDINGS):
        return next(found for ending, found in _BY_ENDING.items() if path.endswith(ending))
    if name.endswith((".txt", ".in", ".pip", ".lock")) and _names_requirements(folder, name):
        return _REQUIREMENTS
    if name.endswith(".swift") and re.fullmatch(r"package(?:@swift-[\d.]+)?\.swift", name):
        return Format("swift", "manifest", "programs.read_swift")
    if any(hint in name for hint in _SECOND_NAME_HINTS):
        for pattern, first in _SECOND_NAMES.items():
            if re.fullmatch(pattern, written):
                return _BY_NAME[first]
    if name.endswith((".lock", ".lock.json", "conda-lock.yml")):
        return _OTHER_LOCK
    if name.endswith((".yml", ".yaml")) and not _CONDA_WORDS.isdisjoint(re.split(r"[._-]", name)):
        return Format("other", "settings", "settings.read_conda")
    if "/." in folder:
        return next((found for part, found in _BY_FOLDER.items() if part in path), None)
    return None


def format_in(change: Change, path: str) -> Format | None:
    """A file that a manifest includes is part of that manifest, whatever its name."""
    included = (found.like for found in change.references.get(path, ()) if found.how == "includes")
    return next(filter(None, map(format_of, (path, *included))), None)


def dependency_files(change: Change) -> Iterator[tuple[ChangedFile, Format]]:
    """A file applies where it lies, so moving it takes it away there and adds it here."""
    for file in change.files:
        for part in (
            (file._replace(new=None), file._replace(old=None)) if file.status == "renamed" else [file]
        ):
            if format := format_in(change, part.path):
                yield part, format
            elif _has_script_metadata(part):
                yield part, _SCRIPT


def _has_script_metadata(file: ChangedFile) -> bool:
    may_be_python = file.path.endswith((".py", ".pyw")) or "." not in file.path.rpartition("/")[2]
    texts = (side.text or "" for side in file.sides)
    return may_be_python and any(
        "# /// script" in text or re.match(INSTALLING_SHEBANG, text) for text in texts
    )


def _names_requirements(folder: str, name: str) -> bool:
    words = name.replace("-", ".").replace("_", ".").split(".")
    in_folder = "requirements" in folder.split("/")[-2:] and words[0] not in ("readme", "license", "manifest")
    return in_folder or "requirements" in name or "constraints" in words or "reqs" in words


def manifest_beside(path: str) -> str | None:
    found = format_of(path)
    return (
        path[: path.rfind("/") + 1] + found.manifest
        if found and found.manifest and found.manifest != "*"
        else None
    )

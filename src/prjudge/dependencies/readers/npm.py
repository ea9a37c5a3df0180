"""package.json and the settings of pnpm and Yarn, and what the three lock formats share."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import dig, load_json, load_yaml, without
from prjudge.dependencies.ids import SCRIPT, SOURCE
from prjudge.dependencies.inventory import (
    TOO_LARGE,
    Inventory,
    Package,
    Requirement,
    Setting,
    Unreadable,
    bounded,
)
from prjudge.filekinds import is_near_tests, is_vendored

GROUPS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_INSTALL_SCRIPTS = (
    *(when + event for event in ("install", "prepare", "dependencies") for when in ("pre", "", "post")),
    "prepublish",
    "pnpm:devPreinstall",
)
# Settings of npm, pnpm and Yarn that choose neither where code comes from nor what runs, in lower case
# without hyphens. Any other, known or not, needs a person.
_HARMLESS = """
    alloweddeprecatedversions audit auditconfig auditlevel autoinstallpeers catalogmode cleanupunusedcatalogs
    color dedupedirectdeps dedupepeerdependents defaultsemverrangeprefix enablecolors enableglobalcache
    enableprogressbars enabletelemetry enginestrict fetchretries fetchretrymaxtimeout fetchretrymintimeout
    fetchtimeout fund gittagversion hoist hoistpattern httpretry httptimeout lastupdatecheck legacypeerdeps
    lockfileversion logfilters loglevel maxsockets message networkconcurrency networktimeout nmhoistinglimits
    nmmode nodelinker npmauditexcludepackages npmauditignoreadvisories packages peerdependencyrules
    preferoffline progress publichoistpattern saveexact saveprefix shamefullyhoist signgittag
    strictpeerdependencies supportedarchitectures tagversionprefix updateconfig updatenotifier
"""
_HARMLESS_SETTINGS = frozenset(_HARMLESS.split())
_SCRIPT_WORDS = re.compile("script|build|built|plugin|pnpmfile|yarnpath|nodeoptions|shell")
_VERSION_TABLES = ("overrides", "catalog", "catalogs")
_MAX_WILDCARDS = 64
_ALLOW_LISTS = ("onlyBuiltDependencies", "trustedDependencies", "allowBuilds", "allowScripts")

_NAME = r"(?:@[\w~-][\w.~-]*+/)?[\w~-][\w.~!*'()-]*+"
_PLAIN = re.compile(rf"{_NAME}@\d[\w.+-]*+", re.ASCII)
_RANGE = re.compile(r"(?!\.|.*\.(?:tgz|tar|tar\.gz)$)[\w\s.*+^~<>=|-]*", re.ASCII | re.IGNORECASE)
# The algorithms that npm checks, weakest first. It checks only the strongest that is given.
_ALGORITHMS = ("md5", "sha1", "sha256", "sha384", "sha512")


def read_manifest(text: str) -> Inventory:
    manifest = load_json(text)
    workspaces = manifest.get("workspaces")
    patterns = workspaces.get("packages") if isinstance(workspaces, dict) else workspaces
    requirements = [
        *declared(manifest),
        *overrides(dig(manifest, "overrides")),
        *overrides(dig(manifest, "resolutions")),
        *_pinned_by_settings(dig(manifest, "pnpm")),
        # Bun's catalogs.
        *catalogs(manifest),
        *catalogs(workspaces if isinstance(workspaces, dict) else {}),
    ]
    built = {name: True for name, meta in dig(manifest, "dependenciesMeta").items() if meta.get("built")}
    barred = [name for name, meta in dig(manifest, "dependenciesMeta").items() if meta.get("built") is False]
    guarded = (*_ALLOW_LISTS, "patchedDependencies")
    settings = {
        **_install_scripts(dig(manifest, "scripts")),
        **_wide_workspaces(patterns),
        **tool_settings(without(dig(manifest, "pnpm"), _VERSION_TABLES)),
        **tool_settings({key: manifest[key] for key in guarded if key in manifest}),
        **tool_settings({"allowScripts": {**built, **dict.fromkeys(barred, False)}}),
    }
    if manifest.get("gypfile"):
        settings["gypfile"] = Setting(SCRIPT, removable=True)
    if registry := dig(manifest, "publishConfig", "registry"):
        settings["publishConfig.registry"] = Setting(SOURCE, registry)
    entries = {}
    if tool := manifest.get("packageManager"):
        name, spec = split_name(tool)
        version, _, digest = spec.partition("+")
        requirements.append(requirement(f"packageManager: {name}", version))
        entries[name] = Package(
            name, version, hashes=frozenset([digest.replace(".", ":")]) if digest else None
        )
    inventory = Inventory(requirements, settings, entries)
    inventory.workspaces = patterns or ()
    inventory.provides = str(manifest.get("name")), str(manifest.get("version"))
    inventory.rest = without(manifest, (*GROUPS, "version"))
    return inventory


def read_settings(text: str) -> Inventory:
    table = load_yaml(text)
    settings = tool_settings(without(table, _VERSION_TABLES)) | _wide_workspaces(table.get("packages"))
    return Inventory(_pinned_by_settings(table), settings)


def _wide_workspaces(patterns: list[str] | None) -> dict[str, Setting]:
    """A workspace's install scripts run. These patterns can take in a fixture, or shut one out."""
    settings = {}
    for pattern in patterns or ():
        manifest = f"{pattern.lstrip('!./')}/package.json"
        if "**" in pattern or pattern[0] == "*" or is_near_tests(manifest) or is_vendored(manifest):
            excludes = pattern.startswith("!")
            settings[f"workspaces: {pattern}"] = Setting(SCRIPT, removable=not excludes)
    return settings


def declared(manifest: Mapping[str, Any], owner: str = "") -> Iterator[Requirement]:
    for group in GROUPS:
        for name, spec in dig(manifest, group).items():
            yield requirement(name, spec, f"{bounded(owner)} {group}".strip())


def requirement(name: str, spec: str, scope: str = "") -> Requirement:
    """Tell a range of versions from an alias, a URL, a path or a repository."""
    source, versions = "", spec
    if spec.startswith("npm:"):
        # To npm even "npm:1.2.3" names a package. Only what no name starts with makes it Yarn's plain range.
        real, versions = ("", spec[4:]) if spec[4:5] in "*^<>=" else split_name(spec[4:])
        source = f"npm:{real}" if real and real != name else ""
    elif spec.startswith("workspace:"):
        source, versions = "workspace:", spec.removeprefix("workspace:").lstrip("^~") or "*"
    if not _RANGE.fullmatch(versions):
        source, versions = spec, ""
    return Requirement(name, versions, source, scope, pinned=spec)


def split_name(text: str) -> tuple[str, str]:
    """ "name@rest", where the name may start with the "@" of a scope."""
    name, _, rest = text[1:].partition("@")
    return text[:1] + name, rest


def overrides(table: Mapping[str, Any], parents: str = "") -> Iterator[Requirement]:
    """A forced version is the project's own choice, so it is judged as a direct dependency."""
    for selector, spec in table.items():
        if isinstance(spec, dict):
            yield from overrides(spec, bounded(f"{parents}{selector}>"))
        else:
            yield requirement(f"overrides: {parents}{selector}", spec)


def catalogs(settings: Mapping[str, Any]) -> Iterator[Requirement]:
    for catalog, table in (("default", dig(settings, "catalog")), *dig(settings, "catalogs").items()):
        for name, spec in table.items():
            yield requirement(name, spec, f"catalog {bounded(catalog)}")


def _pinned_by_settings(settings: Mapping[str, Any]) -> Iterator[Requirement]:
    yield from overrides(dig(settings, "overrides"))
    yield from catalogs(settings)


def tool_settings(table: Mapping[str, Any]) -> dict[str, Setting]:
    settings = {}
    for key, value in table.items():
        plain = key.lower().replace("-", "").replace("_", "")
        if key in _ALLOW_LISTS:
            allowed = value if isinstance(value, dict) else dict.fromkeys(value, True)
            for name, answer in allowed.items():
                on = answer not in (False, "false")
                settings[f"allowScripts: {'' if on else '!'}{name}"] = Setting(SCRIPT, removable=on)
            if key != "allowScripts":
                # Without the list, some versions run every script.
                settings[key] = Setting(SCRIPT)
        elif key == "patchedDependencies":
            settings |= {f"{key}: {name}": Setting(SOURCE, patch, True) for name, patch in value.items()}
        elif plain not in _HARMLESS_SETTINGS:
            settings[key] = Setting(SCRIPT if _SCRIPT_WORDS.search(plain) else SOURCE, value)
    return settings


def _install_scripts(scripts: Mapping[str, Any]) -> dict[str, Setting]:
    """The scripts that an install runs, and those that they name in turn."""
    reached = [name for name in _INSTALL_SCRIPTS if name in scripts]
    unreached = without(scripts, reached)
    stems: set[str] = set()
    for name in reached:
        if re.search(r"\b(?:p?npm|yarn|bun|run-[sp]|concurrently|turbo|node --run)\b", scripts[name]):
            for word in re.findall(r"(?:npm:)?([\w:.*/@-]+)", scripts[name]):
                called, (stem, wildcard, _) = [word], word.partition("*")
                if wildcard and stem not in stems:
                    stems.add(stem)
                    if len(stems) > _MAX_WILDCARDS:
                        raise Unreadable(TOO_LARGE)
                    called = [other for other in unreached if other.startswith(stem)]
                for hook in (when + other for other in called for when in ("pre", "", "post")):
                    if unreached.pop(hook, None) is not None:
                        reached.append(hook)
    return {f"scripts: {name}": Setting(SCRIPT, scripts[name], removable=True) for name in reached}


def tarball_source(url: str, name: str, real: str, version: str) -> str:
    """The registry, if the URL is where a registry keeps just this package and version; else the whole URL.

    `real` is the package's published name, which differs from `name` under an alias.
    """
    if not _PLAIN.fullmatch(f"{real}@{version}"):
        return f"{url} {real}@{version}".lstrip()
    path = url.replace("%2f", "/").replace("%2F", "/").replace("%40", "@")
    endings = (f"/{real}/-/{real.rpartition('/')[2]}-{version}.tgz", f"/{real}/-/{real}-{version}.tgz")
    registry = next((path.removesuffix(ending) for ending in endings if path.endswith(ending)), None)
    if registry is None:
        # GitHub Packages ends the address with a digest.
        start, found, digest = path.rpartition(f"/download/{real}/{version}/")
        registry = start if found and digest.isalnum() else _other_layout(path, real, version) or url
    return registry if real == name else f"npm:{real} {registry}".rstrip()


def _other_layout(path: str, real: str, version: str) -> str | None:
    """An address that has the name as a folder, with or without its "@", and ends in the version."""
    found = re.fullmatch(rf"(\w+://[^/]+/[^?#\\%]*-){re.escape(version)}(\.tgz)?", path)
    if not found or "/../" in path or f"/{real.lstrip('@')}/" not in found[1].replace("/@", "/"):
        return None
    # The layout stays in, so a package cannot change to it, and a newcomer needs another that has it.
    name = re.compile(
        rf"(?<=[/@])(?:{re.escape(real.lstrip('@'))}|{re.escape(real.rpartition('/')[2])})(?=/|-$)"
    )
    host = len("/".join(path.split("/")[:3]))
    return path[:host] + name.sub("NAME", found[1][host:]) + "VERSION"


def sources_of_needs(needs: Mapping[str, str]) -> set[str]:
    """An installer fetches whatever a dependency's range names when the locked copy does not meet it."""
    elsewhere = (requirement(*need) for need in needs.items())
    return {f"{wanted.name}@{wanted.source}" for wanted in elsewhere if wanted.source}


def integrity(text: str) -> frozenset[str]:
    """The hashes of a subresource integrity string that an installer would check."""
    found = [part.partition("-")[::2] for part in text.split()]
    if any(kind not in _ALGORITHMS or not digest for kind, digest in found):
        raise Unreadable
    strongest = max((kind for kind, _ in found), key=_ALGORITHMS.index, default=None)
    return frozenset(f"{kind}:{digest}" for kind, digest in found if kind == strongest)

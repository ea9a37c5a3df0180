"""composer.json and composer.lock."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from prjudge.dependencies.documents import described, dig, load_json, settings_of, without
from prjudge.dependencies.ids import NOTED, SCRIPT, SOURCE, UNORDERED, UNREADABLE
from prjudge.dependencies.inventory import Inventory, ManifestLock, Package, Requirement, Setting, Unreadable

_MANIFEST = {"repositories": SOURCE, "replace": SOURCE, "provide": SOURCE, "minimum-stability": UNORDERED}
_HARMLESS_CONFIG = (
    *("sort-packages", "optimize-autoloader", "classmap-authoritative", "apcu-autoloader", "platform"),
    *("platform-check", "process-timeout", "preferred-install", "autoloader-suffix", "bump-after-update"),
)
_FRAME = {
    **dict.fromkeys(("minimum-stability", "stability-flags", "prefer-stable", "prefer-lowest"), NOTED),
    **dict.fromkeys(("platform", "platform-dev", "platform-overrides", "plugin-api-version"), NOTED),
    "aliases": SOURCE,
}
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_AFTER_VERSION = r"$|/|(?:-zip)?(?:-[0-9a-f]{6})?\.(?:zip|tar|tgz|phar)"
_EVENT = re.compile(r"(pre|post)-|init$|command$")


def read_manifest(text: str) -> Inventory:
    manifest = load_json(text)
    requirements = [
        Requirement(name.lower(), versions, scope=group)
        for group in ("require", "require-dev")
        for name, versions in dig(manifest, group).items()
        # PHP itself and its extensions have no vendor, and are not installed.
        if "/" in name
    ]
    config = without(dig(manifest, "config"), _HARMLESS_CONFIG)
    patching = {key: SOURCE for key in dig(manifest, "extra") if "patch" in key or key == "merge-plugin"}
    settings = {
        **settings_of(manifest, _MANIFEST),
        **settings_of(config, {"allow-plugins": SCRIPT}, SOURCE, "config."),
        **settings_of(dig(manifest, "extra"), patching, prefix="extra."),
    }
    scripts = dict(dig(manifest, "scripts"))
    reached = [name for name in scripts if _EVENT.match(name)]
    for name in reached:
        if name in scripts:
            commands = scripts.pop(name)
            settings[f"scripts: {name}"] = Setting(SCRIPT, commands, removable=True)
            reached += re.findall(r"(?:@|composer (?:run(?:-script)? )?)([\w:.-]+)", repr(commands))
    inventory = Inventory(requirements, settings)
    inventory.provides = str(manifest.get("name")).lower(), str(manifest.get("version"))
    inventory.rest = without(manifest, ("require", "require-dev", "version"))
    return inventory


class ComposerLock(ManifestLock):
    known_fields = (
        *("description", "homepage", "keywords", "license", "authors", "support", "funding", "time"),
        *("require-dev", "conflict", "abandoned", "autoload-dev", "default-branch", "archive", "scripts"),
        *("scripts-descriptions", "suggest", "type", "autoload", "bin", "extra", "provide", "replace"),
        *("include-path", "target-dir"),
    )

    def __init__(self, text: str) -> None:
        document = load_json(text)
        listed = [*dig(document, "packages"), *dig(document, "packages-dev")]
        entries = {entry["name"].lower(): entry for entry in listed}
        if len(entries) != len(listed) or any(" " in name for name in entries):
            raise Unreadable
        frame = without(document, ("packages", "packages-dev", "_readme", "content-hash", "hash"))
        # PHP writes an empty table as [] or {}, by version.
        frame = {key: value for key, value in frame.items() if value or key not in _FRAME}
        super().__init__((), settings_of(frame, _FRAME, UNREADABLE), entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        entry = self.entries[key]
        version = entry["version"]
        places = [place for place in (entry.get("source"), entry.get("dist")) if place]
        sources = {_address(place, version) for place in places}
        # Each package lives in a repository of its own, so a newcomer shares only the host.
        hosts = {"/".join(source.split("/")[:3]) for source in sources}
        extras = {described(without(place, ("url", "type", "reference", "shasum"))) for place in places}
        extras.add(entry.get("notification-url", ""))
        if len({place.get("reference") for place in places}) > 1:
            extras.add("dist.reference != source.reference")
        extras.discard("")
        # The commit is the only hash that most packages have.
        digests = (place.get(key) or "" for place in places for key in ("reference", "shasum"))
        hashes = frozenset(f"sha1:{digest}" for digest in digests if _COMMIT.fullmatch(digest))
        fields = without(entry, ("name", "version", "source", "dist", "notification-url", "require"))
        if fields.get("type") == "library":
            del fields["type"]
        yield Package(
            key,
            version,
            frozenset(sources | extras),
            hashes if places else None,
            entry.get("type") in ("composer-plugin", "composer-installer"),
            {name.lower(): versions for name, versions in dig(entry, "require").items()},
            fields,
            hosts=frozenset(hosts | extras),
        )


def _address(place: Mapping[str, Any], version: str) -> str:
    """A repository's or an archive's URL, without the commit or the version that the entry states."""
    url: str = place["url"]
    if _COMMIT.fullmatch(commit := place.get("reference") or ""):
        url = url.replace(commit, "COMMIT")
    *host, path = url.split("/", 3)
    if number := re.fullmatch(r"v?(\d[\w.-]{0,64})", version):
        path = re.sub(
            rf"(?<![^/.-])(?<!\d\.)v?{re.escape(number[1])}(?:\.0)?(?={_AFTER_VERSION})", "VERSION", path
        )
    if "VERSION" in path or "COMMIT" in path:
        # Private registries end an archive's name with a digest.
        path = re.sub(r"(?:-[0-9a-f]{6}|/r?[0-9a-f]{32,64})(?=\.(?:zip|tar)$)", "", path)
    return "/".join((*host, path))

"""NuGet's lock file, its older packages.config, and the lists of .NET tools and SDKs."""

import re
from collections.abc import Iterator

from prjudge.dependencies.documents import dig, load_json, load_jsonc, load_xml, settings_of, without
from prjudge.dependencies.ids import NOTED, SOURCE, UNREADABLE
from prjudge.dependencies.inventory import (
    UNKNOWN_FORMAT,
    Inventory,
    Package,
    Requirement,
    Unreadable,
    bounded,
)


def read_tools(text: str) -> Inventory:
    tools = dig(load_json(text), "tools")
    return Inventory(Requirement(name.lower(), tool["version"]) for name, tool in tools.items())


def read_global(text: str) -> Inventory:
    """global.json. The name is common, so one that says nothing of SDKs is left alone."""
    if not re.search(r'(?i)"(?:msbuild-sdks|sdk)"\s*:\s*[{/]|\\u00[2-7]', text):
        return Inventory()
    document = {key.lower(): value for key, value in load_jsonc(text).items()}
    sdks = (Requirement(name.lower(), version) for name, version in dig(document, "msbuild-sdks").items())
    return Inventory(sdks, settings_of(dig(document, "sdk"), {"paths": SOURCE}, prefix="sdk."))


def read_packages_config(text: str) -> Inventory:
    packages = load_xml(text).iter("package")
    return Inventory(Requirement(one.attrib["id"].lower(), one.attrib["version"]) for one in packages)


class NuGetLock(Inventory):
    """It has an entry for each package and target framework, and records no source."""

    known_fields = ("type", "requested")

    def __init__(self, text: str) -> None:
        document = load_json(text)
        if document["version"] not in (1, 2, 3):
            raise Unreadable(UNKNOWN_FORMAT)
        entries, requirements = {}, []
        for target, packages in document.pop("dependencies").items():
            for name, entry in packages.items():
                key = f"{name.lower()} {bounded(target)}"
                if key in entries or " " in name:
                    raise Unreadable
                entries[key] = entry
                if entry["type"] == "Direct":
                    requirements.append(Requirement(name.lower(), scope=target, pinned=entry["resolved"]))
        super().__init__(requirements, settings_of(document, {"version": NOTED}, UNREADABLE), entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        entry, name = self.entries[key], self.name_of(key)
        fields = without(entry, ("resolved", "contentHash", "dependencies"))
        if entry["type"] == "Project":
            yield Package(name, "", fields=without(entry, ["dependencies"]))
            return
        hashes = frozenset([f"sha512:{entry['contentHash']}"] if entry.get("contentHash") else [])
        needs = {other.lower(): versions for other, versions in dig(entry, "dependencies").items()}
        yield Package(name, entry["resolved"], hashes=hashes, needs=needs, fields=fields)

"""Gemfile.lock."""

import re
from collections import defaultdict

from prjudge.gates.dependencies.inventory import (
    NOTED,
    UNREADABLE,
    Inventory,
    Package,
    Requirement,
    Setting,
    Unreadable,
    bounded,
)

_SOURCES = ("GEM", "GIT", "PATH")
_GEM = re.compile(r"( *+)([^\s(!]++)(?: \(([^()]*+)\))?(!)?(?: (\w++=\S++))?")
_LAYOUT = "it is not laid out as Bundler writes it"


def read(text: str) -> Inventory:
    packages: list[Package] = []
    requirements: list[Requirement] = []
    checksums: dict[tuple[str, str], set[str]] = defaultdict(set)
    others: dict[str, list[str]] = defaultdict(list)
    for section in filter(None, map(str.strip, re.split(r"\n(?=\S)", text))):
        title, *lines = filter(None, map(str.rstrip, section.split("\n")))
        if title in _SOURCES:
            packages += _specs(title, lines)
        elif title in ("DEPENDENCIES", "CHECKSUMS"):
            for gem in map(_gem, lines):
                if title == "DEPENDENCIES":
                    requirements.append(
                        Requirement(gem[2], gem[3] or "", "a source of its own" * bool(gem[4]))
                    )
                else:
                    checksums[gem[2], gem[3]].update(
                        filter(None, (gem[5] or "").replace("=", ":").split(","))
                    )
        else:
            others[title] += map(str.strip, lines)
    if versions := others.pop("BUNDLED WITH", None):
        # Bundler installs this version of itself.
        requirements += (Requirement("the package manager bundler", version) for version in versions)
        packages += (Package("bundler", version) for version in versions if ("bundler", version) in checksums)
    entries = {}
    for package in packages:
        full = "-".join(filter(None, (package.version, package.build)))
        found = frozenset(checksums.get((package.name, full), ()))
        expected = any(source.startswith("GEM") for source in package.sources)
        key = f"{package.name} {full} {sorted(package.sources)}"
        if key in entries:
            raise Unreadable("it lists a gem twice")
        entries[key] = package._replace(hashes=found if found or expected else None)
    settings = {
        f"the section {title}": Setting(
            NOTED if title in ("PLATFORMS", "RUBY VERSION") else UNREADABLE, lines
        )
        for title, lines in others.items()
    }
    return Inventory(requirements, settings, entries)


def _gem(line: str) -> re.Match[str]:
    if not (found := _GEM.fullmatch(line)):
        raise Unreadable(_LAYOUT)
    return found


def _specs(title: str, lines: list[str]) -> list[Package]:
    start = lines.index("  specs:")
    options = (line.strip().removeprefix("remote: ") for line in lines[:start])
    sources = frozenset([bounded(" ".join((title, *options)))])
    packages = []
    needs: dict[str, str] = {}
    for gem in map(_gem, lines[start + 1 :]):
        if len(gem[1]) == 4:
            needs = {}
            version, _, platform = gem[3].partition("-")
            packages.append(Package(gem[2], version, sources, needs=needs, build=platform))
        elif len(gem[1]) == 6 and packages:
            needs[gem[2]] = gem[3] or ""
        else:
            raise Unreadable(_LAYOUT)
    return packages

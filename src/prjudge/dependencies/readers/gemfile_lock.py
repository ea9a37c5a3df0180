"""Gemfile.lock."""

import re
from collections import defaultdict
from collections.abc import Iterator

from prjudge.dependencies.documents import settings_of
from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import Inventory, Package, Requirement, Unreadable, bounded

_SOURCES = ("GEM", "GIT", "PATH")
_GEM = re.compile(r"( *+)([^\s(!]++)(?: \(([^()]*+)\))?(!)?(?: (\w++=\S++))?")


def read(text: str) -> Inventory:
    sections: dict[str, list[str]] = defaultdict(list)
    for section in filter(None, map(str.strip, re.split(r"\n(?=\S)", text))):
        title, _, body = section.partition("\n")
        sections[title.rstrip()].append(body)
    specs = [(title, body) for title in _SOURCES for body in sections.pop(title, ())]
    others = {
        title: [line for body in bodies for line in map(str.strip, body.split("\n")) if line]
        for title, bodies in sections.items()
    }
    requirements = [
        Requirement(gem[2], gem[3] or "", "GIT/PATH/source" if gem[4] else "")
        for gem in map(_gem, others.pop("DEPENDENCIES", ()))
    ]
    listed = others.pop("CHECKSUMS", ())
    checksums = {line[: line.find(")") + 1]: line for line in listed}
    if len(checksums) != len(listed):
        raise Unreadable
    # An entry's key is "name (version)", and its value the source, the gem's lines and its checksum's line.
    entries: dict[str, str] = {}
    for title, body in specs:
        options, gems = body.split("  specs:")
        source = bounded(" ".join((title, *options.replace("remote: ", "").split())))
        stray, *blocks = re.split(r"\n    (?=\S)", gems)
        for block in blocks:
            key = block.partition("\n")[0].rstrip()
            if key in entries or stray.strip():
                raise Unreadable
            entries[key] = f"{source}\n{checksums.get(key, key)}\n{block.rstrip()}"
    for version in others.pop("BUNDLED WITH", ()):
        # Bundler installs this version of itself.
        requirements.append(Requirement("BUNDLED WITH bundler", version))
        key = f"bundler ({version})"
        entries.setdefault(key, f"BUNDLED WITH\n{checksums.get(key, key)}\n{key}")
    settings = settings_of(others, {"PLATFORMS": NOTED, "RUBY VERSION": NOTED}, UNREADABLE)
    return _GemLock(requirements, settings, entries)


def _gem(line: str) -> re.Match[str]:
    if not (found := _GEM.fullmatch(line.rstrip())):
        raise Unreadable
    return found


class _GemLock(Inventory):
    def read_entry(self, key: str) -> Iterator[Package]:
        source, *lines = self.entries[key].split("\n")
        checksum, gem, *needs = map(_gem, filter(str.strip, lines))
        if any(len(need[1]) != 6 for need in needs):
            raise Unreadable
        version, _, platform = gem[3].partition("-")
        hashes = frozenset(filter(None, (checksum[5] or "").replace("=", ":").split(",")))
        yield Package(
            gem[2],
            version,
            frozenset([source]),
            hashes if hashes or source.startswith("GEM") else None,
            needs={need[2]: need[3] or "" for need in needs},
            build=platform,
        )

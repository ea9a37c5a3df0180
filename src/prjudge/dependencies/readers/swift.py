"""Package.resolved, versions 1 to 3, and Podfile.lock."""

import re
from collections import defaultdict
from collections.abc import Iterator

from prjudge.dependencies.documents import described, dig, keyed, load_json, load_yaml, settings_of, without
from prjudge.dependencies.ids import NOTED, UNREADABLE
from prjudge.dependencies.inventory import (
    UNKNOWN_FORMAT,
    Inventory,
    ManifestLock,
    Package,
    Requirement,
    Unreadable,
)

_POD = re.compile(r"([^\s/]++)(/\S*+)?(?: \((.*)\))?")


def identity(url: str) -> str:
    """SwiftPM knows a package by the last part of its address."""
    return repository(url).rpartition("/")[2]


def repository(url: str) -> str:
    return url.lower().rstrip("/").removesuffix(".git")


class Resolved(ManifestLock):
    known_fields = ("kind", "package", "identity")
    has_graph = False

    def __init__(self, text: str) -> None:
        document = load_json(text)
        if document["version"] not in (1, 2, 3):
            raise Unreadable(UNKNOWN_FORMAT)
        pins = document.pop("object")["pins"] if document["version"] == 1 else document.pop("pins")
        for pin in pins:
            pin["location"] = pin.pop("repositoryURL" if document["version"] == 1 else "location")
        entries = keyed((identity(pin["location"] or pin["identity"]), pin) for pin in pins)
        frame = settings_of(document, {"version": NOTED, "originHash": NOTED}, UNREADABLE)
        super().__init__((), frame, entries)

    def read_entry(self, key: str) -> Iterator[Package]:
        pin, name = self.entries[key], self.name_of(key)
        state = {field: value for field, value in pin["state"].items() if value is not None}
        source = repository(pin["location"] or pin["identity"])
        # Each package lives in a repository of its own, so a newcomer shares only the host.
        host = "/".join(source.split("/")[:3]) if "://" in source else source.rpartition("/")[0]
        # With no version or branch, only the commit says where the code is from, and it may be a fork's.
        extras = {
            described(state if list(state) == ["revision"] else without(state, ("version", "revision")))
        }
        # An identity that is not its address's would stand in for another package.
        extras.add(pin["identity"] if pin.get("identity", name).lower() != name else "")
        extras.discard("")
        hashes = frozenset([f"sha1:{state['revision']}"] if "revision" in state else [])
        yield Package(
            name,
            state.get("version", ""),
            frozenset({source, *extras}),
            hashes if pin["location"] else None,
            fields=without(pin, ("location", "state")),
            hosts=frozenset({host, *extras}),
        )


def read_pods(text: str) -> Inventory:
    """A pod's subspecs share its version, source and checksum, so they make one package."""
    document = load_yaml(text)
    needs: dict[tuple[str, str], dict[str, str]] = {}
    for item in document.pop("PODS", None) or ():
        ((spec, others),) = item.items() if isinstance(item, dict) else [(item, ())]
        name, _, version = _pod(spec)
        needs.setdefault((name, version), {}).update(pod[::2] for pod in map(_pod, others) if pod[0] != name)
    sources = defaultdict(set)
    for repo, names in (document.pop("SPEC REPOS", None) or {}).items():
        for name in names:
            sources[name].add(repo)
    external, checksums = dig(document, "EXTERNAL SOURCES"), dig(document, "SPEC CHECKSUMS")
    for name, options in (*external.items(), *dig(document, "CHECKOUT OPTIONS").items()):
        sources[name].add(described(options))
    packages = []
    for (name, version), others in needs.items():
        hashes = frozenset([f"sha1:{checksums[name]}"] if name in checksums else [])
        # The checksum of a pod in a folder follows that folder's files.
        is_local = ":path" in dig(external, name)
        packages.append(
            (
                name,
                Package(
                    name,
                    version,
                    frozenset(sources[name] or [""]),
                    None if is_local else hashes,
                    needs=others,
                ),
            )
        )
    asked = map(_pod, document.pop("DEPENDENCIES", None) or ())
    requirements = [Requirement(name) for name, _, _ in asked]
    frame = without(document, ("EXTERNAL SOURCES", "CHECKOUT OPTIONS", "SPEC CHECKSUMS"))
    settings = settings_of(frame, {"PODFILE CHECKSUM": NOTED, "COCOAPODS": NOTED}, UNREADABLE)
    return Inventory(requirements, settings, keyed(packages))


def _pod(spec: str) -> tuple[str, str, str]:
    if not (found := _POD.fullmatch(spec)):
        raise Unreadable
    return found[1], found[2] or "", found[3] or ""

"""Every package version that a change brings in, for the checks on age and advisories."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from urllib.parse import urlsplit

from prjudge.change import Change
from prjudge.dependencies import Arrival, versions
from prjudge.dependencies.inventory import IN_REPOSITORY, VARIABLE, Package, Requirement, registry_name
from prjudge.dependencies.project import Project
from prjudge.dependencies.quoting import redacted
from prjudge.dependencies.reading import Reading, readable_files

_PURL_TYPES = {
    **{name: name for name in ("npm", "cargo", "composer", "maven", "nuget", "pub", "swift", "cocoapods")},
    "python": "pypi",
    "go": "golang",
    "ruby": "gem",
}
# Public sources that purl2url does not know, since they are kept in git.
_ALSO_PUBLIC = {
    "cargo": r"https://github\.com/rust-lang/[\w.]+-index",
    "cocoapods": r"trunk|(?i:https://github\.com/cocoapods/specs)(?:\.git)?",
    "swift": r"https://(?:github\.com|gitlab\.com)/.*",
}
_PLAIN_NAME = re.compile(r"@?\w[\w.~:/+-]*")


def arrivals_in(change: Change) -> list[Arrival]:
    readings = [reading for reading in readable_files(change) if reading.file.new]
    projects = {reading.format.ecosystem: Project(change, reading.format.ecosystem) for reading in readings}
    locked = [one for reading in readings for one in _locked(reading, projects[reading.format.ecosystem])]
    exact = {(one.ecosystem, one.name) for one in locked}
    asked = [
        one for reading in readings for one in _asked(reading, projects[reading.format.ecosystem], exact)
    ]
    found: dict[tuple[str, str, str], Arrival] = {}
    for one in (*locked, *asked):
        key = one.ecosystem, one.name, one.version
        first = found.get(key, one)
        found[key] = first._replace(
            replaces=tuple(sorted({*first.replaces, *one.replaces})),
            direct=first.direct or one.direct,
            public=first.public and one.public,
        )
    return list(found.values())


def _locked(reading: Reading, project: Project) -> Iterator[Arrival]:
    file, format, difference = reading
    # A manifest's own entry only holds the hash of one of its requirements.
    for move in difference.moves if format.kind in ("lock", "list") else ():
        before = [package for package in move.before if _has_code(package)]
        had = {package.version for package in before}
        for package in filter(_has_code, move.after):
            if package.version in had or (format.kind == "list" and not package.hashes):
                continue
            # A source such as "b@file:../b" is that of one of its dependencies.
            sources = [
                one for one in package.sources if not one.startswith(tuple(f"{n}@" for n in package.needs))
            ]
            if any(IN_REPOSITORY.search(source) for source in sources):
                continue
            name = registry_name(package.name, next((one for one in sources if one.startswith("npm:")), ""))
            hashes = " ".join(
                sorted(h for one in move.after if one.version == package.version for h in one.hashes or ())
            )
            arrival = _arrival(file.path, project, name, package.version, had, sources)
            pin = hashlib.sha256(hashes.encode()).hexdigest()[:16] if hashes else ""
            yield arrival._replace(direct=package.version in move.direct_after, pin=pin)


def _has_code(package: Package) -> bool:
    # Go also keeps the hash of the go.mod of versions that it only considered.
    return bool(package.version) and package.build != "/go.mod"


def _asked(reading: Reading, project: Project, locked: set[tuple[str, str]]) -> Iterator[Arrival]:
    """A range's lower bound stands in where no lock file says what is installed."""
    file, format, difference = reading
    if format.kind == "lock":
        return
    had: dict[str, set[str]] = {}
    for old in difference.old.requirements:
        had.setdefault(old.name, set()).add(_floor(old, format.ecosystem))
    for wanted in difference.new.requirements:
        version, before = _floor(wanted, format.ecosystem), had.get(wanted.name, set())
        is_variable = wanted.name.startswith(VARIABLE)
        if not version or version in before:
            continue
        if is_variable and not wanted.direct and wanted.name not in project.used_properties:
            continue
        if IN_REPOSITORY.search(wanted.source) or project.is_own(wanted, file.path):
            continue
        # With none of its packages in sight, a property stands for them.
        users = project.users_of_properties.get(wanted.name) if is_variable else None
        for name in sorted(users or [registry_name(wanted.name, wanted.source)]):
            arrival = _arrival(file.path, project, name, version, before - {""}, [wanted.source])
            is_exact = wanted.versions.strip("=[] ") == version and format.ecosystem not in ("cargo", "nuget")
            if is_exact or (arrival.ecosystem, arrival.name) not in locked:
                yield arrival._replace(direct=wanted.direct or is_variable)


def _floor(wanted: Requirement, ecosystem: str) -> str:
    version = versions.floor(wanted.versions)
    if ecosystem in ("npm", "cargo") and re.fullmatch(r"\d+(?:\.\d+)?", version):
        return ".".join((*version.split("."), "0", "0")[:3])
    return version


def _arrival(
    path: str, project: Project, name: str, version: str, had: Iterable[str], sources: list[str]
) -> Arrival:
    kind = _PURL_TYPES.get(project.ecosystem, "generic")
    places = {
        re.sub(r"^(?:npm:\S+ ?|GEM |registry\+|sparse\+)", "", one).partition(" -> ")[0] for one in sources
    } - {""}
    if kind == "swift" and len(places) == 1:
        name = re.sub(r"^\w+://|^[^@/]*@", "", re.sub(r"(?<=//)[^/]*@", "", min(places))).replace(":", "/")
    elif kind == "composer":
        # Packagist has no downloads of its own. A package that it lists reports installs to it.
        places = {place for place in places if _is_public(place, kind)} or places
    # In npm's lock files, the public address stands for whichever registry is set.
    if not places or kind == "npm":
        places |= project.registries(path, name)
    public = (
        kind != "generic"
        and bool(_PLAIN_NAME.fullmatch(name))
        and all(_is_public(one, kind) for one in places)
    )
    return Arrival(
        path, kind, redacted(name) if "//" in name else name, version, tuple(sorted(had)), False, public, ""
    )


def _is_public(source: str, kind: str) -> bool:
    if re.fullmatch(_ALSO_PUBLIC.get(kind, "(?!)"), source.rstrip("/")):
        return True
    is_address = re.fullmatch(r"https?://[\w.-]+(?:/\S*)?", source)
    if not is_address:
        return False
    host = urlsplit(source).hostname
    return f".{host}".endswith(_public_domains(kind)) or (kind == "npm" and host in _npm_mirrors())


@cache
def _npm_mirrors() -> set[str]:
    """Such as Yarn's. Only the hosts that url2purl names whole, since its wildcards match anyone's."""
    from packageurl.contrib.url2purl import purl_router

    routes = (pattern for pattern, rule in purl_router if rule.endpoint.__name__ == "build_npm_purl")
    return {found[1] for pattern in routes if (found := re.fullmatch(r"https\?://([\w.-]+)/\.\*", pattern))}


@cache
def _public_domains(kind: str) -> tuple[str, ...]:
    from packageurl.contrib.purl2url import get_download_url, get_repo_url

    purl = f"pkg:{kind}/a/b@1" if kind in ("maven", "composer") else f"pkg:{kind}/a@1"
    urls = get_repo_url(purl), get_download_url(purl)  # type: ignore[no-untyped-call]
    hosts = (urlsplit(url).hostname or "" for url in urls if url)
    return tuple("." + ".".join(host.split(".")[-2:]) for host in hosts)

"""The advisories of versions, malware reports among them, from OSV."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from prjudge.forges import ForgeError
from prjudge.forges.http import together
from prjudge.releases.service import MAX_PAGES, Service, Version, batches

# Names go as they are spelled, since a package URL would lose the capitals of some.
_ECOSYSTEMS = {
    "npm": "npm",
    "pypi": "PyPI",
    "golang": "Go",
    "gem": "RubyGems",
    "maven": "Maven",
    "nuget": "NuGet",
    "composer": "Packagist",
    "pub": "Pub",
    "swift": "SwiftURL",
}
_BY_PURL = "cargo"
_MAX_BATCH = 1000
MALWARE_PREFIX = "MAL-"


def advisories(versions: Collection[Version], environ: Mapping[str, str]) -> dict[Version, frozenset[str]]:
    """Their ids, for each version in an ecosystem that OSV covers."""
    asked = sorted(v for v in versions if v.version and v.ecosystem in (*_ECOSYSTEMS, _BY_PURL))
    service = Service("OSV", "PRJUDGE_OSV_URL", "https://api.osv.dev", environ)
    with service.expecting_its_shape():
        results = together(partial(_batch, service), batches(asked, _MAX_BATCH))
    return {version: frozenset(names) for batch in results for version, names in batch.items()}


def _batch(service: Service, versions: Sequence[Version]) -> dict[Version, set[str]]:
    found: dict[Version, set[str]] = {version: set() for version in versions}
    queries = {version: _query(version) for version in versions}
    for _ in range(MAX_PAGES):
        results = service.query("/v1/querybatch", {"queries": list(queries.values())})["results"]
        unfinished = {}
        for (version, query), result in zip(queries.items(), results, strict=True):
            # An empty result means no advisory, so one in a shape that we do not know must not read as empty.
            if result.keys() - {"vulns", "next_page_token"} or not isinstance(result.get("vulns", []), list):
                raise ValueError(result)
            found[version].update(str(vuln["id"]) for vuln in result.get("vulns", []))
            if token := result.get("next_page_token"):
                unfinished[version] = query | {"page_token": token}
        if not unfinished:
            return found
        queries = unfinished
    raise ForgeError(f"OSV sent more than {MAX_PAGES} pages")


def _query(version: Version) -> dict[str, object]:
    if version.ecosystem == _BY_PURL:
        return {"package": {"purl": version.purl()}}
    package = {"name": version.name, "ecosystem": _ECOSYSTEMS[version.ecosystem]}
    return {"package": package, "version": version.version}

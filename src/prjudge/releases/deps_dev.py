"""When versions were published, from deps.dev."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial

from prjudge.forges import ForgeError
from prjudge.forges.http import CONNECTIONS, together
from prjudge.releases.service import MAX_PAGES, Service, Version, batches

_SYSTEMS = {
    "npm": "NPM",
    "pypi": "PYPI",
    "golang": "GO",
    "cargo": "CARGO",
    "gem": "RUBYGEMS",
    "maven": "MAVEN",
    "nuget": "NUGET",
}
_MIN_BATCH, _MAX_BATCH = 100, 5000
# Its time is a commit's, which the committer chooses.
_GO_PSEUDO_VERSION = r"\d{14}-[0-9a-f]{12}"
# An earlier time is a placeholder for none.
_FIRST_YEAR = 1995


def published(versions: Collection[Version], environ: Mapping[str, str]) -> dict[Version, datetime]:
    """Only for those whose time it knows."""
    asked = sorted(
        v for v in versions if v.ecosystem in _SYSTEMS and not re.search(_GO_PSEUDO_VERSION, v.version)
    )
    service = Service("deps.dev", "PRJUDGE_DEPS_URL", "https://api.deps.dev", environ)
    # Pages can only be read one after another, so several small batches at once are quicker than a large one.
    size = min(max(len(asked) // CONNECTIONS + 1, _MIN_BATCH), _MAX_BATCH)
    with service.expecting_its_shape():
        found = together(partial(_batch, service), batches(asked, size))
    return {version: time for batch in found for version, time in batch.items()}


def _batch(service: Service, versions: Sequence[Version]) -> dict[Version, datetime]:
    keys = {
        (_SYSTEMS[v.ecosystem], v.name.lower() if v.ecosystem == "nuget" else v.name, v.version): v
        for v in versions
    }
    fields = ("system", "name", "version")
    requests = [{"versionKey": dict(zip(fields, key, strict=True))} for key in keys]
    times: dict[Version, datetime] = {}
    page: dict[str, str] = {}
    for _ in range(MAX_PAGES):
        reply = service.query("/v3alpha/versionbatch", {"requests": requests, **page})
        for response in reply["responses"]:
            version = keys[tuple(response["request"]["versionKey"][field] for field in fields)]
            if text := (response.get("version") or {}).get("publishedAt"):
                times[version] = datetime.fromisoformat(text).astimezone(UTC)
        if not reply.get("nextPageToken"):
            return {version: time for version, time in times.items() if time.year >= _FIRST_YEAR}
        page = {"pageToken": reply["nextPageToken"]}
    raise ForgeError(f"deps.dev sent more than {MAX_PAGES} pages")

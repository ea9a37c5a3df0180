"""Bring in the repository's other manifests, for the few changes whose dependencies are judged by them."""

from prjudge.change import EXECUTABLE, REGULAR, Change
from prjudge.dependencies import ecosystems_to_survey
from prjudge.dependencies.formats import format_of
from prjudge.filekinds import is_vendored
from prjudge.git.reader import to_text
from prjudge.git.repository import Repository
from prjudge.policy import Policy

# Past this many, the rest count as unreadable, which excuses nothing.
MAX_MANIFESTS = 1000


def with_other_manifests(repository: Repository, change: Change, policy: Policy) -> Change:
    ecosystems = ecosystems_to_survey(change, policy)
    if not ecosystems:
        return change
    known = {*change.paths, *change.companions}
    others = {
        path: entry.id
        for path, entry in (repository.listing(change.head) or {}).items()
        if (format := format_of(path)) and format.ecosystem in ecosystems and format.kind != "lock"
        if entry.mode in (REGULAR, EXECUTABLE) and path not in known and not is_vendored(path)
    }
    contents = repository.blobs_within(list(others.values())[:MAX_MANIFESTS], policy.limits.file_bytes)
    texts = {path: to_text(contents.get(blob)) for path, blob in others.items()}
    return change._replace(companions={**change.companions, **texts})

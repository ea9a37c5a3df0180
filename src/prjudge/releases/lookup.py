"""Where facts about releases can come from."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from prjudge.forges import Forge
    from prjudge.releases.service import Version


class Lookup(NamedTuple):
    """A local change has no forge and no clock, and is not known to be public."""

    environ: Mapping[str, str]
    # Times are seconds since 1970.
    now: float
    public: bool = False
    forge: "Forge | None" = None
    # When a version was first seen on this pull request, by its package URL. For a new one it is `now`.
    first_seen: Callable[[str], float] | None = None
    # Filled with the advisories of each new version that a service was asked about.
    answered: "dict[Version, frozenset[str]] | None" = None

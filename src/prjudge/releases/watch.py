"""Malware is often reported days after a release. So a green bump's versions are asked about again."""

from collections.abc import Mapping
from typing import Any

from prjudge.forges import Forge
from prjudge.releases import osv
from prjudge.releases.service import Version

ACTIONS = "github"
MAX_VERSIONS = 300


def to_watch(answered: Mapping[Version, frozenset[str]]) -> dict[str, Any] | None:
    """For the published record. With too many to list, the change itself must be read again."""
    versions = sorted(map(list, answered)) if len(answered) <= MAX_VERSIONS else None
    return (
        {"versions": versions, "known": sorted(frozenset().union(*answered.values()))} if answered else None
    )


def has_news(watched: Mapping[str, Any], environ: Mapping[str, str], forge: Forge) -> bool:
    """Whether one of the listed versions has an advisory that was not known."""
    versions = [Version(*each) for each in watched["versions"]]
    found = set().union(*osv.advisories(versions, environ).values())
    for ecosystem, name, tag in versions:
        if ecosystem == ACTIONS:
            found.update(advisory.id for advisory in forge.action_advisories(name, tag))
    return not found.issubset(watched["known"])

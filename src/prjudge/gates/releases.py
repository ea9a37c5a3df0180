"""Releases that are malicious, newly vulnerable or young, and Actions that are not what they claim to be."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from prjudge.dependencies import Arrival
from prjudge.syntax.actions import ActionBump
from prjudge.verdict import Bump, Message, Reason

if TYPE_CHECKING:
    from datetime import datetime, timedelta

_MAX_REASONS = 20
_MAX_ADVISORIES = 5


class Release(NamedTuple):
    """What was fetched about a version that a change brings in."""

    arrival: Arrival
    published: "datetime | None" = None
    # When we first saw it on this pull request. Only where no service knows when it was published.
    first_seen: "datetime | None" = None
    advisories: frozenset[str] = frozenset()
    # Those among them that report malware.
    malware: frozenset[str] = frozenset()
    # Those of the versions that it replaces.
    old_advisories: frozenset[str] = frozenset()


def false_pins(bumps: Sequence[ActionBump], tagged: Mapping[ActionBump, str]) -> list[Reason]:
    """`tagged` has the commit of each bump's tag in the Action's own repository, where we could find it."""
    reasons = []
    for bump in bumps:
        commit = tagged.get(bump)
        if commit is None and (bump.commit or not bump.named_by_policy):
            key = "action-tag-unknown"
        elif bump.commit and bump.commit != commit:
            key = "action-tag-differs"
        else:
            continue
        message = Message(key, action=bump.repository, tag=bump.tag, pinned=bump.commit[:12])
        reasons.append(Reason("action-pin", bump.path, message))
    return list(dict.fromkeys(reasons))


def advisories(releases: Sequence[Release]) -> list[Reason]:
    reasons = []
    for release in releases:
        # Malware stops even if the old version was malware too.
        if found := release.malware or release.advisories - release.old_advisories:
            key = "release-malicious" if release.malware else "release-advisory"
            message = Message(key, release=_name(release), ids=tuple(sorted(found)[:_MAX_ADVISORIES]))
            reasons.append(Reason("dependency-advisory", release.arrival.path, message))
    return _cut(reasons)


def too_young(releases: Sequence[Release], now: "datetime", min_age: "timedelta") -> list[Reason]:
    young, undated = [], []
    for release in releases:
        since, path = release.published or release.first_seen, release.arrival.path
        if since is None:
            undated.append(
                Reason("dependency-age-unknown", path, Message("release-undated", release=_name(release)))
            )
        elif now < since + min_age:
            key = "release-young" if release.published else "release-first-seen"
            days = min_age.total_seconds() / 86400
            message = Message(key, release=_name(release), since=f"{since:%Y-%m-%d %H:%M} UTC", days=days)
            young.append(Reason("dependency-young", path, message, until=_iso(since + min_age)))
    # The last to come of age is first, so that a cut list still says how long the wait is.
    young.sort(key=lambda reason: reason.until or "", reverse=True)
    return _cut(undated) + _cut(young)


def direct_bumps(releases: Sequence[Release]) -> tuple[Bump, ...]:
    return tuple(
        Bump(
            name=release.arrival.name,
            old=", ".join(release.arrival.replaces),
            new=release.arrival.version,
            published=_iso(release.published) if release.published else None,
            fixes=tuple(sorted(release.old_advisories - release.advisories)),
        )
        for release in releases
        if release.arrival.direct
    )


def _name(release: Release) -> str:
    return f"{release.arrival.name} {release.arrival.version}"


def _iso(time: "datetime") -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def _cut(reasons: list[Reason]) -> list[Reason]:
    shown, rest = reasons[:_MAX_REASONS], reasons[_MAX_REASONS:]
    if rest:
        shown.append(rest[0]._replace(message=Message("release-more", count=len(rest))))
    return shown

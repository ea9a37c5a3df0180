"""Gather the facts on a change's releases, sending only the names that may be sent, and apply the rules."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from prjudge.dependencies import Arrival
from prjudge.forges import Forge, ForgeError, Tag
from prjudge.forges.http import together
from prjudge.gates.releases import Release, advisories, direct_bumps, false_pins, too_young
from prjudge.policy import Policy
from prjudge.releases import deps_dev, osv
from prjudge.releases.lookup import Lookup
from prjudge.releases.service import Version
from prjudge.syntax.actions import ActionBump
from prjudge.verdict import Bump, Reason


class Outcome(NamedTuple):
    reasons: list[Reason]
    bumps: tuple[Bump, ...] = ()
    # Why deps.dev gave no ages, if it failed.
    failures: tuple[str, ...] = ()


def examine_releases(
    packages: Sequence[Arrival], actions: Sequence[ActionBump], policy: Policy, lookup: Lookup
) -> Outcome:
    settings, forge = policy.dependencies, lookup.forge
    tags = _tags(actions, forge) if forge else {}
    if reasons := false_pins(actions, {bump: tag.commit for bump, tag in tags.items()}):
        return Outcome(reasons)
    may_ask = settings.lookup == "always" or (settings.lookup == "public" and lookup.public)
    asked = [each for each in packages if may_ask and each.public and not settings.trusts(each.name)]
    found, failures = _from_services(asked, lookup.environ)
    # Many steps may use one Action.
    distinct = {(bump.repository, bump.old_tag, bump.tag): bump for bump in actions}.values()
    releases = [found.get(package, Release(package)) for package in packages]
    releases += together(lambda bump: _from_forge(bump, tags.get(bump), forge), distinct)

    waiting = [each for each in releases if settings.min_age_days and not settings.trusts(each.arrival.name)]
    waiting = [_with_our_clock(release, lookup) for release in waiting]
    now, min_age = datetime.fromtimestamp(lookup.now, UTC), timedelta(days=settings.min_age_days)
    # No wait would lift an advisory.
    reasons = advisories(releases) or too_young(waiting, now, min_age)
    return Outcome(reasons, direct_bumps(releases), failures)


def _from_services(
    packages: Sequence[Arrival], environ: Mapping[str, str]
) -> tuple[dict[Arrival, Release], tuple[str, ...]]:
    new = {each: Version(each.ecosystem, each.name, each.version) for each in packages}
    old = {each: [new[each]._replace(version=version) for version in each.replaces] for each in packages}
    with ThreadPoolExecutor(1) as pool:
        ages = pool.submit(deps_dev.published, set(new.values()), environ)
        known = osv.advisories(set(new.values()).union(*old.values()), environ)
    failures: tuple[str, ...] = ()
    try:
        published = ages.result()
    except ForgeError as error:
        # Our own clock stands in, which is never ahead of a release's true age.
        published, failures = {}, (str(error),)
    releases = {}
    for package, version in new.items():
        names = known.get(version, frozenset())
        releases[package] = Release(
            package,
            published.get(version),
            advisories=names,
            malware=frozenset(name for name in names if name.startswith(osv.MALWARE_PREFIX)),
            old_advisories=frozenset(name for each in old[package] for name in known.get(each, ())),
        )
    return releases, failures


def _tags(actions: Sequence[ActionBump], forge: Forge) -> dict[ActionBump, Tag]:
    names = list(dict.fromkeys((bump.repository, bump.tag) for bump in actions))
    found = dict(zip(names, together(lambda name: forge.action_tag(*name), names), strict=True))
    return {bump: tag for bump in actions if (tag := found[bump.repository, bump.tag])}


def _from_forge(bump: ActionBump, tag: Tag | None, forge: Forge | None) -> Release:
    """OSV does not match the versions of Actions, and the forge already knows which ones we use."""
    # A tag that moves starts our clock again.
    pin = tag.commit if tag else ""
    arrival = Arrival(bump.path, "github", bump.repository, bump.tag, (bump.old_tag,), True, False, pin)
    if not forge:
        return Release(arrival)
    old, new = (forge.action_advisories(bump.repository, version) for version in (bump.old_tag, bump.tag))
    return Release(
        arrival,
        tag.immutable_since if tag else None,
        advisories=frozenset(advisory.id for advisory in new),
        malware=frozenset(advisory.id for advisory in new if advisory.malware),
        old_advisories=frozenset(advisory.id for advisory in old),
    )


def _with_our_clock(release: Release, lookup: Lookup) -> Release:
    if release.published or not lookup.first_seen:
        return release
    arrival = release.arrival
    seen = lookup.first_seen(Version(arrival.ecosystem, arrival.name, arrival.version).purl(arrival.pin))
    return release._replace(first_seen=datetime.fromtimestamp(seen, UTC))

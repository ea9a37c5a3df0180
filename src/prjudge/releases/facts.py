"""Gather the facts on a change's releases, sending only the names that may be sent, and apply the rules."""

import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from prjudge.change import Change
from prjudge.dependencies import Arrival
from prjudge.forges import Forge, ForgeError, Tag
from prjudge.forges.http import together
from prjudge.gates.releases import Release, advisories, direct_bumps, false_pins, too_young
from prjudge.releases import deps_dev, osv
from prjudge.releases.lookup import Lookup
from prjudge.releases.service import Version
from prjudge.releases.watch import ACTIONS
from prjudge.subject import Subject
from prjudge.syntax.actions import ActionBump
from prjudge.verdict import Bump, Reason

# Their names have no letter case, so our readers lower them. OSV matches only the published spelling.
_CASELESS = ("nuget", "swift")


class Outcome(NamedTuple):
    reasons: list[Reason]
    bumps: tuple[Bump, ...] = ()
    # Why deps.dev gave no ages, if it failed.
    failures: tuple[str, ...] = ()


def examine_releases(
    packages: Sequence[Arrival], actions: Sequence[ActionBump], subject: Subject, lookup: Lookup
) -> Outcome:
    settings, forge = subject.policy.dependencies, lookup.forge
    tags = _tags(actions, forge) if forge else {}
    if reasons := false_pins(actions, {bump: tag.commit for bump, tag in tags.items()}):
        return Outcome(reasons)
    may_ask = settings.lookup == "always" or (settings.lookup == "public" and lookup.public)
    asked = [each for each in packages if may_ask and each.public and not settings.trusts(each.name)]
    found, failures = _from_services(asked, subject.change, lookup)
    # Many steps may use one Action.
    distinct = {(bump.repository, bump.old_tag, bump.tag): bump for bump in actions}.values()
    releases = [found.get(package, Release(package)) for package in packages]
    of_actions = together(lambda bump: _from_forge(bump, tags.get(bump), forge), distinct)
    releases += of_actions
    if lookup.answered is not None:
        lookup.answered.update({_version(each.arrival): each.advisories for each in of_actions})

    waiting = [each for each in releases if settings.min_age_days and not settings.trusts(each.arrival.name)]
    waiting = [_with_our_clock(release, lookup) for release in waiting]
    now, min_age = datetime.fromtimestamp(lookup.now, UTC), timedelta(days=settings.min_age_days)
    # No wait would lift an advisory.
    reasons = advisories(releases) or too_young(waiting, now, min_age)
    return Outcome(reasons, direct_bumps(releases), failures)


def _from_services(
    packages: Sequence[Arrival], change: Change, lookup: Lookup
) -> tuple[dict[Arrival, Release], tuple[str, ...]]:
    spellings, environ = _spellings(packages, change), lookup.environ

    def spelt(package: Arrival, *versions: str) -> set[Version]:
        names = {package.name, *spellings.get(package.name, ())}
        return {Version(package.ecosystem, name, version) for name in names for version in versions}

    with ThreadPoolExecutor(1) as pool:
        ages = pool.submit(deps_dev.published, set(map(_version, packages)), environ)
        asked = {version for each in packages for version in spelt(each, each.version, *each.replaces)}
        known = osv.advisories(asked, environ)
    if lookup.answered is not None:
        brought = {version for each in packages for version in spelt(each, each.version)}
        lookup.answered.update({version: known[version] for version in brought & known.keys()})
    failures: tuple[str, ...] = ()
    try:
        published = ages.result()
    except ForgeError as error:
        # Our own clock stands in, which is never ahead of a release's true age.
        published, failures = {}, (str(error),)
    releases = {}
    for package in packages:
        new, old = (
            frozenset(name for version in spelt(package, *versions) for name in known.get(version, ()))
            for versions in ([package.version], package.replaces)
        )
        malware = frozenset(name for name in new if name.startswith(osv.MALWARE_PREFIX))
        releases[package] = Release(
            package, published.get(_version(package)), advisories=new, malware=malware, old_advisories=old
        )
    return releases, failures


def _version(arrival: Arrival) -> Version:
    return Version(arrival.ecosystem, arrival.name, arrival.version)


def _spellings(packages: Sequence[Arrival], change: Change) -> dict[str, set[str]]:
    """Each way in which the repository's files write a name that has no letter case."""
    names = {package.name for package in packages if package.ecosystem in _CASELESS}
    found: dict[str, set[str]] = defaultdict(set)
    texts = [*(side.text for file in change.files for side in file.sides), *change.companions.values()]
    for text in texts if names else ():
        for word in re.findall(r"[\w.-]++(?:/[\w.-]++)*+", text or ""):
            if (name := word.removesuffix(".git")).lower() in names:
                found[name.lower()].add(name)
    return found


def _tags(actions: Sequence[ActionBump], forge: Forge) -> dict[ActionBump, Tag]:
    names = list(dict.fromkeys((bump.repository, bump.tag) for bump in actions))
    found = dict(zip(names, together(lambda name: forge.action_tag(*name), names), strict=True))
    return {bump: tag for bump in actions if (tag := found[bump.repository, bump.tag])}


def _from_forge(bump: ActionBump, tag: Tag | None, forge: Forge | None) -> Release:
    """OSV does not match the versions of Actions, and the forge already knows which ones we use."""
    # A tag that moves starts our clock again.
    pin = tag.commit if tag else ""
    arrival = Arrival(bump.path, ACTIONS, bump.repository, bump.tag, (bump.old_tag,), True, False, pin)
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
    seen = lookup.first_seen(_version(release.arrival).purl(release.arrival.pin))
    return release._replace(first_seen=datetime.fromtimestamp(seen, UTC))

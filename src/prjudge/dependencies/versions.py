"""How far a version or a constraint moves, in the notations of every ecosystem that we read."""

import re
from typing import NamedTuple

from prjudge.dependencies.ids import MAJOR, UNORDERED

_MAX_CHARACTERS = 256
# Versions of one series are compatible. Series are numbered in order: 0.N is N, and N.x is _ALL_OF_ZERO + N.
_ALL_OF_ZERO: int = 10**_MAX_CHARACTERS
_UNBOUNDED = 3 * _ALL_OF_ZERO

_CLAUSE = re.compile(
    r"[\s,]*+(?P<operator>===?|~[=>]?|[<>!]=?|[=^]|)\s*+v?"
    r"(?P<numbers>\d++(?:\.\d++)*+)(?P<wildcard>(?:\.[xX*+](?![a-zA-Z]))*+)"
    r"(?P<suffix>(?:[-._a-zA-Z][\w.-]*+)?)(?P<build>\+[\w.-]++)?(?=[\s,]|$)",
    re.ASCII,
)
# Elsewhere, as in semantic versioning, any suffix makes a pre-release.
_RELEASE_SUFFIX = {
    "python": r"[-._]?post\d*",
    "composer": r"[-.]?(p|pl|patch)\.?\d*",
    # Maven's qualifiers also name flavours, such as -jre, so here the pre-releases are the listed ones.
    "maven": r"(?!.*(alpha|beta|snap|milestone|pre|dev|nightly|canary|incubat|"
    r"(?<![a-z])(rc|cr|ea|eap|[abm](?=\d))(?![a-z]))).*",
}
# The parts of a Maven qualifier that only count releases. What remains names a flavour, as jre8 does.
_COUNTER = re.compile(r"^[\d._-]+|(?<![a-z])(?:final|release|ga|(?:sp|[vr])[._-]?\d+)(?![a-z])[\d._-]*")
# "<5.0.0-0" is how a range keeps out every pre-release of 5 too. Any other suffix lets some of 5 in.
_EARLIEST = re.compile(r"[-.]?(?:0|dev0?|a0?)|")


class Span(NamedTuple):
    """What a constraint admits."""

    # The first and last series of each stretch, in order.
    stretches: tuple[tuple[int, int], ...]
    has_floor: bool
    prereleases: frozenset[str]
    # Qualifiers that select another line of builds.
    flavours: frozenset[str]

    @property
    def lowest(self) -> int:
        return self.stretches[0][0]

    @property
    def highest(self) -> int:
        return self.stretches[-1][1]

    def covers(self, other: "Span") -> bool:
        return all(
            any(low <= first and last <= high for low, high in self.stretches)
            for first, last in other.stretches
        )


def objection(old: str, new: str, ecosystem: str) -> tuple[str, str] | None:
    """The rule that this move falls under, and the id of the message that says why, if that is not plain."""
    if old == new:
        return None
    before, after = _span(old, ecosystem), _span(new, ecosystem)
    unordered = UNORDERED, "dependency-no-order"
    # Only Dart puts the builds of one version in order.
    only_build = old.partition("+")[0] == new.partition("+")[0] and ecosystem != "pub"
    if before is None or after is None or only_build:
        return unordered
    if after.prereleases - before.prereleases:
        return UNORDERED, "dependency-prerelease"
    if before.has_floor and after.has_floor:
        if before.lowest != after.lowest:
            return MAJOR, ""
    elif _UNBOUNDED in (before.highest, after.highest):
        return None if before == after and old and new else unordered
    # An installer takes the highest that it may, so a lower ceiling is a downgrade.
    if after.highest < before.highest < _UNBOUNDED:
        return MAJOR, ""
    if not before.covers(after):
        return MAJOR, "dependency-widens"
    return unordered if before.flavours != after.flavours else None


def admits(constraint: str, version: str, ecosystem: str) -> bool:
    """Whether the version lies in a series that the constraint admits."""
    wide, narrow = _span(constraint, ecosystem), _span(version, ecosystem)
    return bool(wide and narrow and wide.covers(narrow) and narrow.prereleases <= wide.prereleases)


def floor(constraint: str) -> str:
    """The exact version, or the one that a range starts at. Of several ranges, the last. Else empty."""
    clauses = _CLAUSE.finditer(_as_clauses(constraint[:_MAX_CHARACTERS].rpartition("|")[2].strip()))
    starts = [one for one in clauses if not one["operator"].startswith(("<", "!"))]
    if not starts:
        return ""
    start = max(starts, key=lambda one: sort_key(one["numbers"]))
    return start[0].lstrip(" ,=~^>").replace(start["wildcard"] or " ", "")


def sort_key(version: str) -> tuple[int, ...]:
    """Orders releases by their leading numbers."""
    found = _CLAUSE.match(version[:_MAX_CHARACTERS])
    return tuple(map(int, found["numbers"].split("."))) if found else ()


def _span(constraint: str, ecosystem: str) -> Span | None:
    # A commit may start with digits.
    if len(constraint) > _MAX_CHARACTERS or re.fullmatch(r"(?=\d*[a-f])[0-9a-f]{7,64}", constraint):
        return None
    spans = []
    for alternative in re.split(r"\|\|?", constraint):
        span = _conjunction(_as_clauses(alternative.strip()), ecosystem)
        if span is None:
            return None
        spans.append(span)
    joined: list[tuple[int, int]] = []
    for first, last in sorted(stretch for span in spans for stretch in span.stretches):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return Span(
        tuple(joined),
        all(span.has_floor for span in spans),
        frozenset().union(*(span.prereleases for span in spans)),
        frozenset().union(*(span.flavours for span in spans)),
    )


def _as_clauses(text: str) -> str:
    """Spell out "*", "1.0 - 2.0" and Maven's "[1.0,2.0)"."""
    if text in ("*", "x", "X"):
        return ""
    if text.startswith(("[", "(", "]")) and text.endswith(("]", ")", "[")):
        low, comma, high = (part.strip() for part in text[1:-1].partition(","))
        below = "<=" if text[-1] == "]" else "<"
        return f"{low and '>=' + low} {high and below + high}".strip() if comma else low
    low, hyphen, high = text.partition(" - ")
    return f">={low} <={high}" if hyphen else text


def _conjunction(text: str, ecosystem: str) -> Span | None:
    floors, ceilings, holes, prereleases, flavours = [], [_UNBOUNDED], [], set(), set()
    position = 0
    while position < len(text):
        clause = _CLAUSE.match(text, position)
        if not clause:
            return None
        position = clause.end()
        operator, suffix = clause["operator"], clause["suffix"].lower()
        numbers = tuple(map(int, clause["numbers"].split(".")))
        first, last = _series(numbers)
        # "1" and "0.3" name whole series, where "1.2" names a part of one.
        whole = len(numbers) == 1 or (len(numbers) == 2 and numbers[0] == 0)
        if operator.startswith("!"):
            if whole and clause["wildcard"]:
                holes.append((first, last))
        elif operator == "<":
            opens_series = not any(numbers[1 if numbers[0] else 2 :]) and not clause["build"]
            ceilings.append(first - 1 if opens_series and _EARLIEST.fullmatch(suffix) else last)
        elif operator == "<=":
            ceilings.append(last)
        elif operator == ">" and whole and ecosystem in ("npm", "cargo"):
            floors.append(last + 1)
        else:
            floors.append(first)
            if _lets_last_number_rise(operator, ecosystem):
                ceilings.append(_series(numbers[:-1] or numbers)[1])
            elif not operator.startswith(">"):
                ceilings.append(last)
        if operator.startswith("!") or operator == "<":
            continue
        if suffix and not re.fullmatch(_RELEASE_SUFFIX.get(ecosystem, ""), suffix):
            prereleases.add(clause["numbers"] + suffix)
        elif ecosystem == "maven":
            flavours.add(_COUNTER.sub("", suffix).strip("._-"))
        elif ecosystem == "python":
            flavours.add(clause["build"] or "")
    stretches = _between(max(floors, default=0), min(ceilings), holes)
    if not stretches:
        return None
    return Span(stretches, bool(floors), frozenset(prereleases), frozenset(flavours - {""}))


def _lets_last_number_rise(operator: str, ecosystem: str) -> bool:
    return (
        operator == "~="
        or (operator, ecosystem) == ("~", "composer")
        or (operator == "~>" and ecosystem != "npm")
    )


def _series(numbers: tuple[int, ...]) -> tuple[int, int]:
    """The first and last series that begin with these numbers."""
    if numbers == (0,):
        return 0, _ALL_OF_ZERO
    series = _ALL_OF_ZERO + numbers[0] if numbers[0] else numbers[1]
    return series, series


def _between(floor: int, ceiling: int, holes: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    stretches = []
    for first, last in sorted(holes):
        stretches.append((floor, min(first - 1, ceiling)))
        floor = max(floor, last + 1)
    return tuple((first, last) for first, last in (*stretches, (floor, ceiling)) if first <= last)

"""How far a version or a constraint moves, in the notations of every ecosystem that we read."""

import math
import re
from typing import NamedTuple

from prjudge.gates.dependencies.ids import MAJOR, UNORDERED

# Versions of one series are compatible: (major, 0) from 1.0 on, and (0, minor) before it.
Series = tuple[float, float]
_UNBOUNDED: Series = (math.inf, 0)
_MAX_CHARACTERS = 256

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


class Span(NamedTuple):
    """What a constraint admits."""

    lowest: Series | None
    highest: Series
    prereleases: frozenset[str]
    # Qualifiers that select another line of builds, without their numbers.
    flavours: frozenset[str]


def objection(old: str, new: str, ecosystem: str) -> tuple[str, str] | None:
    """The rule that this move falls under, and words to add to "goes from old to new"."""
    if old == new:
        return None
    before, after = _span(old, ecosystem), _span(new, ecosystem)
    unordered = UNORDERED, ", which cannot be put in order"
    if before is None or after is None or old.partition("+")[0] == new.partition("+")[0]:
        return unordered
    if after.prereleases - before.prereleases:
        return UNORDERED, ", a pre-release"
    if before.lowest is not None and after.lowest is not None:
        if before.lowest != after.lowest:
            return MAJOR, ""
    elif _UNBOUNDED in (before.highest, after.highest):
        return None if before == after and old and new else unordered
    elif after.highest < before.highest:
        return MAJOR, ""
    if after.highest > before.highest:
        return MAJOR, ", which lets in versions that may break"
    return unordered if before.flavours != after.flavours else None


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
    floors = [span.lowest for span in spans if span.lowest is not None]
    return Span(
        min(floors) if len(floors) == len(spans) else None,
        max(span.highest for span in spans),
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
    floors, ceilings, prereleases, flavours = [], [_UNBOUNDED], set(), set()
    position = 0
    while position < len(text):
        clause = _CLAUSE.match(text, position)
        if not clause:
            return None
        position = clause.end()
        operator, suffix = clause["operator"], clause["suffix"].lower()
        numbers = tuple(map(int, clause["numbers"].split(".")))
        if operator.startswith("!"):
            continue
        if not operator.startswith("<"):
            floors.append(_series(numbers))
        if not operator.startswith(">"):
            loose = operator in ("~=", "~>") or (operator == "~" and ecosystem == "composer")
            ceilings.append(_ceiling(operator, numbers[:-1] if loose and numbers[1:] else numbers))
        if suffix and operator != "<":
            if not re.fullmatch(_RELEASE_SUFFIX.get(ecosystem, ""), suffix):
                prereleases.add(clause["numbers"] + suffix)
            elif ecosystem == "maven":
                flavours.update(set(re.findall("[a-z]+", suffix)) - {"final", "release", "ga", "sp"})
    return Span(max(floors, default=None), min(ceilings), frozenset(prereleases), frozenset(flavours))


def _series(numbers: tuple[int, ...]) -> Series:
    major, minor, *_ = *numbers, 0
    return (major, 0) if major else (0, minor)


def _ceiling(operator: str, numbers: tuple[int, ...]) -> Series:
    """The highest series that one clause admits."""
    major, minor = _series(numbers)
    if operator == "<" and not any(numbers[1 if major else 2 :]):
        return (0, minor - 1) if not major else (0, math.inf) if major == 1 else (major - 1, 0)
    return (0, math.inf) if numbers == (0,) else (major, minor)

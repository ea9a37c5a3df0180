"""What a shared policy states is a floor: a repository's own policy may add to it and tighten it."""

import json
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from prjudge.policy import plain_name
from prjudge.policy.bundled import bundled_file
from prjudge.policy.document import Document, Place, dotted, entry_at

# Given what the floor has and a repository's value, or one item of its list: whether that is no looser.
Holds = Callable[[Any, Any], bool]

_AREAS = ("protected", "critical")


def _anything(floor: Any, value: Any) -> bool:
    return True


def _at_most(floor: float | None, value: float | None) -> bool:
    """null turns a limit off."""
    return floor is None or (value is not None and value <= floor)


def _in_order(*loosest_first: object) -> Holds:
    return lambda floor, value: loosest_first.index(value) >= loosest_first.index(floor)


def _listed(floor: Sequence[str] | None, item: str) -> bool:
    return item in (floor or ())


def _named(floor: Sequence[str] | None, name: str) -> bool:
    return plain_name(name) in map(plain_name, floor or ())


def _covered(floor: Sequence[str], name: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in floor)


def _no_more_reviewers(floor: Sequence[str] | None, name: str) -> bool:
    """With none, any writer may clear a stop. With some, each one more is one more who may."""
    return not floor or _named(floor, name)


def _lookup_holds(floor: str, value: str) -> bool:
    """More look-ups find more, but `never` is a promise that no package's name is sent."""
    return value == floor or (floor, value) == ("public", "always")


def _no_cheaper(floor: float | None, value: float) -> bool:
    return floor is not None and value >= floor


# By key, where * is a name of the team's choice. A test checks that every key of the schema is here.
RULES: Mapping[str, Holds] = {
    **dict.fromkeys(("version", "extends", "unlocked", "language", "examples", "review.inline"), _anything),
    **{f"{kind}.*.{key}": _anything for kind in _AREAS for key in ("words", "folders", "paths")},
    **{f"protected.*.{key}": _anything for key in ("contents", "removed_lines", "added_lines")},
    # The model is told the reason, and goes by it.
    **{f"{kind}.*.reason": operator.eq for kind in _AREAS},
    **{f"{kind}.*.exclude": _listed for kind in _AREAS},
    **{f"{kind}.*.reviewers": _no_more_reviewers for kind in _AREAS},
    "protected.*.spare_tests": lambda floor, value: bool(floor) or not value,
    "steering": _anything,
    "skip_needless_stops": _in_order(True, False),
    "assets": _listed,
    "action_bumps": _covered,
    "dependencies.min_age_days": operator.le,
    "dependencies.lookup": _lookup_holds,
    "dependencies.trusted": _covered,
    "human_authors": _anything,
    "teams.*": _named,
    "guarded_branches": _anything,
    "limits.files": _at_most,
    "limits.diff_bytes": _at_most,
    "limits.file_bytes": _at_most,
    "limits.attempts": _at_most,
    "thresholds.confidence": operator.le,
    "thresholds.critical_confidence": operator.le,
    "thresholds.non_owner_extra": operator.le,
    "thresholds.defect_probability": _at_most,
    "thresholds.first_look": _at_most,
    "thresholds.business_logic": _in_order("critical", "everywhere"),
    "thresholds.three_runs_over_lines": _at_most,
    "model.provider": operator.eq,
    "model.name": operator.eq,
    "model.effort": _in_order(None, "low", "medium", "high", "xhigh", "max"),
    "model.depth": _in_order("quick", "auto", "thorough"),
    "model.deadline_seconds": _at_most,
    "model.max_cost_usd": _at_most,
    "model.max_tokens": _at_most,
    "model.context_characters": operator.le,
    "model.house_rules": _anything,
    "model.hidden_paths": _anything,
    "model.prices.*.input": _no_cheaper,
    "model.prices.*.output": _no_cheaper,
    "clearing.overriders": _named,
    "clearing.committers_may_approve": _in_order(True, False),
    "clearing.code_owners": _in_order(False, True),
    "review.tickets_in_public": _in_order(True, False),
}
# These let someone clear their own stop, whichever rule made it.
_ALWAYS_LOCKED = ("clearing.overriders", "clearing.committers_may_approve")
# Keys that would be a way around another, and are locked along with it.
_ALSO_LOCKED_BY = {
    "thresholds.critical_confidence": (("critical",),),
    "dependencies.trusted": (("dependencies", "min_age_days"), ("dependencies", "lookup")),
    "model.prices.*.input": (("model", "max_cost_usd"),),
    "model.prices.*.output": (("model", "max_cost_usd"),),
}


def _key_of(place: Place) -> str:
    """The place as `RULES` spells it."""
    names = [name for name in place if isinstance(name, str)]
    chosen = 1 if names[0] in (*_AREAS, "teams") else 2 if names[:2] == ["model", "prices"] else None
    return ".".join("*" if at == chosen else name for at, name in enumerate(names))


def is_key(text: str) -> bool:
    """Whether `unlocked` may list this: a key, or a section of them."""
    patterns = (".".join(key.split(".")[:depth]) for key in RULES for depth in range(1, 5))
    names = text.split(".")
    return _key_of(tuple(names)) in patterns or (names[:2] == ["model", "prices"] and len(names) > 2)


def _entries(data: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each value and each item of a list."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _entries(value, (*place, key))
    elif isinstance(data, list):
        yield from (((*place, at), item) for at, item in enumerate(data))
    else:
        yield place, data


class Floor:
    def __init__(self, document: Document, rules: Mapping[str, Any]):
        """`rules` is the shared policy laid over the defaults."""
        self._document, self.rules = document, rules
        self._stated = document.data or {}

    def faults(self, own: Mapping[str, Any]) -> Iterator[tuple[Place, str]]:
        """Each line of a repository's policy that drops, excludes or loosens what is locked."""
        for kind in _AREAS:
            # The model names an area in any letter case, and the reviewers go by the name.
            spellings = {name.casefold(): name for name in self.rules[kind]}
            for name in own.get(kind, ()):
                if name not in self.rules[kind] and (known := spellings.get(name.casefold())):
                    yield (
                        (kind, name),
                        f"`{name}` differs from the area `{known}` only in case: write `{known}`",
                    )
        for place, value in _entries(own):
            if place[0] == "drop" and self._is_locked(place[1:]):
                yield place, self._refusal(f"this drops from {dotted(place[1:])}", place[1:])
            elif place[0] != "drop" and self._loosens(place, value):
                yield place, self._refusal(f"{dotted(place)}: {_shown(value)} {self._fault(place)}", place)

    def below(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """What the repository's policy is laid over. If it asks for strict, that is as strict as both."""
        rules: dict[str, Any] = json.loads(json.dumps(self.rules))
        if own.get("extends") == "strict":
            for place, value in _entries(bundled_file("strict")):
                if place != ("extends",) and not self._loosens(place, value):
                    entry_at(rules, place[:-1])[place[-1]] = value
            rules["action_bumps"] = []
        return rules | {"examples": [], "unlocked": []}

    def house_rules(self, own: str) -> str:
        """A repository's house rules add to the shared ones."""
        shared = self.rules["model"]["house_rules"] if self._is_locked(("model", "house_rules")) else ""
        return own if shared in own else f"{shared.rstrip()}\n{own}"

    def _loosens(self, place: Place, value: Any) -> bool:
        return self._is_locked(place) and not RULES[_key_of(place)](self._value_at(place), value)

    def _value_at(self, place: Place) -> Any:
        if place[0] == "teams":
            teams = {plain_name(team): members for team, members in self.rules["teams"].items()}
            return teams.get(plain_name(str(place[1])))
        return entry_at(self.rules, [name for name in place if isinstance(name, str)])

    def _is_locked(self, place: Place) -> bool:
        spellings = (f"{dotted(place)}.", f"{_key_of(place)}.")
        if any(each.startswith(f"{key}.") for key in self.rules["unlocked"] for each in spellings):
            return False
        if _key_of(place) in _ALWAYS_LOCKED:
            return True
        if place[0] == "teams":
            return plain_name(str(place[1])) in self._teams()
        if place[0] in _AREAS:
            return place[1] in self.rules[str(place[0])] and self._states(place[:2])
        keys = tuple(name for name in place[:2] if isinstance(name, str))
        return any(map(self._states, (keys, *_ALSO_LOCKED_BY.get(_key_of(place), ()))))

    def _states(self, place: Place) -> bool:
        """To name a bundled policy is to state all of it."""
        return "extends" in self._stated or place[-1] in (entry_at(self._stated, place[:-1]) or ())

    def _teams(self) -> set[str]:
        """Those whose members the shared policy lists, or to whom it gives a say."""
        areas = [area for kind in _AREAS for area in self.rules[kind].values()]
        reviewers = [name for area in areas for name in area.get("reviewers", ())]
        return set(map(plain_name, [*self.rules["teams"], *reviewers, *self.rules["clearing"]["overriders"]]))

    def _fault(self, place: Place) -> str:
        floor = self._value_at(place)
        if isinstance(place[-1], int):
            return "lets more through than the shared policy does"
        if floor is None:
            return "is not what the shared policy has"
        verb = "differs from" if RULES[_key_of(place)] in (operator.eq, _lookup_holds) else "is looser than"
        return f"{verb} the shared policy's {_shown(floor)}"

    def _refusal(self, what: str, place: Place) -> str:
        candidates = (place[:2], place[:1], *_ALSO_LOCKED_BY.get(_key_of(place), ()), ("extends",))
        stated = next((each for each in candidates if each in self._document.lines), ())
        where = f"{self._document.source}:{self._document.lines[stated]}"
        return f"{what} ({where}): remove it, or have {dotted(place)} listed under `unlocked` there"


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:60]

"""What to do next: the stops that cost most, with lines of policy where the records speak for them."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from prjudge.filekinds import kind_of
from prjudge.git.repository import ancestors
from prjudge.policy.load import named_policy
from prjudge.policy.paths import matching_glob
from prjudge.report.document import Card, Cards, Section
from prjudge.report.entries import Cause, Entry
from prjudge.report.sample import Sample, amount, defective, grouped, weight
from prjudge.syntax.assets import is_image_or_font
from prjudge.verdict import Findings

MOST_CARDS = 4
# So many are shown even if no line lifts them.
_ALWAYS_SHOWN = 2
_MOST_GLOBS = 3
# One change says nothing about the next.
_FEWEST_STOPS = 2
# A place is protected for what a mistake would cost, so it takes more.
_FEWEST_IN_A_PLACE = 3
_NO_PLACE = "No lines are offered: that takes a place with several stops and no known defect."
_NO_VALUE = "No lines are offered: that takes a value that frees several stops and no known defect."
_OWN_PACKAGES = "`dependencies.trusted` lifts it, but only for packages of your own."
_HINTS = {
    **dict.fromkeys(("dependency-new", "dependency-major", "dependency-unordered"), _OWN_PACKAGES),
    "too-large": "Raise `limits.files` or `limits.diff_bytes`, or split such changes.",
    "listed-author": "Take the login out of `human_authors`.",
    **dict.fromkeys(("protected-path", "unreadable-file"), _NO_PLACE),
    **dict.fromkeys(("low-confidence", "defect-probability", "business-logic"), _NO_VALUE),
    "hidden-path": "Narrow `model.hidden_paths`.",
    "steering-file": "No lines are offered, since these files steer what judges or writes later changes.",
    "model-risk": "No line of policy lifts it: the model named a fault, which the author can fix.",
}


class Lift(NamedTuple):
    lines: list[str]
    freed: list[Entry]


def next_steps(sample: Sample) -> Section | None:
    alone = [entry for entry in sample.stopped if len(entry.causes) == 1]
    # Each repository has a policy of its own.
    groups = grouped(alone, lambda entry: [(entry.repository, entry.causes[0])])
    cards: list[Card] = []
    for (repository, cause), group in sorted(groups.items(), key=lambda item: (-weight(item[1]), item[0])):
        lift = _lift(cause, group, sample.repositories[repository])
        if lift or len(cards) < _ALWAYS_SHOWN:
            cards.append(_card(sample, repository, cause, group, lift))
        if len(cards) == MOST_CARDS:
            break
    lead = "These rules alone stopped the most changes. Read a few, and lift only needless stops."
    return Section("What to do next", [lead, Cards(cards)]) if cards else None


def _card(sample: Sample, repository: str, cause: Cause, group: list[Entry], lift: Lift | None) -> Card:
    own = sample.repositories[repository]
    known = f" ({amount(defective(group))} later found defective)" if any(e.rated for e in group) else ""
    text = f"The only reason for {amount(group)} of {len(own.records):,} changes{known}. "
    # An area is there for what a mistake would cost, which a count of defects does not show.
    for area in named_policy("default").protected:
        if area.name == cause.area:
            text += f"The area is protected because {area.reason}. "
    if lift:
        unknown = sum(not entry.rated for entry in lift.freed)
        outcome = f"the outcome of {unknown:,} is not known" if unknown else "none later found defective"
        text += f"These lines would lift it for {amount(lift.freed)} ({outcome}):"
    elif cause.area == "ci":
        text += "No lines are offered for CI."
    else:
        text += _HINTS.get(cause.rule, "No line of policy lifts it.")
    title, filters = str(cause), {"rule": cause.rule, "area": cause.area, "only": "on"}
    if len(sample.repositories) > 1:
        title, filters = f"{title} in {repository or 'no named repository'}", filters | {"repo": repository}
    return Card(title, text, lift.lines if lift else [], filters)


def _lift(cause: Cause, group: Sequence[Entry], sample: Sample) -> Lift | None:
    if cause.rule == "protected-path" and cause.area not in ("", "ci"):
        name = cause.area if re.fullmatch(r"[a-z][a-z-]{5,}|auth|ci", cause.area) else _quoted(cause.area)
        # Excluding a folder of ordinary code would also unprotect whatever is put there later.
        ordinary = {path for entry in sample.records if entry.route == "model" for path in entry.paths}
        mixed = {_folder(path) for path in ordinary if kind_of(path) == "source"}
        return _by_place(["protected:", f"  {name}:", "    exclude:"], group, mixed, _to_keep(cause, sample))
    if cause.rule == "unreadable-file":
        images = [
            entry for entry in group if all(is_image_or_font(each.path or "") for each in entry.reasons)
        ]
        return _by_place(["assets:"], images, set(), _to_keep(cause, sample))
    # A critical area or a missing owner raises the bar, and other keys set that.
    plain = [
        each for each in group if not each.bar or (each.bar.author_owns_all and not each.bar.critical_areas)
    ]
    if cause.rule == "low-confidence":
        return _threshold("confidence", lambda found: -found.confidence, plain)
    if cause.rule == "defect-probability":
        return _threshold("defect_probability", lambda found: found.defect_probability, plain)
    if cause.rule == "business-logic" and len(plain) >= _FEWEST_STOPS and not any(e.defect for e in plain):
        return Lift(["thresholds:", "  business_logic: critical"], plain)
    return None


def _to_keep(cause: Cause, sample: Sample) -> set[str]:
    """The paths that no advice may free: CI's, agents' instructions, and those where this stop met a defect.

    A defect counts even if it is recent, or if another rule stopped it too.
    """
    stops = [
        (reason.path, entry.defect)
        for entry in sample.records
        for reason in entry.reasons
        if reason.path and (reason.rule, reason.area) == cause
    ]
    policy = named_policy("default")
    ci = next(area for area in policy.protected if area.name == "ci")
    paths = {path for path, _ in stops}
    privileged = {path for path in paths if ci.match(path) or matching_glob(policy.steering, path)}
    return privileged | {path for path, defect in stops if defect}


def _by_place(head: list[str], group: Sequence[Entry], mixed: set[str], kept: set[str]) -> Lift | None:
    """The few places that most of these stops are confined to: a file, or the folder of several.

    No place holds a path of `kept`.
    """
    barred = kept | {f"{folder}/" for path in kept for folder in ancestors(path)}
    group = [entry for entry in group if all(reason.path for reason in entry.reasons)]
    stopped = [{reason.path or "" for reason in entry.reasons} for entry in group]
    counts: Counter[str] = Counter()
    files: dict[str, set[str]] = {}
    for paths in stopped:
        places = {path if _folder(path) in mixed else _folder(path) or path for path in paths}
        if len(places) == 1 and places.isdisjoint(barred):
            counts.update(places)
            files.setdefault(places.pop(), set()).update(paths)
    chosen = [
        place if len(files[place]) > 1 else min(files[place])
        for place, count in counts.most_common(_MOST_GLOBS)
        if count >= _FEWEST_IN_A_PLACE
    ]
    folders = tuple(place for place in chosen if place.endswith("/"))
    freed = [
        entry
        for entry, paths in zip(group, stopped, strict=True)
        if all(path in chosen or path.startswith(folders) for path in paths)
    ]
    globs = (re.sub(r"([][{}*?!,\\])", r"\\\1", f"/{place}") for place in chosen)
    lines = [*head, *(f"{'  ' * len(head)}- {_quoted(glob)}" for glob in globs)]
    return Lift(lines, freed) if freed else None


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _threshold(key: str, risk: Callable[[Findings], float], group: Sequence[Entry]) -> Lift | None:
    """The value that lets half of them through, but no known defect. `risk` grows as an answer gets worse."""
    worst = [(max(map(risk, entry.answers)), entry) for entry in group if entry.answers]
    first_defect = min((level for level, entry in worst if entry.defect), default=math.inf)
    half = sorted(level for level, _ in worst)[: (len(worst) + 1) // 2]
    limit = max((level for level in half if level < first_defect), default=-math.inf)
    freed = [entry for level, entry in worst if level <= limit]
    return Lift(["thresholds:", f"  {key}: {abs(limit)}"], freed) if len(freed) >= _FEWEST_STOPS else None

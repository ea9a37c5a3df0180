"""What to do next: the stops that cost most, each with the lines of policy that would lift it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from prjudge.filekinds import kind_of
from prjudge.policy.load import named_policy
from prjudge.report.document import Card, Cards, Section
from prjudge.report.entries import Cause, Entry
from prjudge.report.sample import Sample, amount, defective, grouped, weight
from prjudge.syntax.assets import is_image_or_font
from prjudge.verdict import Findings

MOST_CARDS = 4
# So many are shown even if no line lifts them.
_ALWAYS_SHOWN = 2
_MOST_GLOBS = 3
_OWN_PACKAGES = "`dependencies.trusted` lifts it, but only for packages of your own."
_HINTS = {
    **dict.fromkeys(("dependency-new", "dependency-major", "dependency-unordered"), _OWN_PACKAGES),
    "too-large": "Raise `limits.files` or `limits.diff_bytes`, or split such changes.",
    "listed-author": "Take the login out of `human_authors`.",
    "protected-path": "An area's `exclude` lifts it: `prjudge policy explain PATH` names the area.",
    "hidden-path": "Narrow `model.hidden_paths`.",
    "steering-file": "`prjudge policy explain PATH` names the line that covers a file.",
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
    def known(entries: Sequence[Entry]) -> str:
        if not any(entry.rated for entry in entries):
            return ""
        return f" ({amount(defective(entries))} later found defective)"

    own = sample.repositories[repository]
    text = f"The only reason for {amount(group)} of {len(own.records):,} changes{known(group)}. "
    # An area is there for what a mistake would cost, which a count of defects does not show.
    for area in named_policy("default").protected:
        if area.name == cause.area:
            text += f"The area is protected because {area.reason}. "
    if lift:
        text += f"These lines would lift it for {amount(lift.freed)}{known(lift.freed)}:"
    else:
        text += _HINTS.get(cause.rule, "No line of policy lifts it.")
    title, filters = str(cause), {"rule": cause.rule, "area": cause.area, "only": "on"}
    if len(sample.repositories) > 1:
        title, filters = f"{title} in {repository or 'no named repository'}", filters | {"repo": repository}
    return Card(title, text, lift.lines if lift else [], filters)


def _lift(cause: Cause, group: Sequence[Entry], sample: Sample) -> Lift | None:
    if cause.rule == "protected-path" and cause.area:
        name = cause.area if re.fullmatch(r"[a-z][a-z-]{5,}|auth|ci", cause.area) else _quoted(cause.area)
        # Excluding a folder of ordinary code would also unprotect whatever is put there later.
        ordinary = {path for entry in sample.records if entry.route == "model" for path in entry.paths}
        mixed = {_folder(path) for path in ordinary if kind_of(path) == "source"}
        return _by_place(["protected:", f"  {name}:", "    exclude:"], group, mixed)
    if cause.rule == "unreadable-file":
        images = [
            entry for entry in group if all(is_image_or_font(each.path or "") for each in entry.reasons)
        ]
        return _by_place(["assets:"], images, set())
    # A critical area or a missing owner raises the bar, and other keys set that.
    plain = [
        each for each in group if not each.bar or (each.bar.author_owns_all and not each.bar.critical_areas)
    ]
    if cause.rule == "low-confidence":
        return _threshold("confidence", lambda found: -found.confidence, plain)
    if cause.rule == "defect-probability":
        return _threshold("defect_probability", lambda found: found.defect_probability, plain)
    if cause.rule == "business-logic" and plain:
        return Lift(["thresholds:", "  business_logic: critical"], plain)
    return None


def _by_place(head: list[str], group: Sequence[Entry], mixed: set[str]) -> Lift | None:
    """The few places that most of these stops are confined to: a file, or the folder of several."""
    group = [entry for entry in group if all(reason.path for reason in entry.reasons)]
    stopped = [{reason.path or "" for reason in entry.reasons} for entry in group]
    counts: Counter[str] = Counter()
    files: dict[str, set[str]] = {}
    for paths in stopped:
        places = {path if _folder(path) in mixed else _folder(path) or path for path in paths}
        if len(places) == 1:
            counts.update(places)
            files.setdefault(places.pop(), set()).update(paths)
    chosen = [
        place if len(files[place]) > 1 else min(files[place]) for place, _ in counts.most_common(_MOST_GLOBS)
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
    """The value that lets half of them through. `risk` grows as an answer gets worse."""
    worst = [(max(map(risk, entry.answers)), entry) for entry in group if entry.answers]
    if not worst:
        return None
    limit = sorted(level for level, _ in worst)[(len(worst) - 1) // 2]
    return Lift(
        ["thresholds:", f"  {key}: {abs(limit)}"], [entry for level, entry in worst if level <= limit]
    )

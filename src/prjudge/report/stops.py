"""Where changes ended, what stopped them, and what nothing protects."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from prjudge.dependencies.formats import format_of
from prjudge.filekinds import kind_of
from prjudge.report.document import Mark, Section, Table, counted, percent
from prjudge.report.entries import Entry, StoredReason
from prjudge.report.sample import Sample

MOST_ROWS = 12
FOLDER_DEPTH = 3
_PATH_RULES = ("protected-path", "steering-file", "hidden-path")


def funnel(sample: Sample) -> Section:
    total = len(sample.entries)
    always = ("gates", "model", "decision", "pass") if sample.with_model else ("gates", "inert", "unasked")
    rows, marks, left = [], [], total
    for stage in ("error", "gates", "inert", "unasked", "unjudged", "model", "decision", "pass"):
        if (count := sample.stages[stage]) or stage in always:
            rows.append((sample.stage_names[stage], f"{left:,}", f"{count:,}", percent(count, total)))
            marks.append(Mark(count / total, stage))
            left -= count
    blocks: list[str | Table] = [Table(("Layer", "Arrived", "Ended here", "Share"), rows, marks)]
    failures = Counter(
        entry.reasons[0].message for entry in sample.entries if entry.stage == "error" and entry.reasons
    )
    blocks += [
        f"The commonest failure ({count:,}): {text}" for text, count in failures.most_common(1) if text
    ]
    return Section("Funnel by layer", blocks)


def by_rule(sample: Sample) -> Section | None:
    groups = _grouped(sample.stopped, _rule_names)
    if not groups:
        return None
    alone = Counter(names[0] for entry in sample.stopped if len(names := _rule_names(entry)) == 1)
    rows = [
        (name, f"{len(group):,}", f"{alone[name]:,}", *_defects(sample, group), _commonest_path(name, group))
        for name, group in groups
    ]
    head = ("Rule", "Stops", "Only reason", *_defects_head(sample), "Most often")
    lead = (
        "A change can have several reasons. Dropping a rule frees only the changes where it was the only one."
    )
    return Section("Stops by rule", [lead, Table(head, rows, _bars(groups, "gates"), (0, len(head) - 1))])


def by_folder(sample: Sample) -> Section | None:
    def places(entry: Entry) -> Iterable[str]:
        return (_folder(reason.path) or reason.path for reason in entry.reasons if reason.path)

    groups = _grouped(sample.stopped, places)[:MOST_ROWS]
    rows = []
    for place, group in groups:
        reasons = (reason for entry in group for reason in entry.reasons if reason.path)
        rules = Counter(
            _name(reason) for reason in reasons if place in (reason.path, _folder(reason.path or ""))
        )
        rows.append((place, f"{len(group):,}", *_defects(sample, group), rules.most_common(1)[0][0]))
    head = ("Path", "Stops", *_defects_head(sample), "Mostly by")
    table = Table(head, rows, _bars(groups, "gates"), (0, len(head) - 1))
    return Section("Stops by path", [table]) if rows else None


def unprotected(sample: Sample) -> Section | None:
    guarded = {
        reason.path for entry in sample.entries for reason in entry.reasons if reason.rule in _PATH_RULES
    }
    through = [entry for entry in sample.entries if entry.route in ("model", "inert")]
    # Docs, tests and lock files change often, and nobody would protect a folder for their sake.
    paths = {path for entry in through for path in entry.paths}.difference(guarded)
    code = {path for path in paths if kind_of(path) == "source" and not format_of(path)}
    groups = _grouped(through, lambda entry: map(_folder, code.intersection(entry.paths)))[:MOST_ROWS]
    rows = [(folder, f"{len(group):,}", *_defects(sample, group)) for folder, group in groups]
    lead = (
        "Changes to code and data that no gate stopped. If a person should always see a folder, protect it."
    )
    table = Table(("Folder", "Changes", *_defects_head(sample)), rows, _bars(groups, "unasked"))
    return Section("Most-changed folders that no rule protects", [lead, table]) if rows else None


def merged_untouched(sample: Sample) -> Section | None:
    sent = [entry for entry in sample.entries if entry.untouched is not None]
    if not sent:
        return None
    untouched = [entry for entry in sent if entry.untouched]
    blocks: list[str | Table] = [
        f"Of {counted(len(sent), 'pull request')} sent to a person, {len(untouched):,} merged with no "
        "comment and no further change. A rule with many of these may stop too much, though a silent review "
        "can be a careful one."
    ]
    if groups := _grouped(untouched, _rule_names):
        stops = dict(_grouped(sent, _rule_names))
        rows = [
            (name, f"{len(group):,}", f"{len(stops[name]):,}", percent(len(group), len(stops[name])))
            for name, group in groups
        ]
        blocks.append(Table(("Rule", "Untouched", "Stops", "Share"), rows, _bars(groups, "gates")))
        pulls = [(name, entry.url, entry.subject) for name, group in groups for entry in group]
        blocks.append(Table(("Rule", "Pull request", "Title"), pulls, words=(0, 1, 2)))
    return Section("Sent to a person, and merged untouched", blocks)


def _grouped(
    entries: Iterable[Entry], names: Callable[[Entry], Iterable[str]]
) -> list[tuple[str, list[Entry]]]:
    """The entries under each name, the largest group first."""
    groups = defaultdict(list)
    for entry in entries:
        for name in set(names(entry)) - {""}:
            groups[name].append(entry)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _name(reason: StoredReason) -> str:
    return f"{reason.rule} ({reason.area})" if reason.area else reason.rule


def _rule_names(entry: Entry) -> list[str]:
    return list(dict.fromkeys(map(_name, entry.reasons)))


def _folder(path: str) -> str:
    return "".join(f"{part}/" for part in path.split("/")[:-1][:FOLDER_DEPTH])


def _commonest_path(name: str, group: Sequence[Entry]) -> str:
    paths = Counter(
        reason.path for entry in group for reason in entry.reasons if reason.path and _name(reason) == name
    )
    return paths.most_common(1)[0][0] if paths else ""


def _defects_head(sample: Sample) -> tuple[str, ...]:
    return ("Defects",) if sample.rated else ()


def _defects(sample: Sample, group: Sequence[Entry]) -> tuple[str, ...]:
    return (f"{sum(bool(entry.defect) for entry in group if entry.rated):,}",) if sample.rated else ()


def _bars(groups: Sequence[tuple[str, Sequence[Entry]]], tone: str) -> list[Mark]:
    return [Mark(len(group) / len(groups[0][1]), tone) for _, group in groups]

"""Where changes ended, what stopped them, and what nothing protects."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from prjudge.dependencies.formats import format_of
from prjudge.filekinds import kind_of
from prjudge.report.document import Mark, Section, Table, counted, percent
from prjudge.report.entries import Cause, Entry
from prjudge.report.sample import Name, Sample, amount, defective, grouped, weight

MOST_ROWS = 12
FOLDER_DEPTH = 3
_PATH_RULES = ("protected-path", "steering-file", "hidden-path")


def funnel(sample: Sample) -> Section:
    always = ("gates", "model", "decision", "pass") if sample.with_model else ("gates", "inert", "unasked")
    rows, marks, left = [], [], float(len(sample.records))
    for stage in ("error", "gates", "inert", "unasked", "unjudged", "model", "decision", "pass"):
        if (group := sample.stages.get(stage, [])) or stage in always:
            share = sample.share_text(group, exact=stage in ("gates", "inert", "unasked"))
            rows.append((sample.stage_names[stage], f"{abs(left):,.0f}", amount(group), share))
            marks.append(Mark(weight(group) / len(sample.records), stage))
            left -= weight(group)
    blocks: list[str | Table] = [Table(("Layer", "Arrived", "Ended here", "Share"), rows, marks)]
    failures = Counter(entry.reasons[0].message for entry in sample.stages.get("error", ()) if entry.reasons)
    blocks += [
        f"The commonest failure ({count:,}): {text}" for text, count in failures.most_common(1) if text
    ]
    return Section("Funnel by layer", blocks)


def by_rule(sample: Sample) -> Section | None:
    groups = _ranked(sample.stopped, lambda entry: entry.causes)
    rows = []
    for cause, group in groups:
        alone = [entry for entry in group if len(entry.causes) == 1]
        paths = Counter(
            reason.path
            for entry in group
            for reason in entry.reasons
            if reason.path and (reason.rule, reason.area) == cause
        )
        commonest = paths.most_common(1)[0][0] if paths else ""
        rows.append((str(cause), amount(group), amount(alone), *_defects(sample, group), commonest))
    head = ("Rule", "Stops", "Only reason", *_defects_head(sample), "Most often")
    lead = (
        "A change can have several reasons. Dropping a rule frees only the changes where it was the only one."
    )
    table = Table(head, rows, _bars(groups, "gates"), (0, len(head) - 1))
    return Section("Stops by rule", [lead, table]) if rows else None


def by_folder(sample: Sample) -> Section | None:
    def places(entry: Entry) -> Iterable[str]:
        return {_folder(reason.path) or reason.path for reason in entry.reasons if reason.path}

    groups = _ranked(sample.stopped, places)[:MOST_ROWS]
    rows = []
    for place, group in groups:
        reasons = (reason for entry in group for reason in entry.reasons if reason.path)
        causes = Counter(
            (reason.rule, reason.area)
            for reason in reasons
            if place in (reason.path, _folder(reason.path or ""))
        )
        rows.append(
            (place, amount(group), *_defects(sample, group), str(Cause(*causes.most_common(1)[0][0])))
        )
    head = ("Path", "Stops", *_defects_head(sample), "Mostly by")
    table = Table(head, rows, _bars(groups, "gates"), (0, len(head) - 1))
    return Section("Stops by path", [table]) if rows else None


def unprotected(sample: Sample) -> Section | None:
    guarded = {
        reason.path for entry in sample.stopped for reason in entry.reasons if reason.rule in _PATH_RULES
    }
    # No answer of the model bears on this, so every record counts as it is.
    through = [entry for entry in sample.records if entry.route in ("model", "inert")]
    paths = {path for entry in through for path in entry.paths}.difference(guarded)
    # Docs, tests and lock files change often, and nobody would protect a folder for their sake.
    code = {path: _folder(path) for path in paths if kind_of(path) == "source" and not format_of(path)}
    groups = _ranked(through, lambda entry: {code[path] for path in entry.paths if code.get(path)})[
        :MOST_ROWS
    ]
    rows = [(folder, amount(group), *_defects(sample, group)) for folder, group in groups]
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
    if groups := _ranked(untouched, lambda entry: entry.causes):
        stops = Counter(cause for entry in sent for cause in entry.causes)
        rows = [
            (str(cause), f"{len(group):,}", f"{stops[cause]:,}", percent(len(group), stops[cause]))
            for cause, group in groups
        ]
        blocks.append(Table(("Rule", "Untouched", "Stops", "Share"), rows, _bars(groups, "gates")))
        pulls = [(str(cause), entry.url, entry.subject) for cause, group in groups for entry in group]
        blocks.append(Table(("Rule", "Pull request", "Title"), pulls, words=(0, 1, 2)))
    return Section("Sent to a person, and merged untouched", blocks)


def _ranked(
    entries: Iterable[Entry], names: Callable[[Entry], Iterable[Name]]
) -> list[tuple[Name, list[Entry]]]:
    """The entries under each name, the largest group first."""
    return sorted(grouped(entries, names).items(), key=lambda group: (-weight(group[1]), str(group[0])))


def _folder(path: str) -> str:
    return "/".join([*path.split("/")[:-1][:FOLDER_DEPTH], ""])


def _defects_head(sample: Sample) -> tuple[str, ...]:
    return ("Defects",) if sample.rated else ()


def _defects(sample: Sample, group: Sequence[Entry]) -> tuple[str, ...]:
    return (amount(defective(group)),) if sample.rated else ()


def _bars(groups: Sequence[tuple[object, Sequence[Entry]]], tone: str) -> list[Mark]:
    weights = [weight(group) for _, group in groups]
    return [Mark(each / weights[0], tone) for each in weights]

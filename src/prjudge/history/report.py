"""What a set of records says: the sections of the report, for the terminal and the page alike."""

from collections.abc import Iterable

from prjudge.history.document import Document, Section, Tile, counted, dollars, percent
from prjudge.history.sample import Sample
from prjudge.history.sections import cost, defects, stops

TERMINAL_ROWS = 10


def report(sample: Sample, replaced: int = 0) -> Document:
    sections = (
        stops.funnel(sample),
        stops.merged_untouched(sample),
        defects.rates(sample),
        defects.curve(sample),
        defects.other_rules(sample),
        stops.by_rule(sample),
        stops.by_folder(sample),
        stops.unprotected(sample),
        cost.cost_and_time(sample),
    )
    return _document(sample, sections, replaced)


def brief(sample: Sample) -> Document:
    """What a backtest prints as it ends."""
    sections = (
        stops.funnel(sample),
        defects.rates(sample),
        stops.by_rule(sample),
        cost.cost_and_time(sample),
    )
    return _document(sample, sections, 0)


def live(sample: Sample) -> Document:
    """What `collect` prints as it ends."""
    return _document(sample, (stops.funnel(sample), stops.merged_untouched(sample)), 0)


def _document(sample: Sample, sections: Iterable[Section | None], replaced: int) -> Document:
    title = (
        f"prjudge report: {names}" if (names := ", ".join(sample.named("repository"))) else "prjudge report"
    )
    days = [entry.day for entry in sample.entries if entry.day]
    span = f" from {min(days)} to {max(days)}" if days else ""
    about = "; ".join(filter(None, (counted(len(sample.entries), "change") + span, sample.setup())))
    return Document(title, about, _caveats(sample, replaced), list(filter(None, sections)), _tiles(sample))


def _caveats(sample: Sample, replaced: int) -> list[str]:
    open_ended = len(sample.entries) - len(sample.judged)
    caveats = (
        (
            not sample.with_model,
            "No model was asked. It would stop some of the changes that reach it.",
        ),
        (
            open_ended,
            f"{counted(open_ended, 'change')} got no answer, and count in the funnel but in no defect rate.",
        ),
        (
            replaced,
            f"Left out: {counted(replaced, 'earlier record')} of changes that appear again. "
            "To set two runs side by side, use `prjudge compare`.",
        ),
        (
            sample.with_model and any(entry.ownership_assumed for entry in sample.entries),
            "Authors are assumed to own their files. On a forge, one who does not needs a higher confidence.",
        ),
    )
    return [text for applies, text in caveats if applies]


def _tiles(sample: Sample) -> list[Tile]:
    total = len(sample.entries)
    if sample.with_model:
        tiles = [Tile(percent(len(sample.passed), total), "approved")]
        tiles.append(Tile(percent(len(sample.stopped), total), "sent to a person"))
    else:
        tiles = [Tile(percent(sample.stages["unasked"], total), "would reach the model")]
        tiles.append(Tile(percent(len(sample.stopped), total), "stopped by a machine gate"))
    if open_ended := total - len(sample.judged):
        tiles.append(Tile(percent(open_ended, total), "got no answer"))
    if sample.defects:
        caught = sum(bool(entry.defect) for entry in sample.rated if entry.stopped)
        tiles.append(Tile(f"{caught:,} of {sample.defects:,}", "known defects were stopped"))
    if bill := cost.monthly_bill(sample):
        tiles.append(Tile(dollars(bill), "a month for the model, projected"))
    return tiles

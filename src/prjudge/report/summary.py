"""What a set of records says: the sections of the report, for the terminal and the page alike."""

from collections.abc import Callable, Iterable, Iterator

from prjudge.report import cost, defects, stops
from prjudge.report.document import Document, Section, Tile, counted, dollars, percent
from prjudge.report.sample import Sample

TERMINAL_ROWS = 10
Maker = Callable[[Sample], Section | None]
WHOLE = (
    *(stops.funnel, stops.merged_untouched, defects.rates, defects.curve, defects.other_rules),
    *(stops.by_rule, stops.by_folder, stops.unprotected, cost.looks, cost.cost_and_time),
)
AFTER_BACKTEST = (stops.funnel, defects.rates, stops.by_rule, cost.looks, cost.cost_and_time)
AFTER_COLLECT = (stops.funnel, stops.merged_untouched)


def summarise(sample: Sample, makers: Iterable[Maker] = WHOLE, replaced: int = 0) -> Document:
    sections = [section for make in makers if (section := make(sample))]
    title = f"prjudge report: {', '.join(sample.named('repository'))}".removesuffix(": ")
    days = [entry.day for entry in sample.entries if entry.day]
    span = f" from {min(days)} to {max(days)}" if days else ""
    about = "; ".join(filter(None, (counted(len(sample.entries), "change") + span, sample.setup())))
    return Document(title, about, list(_caveats(sample, replaced)), sections, _tiles(sample))


def _caveats(sample: Sample, replaced: int) -> Iterator[str]:
    if not sample.with_model:
        yield "No model was asked. It would stop some of the changes that reach it."
    if open_ended := len(sample.entries) - len(sample.judged):
        yield f"{counted(open_ended, 'change')} got no answer, and count in the funnel but in no defect rate."
    if replaced:
        yield (
            f"Left out: {counted(replaced, 'earlier record')} of changes that appear again. "
            "To set two runs side by side, use `prjudge compare`."
        )
    if sample.with_model and any("ownership-assumed" in entry.notes for entry in sample.entries):
        yield "Authors are assumed to own their files. One who does not needs a higher confidence."
    if bumps := sum("releases-assumed" in entry.notes for entry in sample.entries):
        yield (
            f"New releases in {counted(bumps, 'change')} are assumed to have aged, with no advisory. "
            "Live, a young one waits and a flagged one stops."
        )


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

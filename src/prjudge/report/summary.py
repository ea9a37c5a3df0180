"""What a set of records says: the sections of the report, for the terminal and the page alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from prjudge.report import advice, cost, defects, merges, stops
from prjudge.report.document import Document, Section, Tile, counted, dollars, percent
from prjudge.report.entries import Entry
from prjudge.report.sample import Sample, defective, weight

TERMINAL_ROWS = 10
Maker = Callable[[Sample], Section | None]
WHOLE = (
    *(
        merges.audit,
        advice.next_steps,
        cost.by_repository,
        stops.funnel,
        stops.by_rule,
        stops.merged_untouched,
    ),
    *(defects.rates, defects.curve, defects.wrong_approvals, defects.other_rules),
    *(stops.by_folder, stops.unprotected, cost.looks, cost.cost_and_time),
)
AFTER_BACKTEST = (
    advice.next_steps,
    stops.funnel,
    stops.by_rule,
    defects.rates,
    cost.looks,
    cost.cost_and_time,
)
AFTER_COLLECT = (
    merges.audit,
    cost.by_repository,
    stops.funnel,
    stops.merged_untouched,
    defects.wrong_approvals,
)


def summarise(sample: Sample, makers: Iterable[Maker] = WHOLE, replaced: int = 0) -> Document:
    sections = [section for make in makers if (section := make(sample))]
    names = list(filter(None, sample.repositories))
    subject = ", ".join(names) if len(names) <= 2 else f"{len(names):,} repositories"
    title = f"prjudge report: {subject}" if names else "prjudge report"
    days = [entry.day for entry in sample.records if entry.day]
    span = f" from {min(days)} to {max(days)}" if days else ""
    about = "; ".join(filter(None, (counted(len(sample.records), "change") + span, sample.setup())))
    return Document(title, about, list(_caveats(sample, replaced)), sections, _tiles(sample))


def _caveats(sample: Sample, replaced: int) -> Iterator[str]:
    if not sample.with_model:
        yield "No model was asked. It would stop some of the changes that reach it."
    if sample.draws:
        drawn = sum(draw.drawn for draw in sample.draws.values())
        among = sum(draw.among for draw in sample.draws.values())
        yield (
            f"The model judged only {drawn:,} of its {counted(among, 'change')}, picked by chance. They are "
            "weighted to stand for all, so figures are estimates, with 95% intervals in brackets."
        )
    if open_ended := len(sample.entries) - len(sample.judged):
        yield f"The funnel counts {counted(open_ended, 'change')} with no answer, which no defect rate does."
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
    def tile(entries: Sequence[Entry], meaning: str) -> Tile:
        figure, _, interval = sample.share_text(entries).partition(" ")
        return Tile(figure, f"{meaning} {interval}".rstrip())

    if sample.with_model:
        tiles = [tile(sample.passed, "approved"), tile(sample.stopped, "sent to a person")]
    else:
        reached = sample.stages.get("unasked", [])
        tiles = [tile(reached, "would reach the model"), tile(sample.stopped, "stopped by a machine gate")]
    if open_ended := len(sample.records) - round(weight(sample.judged)):
        tiles.append(Tile(percent(open_ended, len(sample.records)), "got no answer"))
    if known := defective(sample.rated):
        caught = weight(entry for entry in known if entry.stopped)
        if sample.draws:
            tiles.append(Tile(f"about {caught / weight(known):.0%}", "of known defects were stopped"))
        else:
            tiles.append(Tile(f"{caught:,} of {len(known):,}", "known defects were stopped"))
    if bill := cost.monthly_bill(sample):
        tiles.append(Tile(dollars(bill), "a month for the model, projected"))
    return tiles

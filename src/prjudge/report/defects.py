"""Whether what was let through went wrong less often, and whether size alone would do as well."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from prjudge.report import whatif
from prjudge.report.document import Chart, Mark, Section, Series, Table, counted, percent
from prjudge.report.entries import WINDOW_DAYS, Entry
from prjudge.report.sample import MIN_DEFECTS, Sample
from prjudge.report.stats import Interval, Rate, auc, risk_ratio
from prjudge.verdict import Findings

_BAND_TOPS: Sequence[float] = (20, 100, 500)
_BANDS = ("up to 20 lines", "21 to 100 lines", "101 to 500 lines", "over 500 lines")
_SHOWN_LIMITS: Sequence[float] = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5)


def rates(sample: Sample) -> Section:
    overall = _split(sample.rated)
    sized: list[list[Entry]] = [[] for _ in _BANDS]
    for entry in sample.rated:
        if entry.lines is not None:
            sized[bisect_left(_BAND_TOPS, entry.lines)].append(entry)
        elif "too-large" in entry.rules:
            sized[-1].append(entry)
    bands = [_split(band) for band in sized]
    blocks: list[str | Table] = [_conclusion(sample, overall, bands)]
    if sample.rated:
        blocks.append(_rate_table(sample, [("all sizes", overall), *zip(_BANDS, bands, strict=True)]))
        blocks.append(
            "Labels miss defects. Blame finds more in large changes, and none in a dependency bump."
        )
    if recent := [entry for entry in sample.judged if not entry.rated]:
        known = sum(bool(entry.defect) for entry in recent)
        blocks.append(
            f"Left out: {counted(len(recent), 'change')} with no settled outcome"
            + (f", {known:,} of them already known to be defective. " if known else ". ")
            + f"A backtest's labels settle {WINDOW_DAYS} days after a change; its --settled takes only those."
        )
    return Section(f"Defect rate: {sample.passed_word} against stopped", blocks)


def _split(entries: Sequence[Entry]) -> tuple[Rate, Rate]:
    passed = Rate.of(entry.defect for entry in entries if not entry.stopped)
    return passed, Rate.of(entry.defect for entry in entries if entry.stopped)


def _conclusion(sample: Sample, overall: tuple[Rate, Rate], bands: Sequence[tuple[Rate, Rate]]) -> str:
    if sample.defects < MIN_DEFECTS:
        return (
            f"Too few known defects to draw a conclusion: {sample.defects:,}, where {MIN_DEFECTS} are needed."
        )
    crude, adjusted = risk_ratio([overall]), risk_ratio(bands)
    if not crude or not sample.conclusive:
        return "No conclusion: the labelled changes all fall on one side, so there is nothing to compare."
    who = "Approved changes" if sample.with_model else "Changes that passed the gates"
    text = f"{who} had {_times(crude)} the defect rate of stopped ones. "
    if not adjusted:
        return text + "The two share no size band, so size alone may explain that."
    if adjusted.high < 1:
        reading = "size alone does not explain it"
    elif adjusted.low > 1:
        reading = "for their size, they went wrong more often than stopped ones"
    else:
        reading = "once size is allowed for, no difference is shown"
    return text + f"Among changes of like size it is {_times(adjusted)}: {reading}."


def _times(ratio: Interval) -> str:
    return f"{ratio.value:.2f} times (95% interval {ratio.low:.2f} to {ratio.high:.2f})"


def _rate_table(sample: Sample, bands: Sequence[tuple[str, tuple[Rate, Rate]]]) -> Table:
    sides = ((sample.passed_word, "pass" if sample.with_model else "unasked"), ("stopped", "gates"))
    found = [
        (band, side, tone, rate, rate.interval())
        for band, pair in bands
        for (side, tone), rate in zip(sides, pair, strict=True)
        if rate.total
    ]
    top = max(estimate.high for *_, estimate in found)
    rows = [
        (
            f"{band}, {side}",
            f"{rate.hits:,} of {rate.total:,}",
            percent(value),
            f"{percent(low)} to {percent(high)}",
        )
        for band, side, _, rate, (value, low, high) in found
    ]
    marks = [Mark(value / top, tone, (low / top, high / top)) for _, _, tone, _, (value, low, high) in found]
    return Table(("Changes", "Defects", "Rate", "95% interval"), rows, marks)


def curve(sample: Sample) -> Section | None:
    entries = sample.rated if sample.conclusive else sample.judged
    sized = [entry for entry in entries if entry.lines is not None or entry.stage == "gates"]
    lines = []
    if any(entry.runs for entry in entries):
        lines.append(("defect probability ≤ {}", "pass", entries, whatif.threshold_curve, _SHOWN_LIMITS))
    if any(entry.lines is not None for entry in sized):
        lines.append(("size only: ≤ {} lines", "size", sized, whatif.size_curve, _BAND_TOPS))
    if not lines:
        return None
    word = "approved" if sample.with_model else "let through"
    rows, series = [], []
    for name, tone, among, trace, shown in lines:
        defects, total = Rate.of(entry.defect for entry in among)
        places = []
        for setting, changes, missed in trace(among):
            label = f"{setting:g}" if setting in shown else ""
            places.append((changes / total, missed / (defects or 1), label))
            if label:
                rows.append(
                    (
                        name.format(label),
                        percent(changes, total),
                        f"{missed:,} of {defects:,}",
                        percent(missed, changes),
                    )
                )
        series.append(Series(name.format("N"), tone, places))
    lead = (
        "The size-only rule passes whatever no gate stops, up to a number of lines. It costs nothing, so a "
        "model must beat it: fewer defects at the same share. "
        f"Over {counted(len(entries), 'change')}"
    )
    head = ("Rule", f"Share {word}", f"Defects {word}", "Their rate")
    title = "As the threshold moves, beside size alone" if sample.with_model else "What size alone would do"
    if not sample.conclusive:
        shares = Table(head[:2], [row[:2] for row in rows])
        return Section(title, [f"{lead}; too few are known defects to plot.", shares])
    passed, _ = _split(entries)
    here = "this policy" if sample.with_model else "the gates"
    series.append(Series(here, "here", [(passed.total / len(entries), passed.hits / sample.defects, here)]))
    chart = Chart(f"Share of changes {word}", f"Share of defects {word}", series)
    return Section(title, [f"{lead} with a settled outcome.", chart, Table(head, rows)])


def other_rules(sample: Sample) -> Section | None:
    asked = [entry for entry in sample.rated if entry.runs]
    if not asked:
        return None

    def split(entries: Sequence[Entry]) -> tuple[int, int]:
        defective = sum(bool(entry.defect) for entry in entries)
        return len(entries) - defective, defective

    rows = [
        (name, *(f"{part:,} of {whole:,}" for part, whole in zip(split(group), split(asked), strict=True)))
        for name, group in whatif.approved_under(asked).items()
    ]
    lead = "The same findings under each condition alone, and under the bundled policies' thresholds."
    blocks: list[str | Table] = [lead, Table(("Approved under", "No known defect", "Defective"), rows)]
    if split(asked)[1] >= MIN_DEFECTS and (rankings := _rankings(asked)):
        blocks.append("AUC is the chance that a defective change ranks above a sound one. A coin gets 0.50.")
        blocks.append(Table(("Ranked by", "AUC", "95% interval"), rankings))
    return Section("What in the findings tells defects apart", blocks)


def _rankings(asked: Sequence[Entry]) -> list[tuple[str, str, str]]:
    def worst(score: Callable[[Findings], float]) -> Callable[[Entry], float | None]:
        return lambda entry: max(map(score, entry.answers), default=None)

    scores: dict[str, Callable[[Entry], float | None]] = {
        "defect probability": worst(lambda findings: findings.defect_probability),
        "low confidence": worst(lambda findings: -findings.confidence),
        "lines changed": lambda entry: entry.lines,
    }
    areas = {
        name: auc((value, bool(entry.defect)) for entry in asked if (value := score(entry)) is not None)
        for name, score in scores.items()
    }
    return [
        (name, f"{area.value:.2f}", f"{area.low:.2f} to {area.high:.2f}")
        for name, area in areas.items()
        if area
    ]

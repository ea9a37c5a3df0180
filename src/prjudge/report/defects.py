"""Whether what was let through went wrong less often, and whether size alone would do as well."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

from prjudge.report import whatif
from prjudge.report.document import Chart, Mark, Section, Series, Table, counted, percent
from prjudge.report.entries import WINDOW_DAYS, Entry
from prjudge.report.sample import MIN_DEFECTS, Sample, amount, defect_rate, defective, weight
from prjudge.report.stats import Interval, Rate, auc, risk_ratio
from prjudge.verdict import Findings

_BAND_TOPS: Sequence[float] = (20, 100, 500)
_BANDS = ("up to 20 lines", "21 to 100 lines", "101 to 500 lines", "over 500 lines")
_SHOWN_LIMITS: Sequence[float] = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5)


def rates(sample: Sample) -> Section:
    sized: list[list[Entry]] = [[] for _ in _BANDS]
    for entry in sample.rated:
        if entry.lines is not None:
            sized[bisect_left(_BAND_TOPS, entry.lines)].append(entry)
        elif "too-large" in entry.rules:
            sized[-1].append(entry)
    blocks: list[str | Table] = [_conclusion(sample, _rates(sample.rated), list(map(_rates, sized)))]
    if sample.rated:
        blocks.append(_rate_table(sample, [("all sizes", sample.rated), *zip(_BANDS, sized, strict=True)]))
        blocks.append(
            "A defect is a change that later history reverts, names as a cause, or blames: a small bug fix "
            "had to alter its lines, a method known as SZZ. Labels miss defects. Blame finds more in large "
            "changes, and none in a dependency bump."
        )
    if recent := [entry for entry in sample.judged if not entry.rated]:
        known = sum(bool(entry.defect) for entry in recent)
        blocks.append(
            f"Left out: {counted(len(recent), 'change')} with no settled outcome"
            + (f", {known:,} of them already known to be defective. " if known else ". ")
            + f"A backtest's labels settle {WINDOW_DAYS} days after a change; its --settled takes only those."
        )
    return Section(f"Defect rate: {sample.passed_word} against stopped", blocks)


def _sides(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    return [entry for entry in entries if not entry.stopped], [entry for entry in entries if entry.stopped]


def _rates(entries: Sequence[Entry]) -> tuple[Rate, Rate]:
    passed, stopped = _sides(entries)
    return defect_rate(passed), defect_rate(stopped)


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


def _rate_table(sample: Sample, bands: Sequence[tuple[str, Sequence[Entry]]]) -> Table:
    sides = ((sample.passed_word, "pass" if sample.with_model else "unasked"), ("stopped", "gates"))
    found = [
        (f"{band}, {side}", tone, group, defect_rate(group).interval())
        for band, entries in bands
        for (side, tone), group in zip(sides, _sides(entries), strict=True)
        if group
    ]
    top = max(rate.high for *_, rate in found)
    rows = [
        (
            name,
            f"{len(defective(group)):,} of {len(group):,}",
            percent(value),
            f"{percent(low)} to {percent(high)}",
        )
        for name, _, group, (value, low, high) in found
    ]
    marks = [Mark(value / top, tone, (low / top, high / top)) for _, tone, _, (value, low, high) in found]
    counts = ("Defects seen", "Weighted rate") if sample.draws else ("Defects", "Rate")
    return Table(("Changes", *counts, "95% interval"), rows, marks)


def curve(sample: Sample) -> Section | None:
    entries = sample.rated if sample.conclusive else sample.judged
    sized = [entry for entry in entries if entry.lines is not None or entry.stage == "gates"]
    limits = Counter(entry.bar.defect_probability for entry in entries if entry.runs and entry.bar)
    in_force = limits.most_common(1)[0][0] if limits else None
    lines = []
    # A live record may have lost its runs, and nothing can then be said of another threshold.
    decided = [entry for entry in entries if entry.stage in ("pass", "decision")]
    if decided and all(entry.runs for entry in decided):
        trace = whatif.threshold_curve(entries, in_force)
        lines.append(("defect probability ≤ {}", "pass", entries, trace, {*_SHOWN_LIMITS, in_force}))
    if any(entry.lines is not None for entry in sized):
        lines.append(("size only: ≤ {} lines", "size", sized, whatif.size_curve(sized), {*_BAND_TOPS}))
    if not lines:
        return None
    rows, marks, series = [], [], []
    for name, tone, among, trace, shown in lines:
        total, defects, places = weight(among), defective(among), []
        all_defects = weight(defects) or 1
        for setting, changes, missed in trace.points():
            label = f"{setting:g}" if setting in shown else ""
            if label:
                through, rule = trace.through(setting), name.format(label)
                if tone == "pass" and setting == in_force:
                    # The policy's own dot stands there.
                    rule, label = f"{rule} (in force)", ""
                share = sample.share_text(through, whole=total)
                outcome = f"{amount(defective(through))} of {all_defects:,.0f}"
                rows.append((rule, share, outcome, percent(missed, changes)))
                marks.append(Mark(changes / total, tone))
            places.append((changes / total, missed / all_defects, label))
        series.append(Series(name.format("N"), tone, places))
    lead = (
        "The size-only rule passes whatever no gate stops, up to a number of lines. It costs nothing, so a "
        "model must beat it: fewer defects at the same share. "
        f"Over {counted(len(entries), 'change')}"
    )
    word = "approved" if sample.with_model else "let through"
    head = ("Rule", f"Share {word}", f"Defects {word}", "Defect rate among them")
    title = "As the threshold moves, beside size alone" if sample.with_model else "What size alone would do"
    if not sample.conclusive:
        shares = Table(head[:2], [row[:2] for row in rows], marks)
        return Section(title, [f"{lead}; too few are known defects to plot.", shares])
    chart = Chart(f"Share of changes {word}", f"Share of defects {word}", [*series, _here(sample, in_force)])
    return Section(title, [f"{lead} with a settled outcome.", chart, Table(head, rows, marks)])


def _here(sample: Sample, in_force: float | None) -> Series:
    """Where the records themselves stand."""
    name, label = "this policy, as recorded", "this\npolicy"
    if not sample.with_model:
        name, label = "the gates alone", "gates\nalone"
    elif in_force is not None:
        name, label = f"in force: defect probability ≤ {in_force:g}", f"{in_force:g}\nin force"
    passed, _ = _sides(sample.rated)
    missed = weight(defective(passed)) / weight(defective(sample.rated))
    return Series(name, "here", [(weight(passed) / weight(sample.rated), missed, label)])


def wrong_approvals(sample: Sample) -> Section | None:
    """A recent one is listed too, though it counts in no rate yet."""
    missed = [entry for entry in sample.passed if entry.defect] if sample.with_model else []
    rows = [
        (entry.url or entry.head[:10], entry.subject, str(entry.evidence[0]) if entry.evidence else "")
        for entry in missed
    ]
    table = Table(("Change", "Title", "Evidence"), rows, words=(0, 1, 2))
    return Section(f"Approved, and later found defective ({len(rows):,})", [table]) if rows else None


def other_rules(sample: Sample) -> Section | None:
    asked = [entry for entry in sample.rated if entry.runs]
    if not asked:
        return None

    def split(entries: Sequence[Entry]) -> tuple[int, int]:
        defects = weight(defective(entries))
        return round(weight(entries) - defects), round(defects)

    wholes = split(asked)

    rows = [
        (name, *(f"{part:,} of {whole:,}" for part, whole in zip(split(group), wholes, strict=True)))
        for name, group in whatif.approved_under(asked).items()
    ]
    lead = (
        "The same findings under each condition alone, and under the two policies that come with prjudge. "
        "The strict one also stops every change of business logic, and has no limit on defect probability."
    )
    blocks: list[str | Table] = [lead, Table(("Approved under", "No known defect", "Defective"), rows)]
    if len(defective(asked)) >= MIN_DEFECTS and (rankings := _rankings(asked)):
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

"""Two sets of records on the same changes: where they agree, and the changes that a person should read."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from prjudge.errors import PrjudgeError
from prjudge.report.document import Document, Section, Table, counted, dollars, percent
from prjudge.report.entries import Entry, Key
from prjudge.report.sample import MIN_DEFECTS, Sample, amount, weight
from prjudge.report.stats import Rate
from prjudge.verdict import Usage

NOT_QUALITY = (
    "Agreement is not quality. A model does not always agree with itself, and two can agree and both be "
    "wrong. Compare two runs of one model to see its own noise, and read the changes where they differ."
)
_MOST_REASONS = 3
Pair = tuple[Entry, Entry]


def shared_keys(first: Collection[Key], second: Collection[Key]) -> tuple[list[Key], list[str]]:
    """The changes that both have, and a caveat on the others."""
    shared = [key for key in first if key in second]
    if not shared:
        raise PrjudgeError(
            "the two files have no change in common: run both on the same base and head commits"
        )
    alone = len(first) - len(shared), len(second) - len(shared)
    return shared, [f"Left out: {alone[0]:,} only in A, and {alone[1]:,} only in B."] if any(alone) else []


def spending(sides: Iterable[Iterable[Usage]]) -> list[tuple[str, ...]]:
    totals = [Usage.total(usages) for usages in sides]

    def tokens(count: int, total: Usage) -> str:
        # A command reports none, which is not to say that it used none.
        return f"{count:,}" if count or total.cost_usd is not None else "not known"

    return [
        ("tokens in", *(tokens(total.input_tokens, total) for total in totals)),
        ("tokens out", *(tokens(total.output_tokens, total) for total in totals)),
        ("cost", *(dollars(total.cost_usd) for total in totals)),
    ]


def compare_records(names: Sequence[str], first: Sequence[Entry], second: Sequence[Entry]) -> Document:
    by_key = [{entry.key: entry for entry in entries} for entries in (first, second)]
    whole = [Sample(list(entries.values())) for entries in by_key]
    shared, caveats = shared_keys(*by_key)
    # A failure is no opinion, so it neither agrees nor differs.
    answered = {entry.key for entry in whole[0].judged} & {entry.key for entry in whole[1].judged}
    everything = [_with_label(by_key[0][key], by_key[1][key]) for key in shared]
    pairs = _weighted(everything, answered)
    if len(pairs) < len(shared):
        caveats.append(f"Left out: {counted(len(shared) - len(pairs), 'change')} that A or B did not judge.")
    if any(first.weight != 1 for first, _ in pairs):
        caveats.append("Shares are estimates: changes that were judged stand for those that a cap left out.")
    if whole[0].with_model != whole[1].with_model:
        caveats.append("One side asked no model, so for it a change passes once the gates let it through.")
    with_model = whole[0].with_model and whole[1].with_model
    word = "approved" if with_model else "passed"
    differing = [pair for pair in pairs if pair[0].stopped != pair[1].stopped]
    # A defect that one side let through is the first thing to read.
    differing.sort(key=lambda pair: (not pair[0].defect, pair[0].stopped))
    sections = [_agreement(pairs, word), _totals(pairs, word)]
    if differing:
        rows = [row for pair in differing for row in _difference(pair, whole)]
        sections.append(
            Section(f"Where they differ ({len(differing):,})", [Table(("Change", ""), rows, words=(0, 1))])
        )
    sides = (
        f"{side} is {name} ({sample.setup()})" for side, name, sample in zip("AB", names, whole, strict=True)
    )
    return Document("prjudge compare", "; ".join(sides).replace(" ()", ""), caveats, sections)


def _weighted(pairs: Sequence[Pair], answered: Collection[Key]) -> list[Pair]:
    """The answered pairs. Each shares the weight of the skipped ones that reach the same sides' models."""

    def kind(pair: Pair) -> tuple[object, ...]:
        return pair[0].repository, *(bool(entry.runs or entry.skipped) for entry in pair)

    kept = [pair for pair in pairs if pair[0].key in answered]
    drawn = Counter(map(kind, kept))
    skipped = Counter(kind(pair) for pair in pairs if pair[0].skipped or pair[1].skipped)
    weights = (1 + skipped[kind(pair)] / drawn[kind(pair)] for pair in kept)
    return [
        (a._replace(weight=each), b._replace(weight=each)) for (a, b), each in zip(kept, weights, strict=True)
    ]


def _with_label(first: Entry, second: Entry) -> Pair:
    """An outcome belongs to the change, so both sides get the better-informed label."""
    known = max(first, second, key=lambda entry: (entry.defect is True, entry.rated))
    defect, settled = known.defect, first.rated or second.rated
    return first._replace(defect=defect, settled=settled), second._replace(defect=defect, settled=settled)


def _agreement(pairs: Sequence[Pair], word: str) -> Section:
    def row(name: str, among: Sequence[Pair]) -> list[tuple[str, ...]]:
        if not among:
            return []
        same = [(first.stopped == second.stopped, first.weight) for first, second in among]
        value, low, high = Rate.weighted(same).interval()
        count = f"{sum(agrees for agrees, _ in same):,} of {len(same):,}"
        return [(name, count, percent(value), f"{percent(low)} to {percent(high)}")]

    # The gates always agree with themselves, which flatters the whole.
    asked = [pair for pair in pairs if pair[0].runs and pair[1].runs]
    rows = row("all changes", pairs) + row("those that both gave to a model", asked)
    cells = Counter((first.stopped, second.stopped) for first, second in pairs)
    grid = [
        (f"A {name}", f"{cells[stopped, False]:,}", f"{cells[stopped, True]:,}")
        for name, stopped in ((word, False), ("stopped", True))
    ]
    tables = (
        Table(("Same verdict on", "Changes", "Share", "95% interval"), rows),
        Table(("", f"B {word}", "B stopped"), grid),
    )
    return Section("Agreement", [*tables, NOT_QUALITY])


def _totals(pairs: Sequence[Pair], word: str) -> Section:
    sides = [[pair[side] for pair in pairs] for side in (0, 1)]
    defects = sum(bool(entry.defect) for entry in sides[0])

    passed = [[entry for entry in side if not entry.stopped] for side in sides]
    rows = [
        (word, *(f"{amount(side)} ({percent(weight(side), weight(sides[0]))})" for side in passed)),
        (
            f"known defects {word}",
            *(f"{sum(bool(each.defect) for each in side):,} of {defects:,}" for side in passed),
        ),
        *spending((entry.usage for entry in side) for side in sides),
    ]
    for look in ("first", "close"):
        if any(counts := [sum(entry.look == look for entry in side) for side in sides]):
            rows.append((f"settled by the {look} look", *(f"{count:,}" for count in counts)))
    blocks: list[str | Table] = [Table(("", "A", "B"), rows)]
    if defects < MIN_DEFECTS:
        blocks.append(
            f"Too few known defects to say which is safer: {defects}, where {MIN_DEFECTS} are needed."
        )
    return Section("Side by side", blocks)


def _difference(pair: Pair, samples: Sequence[Sample]) -> list[tuple[str, str]]:
    label = "[known defect] " if pair[0].defect else ""
    rows = [(pair[0].head[:12], label + (pair[0].subject or pair[1].subject))]
    for side, entry, sample in zip("AB", pair, samples, strict=True):
        reasons = entry.reasons if entry.stopped else ()
        look = f", at the {entry.look} look" if entry.look else ""
        rows.append((f"  {side}", sample.stage_names[entry.stage] + look))
        rows += [
            ("", f"  {reason.rule} {reason.path or ''}".rstrip() + f": {reason.message}")
            for reason in reasons[:_MOST_REASONS]
        ]
        if len(reasons) > _MOST_REASONS:
            rows.append(("", f"  and {len(reasons) - _MOST_REASONS:,} more"))
    return rows

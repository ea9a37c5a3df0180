"""What the model cost or would cost, in all and in each repository, and how long judgements took."""

from collections.abc import Sequence
from statistics import median

from prjudge.report.document import Section, Table, dollars, percent
from prjudge.report.entries import Entry
from prjudge.report.sample import Sample, amount, defective, weight
from prjudge.verdict import Usage

_MONTH_DAYS = 365.25 / 12
# A shorter span says little about a month.
_MIN_DAYS = 7
_NOTHING = Usage()
FULL_CONTEXT = (
    "The estimate assumes that a close look fills all of `model.context_characters` and calls no tool. "
    "Most contexts are smaller, which costs less, and each tool call costs more."
)


def _usages(sample: Sample) -> list[tuple[Usage, float]]:
    """Of each change that a model was asked about, with its weight. With no model, the estimates."""
    if sample.with_model:
        return [(entry.usage, entry.weight) for entry in sample.entries if entry.usage != _NOTHING]
    return [(entry.estimate, 1) for entry in sample.entries if entry.estimate]


def _dated(sample: Sample) -> list[Sample]:
    """A month is projected for each repository by itself, since their records cover different times."""
    return [own for own in sample.repositories.values() if own.days >= _MIN_DAYS]


def monthly_bill(sample: Sample) -> float | None:
    costs = [(usage.cost_usd, count / own.days) for own in _dated(sample) for usage, count in _usages(own)]
    if not costs or any(cost is None for cost, _ in costs):
        return None
    return sum((cost or 0) * daily for cost, daily in costs) * _MONTH_DAYS


def _reaches_model(entry: Entry) -> bool:
    return entry.route == "model" or bool(entry.runs or entry.estimate)


def by_repository(sample: Sample) -> Section | None:
    if len(sample.repositories) < 2:
        return None

    def row(name: str, own: Sample) -> tuple[str, ...]:
        total = len(own.records)
        return (
            name or "(not named)",
            f"{total:,}",
            percent(len(own.stages.get("gates", ())), total),
            own.share_text(own.passed) if own.with_model else "-",
            f"{len(defective(own.records)):,}" if own.rated else "-",
            dollars(monthly_bill(own)),
        )

    head = ("Repository", "Changes", "Stopped by a gate", "Approved", "Known defects", "A month")
    rows = [row(name, own) for name, own in sample.repositories.items()]
    kept = [column for column in range(len(head)) if any(each[column] != "-" for each in rows)]
    cells = [[each[column] for column in kept] for each in (head, *rows)]
    return Section("Repositories", [Table(cells[0], cells[1:], whole=True)])


def looks(sample: Sample) -> Section | None:
    asked, rows = [entry for entry in sample.judged if entry.look], []
    for look in ("first", "close"):
        if group := [entry for entry in asked if entry.look == look]:
            costs = [entry.usage.cost_usd for entry in group if entry.usage.cost_usd is not None]
            approved = percent(weight(entry for entry in group if not entry.stopped), weight(group))
            cost = dollars(median(costs) if costs else None)
            rows.append(
                (f"the {look} look", amount(group), percent(weight(group), weight(asked)), approved, cost)
            )
    lead = (
        "The first look reads the diff alone. The close look also reads the code around it, and costs more."
    )
    head = ("Settled by", "Changes", "Share", "Of which approved", "Median cost of a change")
    return Section("Which look settled it", [lead, Table(head, rows)]) if rows else None


def cost_and_time(sample: Sample) -> Section | None:
    usages, dated, rows = [usage for usage, _ in _usages(sample)], _dated(sample), []
    # A first look that the cap allowed no close one for was paid all the same.
    usages += [
        entry.usage
        for entry in sample.records
        if entry.skipped and entry.runs and entry.repository in sample.draws
    ]
    total, kind = Usage.total(usages), "" if sample.with_model else ", estimated"
    if usages:
        each = None if total.cost_usd is None else total.cost_usd / len(usages)
        tokens = f"{total.input_tokens:,} and {total.output_tokens:,}" if total.input_tokens else "not known"
        rows += [
            (f"Tokens in and out{kind}", tokens),
            (f"Model cost in all{kind}", dollars(total.cost_usd)),
            (f"For each change that reaches the model{kind}", dollars(each)),
        ]
    if daily := sum(sum(map(_reaches_model, own.records)) / own.days for own in dated):
        rows.append(("Changes that reach the model in a month", f"{daily * _MONTH_DAYS:,.0f}"))
    bill = monthly_bill(sample)
    if usages:
        rows.append(("A month's projected bill", dollars(bill) if dated else "needs a week of dated records"))
    without = [entry.seconds for entry in sample.entries if entry.seconds is not None and not entry.runs]
    asked = [
        max(entry.seconds or 0, *(run.seconds or 0 for run in entry.runs))
        for entry in sample.entries
        if entry.runs
    ]
    for name, seconds in (("without", without), ("with", asked)):
        if any(seconds):
            rows.append((f"Time {name} the model: median and 95th percentile", _spread(seconds)))
    blocks: list[str | Table] = [Table(("Measure", "Value"), rows)]
    if usages and not sample.with_model:
        blocks.append(FULL_CONTEXT)
    if bill:
        note = "The projection counts one judgement a change. Each push that alters a change is judged again."
        if short := len(sample.repositories) - len(dated):
            note += f" It leaves out {short:,} of the repositories, with under a week of dated records."
        blocks.append(note)
    return Section("Cost and time", blocks) if rows else None


def _spread(seconds: Sequence[float]) -> str:
    ordered = sorted(seconds)
    return " and ".join(f"{ordered[int(len(ordered) * part)]:.2f} s" for part in (0.5, 0.95))

"""What the model cost or would cost, and how long judgements took."""

from collections.abc import Sequence
from statistics import median

from prjudge.report.document import Section, Table, dollars, percent
from prjudge.report.sample import Sample
from prjudge.verdict import Usage

_MONTH_DAYS = 365.25 / 12
# A shorter span says little about a month.
_MIN_DAYS = 7


def _usages(sample: Sample) -> list[Usage]:
    """Of each change that a model was asked about; with no model, the estimates."""
    if sample.with_model:
        return [entry.usage for entry in sample.entries if entry.usage != Usage()]
    return [entry.estimate for entry in sample.entries if entry.estimate]


def _monthly_questions(sample: Sample) -> float | None:
    if sample.days < _MIN_DAYS:
        return None
    return sum(entry.route in ("model", "inert") for entry in sample.entries) * _MONTH_DAYS / sample.days


def monthly_bill(sample: Sample) -> float | None:
    usages, questions = _usages(sample), _monthly_questions(sample)
    cost = Usage.total(usages).cost_usd
    return cost / len(usages) * questions if usages and questions and cost is not None else None


def looks(sample: Sample) -> Section | None:
    asked, rows = [entry for entry in sample.judged if entry.look], []
    for look in ("first", "close"):
        if group := [entry for entry in asked if entry.look == look]:
            costs = [entry.usage.cost_usd for entry in group if entry.usage.cost_usd is not None]
            approved = percent(sum(not entry.stopped for entry in group), len(group))
            cost = dollars(median(costs) if costs else None)
            rows.append(
                (f"the {look} look", f"{len(group):,}", percent(len(group), len(asked)), approved, cost)
            )
    lead = (
        "The first look reads the diff alone. The close look also reads the code around it, and costs more."
    )
    head = ("Settled by", "Changes", "Share", "Of which approved", "Median cost of a change")
    return Section("Which look settled it", [lead, Table(head, rows)]) if rows else None


def cost_and_time(sample: Sample) -> Section | None:
    usages, rows = _usages(sample), []
    total, kind = Usage.total(usages), "" if sample.with_model else ", estimated"
    if usages:
        each = None if total.cost_usd is None else total.cost_usd / len(usages)
        tokens = f"{total.input_tokens:,} and {total.output_tokens:,}" if total.input_tokens else "not known"
        rows += [
            (f"Tokens in and out{kind}", tokens),
            (f"Model cost in all{kind}", dollars(total.cost_usd)),
            (f"For each change that reaches the model{kind}", dollars(each)),
        ]
    if questions := _monthly_questions(sample):
        rows.append(("Changes that reach the model in a month", f"{questions:,.0f}"))
    bill = monthly_bill(sample)
    if usages:
        rows.append(
            ("A month's projected bill", dollars(bill) if questions else "needs a week of dated records")
        )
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
    if bill:
        blocks.append(
            "The projection counts one judgement a change. Each push that alters a change is judged again."
        )
    return Section("Cost and time", blocks) if rows else None


def _spread(seconds: Sequence[float]) -> str:
    ordered = sorted(seconds)
    return " and ".join(f"{ordered[int(len(ordered) * part)]:.2f} s" for part in (0.5, 0.95))

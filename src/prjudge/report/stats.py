"""Rates, ratios and rankings, each with a 95% interval."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, sqrt
from typing import NamedTuple

_Z = 1.959964


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Rate(NamedTuple):
    hits: float
    total: float

    @staticmethod
    def weighted(observations: Iterable[tuple[bool, float]]) -> "Rate":
        """Unequal weights tell less than equal ones, so this is the plain sample that tells as much."""
        counts = Counter(observations).items()
        if not counts:
            return Rate(0, 0)
        whole = sum(count * weight for (_, weight), count in counts)
        share = sum(count * weight for (hit, weight), count in counts if hit) / whole
        # Kish's effective size, or less where the hits carry the heavy weights.
        size = whole**2 / sum(count * weight**2 for (_, weight), count in counts)
        if 0 < share < 1:
            spread = sum(count * (weight * (hit - share)) ** 2 for (hit, weight), count in counts)
            size = min(size, share * (1 - share) * whole**2 / spread)
        return Rate(share * size, size)

    def interval(self) -> Interval:
        """With Wilson's interval, which stays honest near zero."""
        share, spread = self.hits / self.total, _Z**2 / self.total
        middle = (share + spread / 2) / (1 + spread)
        half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
        return Interval(share, max(middle - half, 0), min(middle + half, 1))


class Draw(NamedTuple):
    """So many hits in those drawn by chance from among more."""

    hits: int
    drawn: int
    among: int


def extrapolate(known: int, draws: Sequence[Draw]) -> Interval:
    """How many hits there are in all, besides those that are known."""
    if not draws:
        return Interval(known, known, known)
    seen, drawn, among = (sum(column) for column in zip(*draws, strict=True))
    share = sum(draw.hits / draw.drawn * draw.among for draw in draws) / among
    # The one plain sample that tells as much. The larger the part that was drawn, the less is left to chance.
    size = among**2 / sum(whole**2 * (whole - part) / (part * (whole - 1)) for _, part, whole in draws)
    _, low, high = Rate(min(share, 1) * size, size).interval()
    counts = share * among, max(low * among, seen), min(high * among, seen + among - drawn)
    return Interval(*(known + count for count in counts))


def risk_ratio(strata: Iterable[tuple[Rate, Rate]]) -> Interval | None:
    """The first rate over the second, pooled by Mantel and Haenszel, with Greenland and Robins's interval."""
    tables = [(*first, *second) for first, second in strata if first.total and second.total]
    hits = sum(a for a, _, _, _ in tables), sum(c for _, _, c, _ in tables)
    if not any(hits):
        return None
    # With no hit on one side the logarithm is undefined, so half a hit is spread over each side.
    extra = 0 if all(hits) else 0.5 / len(tables)
    cells = [(a + extra, m + extra, c + extra, n + extra) for a, m, c, n in tables]
    above = sum(a * n / (m + n) for a, m, _, n in cells)
    below = sum(c * m / (m + n) for _, m, c, n in cells)
    variance = sum((m * n * (a + c) - a * c * (m + n)) / (m + n) ** 2 for a, m, c, n in cells) / (
        above * below
    )
    ratio, factor = above / below, exp(_Z * sqrt(max(variance, 0)))
    return Interval(ratio, ratio / factor, ratio * factor)


def auc(scored: Iterable[tuple[float, bool]]) -> Interval | None:
    """How often a defect outscores a sound change, with Hanley and McNeil's interval. A tie is half."""
    counts = Counter(scored)
    wins, bad, good = 0.0, 0, 0
    for score in sorted({score for score, _ in counts}):
        wins += counts[score, True] * (good + counts[score, False] / 2)
        bad, good = bad + counts[score, True], good + counts[score, False]
    if not bad or not good:
        return None
    area = wins / (bad * good)
    among_bad, among_good = area / (2 - area) - area**2, 2 * area**2 / (1 + area) - area**2
    variance = (area * (1 - area) + (bad - 1) * among_bad + (good - 1) * among_good) / (bad * good)
    half = _Z * sqrt(max(variance, 0))
    return Interval(area, max(area - half, 0), min(area + half, 1))

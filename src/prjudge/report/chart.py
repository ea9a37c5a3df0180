"""Curves as inline SVG, which needs no script and prints well.

Labels stand outside the plot, each tied to its dot by a thin line, so none can hide a curve or another label.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape

from prjudge.report.document import Chart, Series

_WIDTH, _HEIGHT = 360, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 282, 38, 272
# The room for one label above the plot, and for one line of a label beside it.
_COLUMN, _LINE = 34, 17


def to_svg(chart: Chart) -> str:
    farthest = max(max(x, y) for series in chart.series for x, y, _ in series.points)
    step = 0.25 if farthest > 0.5 else 0.1 if farthest > 0.2 else 0.05
    ticks = max(math.ceil(farthest / step - 1e-9), 1)
    top = step * ticks
    above = [series for series in chart.series if series.tone == "size"]
    beside = [series for series in chart.series if series.tone != "size"]
    labels = "".join((*_above(above, top), *_beside(beside, top)))
    shapes = "".join((*_frame(chart, step, ticks), labels, *_curves(chart, top)))
    label = escape(f"{chart.y_title} against {chart.x_title.lower()}")
    keys = "".join(f'<li class="{series.tone}">{escape(series.name)}</li>' for series in chart.series)
    return (
        f'<figure><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{shapes}</svg>'
        f'<figcaption><ul>{keys}<li class="chance">chance; lower is better</li></ul></figcaption></figure>'
    )


def _place(x: float, y: float, top: float = 1) -> tuple[float, float]:
    return round(_LEFT + x / top * (_RIGHT - _LEFT), 1), round(_BOTTOM - y / top * (_BOTTOM - _TOP), 1)


def _frame(chart: Chart, step: float, ticks: int) -> Iterator[str]:
    for tick in range(ticks + 1):
        x, y = _place(tick, tick, ticks)
        yield f'<path class="grid" d="M{x} {_TOP}V{_BOTTOM}M{_LEFT} {y}H{_RIGHT}"/>'
        yield f'<text x="{x}" y="{_BOTTOM + 23}" text-anchor="middle">{tick * step:.0%}</text>'
        yield f'<text x="{_LEFT - 7}" y="{y + 4}" text-anchor="end">{tick * step:.0%}</text>'
    middle_x, middle_y = _place(0.5, 0.5)
    yield f'<path class="curve chance" d="M{_LEFT} {_BOTTOM}L{_RIGHT} {_TOP}"/>'
    yield f'<text x="{middle_x}" y="{_HEIGHT - 6}" text-anchor="middle">{escape(chart.x_title)}</text>'
    upright = f"translate(12 {middle_y}) rotate(-90)"
    yield f'<text transform="{upright}" text-anchor="middle">{escape(chart.y_title)}</text>'


def _curves(chart: Chart, top: float) -> Iterator[str]:
    for series in chart.series:
        path = "L".join("{} {}".format(*_place(x, y, top)) for x, y, _ in series.points)
        yield f'<path class="curve {series.tone}" d="M{path}"/>'
        for share, missed, label in series.points:
            if label:
                x, y = _place(share, missed, top)
                tip = escape(f"{label}: {share:.1%} of changes, {missed:.1%} of defects")
                yield f'<circle class="{series.tone}" cx="{x}" cy="{y}" r="3.5"><title>{tip}</title></circle>'


def _dots(lines: Sequence[Series], top: float) -> list[tuple[float, float, str, str]]:
    return [(*_place(x, y, top), label, each.tone) for each in lines for x, y, label in each.points if label]


def _above(lines: Sequence[Series], top: float) -> Iterator[str]:
    dots = _dots(lines, top)
    places = _apart([x for x, *_ in dots], [_COLUMN] * len(dots), _LEFT + 10, _RIGHT - 10)
    for (x, y, label, tone), place in zip(dots, places, strict=True):
        yield f'<path class="tie {tone}" d="M{x} {y}V{_TOP - 4}L{place} {_TOP - 15}"/>'
        where = f'x="{place}" y="{_TOP - 21}" text-anchor="middle"'
        yield f'<text class="label {tone}" {where}>{escape(label)}</text>'


def _beside(lines: Sequence[Series], top: float) -> Iterator[str]:
    # Of two at the same height, the one that lets more through comes first.
    dots = sorted(_dots(lines, top), key=lambda dot: (-dot[1], dot[0]))[::-1]
    rooms = [_LINE * len(label.splitlines()) for _, _, label, _ in dots]
    places = _apart([y for _, y, *_ in dots], rooms, _TOP, _BOTTOM + _LINE - 2 - max(rooms, default=0))
    for (x, y, label, tone), place in zip(dots, places, strict=True):
        yield f'<path class="tie {tone}" d="M{x} {y}H{_RIGHT + 2}L{_RIGHT + 14} {place}"/>'
        for row, words in enumerate(label.splitlines()):
            line = place + 4 + row * _LINE
            yield f'<text class="label {tone}" x="{_RIGHT + 18}" y="{line:.1f}">{escape(words)}</text>'


def _apart(wanted: Sequence[float], rooms: Sequence[int], first: float, last: float) -> list[float]:
    """Places near these, in the same order and within bounds, each with its room before the next."""
    places: list[float] = []
    for place, room in zip(wanted, rooms, strict=True):
        places.append(max(place, first))
        first = places[-1] + room
    for index in reversed(range(len(places))):
        places[index] = round(min(places[index], last), 1)
        last = places[index] - rooms[index - 1]
    return places

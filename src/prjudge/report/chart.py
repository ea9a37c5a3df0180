"""Curves as inline SVG, which needs no script and prints well."""

import math
from collections.abc import Iterator
from html import escape

from prjudge.report.document import Chart

_WIDTH, _HEIGHT = 560, 400
_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 536, 16, 342
_LETTER_WIDTH = 9


def to_svg(chart: Chart) -> str:
    farthest = max(max(x, y) for series in chart.series for x, y, _ in series.points)
    step = 0.2 if farthest > 0.6 else 0.1 if farthest > 0.2 else 0.05
    ticks = max(math.ceil(farthest / step - 1e-9), 1)
    shapes = "".join((*_frame(chart, step, ticks), *_curves(chart, step * ticks)))
    label = escape(f"{chart.y_title} against {chart.x_title.lower()}")
    keys = "".join(f'<li class="{series.tone}">{escape(series.name)}</li>' for series in chart.series)
    return (
        f'<figure><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{shapes}</svg>'
        f'<figcaption><ul>{keys}<li class="chance">chance; lower is better</li></ul></figcaption></figure>'
    )


def _place(x: float, y: float) -> tuple[float, float]:
    return round(_LEFT + x * (_RIGHT - _LEFT), 1), round(_BOTTOM - y * (_BOTTOM - _TOP), 1)


def _frame(chart: Chart, step: float, ticks: int) -> Iterator[str]:
    for tick in range(ticks + 1):
        x, y = _place(tick / ticks, tick / ticks)
        yield f'<path class="grid" d="M{x} {_TOP}V{_BOTTOM}M{_LEFT} {y}H{_RIGHT}"/>'
        yield f'<text x="{x}" y="{_BOTTOM + 22}" text-anchor="middle">{tick * step:.0%}</text>'
        yield f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{tick * step:.0%}</text>'
    middle_x, middle_y = _place(0.5, 0.5)
    yield f'<path class="curve chance" d="M{_LEFT} {_BOTTOM}L{_RIGHT} {_TOP}"/>'
    yield f'<text x="{middle_x}" y="{_HEIGHT - 8}" text-anchor="middle">{escape(chart.x_title)}</text>'
    upright = f"translate(14 {middle_y}) rotate(-90)"
    yield f'<text transform="{upright}" text-anchor="middle">{escape(chart.y_title)}</text>'


def _curves(chart: Chart, top: float) -> Iterator[str]:
    for series in chart.series:
        path = "L".join("{} {}".format(*_place(x / top, y / top)) for x, y, _ in series.points)
        yield f'<path class="curve {series.tone}" d="M{path}"/>'
    dots = [(series, *point) for series in chart.series for point in series.points if point[2]]
    for series, share, missed, label in dots:
        x, y = _place(share / top, missed / top)
        tip = escape(f"{label}: {share:.1%} of changes, {missed:.1%} of defects")
        yield f'<circle class="{series.tone}" cx="{x}" cy="{y}" r="5"><title>{tip}</title></circle>'
    # A label gives way to one of a later series. It goes above the size-only curve, and below the others.
    taken: list[tuple[float, float, float]] = []
    for series, share, missed, label in reversed(dots):
        x, y = _place(share / top, missed / top)
        width = len(label) * _LETTER_WIDTH
        left, line = (x - width - 4, y - 9) if series.tone == "size" else (x + 6, y + 18)
        left, line = min(max(left, _LEFT + 2), _WIDTH - width), min(max(line, _TOP), _BOTTOM - 4)
        if all(left > end or left + width < start or abs(line - other) > 15 for start, end, other in taken):
            taken.append((left, left + width, line))
            yield f'<text class="label {series.tone}" x="{left:.1f}" y="{line:.1f}">{escape(label)}</text>'

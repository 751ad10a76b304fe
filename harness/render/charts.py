"""Lay a trend out as rows on one scale."""

import math

from harness.engine.results import amounts
from harness.engine.results.measured import Shift
from harness.engine.results.trends import Point, Trend
from harness.render.document import Chart, ChartRow, Tone

_MOST_POINTS = 60
_MARKS = {Shift.WORSE: "! worse", Shift.BETTER: "+ better", Shift.UNKNOWN: "? unknown"}
_TONES = {Shift.WORSE: Tone.BAD, Shift.BETTER: Tone.GOOD, Shift.UNKNOWN: Tone.UNKNOWN}
_NARROWEST = math.log(2)  # So that noise is not drawn as large as a step.


def chart(trend: Trend) -> Chart:
    points = trend.points[-_MOST_POINTS:]
    is_logarithmic = min(point.value for point in points) > 0 < min(point.low for point in points)

    def scaled(value: float) -> float:
        return math.log(value) if is_logarithmic else value

    def shown(value: float) -> str:
        return amounts.factor(value) if trend.against else amounts.amount(trend.quantity, value)

    values = [scaled(point.value) for point in points]
    span = max(max(values) - min(values), _NARROWEST if is_logarithmic else abs(values[0]) or 1)
    middle = (max(values) + min(values)) / 2

    def place(value: float) -> float:
        return min(max(0.5 + (scaled(value) - middle) / (1.3 * span), 0), 1)

    rows = [
        ChartRow(
            point.label,
            shown(point.value),
            f"{shown(point.low)} to {shown(point.high)}",
            (place(point.low), place(point.value), place(point.high)),
            _TONES.get(point.shift or Shift.SAME, Tone.PLAIN),
            _mark(point),
        )
        for point in points
    ]
    name = trend.scenario if trend.case == "script" else f"{trend.scenario}/{trend.case}"
    against = f", as a ratio to {trend.against}" if trend.against else ""
    level = 99.8 if trend.against else 95
    caption = [
        f"{'Log' if is_logarithmic else 'Linear'} scale, with {level}% intervals",
        *dict.fromkeys(note for point in points if point.step for note in point.step.notes),
    ]
    if older := len(trend.points) - len(points):
        caption.append(f"{older} earlier points are only in the JSON")
    title = f"{name}: {amounts.title(trend.quantity)}{against} ({trend.place})"
    return Chart(title, "; ".join(caption) + ".", rows)


def _mark(point: Point) -> str:
    if point.shift not in _MARKS:
        return ""
    size = amounts.ratio(point.step) if point.step else ""
    has_no_way = point.shift is Shift.WORSE and point.step and point.step.better is None
    return f"{'! moved' if has_no_way else _MARKS[point.shift]} {size}".strip()

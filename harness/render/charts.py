"""Lay a trend out as rows on one scale, and draw them in a terminal. The page draws the same."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from harness import logs
from harness.engine.results import amounts
from harness.engine.results.measured import Shift
from harness.engine.results.trends import Point, Trend

MOST_POINTS = 60
_MARKS = {Shift.WORSE: "! worse", Shift.BETTER: "+ better", Shift.UNKNOWN: "? unknown"}
_STYLES = {Shift.WORSE: "red", Shift.BETTER: "green", Shift.UNKNOWN: "magenta"}
_NARROWEST = math.log(2)  # So that noise is not drawn as large as a step.


@dataclass(frozen=True)
class ChartRow:
    label: str
    value: str
    interval: str
    places: tuple[float, float, float]
    """Of the interval's start, the value and the interval's end, from 0 to 1."""
    shift: Shift | None
    mark: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    rows: Sequence[ChartRow]


def chart(trend: Trend) -> Chart:
    points = trend.points[-MOST_POINTS:]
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
            point.shift,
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


def print_trends(out: Console, trends: Sequence[Trend]) -> None:
    for trend in trends:
        for line in _lines(chart(trend), out.width):
            out.print(line)
        out.print()


def _lines(drawn: Chart, width: int) -> Iterator[Text]:
    labels, values, intervals, marks = (
        max(len(getattr(row, part)) for row in drawn.rows)
        for part in ("label", "value", "interval", "mark")
    )
    room = min(max(width - labels - values - intervals - marks - 13, 12), 48)
    yield Text(logs.one_line(drawn.title), "bold")
    for row in drawn.rows:
        low, middle, high = (round(place * (room - 1)) for place in row.places)
        bar = (" " * low + "-" * (middle - low) + "o" + "-" * (high - middle)).ljust(room)
        style = _STYLES.get(row.shift, "") if row.shift else ""
        line = Text.assemble(
            f"  {row.label:<{labels}}  {row.value:>{values}}  ",
            (f"{row.interval:<{intervals}}  |", "dim"),
            (bar, style),
            ("|", "dim"),
            (f" {row.mark}", style),
        )
        line.rstrip()
        yield line
    yield Text(logs.one_line(f"  {drawn.caption}", 1000), "dim")

"""Follow a measured quantity along releases or along runs, and mark its steps."""

from collections.abc import Iterable, Iterator, Sequence

from harness.engine.results.measured import Comparison, Shift
from harness.engine.results.metrics import Tolerance
from harness.engine.results.record import Record
from harness.engine.results.records import Result, by_release
from harness.engine.results.statistics import compare_measurements, interval_of


class Point(Record):
    label: str
    """A release, or the time of a run."""
    value: float
    low: float
    high: float
    samples: int
    shift: Shift | None = None
    """From the point before."""
    step: Comparison | None = None


class Trend(Record):
    scenario: str
    case: str
    place: str
    quantity: str
    against: str | None = None
    """A scenario's reference, to which each value is then a ratio."""
    points: tuple[Point, ...]


def across_releases(results: Iterable[Result]) -> list[Trend]:
    """Of one run, or of the newest results of several."""
    return [
        trend
        for row in by_release(each for each in results if each.measurement)
        for trend in trends_of([(each.tensorflow, each) for each in row], row[0].column.place)
    ]


def trends_of(row: Sequence[tuple[str, Result]], place: str) -> Iterator[Trend]:
    """`row` holds the results of one case in order, each with its label."""
    named = {"scenario": row[0][1].scenario, "case": row[0][1].case, "place": place}
    judged = (name for _, each in row if each.measurement for name in each.measurement.judged)
    for quantity in dict.fromkeys(judged):
        if points := tuple(_points(row, quantity)):
            yield Trend(**named, quantity=quantity, points=points)
    ratios: dict[tuple[str, str], list[tuple[str, Comparison]]] = {}
    for label, result in row:
        for each in (each for each in result.comparisons if each.is_with_case and each.ratio):
            ratios.setdefault((each.quantity, str(each.against)), []).append((label, each))
    for (quantity, against), found in ratios.items():
        yield Trend(**named, quantity=quantity, against=against, points=tuple(_ratios(found)))


def _points(row: Sequence[tuple[str, Result]], quantity: str) -> Iterator[Point]:
    last: Result | None = None
    for label, result in row:
        samples = result.measurement.samples.get(quantity) if result.measurement else None
        if samples and samples.values:
            step = _step(last, result, quantity) if last else None
            value, low, high = interval_of(samples.values)
            yield Point(
                label=label,
                value=value,
                low=low,
                high=high,
                samples=len(samples.values),
                shift=step.shift if step else None,
                step=step,
            )
            last = result


def _step(before: Result, after: Result, quantity: str) -> Comparison:
    """As their run judged it, under its own tolerance, if they were of one."""
    old, new = before.measurement, after.measurement
    for each in after.steps if old and new and old.sitting == new.sitting else ():
        if (each.quantity, each.against) == (quantity, before.tensorflow):
            return each
    return compare_measurements(old, new, [quantity], Tolerance())[0]


def _ratios(found: Sequence[tuple[str, Comparison]]) -> Iterator[Point]:
    """A step is where the symptom comes or goes."""
    had_it = None
    for label, each in found:
        has_it = None if each.shift is Shift.UNKNOWN else each.shift is Shift.WORSE
        turns = {(False, True): Shift.WORSE, (True, False): Shift.BETTER}
        shift = Shift.UNKNOWN if has_it is None else turns.get((bool(had_it), has_it))
        low, high = each.interval or (0, 0)
        yield Point(
            label=label,
            value=each.ratio or 0,
            low=low,
            high=high,
            samples=len(each.after),
            shift=shift if had_it is not None or has_it is None else None,
        )
        had_it = had_it if has_it is None else has_it

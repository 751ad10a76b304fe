"""Compare noisy samples. A change needs both a size and significance: see docs/measuring.md."""

import bisect
import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from harness.engine.config import measuring
from harness.engine.config.measuring import FEWEST_SAMPLES
from harness.engine.results.measured import Comparison, Measurement, Samples, Shift
from harness.engine.results.metrics import USUAL_MARGIN, Margin, Tolerance
from harness.files import MEGABYTE
from harness.outcomes import Better

_DEGREES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60, math.inf)

# Student's t for those degrees of freedom, two-sided.
STRICT = (318.3, 22.33, 10.21, 7.173, 5.893, 5.208, 4.501, 4.144, 3.733, 3.552, 3.385, 3.232, 3.09)
"""99.8%, which over the ten looks of the usual budget is about 99%."""
DRAWN = (12.71, 4.303, 3.182, 2.776, 2.571, 2.447, 2.306, 2.228, 2.131, 2.086, 2.042, 2.0, 1.96)
"""95%, for the points of a chart."""
USUAL_SIZE = 0.2
_SIZE_APART = 0.5
_DRIFT = 0.2  # What a machine's speed may move by between two sittings.
_SCATTERS = 3  # A metric's usual size, in standard deviations.


def is_look(samples: int) -> bool:
    """Each look at the data is a chance of a false alarm, so they grow further apart."""
    looks = itertools.accumulate(itertools.repeat(1.26), lambda n, by: round(n * by), initial=3)
    return next(look for look in looks if look >= samples) == samples


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float
    degrees: float

    def interval(self, table: Sequence[float] = STRICT) -> tuple[float, float]:
        above = min(max(bisect.bisect_right(_DEGREES, self.degrees), 1), len(_DEGREES) - 1)
        near, far = 1 / _DEGREES[above - 1], 1 / _DEGREES[above]
        share = (near - 1 / self.degrees) / (near - far)
        error = table[above - 1] ** (1 - share) * table[above] ** share * math.sqrt(self.variance)
        return self.value - error, self.value + error


def centre(values: Sequence[float]) -> Estimate:
    """The trimmed mean of two values or more, with its variance by Tukey and McLaughlin."""
    ordered = sorted(values)
    cut = (len(ordered) - 1) // 5  # A fifth of each end, once that leaves four.
    kept = ordered[cut : len(ordered) - cut]
    pulled_in = [kept[0]] * cut + kept + [kept[-1]] * cut
    mean = statistics.fmean(pulled_in)
    squares = sum((value - mean) ** 2 for value in pulled_in)
    return Estimate(statistics.fmean(kept), squares / (len(kept) * (len(kept) - 1)), len(kept) - 1)


def difference(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """Yuen's, which is Welch's between trimmed means."""
    sides = old, new = centre(before), centre(after)
    variance = old.variance + new.variance
    weight = sum((each.variance / variance) ** 2 / each.degrees for each in sides if variance)
    return Estimate(new.value - old.value, variance, 1 / weight if weight else 1)


def scatter(*sides: Sequence[float]) -> float:
    """Roughly a standard deviation, of the side that varies more."""
    return max(math.sqrt(centre(values).variance * len(values)) for values in sides)


@dataclass(frozen=True)
class Scale:
    floor: float
    """A difference below this is none."""
    follows_clock: bool = False
    beside: str | None = None
    """The import's share, which is told with it."""

    @property
    def resolution(self) -> float:
        return self.floor / 50


SCALES = {
    measuring.TIME: Scale(0.05, follows_clock=True, beside=measuring.IMPORT_TIME),
    measuring.CPU: Scale(0.05, follows_clock=True),
    measuring.MEMORY: Scale(10 * MEGABYTE, beside=measuring.IMPORT_MEMORY),
    measuring.IMPORT_TIME: Scale(0.05, follows_clock=True),
    measuring.IMPORT_MEMORY: Scale(10 * MEGABYTE),
}


def compare_measurements(
    before: Measurement | None,
    after: Measurement | None,
    quantities: Sequence[str],
    tolerance: Tolerance,
) -> list[Comparison]:
    if before is None or after is None:
        when = "before" if before is None else "now"
        reason = f"it was not measured {when}; give both runs the same --measure or --metric"
        return [Comparison(quantity=q, shift=Shift.UNKNOWN, reason=reason) for q in quantities]
    beside = [SCALES[name].beside for name in quantities if name in SCALES]
    told = [name for name in beside if name and name not in quantities]
    return [
        _compare(before, after, name, tolerance.given_for(name)).model_copy(
            update={"judged": name not in told}
        )
        for name in (*quantities, *told)
    ]


def _compare(
    before: Measurement, after: Measurement, name: str, given: Margin | None
) -> Comparison:
    lacking = Samples(problem="it was not measured on both sides")
    old, new = (side.samples.get(name, lacking) for side in (before, after))
    if problem := old.problem or new.problem:
        return Comparison(quantity=name, shift=Shift.UNKNOWN, reason=problem)
    took_turns = before.sitting == after.sitting
    rounds = min(len(old.values), len(new.values)) if took_turns else None
    found = compare_samples(
        name, old.values[:rounds], new.values[:rounds], new.better, given, took_turns=took_turns
    )
    notes = []
    if before.hardware != after.hardware:
        notes.append(f"the machines differ: {'; '.join(sorted((before.hardware, after.hardware)))}")
        if _drifts(name, old.values, new.values):
            reason = "samples from unlike machines cannot be judged; run both sides on one"
            found = found.model_copy(update={"shift": Shift.UNKNOWN, "reason": reason})
    elif before.host != after.host:
        notes.append("the samples are from two machines of one kind")
    elif not took_turns and _drifts(name, old.values, new.values):
        notes.append("the sides did not take turns, so the machine's drift is allowed for")
    if before.backend != after.backend:
        notes.append(
            f"the backends differ: {' and '.join(sorted((before.backend, after.backend)))}"
        )
    if name in SCALES and SCALES[name].beside and not (before.saw_import and after.saw_import):
        notes.append("its own process did not import TensorFlow, so a child's import is counted in")
    return found.model_copy(update={"notes": tuple(notes)})


def compare_samples(
    name: str,
    before: Sequence[float],
    after: Sequence[float],
    better: Better | None,
    given: Margin | None = None,
    *,
    took_turns: bool = True,
) -> Comparison:
    known = Comparison(
        quantity=name, shift=Shift.UNKNOWN, before=tuple(before), after=tuple(after), better=better
    )
    if (runs := min(len(before), len(after))) < FEWEST_SAMPLES:
        return known.model_copy(update={"reason": f"it takes {FEWEST_SAMPLES} runs a side"})
    is_ratio = min((*before, *after)) > 0
    old, new = ([math.log(v) if is_ratio else v for v in side] for side in (before, after))
    estimate = difference(old, new)
    low, high = estimate.interval()
    relative, absolute = _margins(name, old, new, given, is_ratio, took_turns)
    level = min(abs(typical(side)) for side in (before, after))
    size = max(relative * level, absolute)
    drift = 0.0 if took_turns or not _drifts(name, before, after) else _DRIFT * level
    if is_ratio:
        size, drift = math.log1p(size / level), math.log1p(drift / level)
    found: dict[str, object] = {}
    if abs(estimate.value) > size and (low > drift or high < -drift):
        has_risen = estimate.value > 0
        is_better = better is (Better.HIGHER if has_risen else Better.LOWER)
        found["shift"] = Shift.BETTER if is_better else Shift.WORSE
    elif -size <= low and high <= size:
        found["shift"] = Shift.SAME
    else:
        cure = "raise --budget or --tolerance" if took_turns else "run both sides in one command"
        found["reason"] = f"{runs} runs a side neither show a change nor rule one out; {cure}"
    if is_ratio:
        found["ratio"] = _exp(estimate.value)
        low, high, size = map(_exp, (low, high, size))
    return known.model_copy(update={**found, "interval": (low, high), "tolerance": size})


def typical(values: Sequence[float]) -> float:
    return interval_of(values)[0]


def interval_of(values: Sequence[float]) -> tuple[float, float, float]:
    """The typical value, and the ends of its interval for drawing."""
    if len(values) < 2:
        return values[0], values[0], values[0]
    is_ratio = min(values) > 0
    found = centre([math.log(value) for value in values] if is_ratio else values)
    value, low, high = found.value, *found.interval(DRAWN)
    return (_exp(value), _exp(low), _exp(high)) if is_ratio else (value, low, high)


def _margins(
    name: str,
    old: Sequence[float],
    new: Sequence[float],
    given: Margin | None,
    is_ratio: bool,
    took_turns: bool,
) -> tuple[float, float]:
    """Relative and absolute. A steady metric keeps the usual 1%, and a noisy one gets more."""
    scale = SCALES.get(name)
    if given:
        return given.relative, max(given.absolute, scale.floor if scale and given.relative else 0)
    if scale:
        return _SIZE_APART if scale.follows_clock and not took_turns else USUAL_SIZE, scale.floor
    noise = _SCATTERS * scatter(old, new)
    if not is_ratio:
        noise /= abs(typical(old)) or 1
    return min(max(noise, USUAL_MARGIN.relative), USUAL_SIZE), USUAL_MARGIN.absolute


def _drifts(name: str, *sides: Sequence[float]) -> bool:
    """A metric that varies from run to run may be a time."""
    if name in SCALES:
        return SCALES[name].follows_clock
    return any(len(set(values)) > 1 for values in sides)


def _exp(value: float) -> float:
    return math.exp(min(max(value, -700), 700))

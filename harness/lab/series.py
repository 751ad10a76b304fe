"""Compare the values of one label, number by number, over all the runs of two sides."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.engine.results.metrics import Margin
from harness.engine.results.recorded import FoundIn
from harness.lab.labelled import Alignment, Labelled

Values = NDArray[np.float64]
Flags = NDArray[np.bool_]

_MOST_LISTED = 10
_FAR = 3
"""Two ranges are far apart when this many times the wider one fits between them."""
_SURE = 100
"""So many times, and chance does not explain it."""
_NEAR_ZERO = 1e-4
"""A smaller number is given the margin of this one. By default that is float32's noise, 1e-6."""
_FEW = 100


class Pair(NamedTuple):
    """One number on both sides."""

    at: int
    before: float
    after: float
    could_be_chance: bool = False


@dataclass(frozen=True)
class Differences:
    steady: int
    varying: int
    not_finite: list[Pair]
    not_finite_count: int
    moved: list[Pair]
    moved_count: int
    far_apart: list[Pair]
    """They vary, and yet the two sides are nowhere near each other."""
    rounded: list[Pair]
    """They differ by no more than the last digit that was printed."""
    healed: list[Pair]
    """They were not finite, and now are."""


@np.errstate(all="ignore")
def differences(
    before: Labelled,
    after: Labelled,
    aligned: Alignment,
    margin: Margin,
    positions: Collection[int] | None,
    metrics: Sequence[tuple[float, float]],
) -> Differences:
    """`metrics` has the two values of each, since a printed copy is not judged again."""
    old, new = np.array(aligned.before, np.float64), np.array(aligned.after, np.float64)
    is_metric, decimals = before.source is FoundIn.METRIC, max(before.decimals, after.decimals)
    wanted = np.ones(old.shape[1], np.bool_)
    if positions is not None:
        wanted = np.isin(np.arange(old.shape[1]), list(positions))
    was_finite, is_finite = np.isfinite(old).all(0), np.isfinite(new).all(0)
    broken = _newly_broken(old, new)
    judged = wanted & was_finite & is_finite

    spread = np.maximum(np.ptp(old, axis=0), np.ptp(new, axis=0))
    gap = np.maximum(new.min(0) - old.max(0), old.min(0) - new.max(0))
    size = np.abs(old[0]) if is_metric else _size_above_noise(old[0])
    allowed = np.maximum(margin.relative * size, margin.absolute)
    differs = judged & (gap > allowed)
    is_far = gap > _FAR * spread
    varies = _varying(old, new, spread, allowed, (before.runs, after.runs))
    varies |= differs & (gap <= _SURE * spread if varies.any() else ~is_far)
    copies = differs & _copies(old, new, () if is_metric else metrics, decimals)
    # A label that ends on a metric's value is that metric's history.
    judged &= ~(copies | (bool(before.name) and copies[-1]))
    rounded = differs & ~varies & _is_last_digit(old[0], gap, decimals)
    moved = judged & differs & ~rounded & (is_far if is_metric else ~varies)
    varying = judged & varies & ~moved
    far_apart = varying & differs & is_far
    if old.shape[1] > _FEW and far_apart.mean() < 0.5:  # Among many, a few always are.
        far_apart[:] = False
    wanders = wanted & ~broken & (_wandering(old) | _wandering(new))
    as_before = wanted & ~was_finite & ~is_finite & ~broken & ~wanders

    def pairs(flags: Flags) -> list[Pair]:
        found = []
        for at in np.flatnonzero(flags)[:_MOST_LISTED]:
            first, second = float(old[0, at]), float(new[np.argmin(np.isfinite(new[:, at])), at])
            is_close = gap[at] < _SURE * spread[at]
            is_coarse = _is_coarse(first, decimals) and _is_coarse(second, decimals)
            found.append(Pair(int(at), first, second, bool(is_close or is_coarse)))
        return found

    return Differences(
        steady=int(((judged & ~varying) | as_before).sum()),
        varying=int((varying | wanders).sum()),
        not_finite=pairs(wanted & broken),
        not_finite_count=int((wanted & broken).sum()),
        moved=pairs(moved),
        moved_count=int(moved.sum()),
        far_apart=pairs(far_apart),
        rounded=pairs(judged & rounded),
        healed=[] if wanders.any() else pairs(wanted & ~was_finite & is_finite),
    )


def _newly_broken(old: Values, new: Values) -> Flags:
    """Holes that wander from run to run are not new, unless there are far more of them."""
    had, has = ((~np.isfinite(side)).sum(1).max() for side in (old, new))
    if has <= 2 * had and (_wandering(old) | _wandering(new)).any():
        return np.zeros(old.shape[1], np.bool_)
    is_other = ~np.isnan(old).any(0) & (new[:, None] != old).all(1)
    return np.asarray((~np.isfinite(new) & is_other).any(0))


def _wandering(side: Values) -> Flags:
    holes = ~np.isfinite(side)
    return np.asarray((holes != holes[0]).any(0))


def _size_above_noise(values: Values) -> Values:
    """Rounding errors in an array follow the size of its usual element."""
    finite = np.abs(values[np.isfinite(values)])
    usual = float(np.median(finite)) if finite.size > _FEW else 0.0
    return np.maximum(np.abs(values), max(_NEAR_ZERO, usual / 1000))


def _varying(
    old: Values, new: Values, spread: Values, allowed: Values, runs: tuple[int, int]
) -> Flags:
    """Among many random numbers, some look steady by chance."""
    varies = spread > allowed
    if not varies.any():
        return varies
    if varies.sum() > _FEW:
        varies = spread > allowed / _SURE
    drawn = np.unique(np.concatenate([old[:, varies], new[:, varies]]))
    repeated = (side for side, count in zip((old, new), runs, strict=True) if count > 1)
    was_drawn = np.logical_and.reduce([np.isin(side[0], drawn) for side in repeated])
    return np.asarray(varies | (was_drawn & (old[0] != new[0])))


def _copies(
    old: Values, new: Values, metrics: Sequence[tuple[float, float]], decimals: int
) -> Flags:
    found = np.zeros(old.shape[1], np.bool_)
    for first, second in metrics:
        was, now = (
            np.isclose(side, value, rtol=1e-6, atol=_rounding(decimals)).any(0)
            for side, value in ((old, first), (new, second))
        )
        found |= was & now
    return found


def _rounding(decimals: int) -> float:
    return 0.51 * 10.0**-decimals if decimals else 1e-7


def _is_last_digit(values: Values, gap: Values, decimals: int) -> Flags:
    """0.0012 may be 0.0013 by rounding. 0.1 and 0.2 are more likely all that there was to print."""
    unit = 10.0**-decimals
    has_digits = (decimals >= 4) | ((decimals >= 2) & (np.abs(values) >= 9.5 * unit))
    return np.asarray(has_digits & (gap <= 1.001 * unit))


def _is_coarse(value: float, decimals: int) -> bool:
    """Whether it takes few values, as a count does, or an accuracy on a small set."""
    if not np.isfinite(value) or float(f"{value:.3g}") == value:
        return True
    return abs(Fraction(value).limit_denominator(64) - value) <= max(_rounding(decimals), 1e-7)

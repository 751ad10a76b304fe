"""Compare the values of one label, number by number, over all the runs of two sides."""

import itertools
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.engine.results import words
from harness.engine.results.metrics import USUAL_MARGIN, Margin, Tolerance
from harness.engine.results.recorded import FoundIn
from harness.lab.labelled import MOST_LISTED, Fate, Group, Labelled, Moved, Row, within

Values = NDArray[np.float64]
Flags = NDArray[np.bool_]
Changes = Sequence[tuple[float, float]]

_FAR = 3
"""Two ranges are far apart when this many times the wider one fits between them."""
_SURE = 100
"""So many times, and chance does not explain it."""
_NEAR_ZERO = 1e-4
"""A smaller number is given the margin of this one. By default that is float32's noise, 1e-6."""
_FEW = 100
_ROUNDED = ": too few digits were printed to tell that from rounding"


@np.errstate(all="ignore")
def fates(
    before: Labelled, after: Labelled, tolerance: Tolerance, only: Collection[str], metrics: Changes
) -> dict[Fate, Group]:
    """`only` holds the keys that a search follows, if any, and `metrics` both values of each."""
    rows, change = _aligned(before, after, tolerance)
    old, new = np.split(np.array(rows, np.float64), [len(before.rows)])
    is_metric, decimals = before.is_metric, max(before.decimals, after.decimals)
    followed = (key.rpartition("#") for key in only)
    positions = [int(at) for key, _, at in followed if key == before.key]
    wanted = np.isin(np.arange(old.shape[1]), positions) | (not only)
    was_finite, is_finite = np.isfinite(old).all(0), np.isfinite(new).all(0)
    # Finite in some runs of one side, and not in its others.
    wandering = (~was_finite & np.isfinite(old).any(0)) | (~is_finite & np.isfinite(new).any(0))
    broken = _newly_broken(old, new, are_random=bool(wandering.any()))
    judged = was_finite & is_finite

    spread = np.maximum(np.ptp(old, axis=0), np.ptp(new, axis=0))
    gap = np.maximum(new.min(0) - old.max(0), old.min(0) - new.max(0))
    size = np.abs(old[0]) if is_metric else _size_above_noise(old[0])
    margin = _margin(before, tolerance)
    allowed = np.maximum(margin.relative * size, margin.absolute)
    differs = judged & (gap > allowed)
    is_far = gap > _FAR * spread
    varies = _varying(old, new, spread, allowed, (before.runs, after.runs))
    varies |= differs & (gap <= _SURE * spread if varies.any() else ~is_far)
    copies = differs & _copies(old, new, () if is_metric else metrics, decimals)
    # A metric is not judged again in print. A label that ends on its value is its history.
    judged &= ~(copies | (bool(before.name) and copies[-1]))
    rounded = differs & ~varies & _is_last_digit(old[0], gap, decimals)
    moved = judged & differs & ~rounded & (is_far if is_metric else ~varies)
    varying = judged & varies & ~moved
    far_apart = varying & differs & is_far
    if old.shape[1] > _FEW and far_apart.mean() < 0.5:  # Among many, a few always are.
        far_apart[:] = False
    as_before = ~was_finite & ~is_finite & ~broken & ~wandering

    def group(flags: Flags, most: int = MOST_LISTED, remark: str = "") -> Group:
        found = Group(int((flags & wanted).sum()))
        for at in map(int, np.flatnonzero(flags & wanted)[:most]):
            first, second = float(old[0, at]), float(new[np.argmin(np.isfinite(new[:, at])), at])
            text = f"{before.where(at)} {_both(first, second, before.decimals)}{remark}"
            found.first.append(Moved(f"{before.key}#{at}", text, first, second))
        return found

    found = {
        Fate.STEADY: group((judged & ~varying & ~moved) | as_before, 0),
        Fate.VARYING: group(varying | (wandering & ~broken), 0),
        Fate.BROKEN: group(broken),
        Fate.MOVED: group(moved),
        Fate.NOTED: group(far_apart, 1, ": it varies from run to run, but by far less than that"),
    }
    found[Fate.NOTED].add(group(judged & rounded, 1, _ROUNDED))
    found[Fate.NOTED].add(group(np.asarray(~was_finite & is_finite & ~wandering.any()), 1))
    if len(before.forms | after.forms) > 1 and not before.first_not_finite().size:
        found[Fate.BROKEN] = after.first_not_finite()
    # Random values would explain why a line was printed more or less often.
    if change and not (before.lines != after.lines and found[Fate.VARYING].size):
        found[change] = Group.of(before.key, f"{before.title}: {_change_of_form(before, after)}")
    return found


def _aligned(old: Labelled, new: Labelled, tolerance: Tolerance) -> tuple[list[Row], Fate | None]:
    """The rows of both sides, made equally long, and what a steady change of form comes to."""
    rows = [*old.rows, *new.rows]
    if len(old.forms | new.forms) == 1:
        return rows, None
    is_cut = old.is_cut or new.is_cut
    is_steady = len(old.forms) == len(new.forms) == 1 and not is_cut
    shortest = min(rows, key=len)
    if not old.file and (old.is_aside or old.lines != new.lines or not is_steady):
        matched = [found for row in rows if (found := within(shortest, row, tolerance))]
        if len(matched) == len(rows):  # Lines came or went, and the others are as they were.
            distinct = [value for value, _ in itertools.groupby(old.rows[0])]
            if is_steady and not old.is_aside and not within(distinct, new.rows[0], tolerance):
                return matched, Fate.MOVED
            return matched, Fate.NOTED if is_steady and old.is_result else None
    # The last of a label is its final result, however many came before it.
    count = len(shortest)
    cut = [row[:count] if is_cut else [*row[: count - 1], row[-1]] for row in rows]
    return cut, Fate.MOVED if is_steady else None


def _change_of_form(old: Labelled, new: Labelled) -> str:
    if old.shape != new.shape:
        return f"shape {old.shape} -> {new.shape}"
    if old.lines != new.lines:
        return f"printed {words.count(old.lines, 'time')} -> {new.lines}"
    return f"{words.count(old.size, 'number')} -> {new.size}"


def _margin(label: Labelled, tolerance: Tolerance) -> Margin:
    for name in (label.name, label.name.rpartition(" ")[2], label.file):
        if name in tolerance.named:
            return tolerance.named[name]
    if label.source is FoundIn.PRINTED and label.name.endswith("shape"):
        return Margin()
    return tolerance.default or USUAL_MARGIN


def _both(before: float, after: float, decimals: int) -> str:
    old, new = f"{before:.6g}", f"{after:.6g}"
    if old == new:
        return f"{before} -> {after}"
    return f"{float(old)} -> {float(new)}" if decimals else f"{old} -> {new}"


def _newly_broken(old: Values, new: Values, *, are_random: bool) -> Flags:
    """Holes that wander from run to run are not new, unless there are far more of them."""
    had, has = ((~np.isfinite(side)).sum(1).max() for side in (old, new))
    if are_random and has <= 2 * had:
        return np.zeros(old.shape[1], np.bool_)
    is_other = ~np.isnan(old).any(0) & (new[:, None] != old).all(1)
    return np.asarray((~np.isfinite(new) & is_other).any(0))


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


def _copies(old: Values, new: Values, metrics: Changes, decimals: int) -> Flags:
    rounding = 0.51 * 10.0**-decimals if decimals else 1e-7
    found = np.zeros(old.shape[1], np.bool_)
    for first, second in metrics:
        was = np.isclose(old, first, rtol=1e-6, atol=rounding).any(0)
        found |= was & np.isclose(new, second, rtol=1e-6, atol=rounding).any(0)
    return found


def _is_last_digit(values: Values, gap: Values, decimals: int) -> Flags:
    """0.0012 may be 0.0013 by rounding. 0.1 and 0.2 are more likely all that there was to print."""
    unit = 10.0**-decimals
    has_digits = (decimals >= 4) | ((decimals >= 2) & (np.abs(values) >= 9.5 * unit))
    return np.asarray(has_digits & (gap <= 1.001 * unit))

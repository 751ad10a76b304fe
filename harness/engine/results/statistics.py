"""Tell whether two sets of noisy samples differ. docs/measuring.md gives the reasons."""

import bisect
import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_DEGREES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60, math.inf)

# Student's t for those degrees of freedom, two-sided.
STRICT = (318.3, 22.33, 10.21, 7.173, 5.893, 5.208, 4.501, 4.144, 3.733, 3.552, 3.385, 3.232, 3.09)
"""99.8%, which over the ten looks of the usual budget is about 99%."""
DRAWN = (12.71, 4.303, 3.182, 2.776, 2.571, 2.447, 2.306, 2.228, 2.131, 2.086, 2.042, 2.0, 1.96)
"""95%, for the points of a chart."""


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

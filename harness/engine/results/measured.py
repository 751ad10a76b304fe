"""What is recorded of time, memory and other quantities. As JSON these are public too."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from harness.engine.results.record import Record
from harness.outcomes import Better

Number = Annotated[float, Field(ge=-1e100, le=1e100)]


class Usage(Record):
    """What one attempt's whole tree of processes used. The first two leave out its imports."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    import_seconds: float
    import_cpu_seconds: float
    import_bytes: int
    """The part of the peak that Python and the imports account for."""
    saw_import: bool = True
    """False if the case's own process did not import TensorFlow. A child's counts as running."""


class Samples(Record):
    values: tuple[Number, ...] = ()
    better: Better | None = None
    problem: str | None = None
    """Why there are none."""


class Measurement(Record):
    """A cell's samples, one from each attempt, in order."""

    judged: tuple[str, ...]
    metrics: tuple[str, ...] = ()
    """Each `--metric` as it was given, so that a later run can measure the same."""
    samples: dict[str, Samples]
    trouble: str | None = None
    """What went wrong in an attempt, so that there are no samples."""
    sitting: str
    """Equal for cells that took turns, so that the machine's drift fell on them alike."""
    hardware: str
    host: str
    """A digest of the machine's name."""
    backend: str = ""
    saw_import: bool = True
    is_probe: bool = False
    """It was taken for a `diff` or a search, and not by `run`."""

    @property
    def problem(self) -> str | None:
        """Why a quantity that is to be judged has no samples."""
        return next(filter(None, (self.samples[name].problem for name in self.judged)), None)


class Shift(StrEnum):
    WORSE = "worse"
    """Or moved either way, for a quantity with no direction."""
    BETTER = "better"
    SAME = "same"
    UNKNOWN = "unknown"

    @property
    def is_change(self) -> bool:
        return self in (Shift.WORSE, Shift.BETTER)


class Comparison(Record):
    """One quantity on two sides."""

    quantity: str
    shift: Shift
    before: tuple[Number, ...] = ()
    after: tuple[Number, ...] = ()
    ratio: float | None = None
    """After to before. There is none unless every sample is above zero."""
    interval: tuple[float, float] | None = None
    """Of the ratio, or without one of the difference."""
    tolerance: float | None = None
    """The factor, or without a ratio the difference, that a change had to exceed."""
    better: Better | None = None
    judged: bool = True
    """False for the import's share, which is only told."""
    reason: str | None = None
    """Why it is unknown."""
    notes: tuple[str, ...] = ()
    against: str | None = None
    """In a run: the release before it, or the case that its scenario holds it against."""
    is_with_case: bool = False


def overall(comparisons: Iterable[Comparison]) -> Shift:
    """The gravest of those that are judged. What is unknown could hide a regression."""
    shifts = {each.shift for each in comparisons if each.judged}
    return next((s for s in (Shift.WORSE, Shift.UNKNOWN, Shift.BETTER) if s in shifts), Shift.SAME)

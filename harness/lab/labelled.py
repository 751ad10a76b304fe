"""The labels of two results, how they are paired, and what can become of their numbers."""

import difflib
import functools
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self

from harness.engine.results.metrics import Tolerance
from harness.engine.results.recorded import FoundIn, NumberSeries, Recorded

Row = Sequence[float]

MOST_LISTED = 10

_ALIKE = 0.7
_MOST_UNPAIRED = 200
"""Beyond so many, labels are paired by name alone."""


@dataclass(frozen=True)
class Moved:
    """One number, file or output that is not what it was."""

    key: str
    """The same on every release and run, so that a search can follow it."""
    text: str
    """Where it is, and both values."""
    before: float | None = None
    after: float | None = None


class Fate(Enum):
    STEADY = auto()
    VARYING = auto()
    NOTED = auto()
    IMPROVED = auto()
    UNSURE = auto()
    """It differs, but one run of each side cannot tell whether it always does."""
    MOVED = auto()
    BROKEN = auto()
    """It is no longer finite."""
    REWORDED = auto()


@dataclass
class Group:
    """The numbers of one fate: how many there are, and the first of them."""

    size: int = 0
    first: list[Moved] = field(default_factory=list)

    @classmethod
    def of(cls, key: str, text: str, after: float | None = None) -> Self:
        return cls(1, [Moved(key, text, after=after)])

    def add(self, other: Self) -> None:
        self.size += other.size
        self.first += other.first


class Labelled:
    """One label of one result, with every way that its runs went."""

    def __init__(self, ways: Sequence[NumberSeries], attempts: int, *, is_cut: bool) -> None:
        """`is_cut` says that the end of the output was not kept."""
        self.ways, first = ways, ways[0]
        self.source, self.file, self.name = first.source, first.file, first.name
        self.unread, self.is_metric = first.unread, first.source is FoundIn.METRIC
        self.shape, self.lines = first.shape, first.lines
        self.runs = sum(each.runs for each in ways)
        self.is_always_there = self.runs >= attempts
        self.is_aside = all(each.is_aside for each in ways)
        self.is_mean = any(each.is_mean for each in ways)
        self.decimals = max(each.decimals for each in ways)
        is_output = self.source not in (FoundIn.FILE, FoundIn.METRIC)
        self.is_cut = is_cut and is_output
        self.place = f"{FoundIn.PRINTED if is_output else self.source}:{self.file}:"
        self.key = f"{self.source}:{self.file}:{self.name}:"
        self.is_result = bool(self.decimals) or not is_output
        """It is more than a count that was printed."""

    @functools.cached_property
    def rows(self) -> list[Row]:
        return [each.numbers() for each in self.ways]

    @property
    def size(self) -> int:
        return len(self.rows[0])

    @property
    def forms(self) -> set[tuple[tuple[int, ...], int]]:
        return {(way.shape, len(row)) for way, row in zip(self.ways, self.rows, strict=True)}

    @property
    def title(self) -> str:
        if self.source in (FoundIn.BAR, FoundIn.EPOCH):
            return f"Keras's {self.name}"
        return ", ".join(filter(None, (self.file, self.name))) or "output"

    def where(self, at: int) -> str:
        """One of its numbers, in words that its two values follow."""
        if self.file.lower().endswith((".csv", ".tsv")) and self.shape:
            return f"{self.title}, row {at + 1}:"
        if (shape := self.shape) and 0 not in shape:
            index = [at // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]
            return f"{self.title}{index}:"
        if self.size > 1:
            return f"{self.title}, number {at + 1} of {self.size}:"
        return self.title if self.name and not self.file else f"{self.title}:"

    def first_not_finite(self) -> Group:
        """For numbers that have no counterparts."""
        value = next((each for row in self.rows for each in row if not math.isfinite(each)), None)
        return Group() if value is None else Group.of(self.key, f"{self.title} is {value}", value)

    def is_identical_to(self, other: "Labelled") -> bool:
        ways = {(each.values, each.packed, each.shape) for each in (*self.ways, *other.ways)}
        return len(ways) == 1 and self.is_always_there and other.is_always_there


def by_label(recorded: Recorded, is_whole: bool) -> list[Labelled]:
    """Only its metrics, unless both sides recorded more."""
    ways: dict[object, list[NumberSeries]] = {}
    for series in recorded.series:
        if is_whole or series.source is FoundIn.METRIC:
            label = (series.source, series.file, series.name, bool(series.unread))
            ways.setdefault(label, []).append(series)
    is_cut = any(each.unread and not each.file for each in recorded.series)
    labels = [Labelled(each, recorded.runs, is_cut=is_cut) for each in ways.values()]
    return sorted(labels, key=lambda each: not each.is_metric)


def paired(
    before: Sequence[Labelled], after: Sequence[Labelled], tolerance: Tolerance
) -> tuple[list[tuple[Labelled, Labelled]], list[Labelled], list[Labelled]]:
    """The pairs, those that are gone, and the new. A label may have been renamed."""
    new = {each.key: each for each in after if not each.unread}
    readable = [old for old in before if not old.unread]
    unpaired = [old for old in readable if old.key not in new]
    pairs = [(old, new.pop(old.key)) for old in readable if old.key in new]
    for by_name in (False, True):
        for old in unpaired[:_MOST_UNPAIRED]:
            for rival in itertools.islice(new.values(), _MOST_UNPAIRED):
                if _is_renamed(old, rival, tolerance, by_name=by_name):
                    pairs.append((old, new.pop(rival.key)))
                    unpaired.remove(old)
                    break
    return pairs, [old for old in before if old.unread] + unpaired, list(new.values())


def _is_renamed(old: Labelled, new: Labelled, tolerance: Tolerance, *, by_name: bool) -> bool:
    """It has the same numbers, or else a like name, as `auc` and `auc_1` have."""
    if old.is_metric or new.is_metric or bool(old.file) != bool(new.file) or old.size != new.size:
        return False
    if not by_name:
        return within(old.rows[0], new.rows[0], tolerance) is not None
    first, second = (re.sub(r"[\d_*]", "", each.file + each.name) for each in (old, new))
    is_steady = old.is_always_there and new.is_always_there
    return is_steady and difflib.SequenceMatcher(None, first, second).ratio() > _ALIKE


def within(few: Row, many: Row, tolerance: Tolerance) -> Row | None:
    """Those of `many` that stand for `few`, if it has them all in that order."""
    found: list[float] = []
    for each in many:
        sought = few[len(found)]
        if tolerance.allows("", sought, each) or repr(sought) == repr(each):
            found.append(each)
        if len(found) == len(few):
            return found
    return None

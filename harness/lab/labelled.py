"""Pair the labels of two results, and line up the numbers under each."""

import difflib
import functools
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.engine.results import words
from harness.engine.results.metrics import Tolerance
from harness.engine.results.recorded import FoundIn, NumberSeries, Recorded

Row = Sequence[float]

_ALIKE = 0.7
_MOST_UNPAIRED = 200
"""Beyond so many, labels are paired by name alone."""


class Labelled:
    """One label of one result, with every way that its runs went."""

    def __init__(self, ways: Sequence[NumberSeries], attempts: int) -> None:
        self.ways = ways
        first = ways[0]
        self.source, self.file, self.name = first.source, first.file, first.name
        self.unread = first.unread
        self.runs = sum(each.runs for each in ways)
        self.is_always_there = self.runs >= attempts
        self.is_aside = all(each.is_aside for each in ways)
        self.is_mean = any(each.is_mean for each in ways)
        self.decimals = max(each.decimals for each in ways)
        self.digests = {each.digest for each in ways if each.unread}
        is_output = self.source not in (FoundIn.FILE, FoundIn.METRIC)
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
    def is_finite(self) -> bool:
        return all(all(map(math.isfinite, row)) for row in self.rows)

    @property
    def title(self) -> str:
        if self.source in (FoundIn.BAR, FoundIn.EPOCH):
            return f"Keras's {self.name}"
        return ", ".join(filter(None, (self.file, self.name))) or "output"

    def where(self, at: int) -> str:
        """One of its numbers, in words that its two values follow."""
        shape = self.ways[0].shape
        if self.file.lower().endswith((".csv", ".tsv")) and shape:
            return f"{self.title}, row {at + 1}:"
        if shape and 0 not in shape:
            index = [at // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]
            return f"{self.title}{index}:"
        if self.size > 1:
            return f"{self.title}, number {at + 1} of {self.size}:"
        return self.title if self.name and not self.file else f"{self.title}:"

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
    labels = [Labelled(each, recorded.runs) for each in ways.values()]
    return sorted(labels, key=lambda each: each.source is not FoundIn.METRIC)


def paired(
    before: Sequence[Labelled], after: Sequence[Labelled], tolerance: Tolerance
) -> tuple[list[tuple[Labelled, Labelled]], list[Labelled], list[Labelled]]:
    """The pairs, those that are gone, and the new. A label may have been renamed."""
    new = {each.key: each for each in after if not each.unread}
    places = {each.place for each in after}
    pairs, unpaired, gone = [], [], []
    for old in before:
        if old.key in new and not old.unread:
            pairs.append((old, new.pop(old.key)))
        elif not old.unread:
            unpaired.append(old)
        elif old.place not in places:
            gone.append(old)
    for is_alike in (functools.partial(_has_same_numbers, tolerance), _has_like_name):
        for old in unpaired[:_MOST_UNPAIRED]:
            rivals = itertools.islice(new.values(), _MOST_UNPAIRED)
            alike = (each for each in rivals if _could_be(old, each) and is_alike(old, each))
            if renamed := next(alike, None):
                pairs.append((old, new.pop(renamed.key)))
                unpaired.remove(old)
    return pairs, gone + unpaired, list(new.values())


def _could_be(old: Labelled, new: Labelled) -> bool:
    is_metric = FoundIn.METRIC in (old.source, new.source)
    return not is_metric and bool(old.file) == bool(new.file) and old.size == new.size


def _has_same_numbers(tolerance: Tolerance, old: Labelled, new: Labelled) -> bool:
    return _within(old.rows[0], new.rows[0], tolerance) is not None


def _has_like_name(old: Labelled, new: Labelled) -> bool:
    """As `auc` and `auc_1` have, or two files that are named after a process."""
    first, second = (re.sub(r"[\d_*]", "", each.file + each.name) for each in (old, new))
    is_steady = old.is_always_there and new.is_always_there
    return is_steady and difflib.SequenceMatcher(None, first, second).ratio() > _ALIKE


@dataclass(frozen=True)
class Alignment:
    """The rows of both sides, made equally long."""

    before: Sequence[Row]
    after: Sequence[Row]
    is_partial: bool = False
    """Some numbers had to be left out."""
    change: str = ""
    """How its form has changed, the same way in every run."""
    may_be_random: bool = False
    """That change is in how often a line was printed, which random values would explain."""
    note: str = ""


def align(old: Labelled, new: Labelled, tolerance: Tolerance, *, is_cut: bool) -> Alignment:
    """`is_cut` says that the end of the output was not kept."""
    rows = [*old.rows, *new.rows]
    shortest = min(rows, key=len)
    if not shortest:
        raise ValueError(f"{old.title} holds no number")
    forms = [
        {(each.shape, len(row)) for each, row in zip(side.ways, side.rows, strict=True)}
        for side in (old, new)
    ]
    if len(forms[0] | forms[1]) == 1:
        return Alignment(old.rows, new.rows)
    first, second = old.ways[0], new.ways[0]
    is_steady = len(forms[0]) == len(forms[1]) == 1 and not is_cut
    times = f"printed {words.count(first.lines, 'time')} -> {second.lines}"
    found = [None if old.file else _within(shortest, row, tolerance) for row in rows]
    matched = [row for row in found if row is not None]
    if len(matched) == len(rows) and (old.is_aside or first.lines != second.lines or not is_steady):
        # Lines came or went, and the others are as they were.
        distinct = [value for value, _ in itertools.groupby(old.rows[0])]
        is_lost = not old.is_aside and _within(distinct, new.rows[0], tolerance) is None
        change = times if is_steady and is_lost else ""
        note = times if is_steady and old.is_result else ""
        return Alignment(
            matched[: len(old.rows)], matched[len(old.rows) :], True, change, True, note
        )
    # The last of a label is its final result, however many came before it.
    count = len(shortest)
    cut = [row[:count] if is_cut else [*row[: count - 1], row[-1]] for row in rows]
    if not is_steady:
        change = ""
    elif first.shape != second.shape:
        change = f"shape {first.shape} -> {second.shape}"
    elif first.lines != second.lines:
        change = times
    else:
        change = f"{words.count(old.size, 'number')} -> {new.size}"
    may_be_random = first.lines != second.lines
    return Alignment(cut[: len(old.rows)], cut[len(old.rows) :], True, change, may_be_random)


def _within(few: Row, many: Row, tolerance: Tolerance) -> Row | None:
    """Those of `many` that stand for `few`, if it has them all in that order."""
    rest, found = iter(many), []
    for value in few:
        alike = (
            each for each in rest if tolerance.allows("", value, each) or repr(value) == repr(each)
        )
        if (match := next(alike, None)) is None:
            return None
        found.append(match)
    return found

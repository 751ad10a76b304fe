"""Say whether two results that both ended well hold the same numbers."""

import contextlib
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.engine.results import printed, words
from harness.engine.results.metrics import USUAL_MARGIN, Margin, Tolerance
from harness.engine.results.printed import FEWEST_RUNS
from harness.engine.results.recorded import FoundIn, Recorded, metrics_only
from harness.engine.results.records import Result
from harness.lab.labelled import Labelled, align, by_label, paired
from harness.outcomes import Better

if TYPE_CHECKING:
    from harness.lab.series import Differences, Pair

MOST_RUNS = 6
"""Of a random script, in which a coarse number may look steady three times by chance."""

_MOST_LISTED = 10
_MOST_ECHOES = 100
_OUTPUT = "output"


@dataclass(frozen=True)
class Moved:
    """One number, file or output that is not what it was."""

    key: str
    """The same on every release and run, so that a search can follow it."""
    text: str
    """Where it is, and both values."""
    before: float | None = None
    after: float | None = None


@dataclass(frozen=True)
class NumberComparison:
    """What the numbers of two results come to."""

    numbers: int = 0
    """The steady ones that were compared, with the metrics and those that moved."""
    files: int = 0
    varying: int = 0
    """They vary from run to run, and so were not judged."""
    moved: tuple[Moved, ...] = ()
    """The first of the regressions. A new NaN comes before the others."""
    moved_count: int = 0
    improved: tuple[Moved, ...] = ()
    """Metrics that went the way which they call better."""
    doubts: tuple[str, ...] = ()
    """What could not be compared, and could hide a regression."""
    notes: tuple[str, ...] = ()
    """They change no verdict."""
    runs_wanted: int = 0
    """How many attempts each side needs to settle this, or 0 if it is settled."""


_NOTHING = NumberComparison()


def compare_numbers(
    before: Result,
    after: Result,
    tolerance: Tolerance,
    *,
    only: Collection[str] | None = None,
    skipped: Collection[str] = (),
) -> NumberComparison:
    """`only` holds the keys that a search follows, and `skipped` the metrics judged elsewhere."""
    has_any = any(side.recorded or side.metrics or side.outputs for side in (before, after))
    if not has_any or (only is not None and not only):
        return _NOTHING
    tally = _Tally(before, after, tolerance, only, skipped)
    try:
        tally.compare_labels()
    except ValueError as error:
        return NumberComparison(doubts=(f"the record of its numbers is damaged: {error}",))
    if (before.outputs or after.outputs) and (only is None or _OUTPUT in only):
        tally.compare_output()
    return tally.finish()


class _Tally:
    """Adds up what each label comes to."""

    def __init__(
        self,
        before: Result,
        after: Result,
        tolerance: Tolerance,
        only: Collection[str] | None,
        skipped: Collection[str],
    ) -> None:
        self._before, self._after = before, after
        self._tolerance, self._skipped = tolerance, skipped
        self._old, self._new = (
            side.recorded or metrics_only(side.metrics) for side in (before, after)
        )
        self._followed = None if only is None else _positions_by_label(only)
        self._echoes = [] if only else list(self._changed_metrics())[:_MOST_ECHOES]
        self._numbers = self._varying = self._moved_count = self._unsure_count = 0
        self._files: set[str] = set()
        self._not_finite: list[Moved] = []
        self._moved: list[Moved] = []
        self._improved: list[Moved] = []
        self._unsure: list[Moved] = []
        """They differ, but one run of each side cannot tell whether they always do."""
        self._doubts: list[str] = []
        self._notes: list[str] = []
        self._means: list[str] = []
        self._could_be_chance = self._has_results = False

    def compare_labels(self) -> None:
        is_whole = not (self._old.is_metrics_only or self._new.is_metrics_only)
        old, new = by_label(self._old, is_whole), by_label(self._new, is_whole)
        cut = self._compare_unread(old, new)
        pairs, gone, added = paired(old, new, self._tolerance)
        for first, second in pairs:
            if self._is_wanted(first):
                self._compare(first, second, is_cut=first.place in cut)
        places = {each.place for each in new}
        has_random_words = not all(each.is_always_there for each in added)
        for each in gone:
            if not self._is_wanted(each) or each.place in cut:
                continue
            if not each.is_always_there or (has_random_words and not each.is_result):
                self._varying += each.size
            else:
                self._lose(each, added, is_last=each.place not in places)
        for each in added:
            if self._is_wanted(each) and not (each.is_aside and each.source is FoundIn.PRINTED):
                self._find_not_finite(each)

    def compare_output(self) -> None:
        """All that `--compare-output` recorded, words too."""
        sides = (self._before, self._after)
        doubts = [
            f"on {side.tensorflow}, {why}"
            for side in sides
            if (why := printed.why_incomparable(side.outputs, self._tolerance))
        ]
        self._doubts += doubts
        if doubts or self._moved or self._not_finite:
            return
        texts = [(self._before.outputs[0], self._after.outputs[0])]
        if len(self._old.remarks) == len(self._new.remarks) == 1:
            texts.append((self._old.remarks[0], self._new.remarks[0]))
        found = (printed.difference(old, new, self._tolerance) for old, new in texts)
        if lines := next(filter(None, found), None):
            self._moved.append(Moved(_OUTPUT, f"output: {lines}"))
            self._moved_count += 1
        elif not (self._numbers or any(map(any, texts))):
            self._doubts.append("it prints nothing to compare")

    def finish(self) -> NumberComparison:
        if self._unsure:
            more = self._unsure_count - 1
            others = f" (and {words.count(more, 'more number')})" if more else ""
            self._doubts.append(
                f"{self._unsure[0].text}{others}, but each side ran once; "
                f"--repeat {FEWEST_RUNS} tells whether it varies anyway"
            )
        if self._means:
            (self._notes if self._has_results else self._doubts).append(
                f"Keras 3.0 to 3.10 show a running mean on the progress bar, so "
                f"{words.listed(self._means)} could not be compared there; "
                "verbose=2 prints the final values"
            )
        moved = [*self._not_finite, *self._moved]
        return NumberComparison(
            numbers=self._numbers,
            files=len(self._files),
            varying=self._varying,
            moved=tuple(moved[:_MOST_LISTED]),
            moved_count=self._moved_count,
            improved=tuple(self._improved),
            doubts=_first_of(self._doubts),
            notes=_first_of(self._notes),
            runs_wanted=self._runs_wanted([*moved, *self._improved, *self._unsure]),
        )

    def _runs_wanted(self, differing: list[Moved]) -> int:
        if all(each.key == _OUTPUT for each in differing):
            return 0
        is_random = _is_random(self._old) or _is_random(self._new)
        wanted = MOST_RUNS if is_random and self._could_be_chance else FEWEST_RUNS
        return wanted if min(self._old.runs, self._new.runs) < wanted else 0

    def _is_wanted(self, label: Labelled) -> bool:
        if label.source is FoundIn.METRIC and label.name in self._skipped:
            return False
        return self._followed is None or not self._followed.keys().isdisjoint(
            (label.key, label.place)
        )

    def _changed_metrics(self) -> Iterator[tuple[float, float]]:
        before, after = self._before, self._after
        for name in sorted(before.numbers.keys() & after.numbers.keys() & set(self._skipped)):
            with contextlib.suppress(ValueError):
                old, new = (float(side.numbers[name].replace(",", "")) for side in (before, after))
                yield old, new
        for name, value in before.metrics.items():
            if name in after.metrics and after.metrics[name] != value:
                yield value, after.metrics[name]

    def _compare_unread(self, old: list[Labelled], new: list[Labelled]) -> set[str]:
        """Give the places, on both sides, of which only a digest was kept on one or both."""
        shared = {each.place for each in old} & {each.place for each in new}
        unread = {each.place: each for each in (*old, *new) if each.unread and each.place in shared}
        for place, label in unread.items():
            first, second = (
                {digest for each in side if each.place == place for digest in each.digests}
                for side in (old, new)
            )
            if first == second:
                self._files.update([label.file] if label.file else [])
            elif self._followed is None or any(key.startswith(place) for key in self._followed):
                self._doubts.append(
                    f"{label.title} differs, and cannot be compared: {label.unread}"
                )
        return set(unread)

    def _compare(self, old: Labelled, new: Labelled, *, is_cut: bool) -> None:
        self._files.update([old.file] if old.file else [])
        positions = None if self._followed is None else self._followed.get(old.key, ())
        if positions is None and old.is_identical_to(new):
            self._numbers += old.size
            self._has_results |= old.is_result
            return
        from harness.lab import series  # NumPy is slow to import, and equal sides do not need it.

        aligned = align(old, new, self._tolerance, is_cut=is_cut)
        found = series.differences(old, new, aligned, self._margin(old), positions, self._echoes)
        if aligned.is_partial and old.is_finite:
            self._find_not_finite(new)
        else:
            self._not_finite += [_moved(old, pair) for pair in found.not_finite]
            self._numbers += found.not_finite_count
            self._moved_count += found.not_finite_count
        if not (old.is_always_there and new.is_always_there):
            self._varying += old.size
        elif old.is_mean != new.is_mean and (found.moved or found.varying or aligned.change):
            self._means.append(old.name)
        elif aligned.change and not (aligned.may_be_random and found.varying):
            self._numbers += 1
            self._suspect(old, [Moved(old.key, f"{old.title}: {aligned.change}")], 1, True)
        else:
            self._add(old, found)
            self._notes += [f"{old.title}: {aligned.note}"] if aligned.note else []

    def _margin(self, label: Labelled) -> Margin:
        named = self._tolerance.named
        names = (label.name, label.name.rpartition(" ")[2], label.file)
        if name := next((name for name in names if name in named), None):
            return named[name]
        if label.source is FoundIn.PRINTED and label.name.endswith("shape"):
            return Margin()
        return self._tolerance.default or USUAL_MARGIN

    def _add(self, label: Labelled, found: "Differences") -> None:
        self._numbers += found.steady
        self._varying += found.varying
        self._has_results |= bool(found.steady) and label.is_result
        could_be_chance = any(pair.could_be_chance for pair in found.moved)
        moved = [_moved(label, pair) for pair in found.moved]
        if moved and label.source is FoundIn.METRIC and self._is_better(label.name, found.moved[0]):
            self._improved.append(_moved(label, found.moved[0], ", which is better"))
            self._could_be_chance |= could_be_chance
        elif moved:
            self._suspect(label, moved, found.moved_count, could_be_chance)
        for pairs, remark in (
            (found.far_apart, ": it varies from run to run, but by far less than that"),
            (found.rounded, ": too few digits were printed to tell that from rounding"),
            (found.healed, ""),
        ):
            self._notes += [_moved(label, pair, remark).text for pair in pairs[:1]]

    def _is_better(self, name: str, pair: "Pair") -> bool:
        way = (self._before.better | self._after.better).get(name)
        return way is (Better.LOWER if pair.after < pair.before else Better.HIGHER)

    def _suspect(self, label: Labelled, moved: list[Moved], count: int, by_chance: bool) -> None:
        """Whoever reports a metric means it to be steady."""
        self._could_be_chance |= by_chance
        if label.source is FoundIn.METRIC or max(self._old.runs, self._new.runs) > 1:
            self._moved += moved
            self._moved_count += count
        else:
            self._unsure += moved
            self._unsure_count += count
            self._numbers -= count

    def _lose(self, label: Labelled, added: list[Labelled], *, is_last: bool) -> None:
        """`is_last` says that the other side has nothing from where the label was."""
        if label.is_aside:
            rivals = [each for each in added if each.source is label.source and each.is_result]
            if rivals and label.is_result:
                self._doubts.append(f"{label.title} cannot be paired with {rivals[0].title}")
            elif label.is_result:
                self._notes.append(f"{label.title} is no longer printed")
            return
        if label.source is FoundIn.METRIC:
            lost = Moved(label.key, f"{label.name} is no longer reported")
        elif label.source is not FoundIn.FILE:
            lost = Moved(label.key, f"{label.title} is no longer printed")
        elif is_last:
            lost = Moved(label.place, f"{label.file} is no longer written, or holds no number")
        else:
            lost = Moved(label.key, f"{label.title} is no longer written")
        if lost not in (*self._moved[-1:], *self._unsure[-1:]):
            self._numbers += 1
            self._suspect(label, [lost], 1, label.source is not FoundIn.METRIC)

    def _find_not_finite(self, label: Labelled) -> None:
        """Of a label whose numbers have no counterparts."""
        if not label.is_finite:
            value = next(each for row in label.rows for each in row if not math.isfinite(each))
            self._not_finite.append(Moved(label.key, f"{label.title} is {value}", None, value))
            self._numbers += 1
            self._moved_count += 1


def _moved(label: Labelled, pair: "Pair", remark: str = "") -> Moved:
    old, new = f"{pair.before:.6g}", f"{pair.after:.6g}"
    if label.decimals:
        old, new = repr(float(old)), repr(float(new))
    if old == new:
        old, new = repr(pair.before), repr(pair.after)
    text = f"{label.where(pair.at)} {old} -> {new}{remark}"
    return Moved(f"{label.key}#{pair.at}", text, pair.before, pair.after)


def _positions_by_label(keys: Collection[str]) -> dict[str, set[int]]:
    found: dict[str, set[int]] = {}
    for key in keys:
        label, _, at = key.rpartition("#")
        if at.isdigit():
            found.setdefault(label, set()).add(int(at))
        else:
            found.setdefault(key, set())
    return found


def _is_random(side: Recorded) -> bool:
    return any(series.runs < side.runs for series in side.series)


def _first_of(texts: list[str]) -> tuple[str, ...]:
    rest = [f"and {len(texts) - _MOST_LISTED} more"] if len(texts) > _MOST_LISTED else []
    return (*texts[:_MOST_LISTED], *rest)

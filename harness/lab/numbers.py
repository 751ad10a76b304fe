"""Say whether two results that both ended well hold the same numbers."""

import collections
import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from harness.engine.results import printed, words
from harness.engine.results.metrics import Tolerance
from harness.engine.results.printed import FEWEST_RUNS
from harness.engine.results.recorded import FoundIn, Recorded
from harness.engine.results.records import Result
from harness.lab.labelled import MOST_LISTED, Fate, Group, Labelled, Moved, by_label, paired
from harness.outcomes import Better

MOST_RUNS = 6
"""Of a random script, in which a number may look steady three times by chance."""

_MOST_ECHOES = 100
_OUTPUT = "output"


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
        return NumberComparison()
    tally = _Tally(before, after, tolerance, only or (), skipped)
    try:
        tally.compare_labels()
    except ValueError as error:
        return NumberComparison(doubts=(f"the record of its numbers is damaged: {error}",))
    if (before.outputs or after.outputs) and (only is None or _OUTPUT in only):
        tally.compare_output()
    return tally.finish()


@dataclass
class _Tally:
    """Adds up what each label comes to."""

    before: Result
    after: Result
    tolerance: Tolerance
    only: Collection[str]
    skipped: Collection[str]
    groups: dict[Fate, Group] = field(default_factory=lambda: collections.defaultdict(Group))
    files: set[str] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)
    means: list[str] = field(default_factory=list)
    has_results: bool = False

    def __post_init__(self) -> None:
        sides = (self.before, self.after)
        self._old, self._new = (it.recorded or Recorded.of_metrics(it.metrics) for it in sides)
        self._better = self.before.better | self.after.better
        self._followed = {re.sub(r"#\d+$", "", key) for key in self.only}
        self._echoes = [] if self.only else list(self._changed_metrics())[:_MOST_ECHOES]

    def compare_labels(self) -> None:
        is_whole = not (self._old.is_metrics_only or self._new.is_metrics_only)
        old, new = by_label(self._old, is_whole), by_label(self._new, is_whole)
        settled = self._compare_unread(old, new)
        pairs, gone, added = paired(old, new, self.tolerance)
        for first, second in pairs:
            if self._is_wanted(first):
                self._compare(first, second)
        places = {each.place for each in new}
        has_random_words = not all(each.is_always_there for each in added)
        for each in gone:
            if not self._is_wanted(each) or each.place in settled:
                continue
            if not each.is_always_there or (has_random_words and not each.is_result):
                self._add(each, Fate.VARYING, Group(each.size))
            elif each.file and each.place not in places:
                text = f"{each.file} is no longer written, or holds no number"
                self._add(each, Fate.MOVED, Group.of(each.place, text))
                settled.add(each.place)
            else:
                self._lose(each, added)
        for each in added:
            if self._is_wanted(each) and not (each.is_aside and each.source is FoundIn.PRINTED):
                self._add(each, Fate.BROKEN, each.first_not_finite())

    def compare_output(self) -> None:
        """All that `--compare-output` recorded, words too."""
        doubts = [
            f"on {side.tensorflow}, {why}"
            for side in (self.before, self.after)
            if (why := printed.why_incomparable(side.outputs, self.tolerance))
        ]
        self.doubts += doubts
        if doubts or self._size(Fate.MOVED, Fate.BROKEN):
            return
        texts = [(self.before.outputs[0], self.after.outputs[0])]
        if len(self._old.remarks) == len(self._new.remarks) == 1:
            texts.append((self._old.remarks[0], self._new.remarks[0]))
        found = (printed.difference(old, new, self.tolerance) for old, new in texts)
        if lines := next(filter(None, found), None):
            self.groups[Fate.REWORDED] = Group.of(_OUTPUT, f"output: {lines}")
        elif not (self._size(Fate.STEADY, Fate.IMPROVED) or any(map(any, texts))):
            self.doubts.append("it prints nothing to compare")

    def finish(self) -> NumberComparison:
        if (unsure := self.groups[Fate.UNSURE]).size:
            more = unsure.size - 1
            others = f" (and {words.count(more, 'more number')})" if more else ""
            self.doubts.append(
                f"{unsure.first[0].text}{others}, but each side ran once; "
                f"--repeat {FEWEST_RUNS} tells whether it varies anyway"
            )
        notes = [each.text for each in self.groups[Fate.NOTED].first]
        if self.means:
            (notes if self.has_results else self.doubts).append(
                f"Keras 3.0 to 3.10 show a running mean on the progress bar, so "
                f"{words.listed(self.means)} could not be compared there; "
                "verbose=2 prints the final values"
            )
        regressions = (Fate.BROKEN, Fate.MOVED, Fate.REWORDED)
        moved = [each for fate in regressions for each in self.groups[fate].first]
        return NumberComparison(
            numbers=self._size(Fate.STEADY, Fate.IMPROVED, Fate.MOVED, Fate.BROKEN),
            files=len(self.files),
            varying=self._size(Fate.VARYING),
            moved=tuple(moved[:MOST_LISTED]),
            moved_count=self._size(*regressions),
            improved=tuple(
                replace(each, text=f"{each.text}, which is better")
                for each in self.groups[Fate.IMPROVED].first
            ),
            doubts=_first_of(self.doubts),
            notes=_first_of(notes),
            runs_wanted=self._runs_wanted(),
        )

    def _size(self, *fates: Fate) -> int:
        return sum(self.groups[fate].size for fate in fates)

    def _runs_wanted(self) -> int:
        differs = self._size(Fate.MOVED, Fate.IMPROVED, Fate.UNSURE)
        sides = (self._old, self._new)
        is_random = any(series.runs < side.runs for side in sides for series in side.series)
        wanted = MOST_RUNS if is_random and differs else FEWEST_RUNS
        is_open = differs or self._size(Fate.BROKEN)
        return wanted if is_open and min(side.runs for side in sides) < wanted else 0

    def _is_wanted(self, label: Labelled) -> bool:
        if label.is_metric and label.name in self.skipped:
            return False
        return not self.only or label.key in self._followed or label.place in self._followed

    def _changed_metrics(self) -> Iterator[tuple[float, float]]:
        before, after = self.before, self.after
        for name in sorted(before.numbers.keys() & after.numbers.keys() & set(self.skipped)):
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
                {way.digest for each in side if each.place == place for way in each.ways} - {""}
                for side in (old, new)
            )
            if first == second:
                self.files.update([label.file] if label.file else [])
            elif not self.only or any(key.startswith(place) for key in self.only):
                self.doubts.append(f"{label.title} differs, and cannot be compared: {label.unread}")
        return set(unread)

    def _compare(self, old: Labelled, new: Labelled) -> None:
        self.files.update([old.file] if old.file else [])
        if not self.only and old.is_identical_to(new):
            self._add(old, Fate.STEADY, Group(old.size))
            return
        from harness.lab import series  # NumPy is slow to import, and equal sides do not need it.

        found = series.fates(old, new, self.tolerance, self.only, self._echoes)
        self._add(old, Fate.BROKEN, found.pop(Fate.BROKEN))
        way = Better.LOWER if new.rows[0][0] < old.rows[0][0] else Better.HIGHER
        if not (old.is_always_there and new.is_always_there):
            self._add(old, Fate.VARYING, Group(old.size))
        elif old.is_mean != new.is_mean and (found[Fate.MOVED].size or found[Fate.VARYING].size):
            self.means.append(old.name)
        elif old.is_metric and found[Fate.MOVED].size and self._better.get(old.name) is way:
            self._add(old, Fate.IMPROVED, found[Fate.MOVED])
        else:
            for fate, group in found.items():
                self._add(old, fate, group)

    def _add(self, label: Labelled, fate: Fate, group: Group) -> None:
        """Whoever reports a metric means it to be steady. Another number must be seen to be."""
        self.has_results |= fate is Fate.STEADY and bool(group.size) and label.is_result
        if fate is Fate.MOVED and not label.is_metric and self._old.runs == self._new.runs == 1:
            fate = Fate.UNSURE
        self.groups[fate].add(group)

    def _lose(self, label: Labelled, added: list[Labelled]) -> None:
        verb = {FoundIn.METRIC: "reported", FoundIn.FILE: "written"}.get(label.source, "printed")
        lost = Group.of(label.key, f"{label.title} is no longer {verb}")
        rivals = (each for each in added if each.source is label.source and each.is_result)
        if not label.is_aside:
            self._add(label, Fate.MOVED, lost)
        elif label.is_result and (rival := next(rivals, None)):
            self.doubts.append(f"{label.title} cannot be paired with {rival.title}")
        elif label.is_result:
            self._add(label, Fate.NOTED, lost)


def _first_of(texts: list[str]) -> tuple[str, ...]:
    rest = [f"and {len(texts) - MOST_LISTED} more"] if len(texts) > MOST_LISTED else []
    return (*texts[:MOST_LISTED], *rest)

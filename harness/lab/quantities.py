"""Search by a noisy quantity. Its probes fall into levels, each known by the first that had it."""

from collections.abc import Callable, Hashable, Sequence

from harness.engine.config.column import Column
from harness.engine.config.options import Options
from harness.engine.results import amounts, words
from harness.engine.results.comparing import compare_measurements, typical
from harness.engine.results.measured import Comparison, Measurement, Shift, overall
from harness.engine.results.metrics import Tolerance, read_tolerance
from harness.engine.results.records import Report, Result
from harness.lab.classifiers import Runs, Untold
from harness.lab.diff import KIND_OF_SHIFT, ChangeKind
from harness.lab.probes import Prober

RunTogether = Callable[[Sequence[Column], Options], list[Report]]
"""One run for each column. They take turns, until the last is clear against each of the others."""


class ByQuantity:
    """Only samples that took turns are compared, so the machine's drift makes no step."""

    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance

    def classify(self, runs: Runs, ends: Sequence[Runs]) -> Hashable | Untold:
        """`ends` are the levels. One that differs from them all is a level of its own."""
        if _problem(runs[-1]):
            return Untold.EVER
        found = {end[0].column: self.compare(end, runs) for end in ends}
        if not all(found.values()):
            return Untold.YET
        open_ones = {level: each for level, each in found.items() if not _differs(each)}
        same = [level for level, each in open_ones.items() if overall(each) is Shift.SAME]
        if same:
            return min(same, key=lambda level: _distance(found[level]))
        if not open_ones:
            return runs[0].column
        # The budget is spent. It may stand with one level, if it is known to differ from the rest.
        return next(iter(open_ones)) if len(open_ones) == 1 < len(ends) else Untold.EVER

    def describe(self, runs: Runs) -> str:
        if problem := _problem(runs[-1]):
            return problem
        own = _measurement(runs[0])
        return ", ".join(
            f"{amounts.title(name)} {amounts.amount(name, typical(own.samples[name].values))}"
            for name in own.judged
        )

    def contrast(self, before: Runs, after: Runs) -> tuple[ChangeKind, str | None]:
        found = [each for each in self.compare(before, after) if each.shift.is_change]
        return KIND_OF_SHIFT.get(overall(found), ChangeKind.UNKNOWN), None

    def compare(self, before: Runs, after: Runs) -> tuple[Comparison, ...]:
        """In the newest sitting that had both, if one did."""
        olds = {each.sitting: each for each in map(_measurement, before)}
        for new in map(_measurement, reversed(after)):
            if old := olds.get(new.sitting):
                return tuple(compare_measurements(old, new, new.judged, self._tolerance))
        return ()


class MeasuringProber(Prober):
    """A probe takes turns with one column of each level, and is sampled until it is clear."""

    def __init__(self, run: RunTogether, options: Options, notify: Callable[[str], None]) -> None:
        self._by = ByQuantity(read_tolerance(options.measuring.tolerance))
        super().__init__(lambda *asked: run(*asked)[0], options, self._by, notify)
        self._run_together = run
        self._levels: list[Column] = []
        self._states: dict[Column, Hashable | None] = {}
        self._doubts: dict[Column, str] = {}
        self._checked: set[tuple[Column, Column]] = set()
        self._met: dict[tuple[Column, Column], tuple[Runs, Runs]] = {}
        """From when two were last sampled against each other, and not just beside a third."""

    def start(self, ends: Sequence[Column]) -> None:
        if new := [end for end in dict.fromkeys(ends) if end not in self._runs]:
            self._sit(new)

    def state(self, column: Column) -> Hashable | None:
        if column not in self._states:
            if column not in self._runs or self._classify(column) is Untold.YET:
                self._sit([*self._levels, column])
            state = self._classify(column)
            if isinstance(state, Untold):
                self._note_doubt(column)
            elif state not in self._states.values():
                self._levels.append(column)
            self._states[column] = None if isinstance(state, Untold) else state
        return self._states[column]

    def confirm(self, columns: Sequence[Column]) -> bool:
        """Each was sampled until it was clear. `differ` tries a pair once more."""
        return True

    def differ(self, before: Column, after: Column) -> bool:
        """Afresh and face to face, since a slope has levels too, with no step between them."""
        if (before, after) not in self._checked:
            self._checked.add((before, after))
            self._sit([before, after], again=True)
        return _differs(self.comparisons(before, after))

    def describe(self, column: Column) -> str:
        return self._doubts.get(column) or super().describe(column)

    def comparisons(self, before: Column, after: Column) -> tuple[Comparison, ...]:
        return self._by.compare(*self._met.get((before, after), ((), ())))

    def contrast(self, before: Column, after: Column) -> tuple[ChangeKind, str | None]:
        return self._by.contrast(*self._met[before, after])

    def _classify(self, column: Column) -> Hashable | Untold:
        return self._by.classify(self._runs[column], [self._runs[each] for each in self._levels])

    def _note_doubt(self, column: Column) -> None:
        found = (each for level in self._levels for each in self.comparisons(level, column))
        if unknown := next((c for c in found if c.judged and c.ratio and c.reason), None):
            self._doubts[column] = f"{amounts.phrase(unknown)}; {unknown.reason}"

    def _sit(self, columns: Sequence[Column], *, again: bool = False) -> None:
        for column, report in zip(columns, self._run_together(columns, self._options), strict=True):
            result = report.results[0]  # A suite is measured as a whole.
            is_new = column not in self._runs
            self._runs.setdefault(column, []).append(result)
            self.environments[column] = report.environments[result.environment]
            if is_new or again:
                said = f"{self._by.describe([result])}, in {words.count(result.attempts, 'run')}"
                self._note(result, again, said)
        *others, probe = columns
        for other in others:
            sides = self._runs[other][-1:], self._runs[probe][-1:]
            self._met[other, probe], self._met[probe, other] = sides, sides[::-1]


def _measurement(result: Result) -> Measurement:
    none = Measurement(judged=(), samples={}, sitting=str(id(result)), hardware="", host="")
    return result.measurement or none


def _problem(result: Result) -> str | None:
    if result.measurement is None:
        return result.reason or words.got(result)
    own = result.measurement
    return next(filter(None, (own.samples[name].problem for name in own.judged)), None)


def _differs(comparisons: Sequence[Comparison]) -> bool:
    return any(each.judged and each.shift.is_change for each in comparisons)


def _distance(comparisons: Sequence[Comparison]) -> float:
    return max(max(c.ratio, 1 / c.ratio) if c.ratio else 1 for c in comparisons if c.judged)

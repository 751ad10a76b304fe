"""Measured cells take turns, one at a time, until what is asked of them is clear."""

import itertools
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harness import interrupts
from harness.engine.config import hardware
from harness.engine.config.measuring import FEWEST_SAMPLES
from harness.engine.config.options import Options
from harness.engine.judging import judge, samples
from harness.engine.planning.cells import Cell
from harness.engine.results import amounts, statistics, words
from harness.engine.results.measured import Comparison, Measurement, Samples, Shift
from harness.engine.results.metrics import read_tolerance
from harness.engine.results.records import Attempt, ColumnRecord, Report
from harness.engine.results.statistics import compare_measurements
from harness.engine.running.lane import Batch, Lane
from harness.engine.running.tasks import Task
from harness.outcomes import Outcome


@dataclass(eq=False)
class _Subject:
    """A task that is being sampled."""

    lane: Lane
    task: Task
    cell: Cell
    side: int
    measurement: Measurement | None = None
    trouble: str | None = None
    """Why it has no samples."""
    seconds: float = 0.0

    @property
    def attempts(self) -> list[Attempt]:
        return self.task.attempts.get(None, [])

    @property
    def is_open(self) -> bool:
        return self.task in self.lane.open


class Sitting:
    """The last side is compared with each other one. One alone compares its releases in order."""

    def __init__(
        self,
        sides: Sequence[Sequence[Lane]],
        options: Options,
        baseline: Report | None,
        execute: Callable[[list[Batch]], None],
    ) -> None:
        self._execute = execute
        self._measuring = options.measuring
        self._fewest = max(FEWEST_SAMPLES, options.repeat)
        self._tolerance = read_tolerance(options.measuring.tolerance)
        self._baseline = baseline
        self._name = secrets.token_hex(6)
        self._last_side = len(sides) - 1
        self._subjects = [
            _Subject(lane, task, task.cell, side)
            for side, lanes in enumerate(sides)
            for lane in lanes
            for task in lane.open
            if task.cell
        ]

    def run(self) -> None:
        for lane in dict.fromkeys(each.lane for each in self._subjects):
            self._execute(lane.batches(1))  # The health check, which also warms the disk's cache.
        for rounds in itertools.count(1):
            if not (active := [each for each in self._subjects if each.is_open]):
                return
            step = 1 if rounds % 2 else -1  # So that neither side always comes first.
            for each in active[::step]:
                self._sample(each, step)
            pairs = list(self._pairs())
            done = [each for each in active if each.is_open and self._is_done(each, rounds, pairs)]
            for each in done:
                self._close(each, pairs)

    # Running.

    def _sample(self, subject: _Subject, step: int) -> None:
        task, began = subject.task, time.monotonic()
        self._execute([Batch(subject.lane, list(filter(None, (task.reference, task)))[::step])])
        interrupts.check()
        subject.seconds += time.monotonic() - began
        if subject.is_open:
            subject.trouble = _trouble(task)
            subject.measurement = self._measurement(subject)

    def _measurement(self, subject: _Subject) -> Measurement:
        judged, attempts = self._measuring.quantities, subject.attempts
        found = samples.samples_of(attempts, self._measuring.metrics)
        if subject.trouble:
            found = dict.fromkeys(judged, Samples(problem=subject.trouble))
        return Measurement(
            judged=judged,
            metrics=tuple(map(str, self._measuring.metrics)),
            samples=found,
            trouble=subject.trouble,
            sitting=self._name,
            hardware=hardware.description(),
            backend=subject.lane.placement.backend,
            is_probe=bool(self._last_side),
            host=hardware.host(),
            saw_import=all(each.usage and each.usage.saw_import for each in attempts),
        )

    # Deciding.

    def _pairs(self) -> Iterator[tuple[_Subject, _Subject]]:
        """A release that fails is stepped over, and its neighbours are compared."""
        sound = [each for each in self._subjects if each.measurement and not each.trouble]
        if self._last_side:
            lasts = [each for each in sound if each.side == self._last_side]
            others = [each for each in sound if each.side != self._last_side]
            for old, new in itertools.product(others, lasts):
                if old.cell.target.full_name == new.cell.target.full_name:
                    yield old, new
        elif self._baseline is None:
            rows: dict[object, list[_Subject]] = {}
            for each in sorted(sound, key=lambda each: each.cell.column.version):
                place = ColumnRecord.of(each.cell.column).place
                case = each.cell.target.full_name, each.cell.label
                rows.setdefault((case, place), []).append(each)
            yield from itertools.chain.from_iterable(map(itertools.pairwise, rows.values()))

    def _is_done(
        self, subject: _Subject, rounds: int, pairs: Sequence[tuple[_Subject, _Subject]]
    ) -> bool:
        if subject.trouble:
            return True
        own = [pair for pair in pairs if subject in pair]
        # One whose partner has stopped gains nothing, since only their common turns count.
        asked = [
            each
            for old, new in own
            if old.is_open and new.is_open
            for each in self._compare(old.measurement, new.measurement)
        ]
        if not own and not self._last_side:  # It is to be precise enough for a later comparison.
            asked += self._compare(subject.measurement, subject.measurement)
            asked += self._against_baseline(subject)
        asked += self._against_reference(subject).values()
        undecided = [each for each in asked if each.judged and each.shift is Shift.UNKNOWN]
        if undecided and not any(each.before for each in asked if each.judged):
            return True  # The metric is missing, which no further run will mend.
        if rounds < self._fewest:
            return False
        is_clear = not any(each.before for each in undecided)
        is_look = statistics.is_look(rounds) or rounds == self._fewest
        return (is_clear and is_look) or self._measuring.budget.is_spent(rounds, subject.seconds)

    def _compare(self, old: Measurement | None, new: Measurement | None) -> list[Comparison]:
        return compare_measurements(old, new, self._measuring.quantities, self._tolerance)

    def _against_baseline(self, subject: _Subject) -> Iterator[Comparison]:
        for result in self._baseline.results if self._baseline else ():
            old, new = result.measurement, subject.measurement
            row = subject.cell.target.row(subject.cell.label, None)
            is_own = (result.case, result.column) == (row, ColumnRecord.of(subject.cell.column))
            if is_own and old and new and old.hardware == new.hardware:
                yield from self._compare(old, new)

    def _against_reference(self, subject: _Subject) -> dict[str, Comparison]:
        reference, cell = subject.task.reference, subject.cell
        if reference is None or subject.trouble:
            return {}
        symptoms, name = cell.target.scenario.symptoms, str(cell.case.against)
        return samples.against_reference(subject.attempts, reference.attempts[None], symptoms, name)

    def _close(self, subject: _Subject, pairs: Sequence[tuple[_Subject, _Subject]]) -> None:
        standing, found = judge.worst(subject.attempts), self._against_reference(subject)
        if subject.task.reference and subject.trouble and standing.outcome.has_ended_well:
            standing = Attempt(outcome=Outcome.ERROR, reason=subject.trouble)
        steps = list(self._steps(subject, pairs))
        for attempts in subject.task.attempts.values():  # The logs between are all alike.
            attempts[1:-1] = [each.model_copy(update={"log": ""}) for each in attempts[1:-1]]
        facts: dict[str, object] = {
            "measurement": subject.measurement,
            "comparisons": (*found.values(), *steps),
        }
        if worse := [each for each in steps if each.judged and each.shift is Shift.WORSE]:
            facts |= {"surprise": True, "message": "; ".join(map(amounts.phrase, worse))}
        subject.lane.close(subject.task, samples.with_symptom(standing, found), **facts)

    def _steps(
        self, subject: _Subject, pairs: Sequence[tuple[_Subject, _Subject]]
    ) -> Iterator[Comparison]:
        """With the release before it. The first has none, but must say what it failed to give."""
        if self._last_side or not judge.worst(subject.attempts).outcome.has_ended_well:
            return
        own = subject.measurement
        if before := next((old for old, new in pairs if new is subject), None):
            release = {"against": str(before.cell.column.version)}
            for each in self._compare(before.measurement, own):
                yield each.model_copy(update=release)
        else:
            yield from (each for each in self._compare(own, own) if each.judged and not each.before)


def _trouble(task: Task) -> str | None:
    """Why its attempts are no samples. What fails early is quick, and must not pass for fast."""
    for test, attempts in task.attempts.items():
        last = attempts[-1]
        if last.outcome is Outcome.FAIL and test:
            return f"{test} fails; measure a test that passes, with --test"
        if test is None and not (last.outcome.has_ended_well and last.usage):
            return last.reason or f"a run gave {words.verdict_phrase(last)}"
        if last.troubled:
            return last.message  # A child died, say, and left its work undone.
    if task.reference and task.reference.cell and (why := _trouble(task.reference)):
        return f"it is held against {task.reference.cell.target.name}, of which {why}"
    return None

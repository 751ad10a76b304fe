"""The Lab runs a request's targets in columns, and repeats them until two can be compared.

It alone decides what is reused, what is run again, what takes turns, and how a suite goes on
after a crash. docs/architecture.md shows how a tool uses it.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import interrupts
from harness.engine.config.column import Column
from harness.engine.config.measuring import Measuring
from harness.engine.config.options import Options, Request
from harness.engine.environments.lock import Lock
from harness.engine.planning.cells import Cell
from harness.engine.planning.targets import Target
from harness.engine.results.lost_tests import holders
from harness.engine.results.records import ColumnRecord, EnvironmentRecord, Report, Result
from harness.engine.running.observer import Observer
from harness.engine.running.run import run_cells
from harness.engine.running.session import MOST_INSTALLS, Session, open_session
from harness.errors import Fault, HarnessError, Unavailable
from harness.lab.comparator import Comparator, Contrast
from harness.lab.pairing import Rows
from harness.outcomes import Outcome

CONFIRMED = 3
"""How often a result is seen before a search builds on it."""
MOST_CONTINUATIONS = 10

Only = frozenset[tuple[str, str | None]]
"""Some rows, each by its case and its test. None of them means all."""


@dataclass(eq=False)
class OpenRun:
    """A stored run whose cells can still get more attempts."""

    cells: Sequence[Cell]
    options: Options
    report: Report
    asked: dict[int, int] = field(default_factory=dict)
    """By a cell's position, the most attempts that it has been asked for."""


@dataclass(frozen=True)
class Observed:
    """What the targets did in one column."""

    column: Column
    rows: Mapping[str, Result] = field(default_factory=dict)
    """By names that are the same on every release."""
    only: Only = frozenset()
    environment: EnvironmentRecord = field(default_factory=EnvironmentRecord)
    lock: Lock | None = None
    refusal: HarnessError | None = None
    """Why it has no lock. Only a Lab that locks first sets these two."""
    runs: Sequence[OpenRun] = ()


@contextlib.contextmanager
def open_lab(
    request: Request,
    observer: Observer | None = None,
    target: Target | None = None,
    *,
    store: Path | None = None,
) -> Iterator["Lab"]:
    with open_session(request, observer, target, store=store) as session:
        yield Lab(session)


class Lab:
    def __init__(self, session: Session, *, reuse: bool = True, locks_first: bool = False) -> None:
        """`locks_first` tells a pin that blocks from a fault of ours, which a run would not."""
        self.session = session
        self.columns = session.planner.columns
        self.comparator = Comparator.of(session.planner.request.asked)
        self._options = dataclasses.replace(session.options, reuse=reuse, measuring=Measuring())
        self._locks_first = locks_first
        self._locks: dict[Column, Lock | HarnessError] = {}
        self._tied = functools.cache(self._tie)
        self._runs: dict[tuple[Column, Only], OpenRun] = {}

    # Whole runs.

    def run(
        self, sides: Sequence[Sequence[Cell]], options: Options, baseline: Report | None = None
    ) -> list[OpenRun]:
        reports = run_cells(self.session, sides, options, baseline=baseline)
        return [OpenRun(cells, options, each) for cells, each in zip(sides, reports, strict=True)]

    def settle(
        self, runs: Collection[OpenRun], compare: Callable[[], Sequence[Contrast]]
    ) -> Sequence[Contrast]:
        """Repeat only the cells whose numbers differ, until it is known which are steady."""
        while True:
            contrasts = compare()
            wanted = {
                _key(side): each.numbers.runs_wanted
                for each in contrasts
                for side in (each.sides if each.numbers.runs_wanted else ())
            }
            repeated = [self._repeat(run, wanted) for run in runs if wanted]
            if not any(repeated):
                return contrasts

    # Columns.

    def observe(
        self, columns: Sequence[Column], only: Collection[Result] = (), repeat: int = 1
    ) -> list[Observed]:
        """Side by side, and each at least `repeat` times in all. `only` are rows seen before."""
        chosen = _chosen(only)
        self.begin({self: columns}, chosen, repeat)
        seen = [self._observed(column, chosen) for column in columns]
        wanted = {_key(row): repeat for each in seen for row in each.rows.values()}
        for run in dict.fromkeys(run for each in seen for run in each.runs if repeat > 1):
            self._repeat(run, wanted)
        interrupts.check()
        return [self._observed(column, chosen) for column in columns]

    def begin(
        self, asked: Mapping["Lab", Sequence[Column]], only: Only = frozenset(), repeat: int = 1
    ) -> None:
        """Run the columns that each Lab has not seen as one run, so that they share installs."""
        cells: list[Cell] = []
        new = []
        for lab, columns in asked.items():
            unseen = lab._lock([c for c in dict.fromkeys(columns) if (c, only) not in lab._runs])
            first = cells[-1].position + 1 if cells else 0
            own = lab._cells(unseen, only) if unseen else ()
            cells += [dataclasses.replace(each, position=first + each.position) for each in own]
            new += [(lab, column) for column in unseen]
        if cells:
            options = self._options_for(only, repeat=max(repeat, self._options.repeat))
            (run,) = self.run([cells], options)
            interrupts.check()
            for lab, column in new:
                lab._runs[column, only] = run

    def in_turns(self, columns: Sequence[Column], only: Collection[Result] = ()) -> list[Observed]:
        """Measure them afresh, until the last is clear against each of the others."""
        chosen = _chosen(only)
        options = self._options_for(chosen, measuring=self.session.options.measuring)
        runs = self.run([self._cells([column], chosen) for column in columns], options)
        interrupts.check()
        return [self._view(each, chosen, [run]) for each, run in zip(columns, runs, strict=True)]

    def again(self, column: Column, only: Collection[Result]) -> Observed:
        """Often enough to build on. Rows that never ran alone were seen once with others."""
        is_seen = (column, _chosen(only)) in self._runs
        return self.observe([column], only, CONFIRMED if is_seen else CONFIRMED - 1)[0]

    def compare(
        self, before: Observed, after: Observed, by: Comparator, *, settle: bool = True
    ) -> Sequence[Contrast]:
        """Of the rows that `after` was asked for."""

        def contrasts() -> list[Contrast]:
            old, new = (self._view(side.column, side.only, side.runs) for side in (before, after))
            names = {case for case, _ in after.only}
            asked = {
                name: row
                for name, row in old.rows.items()
                if not names or row.is_session or not names.isdisjoint((name, *holders(name)))
            }
            return list(by.rows(Rows(asked), Rows(new.rows)))

        found = self.settle({*before.runs, *after.runs} if settle else (), contrasts)
        interrupts.check()
        return found

    # What these are made of.

    def _observed(self, column: Column, only: Only) -> Observed:
        """A crash, or pytest's -x, must not hide the tests that come after it."""
        if isinstance(refusal := self._locks.get(column), HarnessError):
            return Observed(column, only=only, refusal=refusal)
        seen, rest = self._view(column, only, [self._runs[column, only]]), only
        for _ in range(MOST_CONTINUATIONS):
            unreached = frozenset((k, row.test) for k, row in seen.rows.items() if row.unreached)
            if not unreached or unreached == rest or not _stopped_for_a_test(seen.rows.values()):
                break
            rest = unreached
            self.begin({self: [column]}, rest, seen.runs[0].options.repeat)
            seen = self._view(column, only, [*seen.runs, self._runs[column, rest]])
        return seen

    def _view(self, column: Column, only: Only, runs: Sequence[OpenRun]) -> Observed:
        """A command that loads another's artifacts is named without their release."""
        lock, record = self._locks.get(column), ColumnRecord.of(self._tied(column))
        scenarios = {target.scenario.name for target in self.session.planner.request.targets}
        rows, environment = {}, EnvironmentRecord()
        for run in runs:
            names = {cell.label: cell.target.name for cell in run.cells if _is_chained(cell)}
            for row in run.report.results:
                if row.column == record and row.scenario in scenarios and not row.lost:
                    label = next((each for each in names if row.case.startswith(each)), "")
                    name = names.get(label, "") + row.case.removeprefix(label)
                    rows[name] = row.model_copy(update={"case": name}) if label else row
                    environment = run.report.environments[row.environment]
        own = lock if isinstance(lock, Lock) else None
        return Observed(column, rows, only, environment, own, runs=runs)

    def _repeat(self, run: OpenRun, wanted: Mapping[object, int]) -> bool:
        """Give each of those rows that many attempts. False if there was nothing to add."""
        short = [
            (row, most)
            for row in run.report.results
            if 0 < row.attempts < (most := wanted.get(_key(row), 0)) and not row.measurement
        ]
        repeat = max((most for _, most in short), default=0)
        chosen = {
            cell.position: cell
            for cell in run.cells
            if run.asked.get(cell.position, 0) < repeat and any(_has(cell, r) for r, _ in short)
        }
        if not chosen or interrupts.requested():
            return False
        run.asked |= dict.fromkeys(chosen, repeat)
        needed = {*chosen, *(cell.input.maker for cell in chosen.values() if cell.input)}
        cells = [cell for cell in run.cells if cell.position in needed]
        options = dataclasses.replace(run.options, repeat=repeat)
        (run.report,) = run_cells(self.session, [cells], options, earlier=run.report)
        return True

    def _options_for(self, only: Only, **changes: Any) -> Options:
        tests = tuple(sorted(test for _, test in only if test))
        return dataclasses.replace(self._options, tests=tests or self._options.tests, **changes)

    def _cells(self, columns: Sequence[Column], only: Only) -> list[Cell]:
        """A command that loads another's artifacts gets those of its own release."""
        cells = self.session.planner.cells_in(list(map(self._tied, columns)))
        if any(cell.input for cell in cells):
            return [
                cell
                for cell in cells
                if not _is_chained(cell)
                or (cell.input and cell.input.version == cell.column.version)
            ]
        return [
            cell
            for cell in cells
            if not only or any(cell.target.row(cell.label, test) == case for case, test in only)
        ]

    def _lock(self, columns: Sequence[Column]) -> list[Column]:
        """Those that can be run."""
        session = self.session

        def locked(column: Column) -> Lock | HarnessError:
            session.observer.working(column.name, "locking")
            try:
                return session.locks.get(column)
            except (Fault, Unavailable) as error:
                return error
            finally:
                session.observer.working(column.name, None)

        if self._locks_first and (new := [each for each in columns if each not in self._locks]):
            with interrupts.thread_pool(MOST_INSTALLS) as pool:
                self._locks.update(zip(new, pool.map(locked, new), strict=True))
            interrupts.check()
        return [each for each in columns if not isinstance(self._locks.get(each), HarnessError)]

    def _tie(self, column: Column) -> Column:
        """`run` moves no pin, so a command that repeats such a cell has to name the lock."""
        lock = self._locks.get(column)
        if isinstance(lock, Lock) and lock.moved and not column.lock:
            return self.session.locks.adopt(lock, column)
        return column


def _is_chained(cell: Cell) -> bool:
    return cell.input is not None and cell.input.maker is not None


def _chosen(rows: Collection[Result]) -> Only:
    return frozenset((row.case, row.test) for row in rows)


def _stopped_for_a_test(rows: Collection[Result]) -> bool:
    """If it died between two, that the rest pass in a process of their own must not hide it."""
    errors = [row for row in rows if row.is_session and row.outcome is Outcome.ERROR]
    return all(row.exit_code for row in errors) and any(row.outcome is Outcome.FAIL for row in rows)


def _key(row: Result) -> object:
    """A command keeps it when it is named without its input's release."""
    return row.scenario, row.test or row.case.partition("@")[0], row.column


def _has(cell: Cell, row: Result) -> bool:
    own = (cell.target.scenario.name, cell.target.row(cell.label, row.test))
    return own == (row.scenario, row.case) and ColumnRecord.of(cell.column) == row.column

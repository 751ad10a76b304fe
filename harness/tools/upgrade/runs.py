"""Run a project's commands, or some of its tests, in columns whose pins may move."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harness import interrupts
from harness.engine.config.column import Column
from harness.engine.config.measuring import Measuring
from harness.engine.config.options import Options
from harness.engine.environments.lock import Lock
from harness.engine.planning.cells import Cell
from harness.engine.results.comparing import compare_measurements
from harness.engine.results.measured import Comparison
from harness.engine.results.metrics import read_tolerance
from harness.engine.results.records import NOT_REACHED, ColumnRecord, Result
from harness.engine.running.scheduler import MOST_INSTALLS
from harness.engine.running.session import Session
from harness.errors import Fault, HarnessError, Unavailable
from harness.lab.probes import RunSides
from harness.outcomes import Outcome

MOST_CONTINUATIONS = 10


@dataclass(frozen=True)
class Ran:
    column: Column
    lock: Lock | None = None
    rows: Mapping[str, Result] = field(default_factory=dict)
    """By names that are the same on every release."""
    refusal: HarnessError | None = None
    """Why it has no lock."""


class Runner:
    def __init__(self, session: Session, run: RunSides, *, resume: bool) -> None:
        self._session = session
        self._run = run
        self._options = dataclasses.replace(session.options, reuse=resume, measuring=Measuring())
        self._locks: dict[Column, Lock | HarnessError] = {}

    def run(
        self, columns: Sequence[Column], only: Collection[Result] = (), repeat: int = 1
    ) -> list[Ran]:
        """Side by side. `only` are rows of an earlier run."""
        self._lock([column for column in columns if column not in self._locks])
        locks = {each: lock for each in columns if isinstance(lock := self._locks[each], Lock)}
        tied = {column: self._tied(column, lock) for column, lock in locks.items()}
        rows = self._rows(list(tied.values()), only, repeat)
        return [
            Ran(column, found, self._continued(tied[column], rows[tied[column]], repeat))
            if isinstance(found := self._locks[column], Lock)
            else Ran(column, refusal=found)
            for column in columns
        ]

    def measure(
        self, start: Ran, ran: Ran, only: Collection[Result]
    ) -> Iterator[tuple[Result, Comparison]]:
        """Each command's quantities there against the start's, if any are asked for."""
        measuring = self._session.options.measuring
        if not (measuring.quantities and start.lock and ran.lock) or ran is start:
            return
        columns = self._tied(start.column, start.lock), self._tied(ran.column, ran.lock)
        sides = [self._cells([column], only) for column in columns]
        options = dataclasses.replace(self._with_only(only), measuring=measuring)
        olds, news = (
            {_name(row, cells): row for row in report.results if row.test is None}
            for cells, report in zip(sides, self._run(sides, options), strict=True)
        )
        margins = read_tolerance(measuring.tolerance)
        for name, row in news.items():
            found = compare_measurements(
                olds[name].measurement, row.measurement, measuring.quantities, margins
            )
            yield from ((row.model_copy(update={"case": name}), each) for each in found)

    def _with_only(self, only: Collection[Result]) -> Options:
        tests = tuple(sorted({row.test for row in only if row.test}))
        return dataclasses.replace(self._options, tests=tests or self._options.tests)

    def _lock(self, columns: Sequence[Column]) -> None:
        """Ahead of the run, which would not tell a pin that blocks from a fault of ours."""
        session = self._session

        def locked(column: Column) -> Lock | HarnessError:
            session.observer.working(column.name, "locking")
            try:
                return session.locks.get(column)
            except (Fault, Unavailable) as error:
                return error
            finally:
                session.observer.working(column.name, None)

        with interrupts.thread_pool(MOST_INSTALLS) as pool:
            self._locks.update(zip(columns, pool.map(locked, columns), strict=True))
        interrupts.check()

    def _tied(self, column: Column, lock: Lock) -> Column:
        """`run` moves no pin, so a command that repeats such a cell has to name the lock."""
        return self._session.locks.adopt(lock, column) if lock.moved and not column.lock else column

    def _continued(self, column: Column, rows: dict[str, Result], repeat: int) -> dict[str, Result]:
        """A crash, or pytest's -x, must not hide the tests that come after it."""
        for _ in range(MOST_CONTINUATIONS):
            if not (unreached := [row for row in rows.values() if row.reason == NOT_REACHED]):
                break
            more = self._rows([column], unreached, repeat)[column]
            rows |= more
            if all(row.reason == NOT_REACHED for row in more.values() if row.test):
                break
        return rows

    def _rows(
        self, columns: Sequence[Column], only: Collection[Result], repeat: int
    ) -> dict[Column, dict[str, Result]]:
        if not columns:
            return {}
        cells = self._cells(columns, only)
        repeat = max(repeat, self._options.repeat)
        options = dataclasses.replace(self._with_only(only), repeat=repeat)
        results = [each for each in self._run([cells], options)[0].results if not each.lost]
        return {
            column: {
                _name(result, cells): result
                for result in results
                if result.column == ColumnRecord.of(column)
            }
            for column in columns
        }

    def _cells(self, columns: Sequence[Column], only: Collection[Result]) -> list[Cell]:
        """A command that loads another's artifacts gets those of its own release."""
        cells = self._session.planner.cells_in(columns)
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
            if not only or any(cell.target.row(cell.label, row.test) == row.case for row in only)
        ]


def is_unjudged(row: Result) -> bool:
    return row.outcome is Outcome.ERROR or row.reason == NOT_REACHED


def _is_chained(cell: Cell) -> bool:
    return cell.input is not None and cell.input.maker is not None


def _name(result: Result, cells: Sequence[Cell]) -> str:
    """Without the release that a chained command's row is named for."""
    for cell in filter(_is_chained, cells):
        if result.case.startswith(cell.label):
            return cell.target.name + result.case.removeprefix(cell.label)
    return result.case

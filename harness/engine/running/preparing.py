"""`prepare`: lock and install environments and build their images, with no case to follow."""

from collections.abc import Sequence

from harness import interrupts
from harness.engine.planning.cells import Cell
from harness.engine.planning.plan import NotRun, Placement, Plan, PlannedEnvironment
from harness.engine.running.scheduler import MOST_INSTALLS
from harness.engine.running.session import Session
from harness.errors import HarnessError


def prepare_cells(session: Session, cells: Sequence[Cell]) -> Plan:
    """No environment is let go until all are there, so that none is removed to make room."""
    planner = session.planner
    groups = planner.groups(cells)
    for files in {cell.target.files for cell in cells if cell.target.files.is_project}:
        session.snapshots.of(files)  # This installs the tools that build it.

    def prepared(place: Placement, count: int) -> PlannedEnvironment:
        column = place.column
        try:
            session.observer.working(column.name, "locking")
            lock = session.locks.get(column)
            session.observer.working(column.name, "installing")
            image = session.site.prepare(place).image
            session.site.install(place, lock)
        except (HarnessError, OSError) as error:
            interrupts.check()
            row = planner.state(column, NotRun.because(error), count)
        else:
            row = planner.state(column, place, count).model_copy(update={"image": image})
        session.observer.working(column.name, None)
        return row

    with interrupts.thread_pool(min(session.site.seats, MOST_INSTALLS)) as pool:
        rows = [
            pool.submit(prepared, place, count)
            if isinstance(place, Placement)
            else pool.submit(planner.state, column, place, count)
            for (column, place), count in groups.items()
        ]
        return Plan(planner.request.asked, tuple(row.result() for row in rows), cells)

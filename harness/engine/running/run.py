"""The engine's one call: run cells, and store each result as it arrives."""

import itertools
from collections.abc import Sequence

from harness import interrupts
from harness.engine.config.options import Options
from harness.engine.planning import artifacts
from harness.engine.planning.cells import Cell, stages
from harness.engine.results.records import Report
from harness.engine.running.lane import make_lanes
from harness.engine.running.recorder import Recorder
from harness.engine.running.sampling import sample_lanes
from harness.engine.running.scheduler import run_lanes
from harness.engine.running.session import Session


def run_cells(
    session: Session,
    sides: Sequence[Sequence[Cell]],
    options: Options,
    *,
    baseline: Report | None = None,
    earlier: Report | None = None,
) -> list[Report]:
    """One stored run for each side. They run side by side, and measured cells take turns.

    With `earlier`, the cells are of that run, and get more attempts in it: `repeat` in all.
    """
    for cell in itertools.chain(*sides):  # Whatever is refused, is refused before a run is stored.
        session.planner.placement(cell)
        session.snapshots.of(cell.target.files)
        if options.artifacts:
            artifacts.check_replaceable(cell, options.artifacts)
    recorders = [Recorder(cells, options, session, earlier) for cells in sides]
    with interrupts.expected():
        for stage in zip(*map(stages, sides), strict=True):
            # A lane judges one column's observations, and hands the results to the recorder.
            lanes = [
                make_lanes(cells, session, options, recorder)
                for cells, recorder in zip(stage, recorders, strict=True)
            ]
            # Each lane's environment is locked and installed, and the site executes its batches.
            plain = [lane for side in lanes for lane in side if not lane.is_measured]
            run_lanes(plain, session.site, session.locks, session.observer)
            measured = [[lane for lane in side if lane.is_measured] for side in lanes]
            sample_lanes(measured, session, options, baseline)
        return [session.store.report(recorder.finish(), logs=True) for recorder in recorders]

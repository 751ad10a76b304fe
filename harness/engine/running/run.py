"""The engine's one call: run cells, and store each result as it arrives."""

import contextlib
import dataclasses
import functools
import itertools
import math
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

from harness import interrupts, places
from harness.engine.backends.protocol import Setting
from harness.engine.config.column import Column
from harness.engine.config.options import Options
from harness.engine.environments import folders
from harness.engine.environments.lock import Lock
from harness.engine.judging.observation import Observation
from harness.engine.planning import artifacts
from harness.engine.planning.cells import Cell, stages
from harness.engine.planning.plan import NotRun, Placement, Plan, PlannedEnvironment
from harness.engine.results.records import Report
from harness.engine.running.lane import Batch, Lane, make_lanes
from harness.engine.running.recorder import Recorder
from harness.engine.running.sampling import Sitting
from harness.engine.running.session import MOST_INSTALLS, Session
from harness.engine.running.tasks import Task
from harness.engine.sites.protocol import Seat, SeatLost
from harness.errors import Fault, HarnessError, Interrupted

_MOST_MOVES = 2  # A cell that kills its machine must not go on to kill them all.
_MOST_THREADS = 2048  # They are started only as they are needed.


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
            _work(session, [lane for side in lanes for lane in side if not lane.is_measured])
            measured = [[lane for lane in side if lane.is_measured] for side in lanes]
            if options.measuring.quantities:
                _sample(session, measured, options, baseline)
            else:  # Scenarios compare within an environment.
                for lane in itertools.chain(*measured):
                    _sample(session, [[lane]], options, baseline)
            for lane in itertools.chain(*lanes):  # Only an interrupt leaves any cell open.
                lane.abandon(NotRun.because(Interrupted()))
        return [recorder.finish() for recorder in recorders]


def _work(session: Session, lanes: Sequence[Lane] = (), batches: Sequence[Batch] = ()) -> None:
    with interrupts.thread_pool(_MOST_THREADS) as pool:
        _Scheduler(session, pool, lanes, batches).run()


def _sample(
    session: Session, sides: Sequence[Sequence[Lane]], options: Options, baseline: Report | None
) -> None:
    """No install runs beside a sample, and nor does a sample of a harness that shares our cache."""
    lanes = list(itertools.chain(*sides))
    _work(session, lanes)
    waits = "Another tf-harness is measuring on this machine, so this one waits."
    with (
        contextlib.suppress(Interrupted),
        folders.guarded(places.cache() / "measuring", lambda: session.observer.note(waits)),
    ):
        Sitting(sides, options, baseline, functools.partial(_work, session, ())).run()
    for lane in lanes:
        session.site.release(lane.placement)
        session.observer.working(lane.column.name, None)


class _Scheduler:
    """Prepare each lane's environment just in time, and execute batches until none is left.

    Workers do the slow things and post what they found. Lanes, and so the store, are touched only
    by the thread that called `run`.
    """

    def __init__(
        self, session: Session, pool: Executor, lanes: Sequence[Lane], batches: Sequence[Batch]
    ) -> None:
        self._site, self._locks, self._observer = session.site, session.locks, session.observer
        self._posted: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        # Newer releases take longer, and the last to start should be quick.
        self._waiting = sorted(lanes, key=lambda lane: lane.column.version, reverse=True)
        self._ready = list(batches)
        self._preparing: set[Lane] = set()
        self._running = 0
        self._width = max(math.ceil(self._site.seats / max(len(lanes), 1)), 1)
        self._pool = pool

    def run(self) -> None:
        one_for_each_image = {(it.column.target, it.column.image): it for it in self._waiting}
        for lane in one_for_each_image.values():
            self._submit(self._prepare_early, lane)
        while self._start_work():
            with contextlib.suppress(queue.Empty):
                self._posted.get(timeout=0.2)()

    def _start_work(self) -> bool:
        """Start what there is room for, and say whether anything is under way."""
        if not interrupts.requested():
            self._start_batches()
            most = min(self._site.seats or 1, MOST_INSTALLS)
            while self._waiting and len(self._preparing) < most:
                if self._site.has_enough(len(self._ready)):
                    break
                self._preparing.add(lane := self._waiting.pop(0))
                self._submit(self._lock, lane)
        return bool(self._running or self._preparing)

    def _start_batches(self) -> None:
        ready, self._ready = self._ready, []
        unseated: set[Lane] = set()
        for batch in (batch for batch in ready if batch.lane.open):
            lane = batch.lane
            must_wait = lane in unseated or (lane.is_measured and self._running)
            try:
                seat = None if must_wait else self._site.take_seat(lane.placement)
            except Fault as fault:
                self._give_up(lane, fault)
                continue
            if seat:
                self._running += 1
                self._submit(self._run_batch, batch, seat)
            else:
                unseated.add(lane)
                self._ready.append(batch)

    def _submit(self, work: Callable[..., None], *arguments: object) -> None:
        """A bug in a worker is raised in the calling thread, and not waited for."""
        future = self._pool.submit(work, *arguments)
        future.add_done_callback(lambda done: self._posted.put(done.result))

    def _post(self, handler: Callable[..., None], *arguments: object) -> None:
        self._posted.put(functools.partial(handler, *arguments))

    # In workers.

    def _prepare_early(self, lane: Lane) -> None:
        """An image can take minutes, which the last lane would wait out with the cores idle."""
        with contextlib.suppress(HarnessError, OSError):  # The lane meets it again in its turn.
            self._site.prepare(lane.placement)

    def _lock(self, lane: Lane) -> None:
        self._observer.working(lane.column.name, "locking")
        try:
            lock = self._locks.get(lane.column)
            self._post(self._locked, lane, lock, self._site.prepare(lane.placement))
        except (HarnessError, OSError) as error:
            self._post(self._give_up, lane, error)

    def _install(self, lane: Lane, lock: Lock) -> None:
        self._observer.working(lane.column.name, "installing")
        try:
            self._site.install(lane.placement, lock)
            self._post(self._installed, lane)
        except (HarnessError, OSError) as error:
            self._post(self._give_up, lane, error)

    def _run_batch(self, batch: Batch, seat: Seat) -> None:
        lane = batch.lane
        self._observer.working(lane.column.name, "measuring" if lane.is_measured else "running")
        tasks = list(batch.tasks)
        problem = None
        try:
            jobs = [task.job for task in tasks]
            for seen in self._site.run(lane.placement, seat, jobs, fork=batch.fork):
                self._post(self._observed, lane, tasks.pop(0), seen)
        except (HarnessError, OSError) as error:
            problem = error
        self._post(self._batch_ended, dataclasses.replace(batch, tasks=tasks), seat, problem)

    # In the calling thread.

    def _locked(self, lane: Lane, lock: Lock, setting: Setting) -> None:
        lane.locked(lock, setting)
        if lane.open:
            self._submit(self._install, lane, lock)
        else:
            self._retire(lane)

    def _installed(self, lane: Lane) -> None:
        self._preparing.remove(lane)
        self._observer.working(lane.column.name, "waiting")
        if not lane.is_measured:  # Its sitting says what runs when.
            self._ready += lane.batches(self._width)

    def _observed(self, lane: Lane, task: Task, observation: Observation) -> None:
        self._ready[:0] = lane.observed(task, observation)

    def _batch_ended(self, rest: Batch, seat: Seat, problem: Exception | None) -> None:
        """`rest` holds the tasks that were not seen to end."""
        self._running -= 1
        self._site.leave(seat)
        if isinstance(problem, SeatLost) and rest.moves < _MOST_MOVES:
            self._observer.note(f"{rest.lane.column.name}: {problem}; its cells will run again.")
            self._ready.insert(0, dataclasses.replace(rest, moves=rest.moves + 1))
        elif not interrupts.requested():
            self._ready[:0] = rest.lane.lost(rest, str(problem))
        if not rest.lane.open:
            self._retire(rest.lane)

    def _give_up(self, lane: Lane, error: Exception) -> None:
        lane.abandon(NotRun.because(error))
        self._retire(lane)

    def _retire(self, lane: Lane) -> None:
        self._preparing.discard(lane)
        self._site.release(lane.placement)
        self._observer.working(lane.column.name, None)


def prepare_cells(session: Session, cells: Sequence[Cell]) -> Plan:
    """Lock and install their environments and build their images, with no case to follow.

    No environment is let go until all are there, so that none is removed to make room.
    """
    planner = session.planner
    groups = planner.groups(cells)
    for files in {cell.target.files for cell in cells if cell.target.files.is_project}:
        session.snapshots.of(files)  # This installs the tools that build it.

    def prepared(group: tuple[Column, Placement | NotRun]) -> PlannedEnvironment:
        (column, place), image = group, None
        try:
            if isinstance(place, Placement):
                interrupts.check()
                session.observer.working(column.name, "locking")
                lock = session.locks.get(place.column)
                session.observer.working(column.name, "installing")
                image = session.site.prepare(place).image
                session.site.install(place, lock)
        except (HarnessError, OSError) as error:
            interrupts.check()
            place, image = NotRun.because(error), None
        session.observer.working(column.name, None)
        return planner.state(column, place, groups[group]).model_copy(update={"image": image})

    with interrupts.thread_pool(min(session.site.seats, MOST_INSTALLS)) as pool:
        rows = tuple(pool.map(prepared, groups))
    return Plan(planner.request.asked, rows, cells)

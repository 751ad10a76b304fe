"""Make the machine ready for measured cells, and group them into sittings."""

import contextlib
from collections.abc import Iterator, Sequence

import filelock

from harness import interrupts, places
from harness.engine.backends.protocol import Setting
from harness.engine.config.options import Options
from harness.engine.environments import folders
from harness.engine.environments.lock import Lock
from harness.engine.planning.plan import NotRun
from harness.engine.results.records import Report
from harness.engine.running.lane import Lane
from harness.engine.running.observer import Observer
from harness.engine.running.scheduler import MOST_INSTALLS
from harness.engine.running.session import Session
from harness.engine.running.sitting import Sitting
from harness.errors import HarnessError, Interrupted


def sample_lanes(
    sides: Sequence[Sequence[Lane]], session: Session, options: Options, baseline: Report | None
) -> None:
    """The last side is compared with each other one. One alone compares its releases in order."""
    groups = [sides]
    if not options.measuring.quantities:  # Scenarios compare within an environment.
        groups = [[[lane]] for lanes in sides for lane in lanes]
    for group in groups:
        lanes = [lane for side in group for lane in side]
        try:
            _prepare(lanes, session)
            with _alone(session.observer):
                Sitting(group, session, options, baseline).run()
        except Interrupted as error:
            for lane in lanes:
                lane.abandon(NotRun.because(error))
        finally:
            for lane in lanes:
                session.site.release(lane.placement)
                session.observer.working(lane.column.name, None)


@contextlib.contextmanager
def _alone(observer: Observer) -> Iterator[None]:
    """Two harnesses that share a cache do not measure at once."""
    turn = places.cache() / "measuring"
    try:
        with folders.guard_of(turn).acquire(blocking=False):
            pass
    except filelock.Timeout:
        observer.note("Another tf-harness is measuring on this machine, so this one waits.")
    with folders.guarded(turn):
        yield


def _prepare(lanes: Sequence[Lane], session: Session) -> None:
    """All of it comes first, so that no install runs beside a sample."""

    def prepared(lane: Lane) -> tuple[Lock, Setting]:
        interrupts.check()
        session.observer.working(lane.column.name, "installing")
        lock, setting = session.locks.get(lane.column), session.site.prepare(lane.placement)
        session.site.install(lane.placement, lock)
        return lock, setting

    with interrupts.thread_pool(MOST_INSTALLS) as pool:
        distinct = {lane.placement: lane for lane in lanes}
        futures = {place: pool.submit(prepared, lane) for place, lane in distinct.items()}
        for lane in lanes:
            try:
                lane.locked(*futures[lane.placement].result())
            except (HarnessError, OSError) as error:
                lane.abandon(NotRun.because(error))

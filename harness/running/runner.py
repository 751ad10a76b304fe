"""A run from top to bottom: plan, set aside what cannot run, execute, and report."""

import contextlib
import functools
import importlib.util
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness import interrupts
from harness.backends.choice import Backends
from harness.config.catalogue import Scenario
from harness.config.matrix import Entry, Slot
from harness.config.options import Options
from harness.config.platforms import Device
from harness.config.recipe import ProjectRequirements, Recipe
from harness.environments import space
from harness.environments.index import Index
from harness.environments.lock import Lock
from harness.environments.locks import Locks
from harness.environments.releases import pin
from harness.environments.scratch import Scratch, open_scratch
from harness.environments.uv import Uv
from harness.errors import Fault, Unavailable, UsageError
from harness.outcomes import Outcome
from harness.planning.cells import Cell, Input, pin_slots, plan_cells
from harness.planning.jobs import job_of
from harness.planning.snapshot import Snapshot, listing_digest, take_snapshot
from harness.results.records import Run
from harness.results.store import Store, open_store
from harness.running.lane import Lane, Task
from harness.running.observer import Observer
from harness.running.recorder import Recorder, new_run
from harness.running.scheduler import run_lanes
from harness.sites.machine import Machine
from harness.sites.protocol import NotRun, Placement, Site


@contextlib.contextmanager
def open_runner(
    options: Options, observer: Observer, locks: Sequence[Path] = (), uv: Uv | None = None
) -> Iterator["Runner"]:
    """`locks` are folders of committed locks, besides the shipped one."""
    uv = uv or Uv()
    space.budget()  # A wrong one is refused before anything runs.
    with (
        open_store() as store,
        open_scratch() as scratch,
        _open_site(options, observer, scratch, uv) as site,
    ):
        yield Runner(options, observer, locks, store, scratch, site, uv)


def _open_site(
    options: Options, observer: Observer, scratch: Scratch, uv: Uv
) -> contextlib.AbstractContextManager[Site]:
    if options.scheduler is None:
        backends = Backends(options.backend, observer.note, options.memory)
        return contextlib.nullcontext(Machine(backends, options, scratch, uv))
    if not importlib.util.find_spec("distributed"):
        raise UsageError("--scheduler needs Dask. Install the extra: pip install '.[cluster]'")
    from harness.sites.cluster.client import open_cluster

    return open_cluster(options.scheduler, options, scratch, observer.note)


class Runner:
    def __init__(
        self,
        options: Options,
        observer: Observer,
        locks: Sequence[Path],
        store: Store,
        scratch: Scratch,
        site: Site,
        uv: Uv,
    ) -> None:
        self.options = options
        self.observer = observer
        self.store = store
        self.scratch = scratch
        self.site = site
        self.index = Index(observer.note, uv)
        self.locks = Locks(locks, self.index, observer.note)
        self.project: ProjectRequirements | None = None
        self._copy = functools.cache(self._take_snapshot)
        self._listing = functools.cache(listing_digest)
        self._placement = functools.cache(self._place)

    def slots(self, entries: Sequence[Entry], only: Sequence[str] = ()) -> list[Slot]:
        return pin_slots(
            entries,
            self.site.platform,
            lambda recipe: pin(recipe, self.index),
            only,
            self.project,
        )

    def tie(self, slots: Sequence[Slot], lock: Lock) -> list[Slot]:
        return [replace(slot, recipe=self.locks.adopt(lock, slot.recipe)) for slot in slots]

    def cells(
        self, slots: Sequence[Slot], scenarios: Sequence[Scenario], given: Sequence[Input] = ()
    ) -> list[Cell]:
        return plan_cells(slots, scenarios, given, self.site.is_emulated)

    def placement(self, cell: Cell) -> Placement | NotRun:
        """How the cell will run, or why it will not. No environment is downloaded."""
        placed = self._placement(cell.column, cell.device)
        if isinstance(placed, NotRun):
            return placed
        obstacles = (why for need, why in placed.unserved if need in cell.case.needs)
        if reason := cell.declared_skip or next(obstacles, None):
            return NotRun(Outcome.SKIP, reason)
        return placed if cell.recipe is placed.recipe else replace(placed, recipe=cell.recipe)

    def note_unlocked(self, cells: Sequence[Cell], folder: Path) -> None:
        """Say which environments of a matrix that has committed locks are missing theirs."""
        if not folder.is_dir():
            return
        runnable = {
            cell.recipe: None for cell in cells if not isinstance(self.placement(cell), NotRun)
        }
        if names := [recipe.name for recipe in runnable if not self.locks.committed(recipe)]:
            self.observer.note(
                f"{folder} has no lock for {', '.join(names)}. One is kept in the cache; "
                "`tf-harness lock` writes those of exact releases there."
            )

    def run(
        self, cells: Sequence[Cell], options: Options | None = None, shard: str | None = None
    ) -> Run:
        options = options or self.options
        placed = [(cell, self.placement(cell)) for cell in cells]
        for cell in cells:
            self.snapshot(cell.scenario)
        self.observer.planned(len(cells))
        recorder = Recorder(new_run(cells, shard), self.store, options, self.observer)
        with interrupts.expected():
            for takes_input in (False, True):  # Those that do come after those that make it.
                stage = [
                    (cell, place) for cell, place in placed if bool(cell.case.inputs) == takes_input
                ]
                lanes = self._lanes(stage, options, recorder)
                run_lanes(lanes, self.site, self.locks, self.observer)
            return recorder.finish()

    def _lanes(
        self,
        placed: Sequence[tuple[Cell, Placement | NotRun]],
        options: Options,
        recorder: Recorder,
    ) -> list[Lane]:
        groups: dict[Placement, list[Task]] = {}
        with self.store.transaction():
            for cell, place in placed:
                source = cell.input
                inputs = source.folder or recorder.made.get(source.maker) if source else None
                if isinstance(place, NotRun):
                    recorder.not_run(cell, place.outcome, place.reason)
                elif cell.case.inputs and not inputs:
                    recorder.not_run(cell, Outcome.SKIP, f"{cell.case.inputs} left nothing to load")
                else:
                    task = self._task(cell, inputs, options)
                    groups.setdefault(place, []).append(task)
        return [Lane(tasks, place, options, recorder) for place, tasks in groups.items()]

    def _task(self, cell: Cell, inputs: Path | None, options: Options) -> Task:
        files = self.snapshot(cell.scenario)
        loaded = self._copy(inputs) if inputs else None
        job = job_of(cell, files.folder, options, loaded.folder if loaded else None)
        if options.data and not options.reuse:  # Listing the data takes time, so only on request.
            return Task(job, cell)
        depends_on = (
            *(files.digest, loaded and loaded.digest, options.data and self._listing(options.data)),
            *(replace(job, files=Path(), inputs=None, collects=False), cell.scenario.symptoms),
            *(cell.scenario.is_users_code, options.network, options.memory),
        )
        return Task(job, cell, repr(depends_on))

    def _place(self, recipe: Recipe, device: Device) -> Placement | NotRun:
        try:
            placement = self.site.place(recipe, device)
            self.locks.check(recipe)
        except Unavailable as unavailable:
            return NotRun(Outcome.SKIP, str(unavailable))
        except Fault as fault:
            return NotRun(Outcome.ERROR, str(fault))
        return placement

    def snapshot(self, scenario: Scenario) -> Snapshot:
        return self._copy(scenario.folder, scenario.is_project)

    def _take_snapshot(self, folder: Path, is_project: bool = False) -> Snapshot:
        options = self.options
        without = options.outputs | set(
            filter(None, (options.data, options.artifacts, options.inputs))
        )
        return take_snapshot(folder, self.scratch.new_folder("files"), without, obey_git=is_project)

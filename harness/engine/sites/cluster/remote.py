"""What a Dask worker is asked to do. It keeps nothing between two batches but its cache."""

import asyncio
import functools
import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import distributed

from harness import __version__
from harness.engine.backends import wine
from harness.engine.backends.choice import Backends
from harness.engine.backends.gpus import Card, host_cards
from harness.engine.config.column import Column
from harness.engine.config.options import BackendChoice, Options
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Wheel
from harness.engine.config.sources import Indexes
from harness.engine.environments import direct_wheels
from harness.engine.environments.lock import Lock
from harness.engine.environments.scratch import open_scratch
from harness.engine.environments.uv import Uv
from harness.engine.judging.observation import Observation
from harness.engine.planning.jobs import GUEST_FOLDER, Job
from harness.engine.planning.plan import Placement
from harness.engine.sites import hardware
from harness.engine.sites.machine import Machine, place
from harness.engine.sites.protocol import Seat
from harness.engine.sites.transfer import PackedFiles, pack, unpack
from harness.errors import HarnessError, Unavailable


@dataclass(frozen=True)
class WorkerOptions:
    """What a run asks of every worker. Paths are text, which any system can read."""

    run: str
    backend: BackendChoice
    memory: int | None
    network: bool
    data: str | None


@dataclass(frozen=True)
class WorkerFacts:
    harness: str
    platform: Platform
    cards: tuple[Card, ...]
    emulates_windows: bool
    instructions: str


@dataclass(frozen=True)
class RemoteBatch:
    """A batch. Its jobs' folders, and a user's own wheel, are named by their place in `packed`."""

    placement: Placement
    lock: Lock
    seat: Seat
    jobs: Sequence[Mapping[str, Any]]
    """The fields of each."""
    wheel: int | None
    direct: Mapping[str, int]
    """The wheels of direct dependencies, by their hash in the lock."""
    indexes: Indexes
    fork: bool


@dataclass(frozen=True)
class RemoteResult:
    seen: list[tuple[Observation, PackedFiles | None]]
    problem: str | None
    """Why there are fewer observations than jobs."""


async def declare(options: WorkerOptions) -> WorkerFacts:
    """Dask calls this and `offer` on its own loop, which must stay free while an image is built."""

    def look() -> WorkerFacts:
        backends = _backends(options)
        emulates = wine.is_emulated(Platform.WINDOWS_X86_64)
        cards, instructions = tuple(host_cards()), hardware.instructions()
        return WorkerFacts(__version__, backends.platform, cards, emulates, instructions)

    return await asyncio.to_thread(look)


async def offer(options: WorkerOptions, column: Column) -> Placement:
    if options.data and not Path(options.data).is_dir():
        raise Unavailable(f"--data is not copied, and {options.data} is not on the worker")
    return await asyncio.to_thread(place, _backends(options), column)


def carry_out(options: WorkerOptions, batch: RemoteBatch, *packed: PackedFiles) -> RemoteResult:
    tasks, key = distributed.get_worker().state.tasks, distributed.get_worker().get_current_task()
    run_options = Options(
        network=options.network, data=Path(options.data) if options.data else None
    )
    seen = []
    try:
        with open_scratch() as scratch:
            # Dask cannot stop a thread. It only marks the task, when its client leaves or dies.
            machine = Machine(
                _backends(options),
                run_options,
                scratch,
                Uv(batch.indexes),
                lambda: tasks[key].state == "cancelled",
            )
            folders = [unpack(files, scratch.new_folder("files")) for files in packed]
            for sha256, number in batch.direct.items():
                (wheel,) = folders[number].iterdir()
                direct_wheels.keep(sha256, functools.partial(shutil.copy, wheel))
            placement = _with_own_wheel(batch, folders)
            machine.prepare(placement)
            machine.build(placement, batch.lock)
            for each in machine.run(
                placement, batch.seat, [*_jobs(batch, folders)], fork=batch.fork
            ):
                written = pack(each.artifacts) if each.artifacts else None
                seen.append((replace(each, artifacts=None), written))
    except (HarnessError, OSError) as error:
        return RemoteResult(seen, str(error))
    return RemoteResult(seen, None)


@functools.lru_cache(maxsize=8)
def _backends(options: WorkerOptions) -> Backends:
    notify = logging.getLogger("distributed.worker").info
    return Backends(options.backend, notify, options.memory, has_data=bool(options.data))


def _with_own_wheel(batch: RemoteBatch, folders: Sequence[Path]) -> Placement:
    if batch.wheel is None:
        return batch.placement
    (wheel,) = folders[batch.wheel].iterdir()
    return replace(batch.placement, column=replace(batch.placement.column, release=Wheel(wheel)))


def _jobs(batch: RemoteBatch, folders: Sequence[Path]) -> Iterator[Job]:
    for fields in batch.jobs:
        files = GUEST_FOLDER if fields["files"] is None else folders[fields["files"]]
        inputs = None if fields["inputs"] is None else folders[fields["inputs"]]
        yield replace(Job(**fields), files=files, inputs=inputs)

"""What a Dask worker is asked to do. It keeps nothing between two batches but its cache."""

import asyncio
import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import distributed

from harness import __version__
from harness.backends import wine
from harness.backends.choice import Backends
from harness.backends.gpus import host_gpus
from harness.config.options import BackendChoice, Options
from harness.config.platforms import Device, Platform
from harness.config.recipe import Recipe
from harness.config.releases import Wheel
from harness.environments.lock import Lock
from harness.environments.scratch import open_scratch
from harness.errors import HarnessError, Unavailable
from harness.judging.observation import Observation
from harness.planning.jobs import GUEST_FOLDER, Job
from harness.sites.machine import Machine, place
from harness.sites.protocol import Placement, Seat
from harness.sites.transfer import Parcel, pack, unpack


@dataclass(frozen=True)
class Terms:
    """What a run asks of every worker. Paths are text, which any system can read."""

    run: str
    backend: BackendChoice
    memory: int | None
    network: bool
    data: str | None


@dataclass(frozen=True)
class Declaration:
    harness: str
    platform: Platform
    gpus: tuple[str, ...]
    emulates_windows: bool


@dataclass(frozen=True)
class Order:
    """A batch. Its jobs' folders, and a user's own wheel, are named by their place in `parcels`."""

    placement: Placement
    lock: Lock
    seat: Seat
    jobs: Sequence[Mapping[str, Any]]
    """The fields of each."""
    wheel: int | None
    fork: bool


@dataclass(frozen=True)
class Delivery:
    seen: list[tuple[Observation, Parcel | None]]
    problem: str | None
    """Why there are fewer observations than jobs."""


async def declare(terms: Terms) -> Declaration:
    """Dask calls this and `offer` on its own loop, which must stay free while an image is built."""

    def look() -> Declaration:
        backends = _backends(terms)
        emulates = wine.is_emulated(Platform.WINDOWS_X86_64)
        return Declaration(__version__, backends.platform, tuple(host_gpus()), emulates)

    return await asyncio.to_thread(look)


async def offer(terms: Terms, recipe: Recipe, device: Device) -> Placement:
    if terms.data and not Path(terms.data).is_dir():
        raise Unavailable(f"--data is not copied, and {terms.data} is not on the worker")
    return await asyncio.to_thread(place, _backends(terms), recipe, device)


def carry_out(terms: Terms, order: Order, *parcels: Parcel) -> Delivery:
    tasks, key = distributed.get_worker().state.tasks, distributed.get_worker().get_current_task()
    options = Options(network=terms.network, data=Path(terms.data) if terms.data else None)
    seen = []
    try:
        with open_scratch() as scratch:
            # Dask cannot stop a thread. It only marks the task, when its client leaves or dies.
            machine = Machine(
                _backends(terms), options, scratch, lambda: tasks[key].state == "cancelled"
            )
            folders = [unpack(parcel, scratch.new_folder("files")) for parcel in parcels]
            placement = _with_own_wheel(order, folders)
            machine.prepare(placement)
            machine.install(placement, order.lock)
            for each in machine.run(
                placement, order.seat, [*_jobs(order, folders)], fork=order.fork
            ):
                written = pack(each.artifacts) if each.artifacts else None
                seen.append((replace(each, artifacts=None), written))
    except (HarnessError, OSError) as error:
        return Delivery(seen, str(error))
    return Delivery(seen, None)


@functools.lru_cache(maxsize=8)
def _backends(terms: Terms) -> Backends:
    return Backends(terms.backend, logging.getLogger("distributed.worker").info, terms.memory)


def _with_own_wheel(order: Order, folders: Sequence[Path]) -> Placement:
    if order.wheel is None:
        return order.placement
    (wheel,) = folders[order.wheel].iterdir()
    return replace(order.placement, recipe=replace(order.placement.recipe, release=Wheel(wheel)))


def _jobs(order: Order, folders: Sequence[Path]) -> Iterator[Job]:
    for fields in order.jobs:
        files = GUEST_FOLDER if fields["files"] is None else folders[fields["files"]]
        inputs = None if fields["inputs"] is None else folders[fields["inputs"]]
        yield replace(Job(**fields), files=files, inputs=inputs)

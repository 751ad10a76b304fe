"""A Dask cluster's workers: which there are, what each can run, and how one carries out a batch.

A worker keeps nothing between two batches but its cache.
"""

import asyncio
import collections
import contextlib
import functools
import logging
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import distributed

from harness import __version__, logs
from harness.engine.backends import wine
from harness.engine.backends.choice import Backends
from harness.engine.backends.gpus import Card, host_cards
from harness.engine.config import hardware
from harness.engine.config.column import Column
from harness.engine.config.options import BackendChoice, Options
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact, Wheel
from harness.engine.config.sources import Indexes
from harness.engine.environments import direct_wheels
from harness.engine.environments.lock import Lock
from harness.engine.environments.scratch import open_scratch
from harness.engine.environments.uv import Uv
from harness.engine.judging.observation import Observation
from harness.engine.planning.jobs import GUEST_FOLDER, Job
from harness.engine.planning.plan import Placement
from harness.engine.sites.machine import Machine, place
from harness.engine.sites.protocol import PackedFiles, Seat, pack, unpack
from harness.errors import Fault, HarnessError, NoGpu, Unavailable, Uncontained

_FRESH_SECONDS = 2.0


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
    hardware: str
    """What a result may depend on, without what only tells one like machine from another."""


@dataclass(frozen=True)
class RemoteBatch:
    placement: Placement
    lock: Lock
    seat: Seat
    jobs: Sequence[Job]
    direct: Mapping[str, Path]
    """The wheels of direct dependencies, by their hash in the lock."""
    indexes: Indexes
    fork: bool

    def with_paths(self, move: Callable[[Any], Any]) -> "RemoteBatch":
        """With each path replaced. They travel as names, since the systems may differ."""
        column = self.placement.column
        if isinstance(column.release, Wheel):
            column = replace(column, release=Wheel(move(column.release.path)))
        jobs = [
            replace(job, files=move(job.files), inputs=job.inputs and move(job.inputs))
            for job in self.jobs
        ]
        direct = {sha256: move(wheel) for sha256, wheel in self.direct.items()}
        placement = replace(self.placement, column=column)
        return replace(self, placement=placement, jobs=jobs, direct=direct)


@dataclass(frozen=True)
class RemoteResult:
    seen: list[tuple[Observation, PackedFiles | None]]
    problem: str | None
    """Why there are fewer observations than jobs."""


async def declare(options: WorkerOptions) -> WorkerFacts:
    """Dask calls this and `offer` on its own loop, which must stay free while an image is built."""

    def look() -> WorkerFacts:
        emulates = wine.is_emulated(Platform.WINDOWS_X86_64)
        cards = tuple(host_cards())
        kind = f"{hardware.instructions()} {sorted({(card.name, card.cuda) for card in cards})}"
        return WorkerFacts(__version__, _backends(options).platform, cards, emulates, kind)

    return await asyncio.to_thread(look)


async def offer(options: WorkerOptions, column: Column) -> Placement:
    if options.data and not Path(options.data).is_dir():
        raise Unavailable(f"--data is not copied, and {options.data} is not on the worker")
    return await asyncio.to_thread(place, _backends(options), column)


def carry_out(options: WorkerOptions, batch: RemoteBatch, *packed: PackedFiles) -> RemoteResult:
    """The batch names each of `packed` by its number, and the guest's own folder by None."""
    tasks, key = distributed.get_worker().state.tasks, distributed.get_worker().get_current_task()
    asked = Options(network=options.network, data=Path(options.data) if options.data else None)

    def is_abandoned() -> bool:
        """Dask cannot stop a thread. It only marks the task, when its client leaves or dies."""
        return bool(tasks[key].state == "cancelled")

    seen = []
    try:
        with open_scratch() as scratch:
            machine = Machine(_backends(options), asked, scratch, Uv(batch.indexes), is_abandoned)
            for number, files in enumerate(packed):
                unpack(files, scratch.folder / str(number))
            batch = batch.with_paths(lambda name: scratch.folder / name if name else GUEST_FOLDER)
            for sha256, wheel in batch.direct.items():
                direct_wheels.keep(sha256, functools.partial(shutil.copy, wheel))
            machine.prepare(batch.placement)
            machine.build(batch.placement, batch.lock)
            for each in machine.run(batch.placement, batch.seat, batch.jobs, fork=batch.fork):
                written = pack(each.artifacts) if each.artifacts else None
                seen.append((replace(each, artifacts=None), written))
    except (HarnessError, OSError) as error:
        return RemoteResult(seen, str(error))
    return RemoteResult(seen, None)


@functools.lru_cache(maxsize=8)
def _backends(options: WorkerOptions) -> Backends:
    notify = logging.getLogger("distributed.worker").info
    return Backends(options.backend, notify, options.memory, has_data=bool(options.data))


@dataclass
class Worker:
    address: str
    threads: int
    facts: WorkerFacts
    offers: dict[Column, Placement | Exception] = field(default_factory=dict)
    columns: set[Column] = field(default_factory=set)
    """Those that it has been sent, and so has installed."""


class Workers:
    def __init__(self, client: Any, options: WorkerOptions, notify: Callable[[str], None]) -> None:
        self._client = client
        self._options = options
        self._notify = notify
        self._known: dict[str, Worker | None] = {}
        self._asked = float("-inf")
        self.cards: tuple[Card, ...] = ()
        """Of every worker that it has had."""

    def usable(self) -> list[Worker]:
        """Workers may join and leave during a run."""
        if time.monotonic() - self._asked > _FRESH_SECONDS:
            threads = self.present()
            self._known = {
                address: self._known[address]
                if address in self._known
                else self._enrol(address, count)
                for address, count in sorted(threads.items())
            }
            self._asked = time.monotonic()
        return [worker for worker in self._known.values() if worker]

    def present(self) -> dict[str, int]:
        """Each worker's threads, by address."""
        with contextlib.suppress(Exception):  # Dask raises bare ones too.
            if self._client.status == "running":
                return dict(self._client.nthreads())
        raise Fault("the connection to the Dask scheduler was lost")

    def forget(self) -> None:
        self._asked = float("-inf")

    def able(self, column: Column) -> dict[Placement, list[Worker]]:
        """The workers that can run it, by how they would. Raises Unavailable if none can."""
        found = collections.defaultdict(list)
        refusals: list[Exception] = []
        # The question leaves out what cannot change the answer, so that it is asked less often.
        asked = replace(column, requirements=(), project=None, lock=None)
        asked = replace(asked, release=Exact(column.version))
        for worker in self.usable():
            if asked not in worker.offers:
                worker.offers[asked] = self._ask(worker.address, offer, asked)
            if isinstance(offered := worker.offers[asked], Placement):
                found[replace(offered, column=column)].append(worker)
            else:
                refusals.append(offered)
        if found:
            return found
        if refused := next((each for each in refusals if isinstance(each, Uncontained)), None):
            raise refused
        reasons = {str(each) for each in refusals if not isinstance(each, NoGpu)}
        if refusals and not reasons:
            raise NoGpu
        raise Unavailable(f"no worker can take it: {min(reasons, default='the cluster has none')}")

    def _enrol(self, address: str, threads: int) -> Worker | None:
        facts = self._ask(address, declare)
        if isinstance(facts, WorkerFacts) and facts.harness == __version__:
            gpus = f", {len(facts.cards)} GPUs" if facts.cards else ""
            self._notify(f"Worker {address}: {facts.platform}, {threads} at once{gpus}.")
            self.cards += facts.cards
            return Worker(address, threads, facts)
        why = f"it has {facts.harness}" if isinstance(facts, WorkerFacts) else facts
        self._notify(logs.one_line(f"Worker {address} cannot run tf-harness {__version__}: {why}"))
        return None

    def _ask(self, address: str, question: Callable[..., object], *arguments: object) -> Any:
        """The answer, or the exception that came in its place."""
        try:
            return self._client.run(question, self._options, *arguments, workers=[address])[address]
        except Exception as error:
            return error

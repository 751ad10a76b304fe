"""A Dask cluster's workers: which there are, what each can run, and how one carries out a batch.

A worker keeps nothing between two batches but its cache.
"""

import asyncio
import collections
import functools
import logging
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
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
        if self._client.status != "running":
            raise Fault("the connection to the Dask scheduler was lost")
        try:
            return dict(self._client.nthreads())
        except Exception as error:  # Dask raises bare ones too.
            raise Fault("the connection to the Dask scheduler was lost") from error

    def forget(self) -> None:
        self._asked = float("-inf")

    def able(self, column: Column) -> dict[Placement, list[Worker]]:
        """The workers that can run it, by how they would. Raises Unavailable if none can."""
        found = collections.defaultdict(list)
        refusals: list[Exception] = []
        for worker in self.usable():
            offered = self._offer(worker, column)
            if isinstance(offered, Placement):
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

    def _offer(self, worker: Worker, column: Column) -> Placement | Exception:
        """The question leaves out what cannot change the answer, so that it is asked less often."""
        asked = replace(
            column, release=Exact(column.version), requirements=(), project=None, lock=None
        )
        if asked not in worker.offers:
            worker.offers[asked] = self._ask(worker.address, offer, asked)
        return worker.offers[asked]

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

"""A Dask cluster as a site. Locking, judging and storing stay on this machine.

We choose each batch's worker, so that few of them install each environment.
"""

import contextlib
import functools
import json
import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask.config
import distributed

from harness import interrupts, logs
from harness.engine.backends.gpus import suited_gpus
from harness.engine.backends.protocol import Setting
from harness.engine.config.column import DEFAULT_IMAGE, Column
from harness.engine.config.options import BackendChoice, Options
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.releases import AsIs, Inventory
from harness.engine.config.sources import Indexes
from harness.engine.environments import direct_wheels
from harness.engine.environments.lock import Lock
from harness.engine.environments.scratch import Scratch
from harness.engine.judging.observation import Observation
from harness.engine.planning.jobs import GUEST_FOLDER, Job
from harness.engine.planning.plan import Placement
from harness.engine.sites import cluster_workers
from harness.engine.sites.cluster_workers import RemoteBatch, RemoteResult, Worker, Workers
from harness.engine.sites.protocol import Seat, SeatLost, pack, unpack
from harness.errors import Fault, Interrupted, Unavailable, Uncontained, UsageError
from harness.files import read_text

_PATIENCE = 10


@contextlib.contextmanager
def open_cluster(
    address: str,
    options: Options,
    scratch: Scratch,
    notify: Callable[[str], None],
    indexes: Indexes,
) -> Iterator["Cluster"]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Each fault is told as ours.
    warnings.filterwarnings("ignore", module="distributed")
    try:
        if Path(address).is_file() or address.endswith(".json"):
            address = _address_in(Path(address))
        distributed.comm.resolve_address(address)  # A client that refuses it hangs at our exit.
        _check_encryption(address)
        client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"--scheduler: {error}. Write it as tcp://HOST:8786.") from error
    except distributed.comm.core.FatalCommClosedError as error:
        raise UsageError(
            f"--scheduler: the TLS handshake with {address} failed. Check that it uses TLS, and "
            "that both certificates come from the authority in Dask's settings."
        ) from error
    except OSError as error:
        raise Fault(f"No Dask scheduler answers at {address}.") from error
    try:
        yield Cluster(client, options, scratch, notify, indexes)
    finally:
        with contextlib.suppress(Exception):
            client.close(timeout=_PATIENCE)


def _check_encryption(address: str) -> None:
    """Dask takes its certificates from its own settings, and fails late on bad ones."""
    if dask.config.get("distributed.client.security-loader", None):
        return  # The client asks a plugin for them.
    try:
        settings = distributed.Security().get_connection_args("client")
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(
            f"--scheduler: the files or values in Dask's TLS settings cannot be used: {error}. "
            "Check distributed.comm.tls."
        ) from error
    is_encrypted = address.startswith(("tls://", "wss://"))
    if is_encrypted and not settings["ssl_context"]:
        raise UsageError(
            f"--scheduler: {address} needs certificates. Set ca-file, client.cert and client.key "
            "under distributed.comm.tls in Dask's settings."
        )
    if settings["require_encryption"] and not is_encrypted:
        raise UsageError(
            "--scheduler: Dask's settings require encryption. Write it as tls://HOST:8786."
        )


def _address_in(file: Path) -> str:
    try:
        return str(json.loads(read_text(file))["address"])
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(f"--scheduler: {file} is not a Dask scheduler file.") from error


class Cluster:
    def __init__(
        self,
        client: Any,
        options: Options,
        scratch: Scratch,
        notify: Callable[[str], None],
        indexes: Indexes,
    ) -> None:
        data = str(options.data) if options.data else None
        self._options = cluster_workers.WorkerOptions(
            scratch.owner, options.backend, options.memory, options.network, data
        )
        self._client = client
        self._indexes = indexes
        self._scratch = scratch
        self._notify = functools.cache(notify)  # Each thing is said once.
        self._workers = Workers(client, self._options, notify)
        self._locks: dict[Placement, Lock] = {}
        self._taken: list[Seat] = []
        self._sent: dict[tuple[str, Path], Any] = {}
        self._sending = threading.Lock()
        workers = self._workers.usable()
        facts = [worker.facts for worker in workers]
        platforms = {each.platform for each in facts}
        self.platform = min(platforms, key=list(Platform).index, default=Platform.LINUX_X86_64)
        self.seats = sum(worker.threads for worker in workers)
        self._uses_wine = all(each.emulates_windows for each in facts)
        self._hardware = sorted({each.hardware for each in facts})

    def is_emulated(self, platform: Platform) -> bool:
        return platform is Platform.WINDOWS_X86_64 and self._uses_wine

    def inventory_of(self, build: AsIs) -> Inventory:
        raise UsageError(f"{build} is used where it stands. Leave out --scheduler.")

    def place(self, column: Column) -> Placement:
        """All of an environment's cells run the same way: the best contained that is on offer."""
        offers = self._workers.able(column)
        seats = self._seats([each for workers in offers.values() for each in workers], column)
        suited = {seat.worker for seat in seats}
        best = min(
            (way for way, able in offers.items() if any(each.address in suited for each in able)),
            key=lambda way: (way.backend != "docker", len(way.unserved), not way.is_isolated),
        )
        if best.backend == BackendChoice.LOCAL and self._options.backend is BackendChoice.AUTO:
            self._notify(
                "Workers with no engine use the local backend, where cases are not contained."
            )
        return best

    def has_enough(self, waiting: int) -> bool:
        return False

    def prepare(self, placement: Placement) -> Setting:
        """A worker may have any image under a tag, or any data at a path, so neither is reused."""
        column = placement.column
        image = column.image or DEFAULT_IMAGE
        is_floating = image != DEFAULT_IMAGE and "@sha256:" not in image
        is_unknown = self._options.data or is_floating
        return Setting(
            emulation="wine" if self.is_emulated(column.target) else None,
            machine=f"cluster {self._hardware} {self._options.run if is_unknown else ''}",
        )

    def install(self, placement: Placement, lock: Lock) -> None:
        """A worker does it with its first batch."""
        if placement.column.device is Device.GPU:  # Only the lock says which cuDNN it must suit.
            suited_gpus(self._workers.cards, placement.column, lock)
        self._locks[placement] = lock

    def release(self, placement: Placement) -> None:
        """A worker holds an environment for no longer than a batch."""

    def take_seat(self, placement: Placement) -> Seat | None:
        column = placement.column
        able: list[Worker] = []
        try:
            able = self._workers.able(column).get(placement, [])
            seats = self._seats(able, column, self._locks[placement])
        except (Unavailable, Uncontained) as why:
            left = "every worker that could run it has left"
            raise Fault(f"no worker that remains can run it: {why}" if able else left) from why
        busy = {seat.gpu for seat in self._taken if seat.gpu}  # Two workers may share a machine.
        for worker in sorted(able, key=lambda it: (column not in it.columns, len(it.columns))):
            free = (it for it in seats if it.worker == worker.address and it.gpu not in busy)
            has_room = sum(seat.worker == worker.address for seat in self._taken) < worker.threads
            if has_room and (seat := next(free, None)):
                worker.columns.add(column)
                self._taken.append(seat)
                return seat
        return None

    def leave(self, seat: Seat) -> None:
        self._taken.remove(seat)

    def run(
        self, placement: Placement, seat: Seat, jobs: Sequence[Job], *, fork: bool
    ) -> Iterator[Observation]:
        lock = self._locks[placement]
        direct = {it.sha256: direct_wheels.wheel_of(it) for it in lock.packages if it.direct}
        batch = RemoteBatch(placement, lock, seat, jobs, direct, self._indexes, fork)
        try:
            result = self._submit(batch)
        except (Fault, Interrupted):
            raise
        except Exception as error:  # Dask has no one class for a worker that went away.
            self._check_present(seat)
            raise Fault(logs.one_line(f"the worker {seat.worker} failed: {error!r}")) from error
        for seen, written in result.seen:
            kept = None if written is None else unpack(written, self._scratch.new_folder("made"))
            yield replace(seen, artifacts=kept)
        if result.problem:
            raise Fault(f"{result.problem} (on {seat.worker})")

    def _submit(self, batch: RemoteBatch) -> RemoteResult:
        address = batch.seat.worker
        numbers: dict[Path, int] = {}

        def name_of(place: Path) -> str | None:
            if place == GUEST_FOLDER:
                return None
            number = numbers.setdefault(place, len(numbers))
            return str(number) if place.is_dir() else f"{number}/{place.name}"

        named = batch.with_paths(name_of)
        packed = [self._send(address, place) for place in numbers]
        future = self._client.submit(
            cluster_workers.carry_out, self._options, named, *packed, workers=[address], pure=False
        )
        try:
            while True:
                with contextlib.suppress(TimeoutError):
                    result: RemoteResult = future.result(timeout=1)
                    return result
                interrupts.check()
                self._check_present(batch.seat)  # Dask would wait for it to come back.
        finally:
            future.release()

    def _send(self, address: str, place: Path) -> Any:
        """Once to each worker. In a list, or Dask would send each file apart."""
        with self._sending:
            if (address, place) not in self._sent:
                (self._sent[address, place],) = self._client.scatter(
                    [pack(place)], workers=[address], direct=False, hash=False, timeout=_PATIENCE
                )
            return self._sent[address, place]

    def _check_present(self, seat: Seat) -> None:
        if seat.worker not in self._workers.present():
            self._workers.forget()
            raise SeatLost(f"the worker {seat.worker} was lost")

    def _seats(self, workers: list[Worker], column: Column, lock: Lock | None = None) -> list[Seat]:
        """Those that suit it. Raises Unavailable if there are none."""
        if column.target is Platform.WINDOWS_X86_64:
            # Expectations differ under Wine, so Windows and Wine do not share a run.
            workers = [each for each in workers if each.facts.emulates_windows == self._uses_wine]
        if not workers:
            raise Unavailable("no Windows worker can take it")
        if column.device is Device.CPU:
            return [Seat(None, worker.address) for worker in workers]
        cards = [(card, worker.address) for worker in workers for card in worker.facts.cards]
        suited = suited_gpus([card for card, _ in cards], column, lock)
        return [Seat(card.uuid, address) for card, address in cards if card.uuid in suited]

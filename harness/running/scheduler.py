"""Keep the cores busy with locking, installing and running.

Workers do the slow things and post what they found. Lanes, and so the store, are touched only by
the thread that called `run`.
"""

import collections
import functools
import math
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from harness import interrupts
from harness.backends.protocol import Launch, Setting
from harness.config.options import Options
from harness.config.platforms import Device
from harness.environments.cache import Environment, ensure_environment
from harness.environments.lock import Lock
from harness.environments.locks import Locks
from harness.environments.scratch import Scratch
from harness.errors import HarnessError, Interrupted, Unavailable
from harness.outcomes import Outcome
from harness.running.batch import run_batch
from harness.running.lane import Batch, Lane, Task
from harness.running.observation import Observation
from harness.running.observer import Observer

_MOST_INSTALLS = 4


class Scheduler:
    def __init__(
        self, locks: Locks, scratch: Scratch, options: Options, observer: Observer
    ) -> None:
        self._locks = locks
        self._scratch = scratch
        self._options = options
        self._observer = observer
        self._posted: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._waiting: collections.deque[Lane] = collections.deque()
        self._environments: dict[Lane, Environment] = {}
        self._ready: list[Batch] = []
        self._preparing = 0
        self._running = 0
        self._busy_gpus: set[str] = set()
        self._width = 1
        self._pool = ThreadPoolExecutor(options.jobs + _MOST_INSTALLS)

    def run(self, lanes: Sequence[Lane]) -> None:
        self._waiting.extend(lanes)
        self._width = math.ceil(self._options.jobs / max(len(lanes), 1))
        with self._pool:
            try:
                while self._start_work():
                    try:
                        self._posted.get(timeout=0.2)()
                    except queue.Empty:
                        continue
            except BaseException:
                interrupts.request()  # The workers must not carry on with no one listening.
                raise
        for lane in lanes:
            lane.abandon(Outcome.ERROR, str(Interrupted()))

    def _start_work(self) -> bool:
        """Start what there is room for, and say whether anything is under way."""
        jobs = self._options.jobs
        while not interrupts.requested() and self._running < jobs and (next_up := self._next()):
            self._running += 1
            self._submit(self._run_batch, *next_up)
        # Far enough ahead that no core waits, and no further, so that the disk holds few at once.
        while (
            not interrupts.requested()
            and self._waiting
            and self._preparing < min(jobs, _MOST_INSTALLS)
            and len(self._ready) < jobs
        ):
            self._preparing += 1
            self._submit(self._lock, self._waiting.popleft())
        return bool(self._running or self._preparing)

    def _next(self) -> tuple[Batch, str | None] | None:
        for position, batch in enumerate(self._ready):
            if batch.lane.device is Device.CPU:
                return self._ready.pop(position), None
            for gpu in batch.lane.backend.gpus():
                if gpu not in self._busy_gpus:
                    self._busy_gpus.add(gpu)
                    return self._ready.pop(position), gpu
        return None

    def _submit(self, work: Callable[..., None], *arguments: object) -> None:
        """A bug in a worker is raised in the calling thread, and not waited for."""
        future = self._pool.submit(work, *arguments)
        future.add_done_callback(lambda done: self._posted.put(done.result))

    def _post(self, handler: Callable[..., None], *arguments: object) -> None:
        self._posted.put(functools.partial(handler, *arguments))

    # In workers.

    def _lock(self, lane: Lane) -> None:
        self._observer.working(lane.recipe.name, "locking")
        try:
            self._post(
                self._locked, lane, self._locks.get(lane.recipe), lane.backend.prepare(lane.recipe)
            )
        except (HarnessError, OSError) as error:
            self._post(self._unprepared, lane, error)

    def _install(self, lane: Lane, lock: Lock) -> None:
        self._observer.working(lane.recipe.name, "installing")
        try:
            self._post(self._installed, lane, ensure_environment(lane.recipe, lock, self._scratch))
        except (HarnessError, OSError) as error:
            self._post(self._unprepared, lane, error)

    def _run_batch(self, batch: Batch, gpu: str | None) -> None:
        lane = batch.lane
        self._observer.working(lane.recipe.name, "running")
        tasks = list(batch.tasks)
        reason = ""
        try:
            folder = self._scratch.new_folder("batch")
            environment = self._environments[lane]
            launch = Launch(
                environment,
                folder,
                self._scratch.owner,
                self._options.network,
                gpu,
                self._options.data,
            )
            for seen in run_batch(
                lane.backend, launch, [task.job for task in tasks], fork=batch.fork
            ):
                self._post(self._observed, lane, tasks.pop(0), seen)
        except (HarnessError, OSError) as error:
            reason = str(error)
        self._post(self._batch_ended, batch, gpu, tasks, reason)

    # In the calling thread.

    def _locked(self, lane: Lane, lock: Lock, setting: Setting) -> None:
        lane.locked(lock, setting)
        if lane.remaining:
            self._submit(self._install, lane, lock)
        else:
            self._preparing -= 1
            self._retire(lane)

    def _installed(self, lane: Lane, environment: Environment) -> None:
        self._preparing -= 1
        self._environments[lane] = environment
        self._observer.working(lane.recipe.name, "waiting")
        self._ready += lane.batches(self._width)

    def _unprepared(self, lane: Lane, error: Exception) -> None:
        self._preparing -= 1
        lane.abandon(Outcome.SKIP if isinstance(error, Unavailable) else Outcome.ERROR, str(error))
        self._retire(lane)

    def _observed(self, lane: Lane, task: Task, observation: Observation) -> None:
        self._ready[:0] = lane.observed(task, observation)

    def _batch_ended(self, batch: Batch, gpu: str | None, lost: list[Task], reason: str) -> None:
        self._running -= 1
        self._busy_gpus -= {gpu}
        if not interrupts.requested():
            self._ready[:0] = batch.lane.lost(batch, lost, reason)
        if not batch.lane.remaining:
            self._retire(batch.lane)

    def _retire(self, lane: Lane) -> None:
        self._observer.working(lane.recipe.name, None)

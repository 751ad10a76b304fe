"""The cells of one environment on one device, and the rules for running and retrying them."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import __version__
from harness.backends.protocol import Backend, Setting
from harness.config.options import Options
from harness.config.platforms import Device
from harness.environments.lock import Lock
from harness.outcomes import Outcome
from harness.results.records import Attempt
from harness.running import judge
from harness.running.batch import HEALTH_CHECK, Job
from harness.running.health import Health, read_health
from harness.running.observation import Observation
from harness.running.plan import Cell
from harness.running.recorder import Recorder
from harness.running.snapshot import Snapshot, can_be_forked

_FEWEST_FORKS = 4  # Splitting a batch costs another import, which fewer cases do not repay.


@dataclass(eq=False)
class Task:
    """A job, with the cell that it is for. The health check has none."""

    job: Job
    cell: Cell | None = None
    key: str | None = None
    attempts: list[Attempt] = dataclasses.field(default_factory=list)


@dataclass(frozen=True)
class Batch:
    lane: "Lane"
    tasks: list[Task]
    fork: bool = False


def job_of(cell: Cell, snapshot: Snapshot, options: Options) -> Job:
    symptoms = cell.scenario.symptoms
    return Job(
        snapshot.folder,
        cell.script,
        cell.timeout(options),
        cell.case.args,
        {**cell.case.env, **options.variables},
        {name: symptom.pattern for name, symptom in symptoms.items() if symptom.pattern},
        cell.case.needs,
    )


class Lane:
    def __init__(
        self,
        cells: list[Cell],
        backend: Backend,
        snapshots: Mapping[Path, Snapshot],
        options: Options,
        recorder: Recorder,
    ) -> None:
        self.recipe = cells[0].recipe
        self.device = cells[0].device
        self.backend = backend
        self._snapshots = snapshots
        self._options = options
        self._recorder = recorder
        self._setting = Setting()
        self._open = [
            Task(job_of(cell, snapshots[cell.scenario.folder], options), cell) for cell in cells
        ]
        self._health: Health | None = None
        self._unjudged: list[tuple[Task, Observation]] = []

    @property
    def remaining(self) -> int:
        return len(self._open)

    def locked(self, lock: Lock, setting: Setting) -> None:
        """Now that all which bears on a result is known, take what can be reused."""
        self._setting = setting
        self._recorder.locked(self.recipe, lock)
        self._recorder.describe(self.recipe, image=setting.image)
        for task in list(self._open):
            task.key = self._key(task, lock)
            if self._options.reuse:
                self._reuse(task, task.key)

    def batches(self, width: int) -> list[Batch]:
        """The first batches to run, with the health check foremost. `width` may run at once."""
        args = ("--cuda",) if self.recipe.cuda else ()
        health = Task(dataclasses.replace(HEALTH_CHECK, args=args, env=self._options.variables))
        forks = [task for task in self._open if self._can_fork(task)]
        fresh = [task for task in self._open if not self._can_fork(task)] * self._options.repeat
        if not forks:
            return [Batch(self, [task]) for task in (health, *fresh)]
        forks.insert(0, health)
        count = min(width, math.ceil(len(forks) / _FEWEST_FORKS))
        shared = [Batch(self, forks[start::count], fork=True) for start in range(count)]
        return shared + [Batch(self, [task]) for task in fresh]

    def observed(self, task: Task, observation: Observation) -> list[Batch]:
        """Judge what can be judged, and return what must run again."""
        if task.cell is not None:
            self._unjudged.append((task, observation))
        else:
            verdict = judge.judge(observation, {}, Health(), any_warning=False)
            if observation.forked and verdict.outcome is not Outcome.PASS:
                return [Batch(self, [task])]
            self._health = read_health(verdict, observation.output.log, self.device)
            self._recorder.describe(
                self.recipe, broken=self._health.broken, gpu=observation.ending.gpu
            )
        retries = []
        while self._health and self._unjudged:
            retries += self._judge(*self._unjudged.pop(0), self._health)
        return retries

    def lost(self, batch: Batch, tasks: list[Task], reason: str) -> list[Batch]:
        """Forks run again one by one, so that whatever killed their guest harms only itself."""
        if batch.fork:
            return [Batch(self, [task]) for task in tasks]
        return [retry for task in tasks for retry in self.observed(task, Observation(fault=reason))]

    def abandon(self, outcome: Outcome, reason: str) -> None:
        for task in list(self._open):
            if task.attempts:
                task.attempts.append(Attempt(outcome=Outcome.ERROR, reason=reason))
                task.key = None
                self._close(task)
            elif task.cell:
                self._recorder.not_run(task.cell, outcome, reason, self.backend.name)
                self._open.remove(task)

    def _judge(self, task: Task, observation: Observation, health: Health) -> list[Batch]:
        if task.cell is None or task not in self._open:
            return []
        scenario = task.cell.scenario
        any_warning = scenario.script is not None and not scenario.symptoms
        verdict = judge.judge(observation, scenario.symptoms, health, any_warning=any_warning)
        task.attempts.append(Attempt(**dict(verdict), log=observation.output.log))
        if (
            observation.forked
            and not health.broken
            and judge.is_surprise(verdict, task.cell.expected)
        ):
            return [Batch(self, [task])]
        if len(task.attempts) >= self._options.repeat:
            self._close(task)
        return []

    def _close(self, task: Task, reused: str | None = None) -> None:
        if task.cell:
            self._recorder.ran(
                task.cell, task.attempts, self.backend, self._setting, task.key, reused
            )
        self._open.remove(task)
        task.attempts = []

    def _reuse(self, task: Task, key: str) -> None:
        stored = self._recorder.store.with_key(key)
        if stored is None or task.cell is None:
            return
        result = stored.result
        fresh = sum(not attempt.forked for attempt in result.logs)
        wants_fresh = not self._can_fork(task) or judge.is_surprise(result, task.cell.expected)
        if fresh >= (self._options.repeat if wants_fresh else 0) and result.logs:
            earlier = self._recorder.store.environments(stored.run)[result.environment]
            self._recorder.describe(self.recipe, broken=earlier.broken, gpu=earlier.gpu)
            task.attempts = list(result.logs)
            self._close(task, reused=result.reused or stored.run)

    def _can_fork(self, task: Task) -> bool:
        options = self._options
        return (
            not (options.fresh or options.repeat > 1 or task.job.env or task.job.needs)
            and self.device is Device.CPU
            and self.recipe.target.system == "linux"
            and task.cell is not None
            and not task.cell.case.fresh
            and can_be_forked(task.job.files / task.job.script)
        )

    def _key(self, task: Task, lock: Lock) -> str:
        """A digest of everything that a result depends on."""
        job = task.job
        scenario = task.cell.scenario if task.cell else None
        symptoms = scenario.symptoms if scenario else {}
        parts = [
            *(__version__, lock.digest, self.device, self.backend.name),
            *(
                dataclasses.astuple(self._setting),
                self.backend.is_isolated(),
                self._options.network,
                self._options.memory,
            ),
            *(
                scenario and self._snapshots[scenario.folder].digest,
                scenario and bool(scenario.script),
            ),
            *(job.script, job.args, sorted(job.env.items()), job.timeout, job.needs),
            [(name, symptom.model_dump()) for name, symptom in symptoms.items()],
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

"""The cells of one environment on one device, and the rules for running and retrying them."""

import dataclasses
import hashlib
import math
from dataclasses import dataclass

from harness import __version__
from harness.backends.protocol import Setting
from harness.config.commands import is_pytest
from harness.config.options import Options
from harness.config.platforms import Device
from harness.environments.lock import Lock
from harness.judging import judge, suites
from harness.judging.health import Health, read_health
from harness.judging.observation import Observation
from harness.outcomes import Outcome
from harness.planning.cells import Cell
from harness.planning.jobs import HEALTH_CHECK, Job, can_be_forked
from harness.results.records import Attempt
from harness.running.recorder import Recorder
from harness.sites.protocol import Placement

_FEWEST_FORKS = 4  # Splitting a batch costs another import, which fewer cases do not repay.


@dataclass(eq=False)
class Task:
    """A job, with the cell that it is for. The health check has none."""

    job: Job
    cell: Cell | None = None
    key: str | None = None
    """Stands for all that its result depends on. Without one it is never reused."""
    attempts: dict[str | None, list[Attempt]] = dataclasses.field(default_factory=dict)
    """The cell's own under None, and under their ids those of the tests that it ran."""


@dataclass(frozen=True)
class Batch:
    lane: "Lane"
    tasks: list[Task]
    fork: bool = False
    moves: int = 0
    """How often it has lost its machine."""


class Lane:
    def __init__(
        self, tasks: list[Task], placement: Placement, options: Options, recorder: Recorder
    ) -> None:
        self.placement = placement
        self.recipe = placement.recipe
        self.device = placement.device
        self._options = options
        self._recorder = recorder
        self._setting = Setting()
        self._open = list(tasks)
        self._health: Health | None = None
        self._unjudged: list[tuple[Task, Observation]] = []

    @property
    def remaining(self) -> int:
        return len(self._open)

    def locked(self, lock: Lock, setting: Setting) -> None:
        """Now that all which bears on a result is known, take what can be reused."""
        self._setting = setting
        with self._recorder.store.transaction():  # A commit for each reused cell is slow.
            self._recorder.locked(self.recipe, lock)
            self._recorder.describe(self.recipe, image=setting.image)
            for task in list(self._open):
                task.key = task.key and self._key(task.key, lock)
                if task.key and self._options.reuse and not task.job.collects:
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

    def lost(self, batch: Batch, reason: str) -> list[Batch]:
        """Forks run again one by one, so that whatever killed their guest harms only itself."""
        if batch.fork:
            return [Batch(self, [task], moves=batch.moves) for task in batch.tasks]
        fault = Observation(fault=reason)
        return [retry for task in batch.tasks for retry in self.observed(task, fault)]

    def abandon(self, outcome: Outcome, reason: str) -> None:
        for task in list(self._open):
            if task.attempts:
                for attempts in task.attempts.values():
                    attempts.append(Attempt(outcome=Outcome.ERROR, reason=reason))
                task.key = None
                self._close(task)
            elif task.cell:
                self._recorder.not_run(task.cell, outcome, reason, self.placement.backend)
                self._open.remove(task)

    def _judge(self, task: Task, observation: Observation, health: Health) -> list[Batch]:
        if task.cell is None or task not in self._open:
            return []
        scenario = task.cell.scenario
        is_suite = is_pytest(task.cell.case.command)
        any_warning = scenario.is_users_code and not scenario.symptoms and not is_suite
        verdict = judge.judge(observation, scenario.symptoms, health, any_warning=any_warning)
        whole = Attempt(**dict(verdict), log=observation.output.log)
        parts = (
            suites.split(whole, observation, scenario.symptoms, health)
            if is_suite
            else {None: whole}
        )
        for test, attempt in parts.items():
            task.attempts.setdefault(test, []).append(attempt)
        if observation.artifacts:
            self._recorder.collected(task.cell, observation.artifacts)
        if (
            observation.forked
            and not health.broken
            and judge.is_surprise(verdict, task.cell.expected)
        ):
            return [Batch(self, [task])]
        if len(task.attempts[None]) >= self._options.repeat:
            self._close(task)
        return []

    def _close(self, task: Task, reused: str | None = None) -> None:
        if task.cell:
            self._recorder.ran(
                task.cell, task.attempts, self.placement, self._setting, task.key, reused
            )
        self._open.remove(task)
        task.attempts = {}

    def _reuse(self, task: Task, key: str) -> None:
        stored = self._recorder.store.with_key(key)
        if not stored or task.cell is None:
            return
        run, result = stored[0].run, stored[0].result
        fresh = sum(not attempt.forked for attempt in result.logs)
        wants_fresh = not self._can_fork(task) or judge.is_surprise(result, task.cell.expected)
        if fresh >= (self._options.repeat if wants_fresh else 0) and result.logs:
            earlier = self._recorder.store.environments(run)[result.environment]
            self._recorder.describe(self.recipe, broken=earlier.broken, gpu=earlier.gpu)
            task.attempts = {each.result.test: list(each.result.logs) for each in stored}
            self._close(task, reused=result.reused or run)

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

    def _key(self, of_job: str, lock: Lock) -> str:
        where = (self.device, self.placement.backend, self.placement.is_isolated, self._setting)
        return hashlib.sha256(repr((of_job, __version__, lock.digest, where)).encode()).hexdigest()

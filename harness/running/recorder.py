"""Make results of a run's cells and attempts, and store each at once."""

import collections
import datetime
import os
import platform
import secrets
from collections.abc import Sequence

from harness import __version__
from harness.backends.protocol import Backend, Setting
from harness.config.catalogue import Scenario
from harness.config.options import Options
from harness.config.recipe import Recipe
from harness.environments.lock import Lock
from harness.outcomes import Outcome
from harness.results.records import Attempt, EnvironmentRecord, Result, Run, ScenarioRecord, Verdict
from harness.results.store import Store
from harness.running import judge
from harness.running.observer import Observer
from harness.running.plan import Cell


def new_run(cells: Sequence[Cell], shard: str | None) -> Run:
    scenarios = {cell.scenario.name: cell.scenario for cell in cells}
    now = datetime.datetime.now(datetime.UTC)
    return Run(
        id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        started=now.isoformat(timespec="milliseconds"),
        harness=__version__,
        host={
            "system": platform.system(),
            "release": platform.release(),
            "machine": platform.machine(),
            "python": platform.python_version(),
            "cores": os.cpu_count() or 1,
        },
        scenarios={name: _describe(scenario) for name, scenario in scenarios.items()},
        shard=shard,
    )


def _describe(scenario: Scenario) -> ScenarioRecord:
    cases = {name: case.summary for name, case in scenario.cases.items()}
    return ScenarioRecord(
        title=scenario.title,
        report=scenario.report,
        cause=scenario.cause,
        advice=scenario.advice,
        cases=cases,
    )


class Recorder:
    def __init__(self, run: Run, store: Store, options: Options, observer: Observer) -> None:
        self.run = run
        self.store = store
        self._options = options
        self._observer = observer
        self._environments: dict[str, EnvironmentRecord] = {}
        store.put_run(run)

    def locked(self, recipe: Recipe, lock: Lock) -> None:
        self.store.put_lock(f"sha256:{lock.digest}", lock.text())
        self.describe(
            recipe,
            python=lock.python,
            packages=lock.versions,
            lock=f"sha256:{lock.digest}",
            distribution=lock.distribution,
            as_of=lock.as_of.isoformat(),
        )

    def describe(self, recipe: Recipe, **facts: object) -> None:
        known = self._environments.get(recipe.name)
        learnt = {name: fact for name, fact in facts.items() if fact is not None}
        if known is None or learnt:
            record = (known or EnvironmentRecord(deps=recipe.deps)).model_copy(update=learnt)
            self._environments[recipe.name] = record
            self.store.put_environment(self.run, recipe.name, record)

    def not_run(
        self, cell: Cell, outcome: Outcome, reason: str, backend: str | None = None
    ) -> None:
        self._put(cell, Verdict(outcome=outcome, reason=reason), backend)

    def ran(
        self,
        cell: Cell,
        attempts: Sequence[Attempt],
        backend: Backend,
        setting: Setting,
        key: str | None,
        reused: str | None = None,
    ) -> None:
        self._put(
            cell,
            judge.worst(attempts),
            backend.name,
            emulation="+".join(filter(None, (setting.emulation, *cell.case.needs))) or None,
            network=not backend.is_isolated() or (self._options.network and not cell.case.needs),
            attempts=len(attempts),
            flaky=judge.is_flaky(attempts),
            counts=collections.Counter(attempt.outcome for attempt in attempts),
            key=key,
            reused=reused,
            logs=attempts,
        )

    def finish(self) -> Run:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        self.run = self.run.model_copy(update={"finished": now})
        self.store.put_run(self.run)
        return self.run

    def _put(self, cell: Cell, verdict: Verdict, backend: str | None, **facts: object) -> None:
        column, expected = cell.column, cell.expected
        identity = {
            "scenario": cell.scenario.name,
            "case": cell.name,
            "role": cell.case.role,
            "trigger": cell.case.trigger,
            "source": cell.scenario.source,
            "environment": cell.recipe.name,
            "tensorflow": str(column.version),
            "platform": column.target,
            "cuda": column.cuda,
            "variant": column.name.partition(column.target)[2].removeprefix("-"),
            "device": cell.device,
            "backend": backend,
            "has_symptoms": bool(cell.scenario.symptoms),
            "expected": expected and expected.outcome,
            "expected_symptom": expected and expected.symptom,
            "expected_level": expected and expected.level,
            "unverified": bool(expected and expected.unverified),
            "surprise": judge.is_surprise(verdict, expected),
            "command": cell.command(self._options, backend),
        }
        result = Result.model_validate(verdict.model_dump(exclude={"log"}) | identity | facts)
        self.describe(cell.recipe)
        self.store.put_result(self.run, cell.position, result)
        self._observer.finished(result)

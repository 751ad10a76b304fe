"""Run one case in one environment after another, and remember what each gave."""

import dataclasses
from collections.abc import Hashable, Sequence

from harness import interrupts
from harness.config.catalogue import Scenario
from harness.config.matrix import Slot
from harness.config.options import Options
from harness.config.platforms import Device
from harness.config.recipe import Recipe
from harness.errors import UsageError
from harness.results import words
from harness.results.records import Record, Result
from harness.running.runner import Runner

CONFIRMATIONS = 2


class ProbeRecord(Record):
    environment: str
    tensorflow: str
    outcome: str
    symptom: str | None
    summary: str
    reused: bool
    confirmation: bool
    command: str


class Prober:
    def __init__(self, runner: Runner, scenarios: Sequence[Scenario], device: Device) -> None:
        cases = [f"{scenario.name}/{name}" for scenario in scenarios for name in scenario.cases]
        if len(cases) != 1:
            raise UsageError(f"A search follows one case. Name one of: {', '.join(cases)}.")
        self.runner = runner
        self.records: list[ProbeRecord] = []
        self._scenarios = scenarios
        self._device = device
        self._results: dict[Recipe, Result] = {}
        self._confirmed: set[Recipe] = set()

    def result(self, recipe: Recipe) -> Result:
        if recipe not in self._results:
            self.try_all([recipe])
        return self._results[recipe]

    def try_all(self, recipes: Sequence[Recipe]) -> None:
        options = dataclasses.replace(self.runner.options, reuse=True)
        self._results |= self._run([each for each in recipes if each not in self._results], options)

    def confirm(self, recipes: Sequence[Recipe]) -> bool:
        """Run them again in fresh processes. One that then differs is flaky from here on."""
        repeat = max(CONFIRMATIONS, self.runner.options.repeat)
        options = dataclasses.replace(self.runner.options, reuse=False, repeat=repeat)
        pending = [recipe for recipe in dict.fromkeys(recipes) if recipe not in self._confirmed]
        held = True
        for recipe, again in self._run(pending, options, confirmation=True).items():
            self._confirmed.add(recipe)
            if again.flaky or again.signature != self._results[recipe].signature:
                self._results[recipe] = again.model_copy(update={"flaky": again.outcome.is_verdict})
                held = False
        return held

    def _run(
        self, recipes: Sequence[Recipe], options: Options, confirmation: bool = False
    ) -> dict[Recipe, Result]:
        if not recipes:
            return {}
        cells = self.runner.cells(
            [Slot(recipe, self._device) for recipe in recipes], self._scenarios
        )
        report = self.runner.store.report(self.runner.run(cells, options))
        interrupts.check()
        found = {}
        for recipe in recipes:
            result = _subject([each for each in report.results if each.column == recipe.name])
            found[recipe] = result
            self._note(result, confirmation)
        return found

    def _note(self, result: Result, confirmation: bool) -> None:
        summary = words.got(result) + (f": {result.reason}" if result.reason else "")
        record = ProbeRecord(
            environment=result.environment,
            tensorflow=result.tensorflow,
            outcome=result.outcome,
            symptom=result.symptom,
            summary=summary,
            reused=bool(result.reused),
            confirmation=confirmation,
            command=result.command,
        )
        self.records.append(record)
        how = " (again)" if confirmation else " (stored)" if result.reused else ""
        self.runner.observer.note(f"  {result.column}: {summary}{how}")


def _subject(results: Sequence[Result]) -> Result:
    """A suite's one test, unless the suite never got as far as it."""
    whole, *tests = results
    if len(tests) > 1:
        example = max(tests, key=lambda test: test.outcome.severity)
        raise UsageError(f"A search follows one test. Name it, as in --test {example.test}.")
    return tests[0] if tests else whole


@dataclasses.dataclass(frozen=True)
class Question:
    """What the ends of a search show, which decides what counts as an answer between them."""

    ends: tuple[Result, ...]

    def state(self, result: Result) -> Hashable | None:
        """A broken install, or another failure, hides the symptom, unless it is what is sought."""
        if result.flaky or not result.outcome.is_verdict:
            return None
        is_sought = self._state(result) in map(self._state, self.ends)
        if not is_sought and (result.is_broken_install or result.fails_differently):
            return None
        return self._state(result)

    def _state(self, result: Result) -> Hashable:
        """A log level matters only when the ends differ in nothing else."""
        levelless = {end.model_copy(update={"level": None}).signature for end in self.ends}
        by_level = len(self.ends) > 1 and len(levelless) == 1
        compared = result if by_level else result.model_copy(update={"level": None})
        return compared.signature, result.is_broken_install

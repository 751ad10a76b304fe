"""Run one case in one column after another, for as often as a classifier needs to tell each."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence

from harness.engine.config.column import Column
from harness.engine.config.options import Options
from harness.engine.planning.cells import Cell
from harness.engine.results import words
from harness.engine.results.measured import Comparison
from harness.engine.results.record import Record
from harness.engine.results.records import ColumnRecord, EnvironmentRecord, Report, Result
from harness.errors import UsageError
from harness.lab.classifiers import Classifier, Runs, Untold
from harness.lab.diff import ChangeKind
from harness.outcomes import Cause, Outcome

CONFIRMATIONS = 2
MOST_RUNS = 8
"""Of a column that cannot be told yet. After them it is stepped over."""

RunCells = Callable[[Sequence[Cell], Options], Report]
RunSides = Callable[[Sequence[Sequence[Cell]], Options], list[Report]]
"""One run for each side. Their measured cells take turns."""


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
    def __init__(
        self,
        run: Callable[[Sequence[Column], Options], Report],
        options: Options,
        classifier: Classifier,
        notify: Callable[[str], None],
        *,
        takes_suites: bool = False,
    ) -> None:
        self._takes_suites = takes_suites
        self.notify = notify
        self.records: list[ProbeRecord] = []
        self.environments: dict[Column, EnvironmentRecord] = {}
        self._run = run
        self._options = options
        self._classifier = classifier
        self._ends: Sequence[Column] = ()
        self._runs: dict[Column, list[Result]] = {}
        self._confirmed: set[Column] = set()

    def start(self, ends: Sequence[Column]) -> None:
        """Run the ends, with which every later probe is compared."""
        self._ends = ends
        self._probe([end for end in ends if end not in self._runs])

    def state(self, column: Column) -> Hashable | None:
        """Equal for columns that are alike, and None for one that cannot be told."""
        if column not in self._runs:
            self._probe([column])
        runs, ends = self._runs[column], [self._runs[end] for end in self._ends]
        while (state := self._classifier.classify(runs, ends)) is Untold.YET:
            if len(runs) >= MOST_RUNS:
                break
            self._probe([column], again=True)
        return None if isinstance(state, Untold) else state

    def confirm(self, columns: Sequence[Column]) -> bool:
        """Run them again in fresh processes, and say whether each is still in its state."""
        before = {each: self.state(each) for each in columns if each not in self._confirmed}
        self._confirmed.update(before)
        self._probe(list(before), again=True)
        return before == {each: self.state(each) for each in before}

    def differ(self, before: Column, after: Column) -> bool:
        """Whether two that are in different states also differ when they are compared directly."""
        return True

    def comparisons(self, before: Column, after: Column) -> tuple[Comparison, ...]:
        """Of the quantities that the search follows, if it follows any."""
        return ()

    def describe(self, column: Column) -> str:
        return self._classifier.describe(self._runs[column])

    def runs_of(self, column: Column) -> Runs:
        return self._runs[column]

    def contrast(self, before: Column, after: Column) -> tuple[ChangeKind, str | None]:
        return self._classifier.contrast(self._runs[before], self._runs[after])

    def _probe(self, columns: Sequence[Column], *, again: bool = False) -> None:
        if not columns:
            return
        repeat = max(CONFIRMATIONS if again else 1, self._options.repeat)
        options = dataclasses.replace(self._options, reuse=not again, repeat=repeat)
        report = self._run(columns, options)
        for column in columns:
            own = [each for each in report.results if each.column == ColumnRecord.of(column)]
            result = _subject(own, self._takes_suites)
            self._runs.setdefault(column, []).append(result)
            self.environments[column] = report.environments[result.environment]
            reason = f": {result.reason}" if result.reason else ""
            self._note(result, again, words.got(result) + reason)

    def _note(self, result: Result, confirmation: bool, summary: str) -> None:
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
        self.notify(f"  {result.column.name}: {summary}{how}")


def _subject(results: Sequence[Result], takes_suites: bool) -> Result:
    """A suite's one test, unless the suite never got as far as it."""
    whole, *tests = results
    if any(each.test is None for each in tests):
        raise UsageError("A search follows one cell. Give --inputs the files of one release.")
    if len(tests) > 1 and takes_suites:  # As its exit code would tell it.
        worst = max(results, key=lambda each: each.outcome.severity)
        has_failed = worst.outcome is Outcome.FAIL
        return worst.model_copy(
            update={"cause": Cause.EXIT, "exception": None} if has_failed else {}
        )
    if len(tests) > 1:
        example = max(tests, key=lambda test: test.outcome.severity)
        raise UsageError(f"A search follows one test. Name it, as in --test {example.test}.")
    return tests[0] if tests else whole

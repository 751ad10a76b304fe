"""A baseline file: the little of a run that a later one is held against, for a team to commit."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, model_validator

from harness import logs
from harness.engine.config.platforms import Device, Platform
from harness.engine.results.measured import Measurement
from harness.engine.results.merging import shard_gaps
from harness.engine.results.record import FORMAT, Record
from harness.engine.results.records import (
    EnvironmentRecord,
    Report,
    Result,
    Run,
    ScenarioRecord,
    VersionText,
)
from harness.errors import Fault
from harness.outcomes import Cause, Level, Outcome, Role

KIND = "tf-harness baseline"


class _Written(Record):
    model_config = ConfigDict(extra="forbid")  # People edit it, and a misspelt key must not pass.


class _Column(_Written):
    tensorflow: VersionText
    platform: Platform
    variant: str = ""
    cuda: str | None = None
    device: Device
    warnings: tuple[str, ...] = ()


class _Known(_Written):
    """All that `diff` compares, and nothing that changes from run to run."""

    outcome: Outcome
    cause: Cause | None = None
    exception: str | None = None
    signal: str | None = None
    symptom: str | None = None
    level: Level | None = None
    metrics: dict[str, float] = {}
    measurement: Measurement | None = None
    """The one exception, for a run that was asked to measure."""
    on: tuple[str, ...] = ()
    """The columns, unless it is all of them."""


def _spelt_out(value: object) -> object:
    entries = value if isinstance(value, list) else [value]
    return [{"outcome": entry} if isinstance(entry, str) else entry for entry in entries]


_Rows = dict[str, Annotated[list[_Known], BeforeValidator(_spelt_out)]]


class _Scenario(_Written):
    is_users_code: bool = False
    cases: _Rows = {}
    tests: _Rows = {}


class Baseline(_Written):
    format: int = FORMAT
    kind: Literal["tf-harness baseline"]
    columns: dict[str, _Column]
    scenarios: dict[str, _Scenario]

    @model_validator(mode="after")
    def _names_its_own_columns(self) -> Self:
        for _, case, _, known in self._entries():
            if unknown := set(known.on) - self.columns.keys():
                raise ValueError(f"'{case}' names the column '{min(unknown)}', which is not listed")
        return self

    def as_report(self, name: str) -> Report:
        results = []
        warned = set()
        for scenario, case, is_test, known in self._entries():
            for label in known.on or self.columns:
                column = self.columns[label]
                results.append(
                    Result(
                        scenario=scenario,
                        case=case,
                        test=case if is_test else None,
                        role=Role.REPRODUCTION,
                        environment=label,
                        **column.model_dump(exclude={"warnings"}),
                        **known.model_dump(exclude={"on"}),
                        has_symptoms=not self.scenarios[scenario].is_users_code,
                        warnings=() if label in warned else column.warnings,
                    )
                )
                warned.add(label)
        scenarios = {
            name: ScenarioRecord(title=name, is_users_code=each.is_users_code)
            for name, each in self.scenarios.items()
        }
        return Report(
            run=Run(id=name, started="", finished="unknown", harness="", scenarios=scenarios),
            environments=dict.fromkeys(self.columns, EnvironmentRecord()),
            results=tuple(results),
        )

    def _entries(self) -> Iterator[tuple[str, str, bool, _Known]]:
        for name, scenario in self.scenarios.items():
            for is_test, rows in ((False, scenario.cases), (True, scenario.tests)):
                for case, entries in rows.items():
                    yield from ((name, case, is_test, known) for known in entries)


def baseline_text(report: Report) -> str:
    """Sorted, with a line for each case and test, so that a refresh is a small change to review."""
    errors = (
        f"{each.name} had an error." for each in report.results if each.outcome is Outcome.ERROR
    )
    if gap := next(itertools.chain(report.incomplete, shard_gaps([report]), errors), None):
        raise Fault(f"No baseline was written, since it would hide what did not run. {gap}")
    columns: dict[str, list[Result]] = {}
    rows: dict[str, dict[str, dict[str, list[Result]]]] = {}
    for result in sorted(report.results, key=lambda each: (each.scenario, each.case, each.column)):
        columns.setdefault(result.column.label, []).append(result)
        groups = rows.setdefault(result.scenario, {"cases": {}, "tests": {}})
        groups["tests" if result.test else "cases"].setdefault(result.case, []).append(result)
    users = {name for name, each in report.run.scenarios.items() if each.is_users_code}
    scenarios = {
        name: {"is_users_code": name in users}
        | {
            group: {case: _Line(_row(results, len(columns))) for case, results in cases.items()}
            for group, cases in groups.items()
            if cases
        }
        for name, groups in rows.items()
    }
    described = {label: _column(columns[label]) for label in sorted(columns)}
    document = {"format": FORMAT, "kind": KIND, "columns": described, "scenarios": scenarios}
    return _laid_out(document) + "\n"


def _column(results: Sequence[Result]) -> dict[str, Any]:
    warnings = {logs.gist_of(text) for result in results for text in result.warnings}
    column = _Column(
        **results[0].column._asdict(), cuda=results[0].cuda, warnings=tuple(sorted(warnings))
    )
    return column.model_dump(mode="json", exclude_defaults=True)


def _row(results: Sequence[Result], columns: int) -> object:
    alike: dict[str, list[str]] = {}
    for result in results:
        known = _Known(
            **{name: getattr(result, name) for name in _Known.model_fields.keys() - {"on"}}
        )
        if not (result.measurement and result.measurement.judged):
            known = known.model_copy(update={"measurement": None})
        text = known.model_dump_json(exclude_defaults=True)
        alike.setdefault(text, []).append(result.column.label)
    entries = [
        json.loads(text) | ({"on": on} if len(on) < columns else {}) for text, on in alike.items()
    ]
    if len(entries) > 1:
        return entries
    return entries[0] if len(entries[0]) > 1 else entries[0]["outcome"]


class _Line:
    def __init__(self, value: object) -> None:
        self.value = value


def _laid_out(value: object, indent: str = "") -> str:
    """As `json.dumps` indents, except that a `_Line` stays on one."""
    inner = indent + " "
    if isinstance(value, Mapping) and value:
        items = (
            f"{inner}{_laid_out(key)}: {_laid_out(each, inner)}" for key, each in value.items()
        )
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(value, list):
        return json.dumps(value, indent=1, ensure_ascii=False).replace("\n", f"\n{indent}")
    return json.dumps(value.value if isinstance(value, _Line) else value, ensure_ascii=False)

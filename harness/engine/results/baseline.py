"""A baseline file: the little of a run that a later one is held against, for a team to commit."""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, ValidationError

from harness import logs
from harness.engine.config.platforms import Device, Platform
from harness.engine.results import records
from harness.engine.results.merging import shard_gaps
from harness.engine.results.record import Record
from harness.engine.results.records import Report, Result, Run, ScenarioRecord, VersionText
from harness.errors import Fault, UsageError
from harness.outcomes import Outcome, Role

Model = TypeVar("Model", bound=Record)

KIND = "tf-harness baseline"
BASELINE_FORMAT = 2
_ROW_DEPTH = 4  # Under "scenarios", a name, "cases" or "tests", and a name.

# A row keeps every field of a result but these, so a new field is kept unless it is added here.
_LEFT_OUT = {
    # The row's place in the file says these, or its column or scenario does.
    *("scenario", "case", "test", "source", "has_symptoms", "warnings"),
    *("environment", "tensorflow", "platform", "cuda", "variant", "axes", "device"),
    # These are what a scenario expects, and not what was seen.
    *("role", "trigger", "expected", "expected_symptom", "expected_level"),
    *("unverified", "not_measured", "surprise", "unreached"),
    # These change from run to run, or from machine to machine.
    *("seconds", "usage", "comparisons", "attempts", "reruns", "forked", "logs"),
    *("backend", "emulation", "network", "read_only", "reused", "key", "command"),
}


class _Written(Record):
    model_config = ConfigDict(extra="forbid")  # People edit it, and a misspelt key must not pass.


class _Column(_Written):
    tensorflow: VersionText
    platform: Platform
    variant: str = ""
    cuda: str | None = None
    device: Device
    warnings: tuple[str, ...] = ()


class _Known(Record):
    """Its other keys are fields of a result."""

    model_config = ConfigDict(extra="allow")

    on: tuple[str, ...] = ()
    """The columns, unless it is all of them."""


def _spelt_out(value: object) -> object:
    entries = value if isinstance(value, list) else [value]
    return [{"outcome": entry} if isinstance(entry, str) else entry for entry in entries]


_Rows = dict[str, Annotated[list[_Known], BeforeValidator(_spelt_out)]]


class _Scenario(_Written):
    is_users_code: bool = False
    source: str | None = None
    """A script's path from the working directory, by which it is known to have been removed."""
    cases: _Rows = {}
    tests: _Rows = {}


class Baseline(_Written):
    format: int = BASELINE_FORMAT
    kind: Literal["tf-harness baseline"]
    columns: dict[str, _Column]
    declared: dict[str, tuple[str, ...]] = {}
    """As in a run, but with paths from the working directory."""
    scenarios: dict[str, _Scenario]

    def as_report(self, name: str) -> Report:
        results = []
        warnings = {label: column.warnings for label, column in self.columns.items()}
        for row, known in self._entries():
            where = f"{name}: '{row['case']}'"
            for label in known.on or self.columns:
                if label not in self.columns:
                    raise UsageError(f"{where} names the column '{label}', which is not listed.")
                column = dict(self.columns[label], warnings=warnings.pop(label, ()))
                fields = (known.model_extra or {}) | row | column | {"environment": label}
                results.append(validated(Result, fields, where, extra="forbid"))
        run = Run(
            id=name,
            started="",
            finished="unknown",
            harness="",
            scenarios={
                title: ScenarioRecord(title=title, is_users_code=each.is_users_code)
                for title, each in self.scenarios.items()
            },
            declared={place and _absolute(place): names for place, names in self.declared.items()},
        )
        environments = dict.fromkeys(self.columns, records.EnvironmentRecord())
        return Report(run=run, environments=environments, results=tuple(results))

    def _entries(self) -> Iterator[tuple[dict[str, Any], _Known]]:
        """Each with the fields that its place in the file gives it."""
        for name, scenario in self.scenarios.items():
            common = {
                "scenario": name,
                "role": Role.REPRODUCTION,
                "source": scenario.source and _absolute(scenario.source),
                "has_symptoms": not scenario.is_users_code,
            }
            for is_test, rows in ((False, scenario.cases), (True, scenario.tests)):
                for case, entries in rows.items():
                    row = common | {"case": case, "test": case if is_test else None}
                    yield from ((row, known) for known in entries)


def validated(model: type[Model], data: object, where: str, **options: Any) -> Model:
    try:
        return model.model_validate(data, **options)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        parts = (where, ".".join(map(str, first["loc"])), first["msg"])
        raise UsageError(f"{': '.join(filter(None, parts))}.") from invalid


def baseline_text(report: Report) -> str:
    """Sorted, with a line for each case and test, so that a refresh is a small change to review."""
    errors = (
        f"{each.name} had an error." for each in report.results if each.outcome is Outcome.ERROR
    )
    if gap := next(itertools.chain(report.incomplete, shard_gaps([report]), errors), None):
        raise Fault(f"No baseline was written, since it would hide what did not run. {gap}")
    columns: dict[str, list[Result]] = {}
    scenarios: dict[str, list[Result]] = {}
    for result in sorted(report.results, key=lambda each: (each.scenario, each.case, each.column)):
        columns.setdefault(result.column.label, []).append(result)
        scenarios.setdefault(result.scenario, []).append(result)
    document = {
        "format": BASELINE_FORMAT,
        "kind": KIND,
        "columns": {label: _column(columns[label]) for label in sorted(columns)},
        "declared": _declared(report.run),
        "scenarios": {
            name: _scenario(results, report.run.scenarios.get(name), len(columns))
            for name, results in scenarios.items()
        },
    }
    return _laid_out({key: value for key, value in document.items() if value}) + "\n"


def _declared(run: Run) -> dict[str, list[str]]:
    found = {place and _relative(place): sorted(names) for place, names in run.declared.items()}
    return {place: found[place] for place in sorted(each for each in found if each is not None)}


def _scenario(results: Sequence[Result], about: ScenarioRecord | None, columns: int) -> object:
    described: dict[str, Any] = {"is_users_code": bool(about and about.is_users_code)}
    if results[0].case == records.SCRIPT and (source := _relative(results[0].source or "")):
        described["source"] = source
    for case, group in itertools.groupby(results, lambda each: each.case):
        row = list(group)
        described.setdefault("tests" if row[0].test else "cases", {})[case] = _row(row, columns)
    return described


def _column(results: Sequence[Result]) -> dict[str, Any]:
    warnings = {logs.gist_of(text) for result in results for text in result.warnings}
    first = results[0]
    column = _Column(**first.column._asdict(), cuda=first.cuda, warnings=tuple(sorted(warnings)))
    return column.model_dump(mode="json", exclude_defaults=True)


def _row(results: Sequence[Result], columns: int) -> object:
    alike: dict[str, list[str]] = {}
    for result in results:
        alike.setdefault(json.dumps(_lasting(result)), []).append(result.column.label)
    entries = [
        json.loads(text) | ({"on": on} if len(on) < columns else {}) for text, on in alike.items()
    ]
    if len(entries) > 1:
        return entries
    return entries[0] if len(entries[0]) > 1 else entries[0]["outcome"]


def _lasting(result: Result) -> dict[str, Any]:
    """What another run of the same code would say again, and any samples that were asked for."""
    is_known_by_cause = result.outcome is Outcome.FAIL or result.troubled
    is_measured = result.measurement and result.measurement.judged
    steady = result.model_copy(
        update={
            "message": result.gist if is_known_by_cause else None,
            "reason": result.reason and logs.cause_in(result.reason),
            "exit_code": result.exit_code if is_known_by_cause else None,
            "counts": dict.fromkeys(sorted(result.counts), 1) if result.flaky else {},
            "numbers": result.numbers if is_measured else {},
            "measurement": result.measurement if is_measured else None,
        }
    )
    text = steady.model_dump_json(exclude=_LEFT_OUT, exclude_defaults=True)
    kept = {name: value for name, value in json.loads(text).items() if value is not False}
    if result.outcome is Outcome.WARN:  # Where it is not said, it is guessed as for an old file.
        kept["troubled"] = result.troubled
    return kept


def _relative(path: str) -> str | None:
    """None outside the working directory, where it would name this machine's folders."""
    here = Path.cwd().resolve()
    return Path(path).relative_to(here).as_posix() if Path(path).is_relative_to(here) else None


def _absolute(path: str) -> str:
    return str(Path.cwd().resolve() / path)


def _laid_out(value: object, depth: int = 0) -> str:
    """As `json.dumps` indents, except that a row stays on one line."""
    margin = "\n" + " " * depth
    if depth == _ROW_DEPTH:
        return json.dumps(value, ensure_ascii=False)
    if not (isinstance(value, dict) and value):
        return json.dumps(value, indent=1, ensure_ascii=False).replace("\n", margin)
    items = (f"{margin} {_laid_out(key)}: {_laid_out(value[key], depth + 1)}" for key in value)
    return "{" + ",".join(items) + margin + "}"

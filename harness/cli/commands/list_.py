"""`tf-harness list`."""

import functools
from collections.abc import Callable, Sequence
from enum import StrEnum
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.logs import one_line

if TYPE_CHECKING:
    from harness.engine.config.matrix import Entry

_MOST_RUNS = 20


class Listed(StrEnum):
    SCENARIOS = "scenarios"
    CASES = "cases"
    ENVIRONMENTS = "environments"
    RUNS = "runs"


Rows = list[dict[str, object]]
_COLUMNS = {
    Listed.SCENARIOS: ("scenario", "cases", "title"),
    Listed.CASES: ("case", "role", "summary"),
    Listed.ENVIRONMENTS: ("environment", "device", "scenarios"),
    Listed.RUNS: ("run", "results"),
}


def command(
    subject: Annotated[
        Listed | None,
        typer.Argument(case_sensitive=False, help="By default, scenarios and environments."),
    ] = None,
    matrix: flags.MatrixFile = None,
    profile: flags.Profile = None,
    scenarios: flags.Catalogue = None,
    json: flags.JsonFile = None,
) -> None:
    """List scenarios, cases, the matrix's environments, or recent runs."""
    from harness.engine.config.matrix import find_matrix, load_matrix

    read_matrix = functools.cache(lambda: load_matrix(find_matrix(matrix)))
    makers: dict[Listed, Callable[[], Rows]] = {
        Listed.SCENARIOS: lambda: _scenarios(scenarios),
        Listed.CASES: lambda: _cases(scenarios),
        Listed.ENVIRONMENTS: lambda: _environments(read_matrix().entries(profile)),
        Listed.RUNS: _runs,
    }
    subjects = [subject] if subject else [Listed.SCENARIOS, Listed.ENVIRONMENTS]
    tables = {each: makers[each]() for each in subjects}
    if json:
        from harness.cli import writing

        writing.emit_json(json, dumps({"format": 1, **tables}, indent=1))
    if json != Path("-"):
        print("\n\n".join(_table(_COLUMNS[each], rows) for each, rows in tables.items()))
        if Listed.ENVIRONMENTS in tables and not profile and read_matrix().profiles:
            print(one_line(f"Profiles: {', '.join(read_matrix().profiles)}"))


def _scenarios(folder: Path | None) -> Rows:
    from harness.engine.config.catalogue import load_catalogue

    return [
        {"scenario": each.name, "cases": len(each.cases), "title": each.title}
        for each in load_catalogue(folder).values()
    ]


def _cases(folder: Path | None) -> Rows:
    from harness.engine.config.catalogue import load_catalogue

    return [
        {"case": f"{scenario.name}/{name}", "role": case.role, "summary": case.summary}
        for scenario in load_catalogue(folder).values()
        for name, case in scenario.cases.items()
    ]


def _environments(entries: Sequence["Entry"]) -> Rows:
    columns = ((column, entry.scenarios) for entry in entries for column in entry.columns())
    return [
        {
            "environment": column.name,
            "platform": column.platform,
            "device": column.device,
            "scenarios": scenarios,
        }
        for column, scenarios in dict.fromkeys(columns)
    ]


def _runs() -> Rows:
    from harness.engine.results import words
    from harness.engine.results.store import open_store

    with open_store() as store:
        return [
            {
                "run": run.id,
                "finished": run.finished,
                "results": words.summary(store.report(run).results)[0]
                + " Unfinished." * (not run.finished),
            }
            for run in store.runs(_MOST_RUNS)
        ]


def _table(columns: tuple[str, ...], rows: Rows) -> str:
    lines = [[name.upper() for name in columns]]
    lines += [[_text(row[name]) for name in columns] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _text(value: object) -> str:
    return one_line((", ".join(value) or "all") if isinstance(value, tuple) else str(value))

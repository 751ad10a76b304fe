"""`list`: the scenarios, cases, environments or runs that there are, as rows."""

from enum import StrEnum
from pathlib import Path
from typing import Any

import yaml

from harness.engine.config.catalogue import load_catalogue, load_scenario, scenario_files
from harness.engine.config.matrix import Matrix, find_matrix, load_matrix
from harness.engine.config.options import Options
from harness.engine.config.yaml_file import LOADER
from harness.logs import one_line

_MOST_RUNS = 20


class Listed(StrEnum):
    SCENARIOS = "scenarios"
    CASES = "cases"
    ENVIRONMENTS = "environments"
    RUNS = "runs"


Row = dict[str, object]
Rows = list[Row]
_COLUMNS = {
    Listed.SCENARIOS: ("scenario", "cases", "title"),
    Listed.CASES: ("case", "role", "summary"),
    Listed.ENVIRONMENTS: ("environment", "device", "scenarios"),
    Listed.RUNS: ("run", "results"),
}


def listing(subject: Listed | None, options: Options) -> tuple[dict[Listed, Rows], str]:
    """The rows of each table, and all of them as text."""
    tables = {}
    profiles = ""
    if subject in (Listed.SCENARIOS, None):
        read = _checked if options.scenarios else _shipped
        tables[Listed.SCENARIOS] = list(map(read, scenario_files(options.scenarios)))
    if subject in (Listed.ENVIRONMENTS, None):
        matrix = load_matrix(find_matrix(options.matrix))
        tables[Listed.ENVIRONMENTS] = _environments(matrix, options.profile)
        if matrix.profiles and not options.profile:
            profiles = "\n" + one_line(f"Profiles: {', '.join(matrix.profiles)}")
    if subject is Listed.CASES:
        tables[subject] = _cases(options.scenarios)
    if subject is Listed.RUNS:
        tables[subject] = _runs()
    text = "\n\n".join(_table(_COLUMNS[each], rows) for each, rows in tables.items())
    return tables, text + profiles


def _cases(catalogue: Path | None) -> Rows:
    return [
        {"case": f"{scenario.name}/{name}", "role": case.role, "summary": case.summary}
        for scenario in load_catalogue(catalogue).values()
        for name, case in scenario.cases.items()
    ]


def _environments(matrix: Matrix, profile: str | None) -> Rows:
    entries = matrix.entries(profile)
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


def _checked(file: Path) -> Row:
    scenario = load_scenario(file)
    return {"scenario": scenario.name, "cases": len(scenario.cases), "title": scenario.title}


def _shipped(file: Path) -> Row:
    """The tests check these, and to do so again would take half of the command's time."""
    try:
        root: Any = yaml.compose(file.read_bytes(), LOADER)
        keys = {key.value: node.value for key, node in root.value}
        return {"scenario": file.parent.name, "cases": len(keys["cases"]), "title": keys["title"]}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        return _checked(file)  # One that is being written in a checkout: say what is wrong.


def _runs() -> Rows:
    from harness.engine.results import words
    from harness.engine.results.store import open_store

    rows: Rows = []
    with open_store() as store:
        for run in store.runs(_MOST_RUNS):
            totals = words.summary(store.report(run).results)[0]
            results = totals if run.finished else f"{totals} Unfinished."
            rows.append({"run": run.id, "finished": run.finished, "results": results})
    return rows


def _table(columns: tuple[str, ...], rows: Rows) -> str:
    lines = [[name.upper() for name in columns]]
    lines += [[_text(row[name]) for name in columns] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _text(value: object) -> str:
    return one_line((", ".join(value) or "all") if isinstance(value, tuple) else str(value))

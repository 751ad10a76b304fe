"""`list`: the scenarios, cases, environments or runs that there are, as rows."""

import functools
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


class Listing:
    def __init__(self, subject: Listed | None, options: Options) -> None:
        self._options = options
        makers = {
            Listed.SCENARIOS: self._scenarios,
            Listed.CASES: self._cases,
            Listed.ENVIRONMENTS: self._environments,
            Listed.RUNS: _runs,
        }
        subjects = [subject] if subject else [Listed.SCENARIOS, Listed.ENVIRONMENTS]
        self.tables = {each: makers[each]() for each in subjects}

    def text(self) -> str:
        text = "\n\n".join(_table(_COLUMNS[each], rows) for each, rows in self.tables.items())
        is_default = Listed.ENVIRONMENTS in self.tables and not self._options.profile
        if is_default and self._matrix.profiles:
            text += "\n" + one_line(f"Profiles: {', '.join(self._matrix.profiles)}")
        return text

    @functools.cached_property
    def _matrix(self) -> Matrix:
        return load_matrix(find_matrix(self._options.matrix))

    def _scenarios(self) -> Rows:
        folder = self._options.scenarios
        return list(map(_checked if folder else _shipped, scenario_files(folder)))

    def _cases(self) -> Rows:
        return [
            {"case": f"{scenario.name}/{name}", "role": case.role, "summary": case.summary}
            for scenario in load_catalogue(self._options.scenarios).values()
            for name, case in scenario.cases.items()
        ]

    def _environments(self) -> Rows:
        entries = self._matrix.entries(self._options.profile)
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

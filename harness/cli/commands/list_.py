"""`tf-harness list`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags
from harness.logs import one_line

_MOST_RUNS = 20


class Subject(StrEnum):
    SCENARIOS = "scenarios"
    CASES = "cases"
    ENVIRONMENTS = "environments"
    RUNS = "runs"


def command(
    subject: Annotated[
        Subject | None,
        typer.Argument(case_sensitive=False, help="By default, scenarios and environments."),
    ] = None,
    matrix: flags.MatrixFile = None,
    profile: flags.Profile = None,
    scenarios: flags.Catalogue = None,
) -> None:
    """List scenarios, cases, the matrix's environments, or recent runs."""
    if subject is Subject.RUNS:
        _runs()
    if subject in (None, Subject.SCENARIOS, Subject.CASES):
        _scenarios(scenarios, cases=subject is Subject.CASES)
    if subject is None:
        print()
    if subject in (None, Subject.ENVIRONMENTS):
        _environments(matrix, profile)


def _scenarios(folder: Path | None, *, cases: bool) -> None:
    from harness.config.catalogue import load_catalogue

    catalogue = load_catalogue(folder).values()
    if cases:
        rows = [
            (f"{scenario.name}/{name}", str(case.role), case.summary)
            for scenario in catalogue
            for name, case in scenario.cases.items()
        ]
        _table(("CASE", "ROLE", "SUMMARY"), *rows)
    else:
        _table(
            ("SCENARIO", "CASES", "TITLE"),
            *((each.name, str(len(each.cases)), each.title) for each in catalogue),
        )


def _environments(given: Path | None, profile: str | None) -> None:
    from harness.config.matrix import find_matrix, load_matrix

    matrix = load_matrix(find_matrix(given))
    rows = [
        (slot.recipe.name, str(slot.device), ", ".join(slot.scenarios) or "all")
        for entry in matrix.entries(profile)
        for slot in entry.slots()
    ]
    _table(("ENVIRONMENT", "DEVICE", "SCENARIOS"), *dict.fromkeys(rows))
    if matrix.profiles and not profile:
        print(one_line(f"Profiles: {', '.join(matrix.profiles)}"))


def _runs() -> None:
    from harness.reports import words
    from harness.results.store import open_store

    with open_store() as store:
        rows = [
            (
                run.id,
                words.summary(store.report(run).results)[0] + " Unfinished." * (not run.finished),
            )
            for run in store.runs(_MOST_RUNS)
        ]
    _table(("RUN", "RESULTS"), *rows)


def _table(*rows: tuple[str, ...]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(
                one_line(text).ljust(width) for text, width in zip(row, widths, strict=True)
            ).rstrip()
        )

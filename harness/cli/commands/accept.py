"""`tf-harness accept`."""

import difflib
from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
from harness.errors import UsageError
from harness.logs import printable


def command(
    targets: Annotated[
        flags.Values,
        typer.Argument(metavar="[SCENARIO[/CASE]]...", help="By default, all in the run."),
    ] = None,
    run: Annotated[
        str, option("--run", "RUN", "An id, last~N or a result file; default: last.")
    ] = "last",
    scenarios: flags.Catalogue = None,
    dry_run: Annotated[bool, switch("--dry-run", "Print the changes, and write nothing.")] = False,
) -> None:
    """Write a run's results into the scenarios' expectations, once you have reviewed them."""
    from harness.authoring.accept import revisions, why_not_accepted
    from harness.config.catalogue import load_catalogue, select_scenarios
    from harness.files import write_text
    from harness.results.files import find_report
    from harness.results.store import open_store

    chosen = select_scenarios(targets or [], load_catalogue(scenarios), None)
    with open_store() as store:
        report = find_report(store, run)
    results = [
        result
        for result in report.results
        for scenario in chosen
        if (result.scenario, result.source) == (scenario.name, scenario.source)
        and result.case in scenario.cases
    ]
    if not results:
        raise UsageError(
            f"Run {report.run.id} has no result for these scenarios. Is --scenarios missing?"
        )
    for result in results:
        if result.surprise and (reason := why_not_accepted(result)):
            print(printable(f"Not taken: {result.name} on {result.column}, since {reason}."))
    changed = list(revisions(results, chosen))
    for revision in changed:
        name = str(revision.file)
        lines = difflib.unified_diff(
            revision.before.splitlines(True), revision.after.splitlines(True), name, name
        )
        print(printable("".join(lines)))
        if not dry_run:
            write_text(revision.file, revision.after)
    if not changed:
        print("The expectations already agree with what can be taken from this run.")

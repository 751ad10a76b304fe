"""`tf-harness accept`."""

import difflib
from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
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
    from harness.tools.authoring.accept import review

    changes, untaken = review(targets or [], scenarios, run)
    for result, reason in untaken:
        print(printable(f"Not taken: {result.name} on {result.column.name}, since {reason}."))
    for change in changes:
        before, after = change.before.splitlines(True), change.after.splitlines(True)
        name = str(change.file)
        print(printable("".join(difflib.unified_diff(before, after, name, name))))
        if not dry_run:
            change.write()
    if not changes:
        print("The expectations already agree with what can be taken from this run.")

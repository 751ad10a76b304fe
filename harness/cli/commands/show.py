"""`tf-harness show`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option, switch
from harness.errors import UsageError
from harness.logs import printable


def command(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[SCENARIO[/CASE] | SCRIPT.py]", help="By default, the whole run."),
    ] = None,
    tf: flags.OnlyReleases = None,
    platform: flags.OnlyPlatforms = None,
    device: flags.OnlyDevices = None,
    environment: Annotated[
        str | None, option("--environment", "NAME", "Only this environment.")
    ] = None,
    run: Annotated[
        str | None,
        option("--run", "RUN", "An id, last or last~N; default: the newest with the cell."),
    ] = None,
    lock: Annotated[bool, switch("--lock", "Print the cell's lock instead.")] = False,
) -> None:
    """Show a stored cell: its log, its packages and the command that repeats it."""
    from harness.engine.config.matrix import read_axes
    from harness.engine.results.store import open_store
    from harness.lab.lookup import find_cells
    from harness.render import terminal
    from harness.render.cell import print_cell
    from harness.render.console import console

    axes = read_axes(flags.written_axes({"tensorflow": tf, "platform": platform, "device": device}))
    out = console()
    with open_store() as store:
        if target is None:
            if axes.model_fields_set or environment or lock:
                raise UsageError("Name a scenario, a case or a script to choose a cell of.")
            terminal.print_report(out, store.report(store.find_run(run or "last")))
            return
        found = find_cells(store, target, axes, environment, run)
        if len({(stored.result.case, stored.result.tensorflow) for stored in found}) > 1:
            terminal.print_grids(out, [stored.result for stored in found])
            out.print(terminal.how_to_show(found[-1].result))
            return
        for number, run_id, result in found:
            record = store.environments(run_id)[result.environment]
            if lock:
                text = store.lock_text(record.lock or "")
                print(printable(text or f"{result.environment} was not locked."))
            else:
                print_cell(
                    out,
                    store.find_run(run_id),
                    result.model_copy(update={"logs": store.logs(number, run_id)}),
                    record,
                )
                out.print()

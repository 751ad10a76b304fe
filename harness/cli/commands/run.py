"""`tf-harness run`."""

from pathlib import Path
from typing import Annotated

import typer

from harness import interrupts, places
from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags, option, switch


@flags.with_groups
def command(
    targets: flags.Targets = None,
    tf: Annotated[
        flags.Values,
        option("--tf", "SPEC[,SPEC...]", "2.16.1, 2.16, 2.12..2.16, latest, nightly, or a wheel."),
    ] = None,
    matrix: flags.MatrixFile = None,
    profile: flags.Profile = None,
    environment: Annotated[
        flags.Values, option("--environment", "NAME", "Only this environment of the matrix.")
    ] = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    no_skips: Annotated[bool, switch("--no-skips", "Exit 3 if a cell could not run here.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Print the plan, and run nothing.")] = False,
    json: flags.JsonFile = None,
    junit: Annotated[Path | None, option("--junit", "FILE", "Write JUnit XML.")] = None,
) -> None:
    """Run scenarios or your own scripts on TensorFlow releases."""
    from harness.cli import reading, writing
    from harness.config.matrix import find_matrix, select_entries
    from harness.reports import terminal
    from harness.reports.junit import junit_xml
    from harness.reports.plan import print_plan
    from harness.reports.progress import Progress
    from harness.running.plan import check_listed, make_room_for, plan_cells
    from harness.running.runner import open_runner

    options = reading.read_options(how, json, junit)
    entries = select_entries(matrix, profile, reading.read_axes(axes, tf))
    scenarios = reading.read_targets(targets, how)
    if targets or (
        how.scenarios and not matrix and find_matrix(None) == places.shipped("matrix.yaml")
    ):
        entries = make_room_for(entries, scenarios)
    else:
        check_listed(entries, {scenario.name: scenario for scenario in scenarios})
    locks = find_matrix(matrix).parent / "locks"
    out = writing.console_beside(json, junit)
    progress = Progress(terminal.console(errors=True))
    with open_runner(options, progress, [locks]) as runner:
        cells = plan_cells(runner.slots(entries, environment or ()), scenarios)
        if dry_run:
            print_plan(out, [(cell, runner.placement(cell)) for cell in cells], runner.locks)
            return
        if locks.is_dir() and not tf and axes == AxisFlags():
            runner.note_unlocked(cells, locks)
        with progress.shown():
            run = runner.run(cells)
        report = runner.store.report(run, logs=bool(json or junit))
    if json:
        writing.emit(json, report.model_dump_json(indent=1) + "\n")
    if junit:
        writing.emit(junit, junit_xml(report, no_skips=no_skips))
    terminal.print_report(out, report)
    interrupts.check()
    raise typer.Exit(report.exit_code(no_skips=no_skips))

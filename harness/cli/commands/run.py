"""`tf-harness run`."""

from typing import Annotated

import typer

from harness import interrupts, places
from harness.cli import flags
from harness.cli.flags import AxisFlags, ReportFlags, RunFlags, option, switch


@flags.with_groups
def command(
    targets: flags.Targets = None,
    tf: flags.Releases = None,
    matrix: flags.MatrixFile = None,
    profile: flags.Profile = None,
    environment: Annotated[
        flags.Values, option("--environment", "NAME", "Only this environment of the matrix.")
    ] = None,
    *,
    axes: AxisFlags,
    lock: flags.LockName = None,
    how: RunFlags,
    shard: Annotated[
        str | None, option("--shard", "K/N", "Run the Kth of N shares of the environments.")
    ] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Print the plan, and run nothing.")] = False,
    files: ReportFlags,
) -> None:
    """Run scenarios or your own code on TensorFlow releases."""
    from harness.cli import reading, writing
    from harness.cli.session import open_session
    from harness.config.matrix import find_matrix, select_entries
    from harness.planning import cells as plan
    from harness.reports.plan import print_plan

    share = reading.parsed("--shard", plan.parse_shard, shard) if shard else None
    out = writing.console_beside(*files.paths)
    with open_session(targets, axes, how, files.paths, matrix) as session:
        runner = session.runner
        if lock:
            slots = session.slots(tf, lock=lock)
        else:
            is_shipped = find_matrix(matrix) == places.shipped("matrix.yaml")
            tf = tf or (session.pinned_release if is_shipped and not profile else None)
            entries = select_entries(matrix, profile, session.axes(tf))
            if targets or (how.scenarios and is_shipped):
                entries = plan.make_room_for(entries, session.scenarios)
            else:
                plan.check_listed(entries, session.scenarios)
            slots = runner.slots(entries, environment or ())
        cells = plan.shard_of(session.cells(slots), *share) if share else session.cells(slots)
        if dry_run:
            print_plan(out, [(cell, runner.placement(cell)) for cell in cells], runner.locks)
            return
        if not (tf or lock or how.project or how.requirement) and axes == AxisFlags():
            runner.note_unlocked(cells, find_matrix(matrix).parent / "locks")
        with session.progress.shown():
            run = runner.run(cells, shard=share and "{}/{}".format(*share))
        is_own_code = any(scenario.is_users_code for scenario in session.scenarios)
        report = runner.store.report(run, logs=any(files.paths) or is_own_code)
    writing.publish(report, files, out, explain=is_own_code, catalogue=how.scenarios)
    interrupts.check()
    raise typer.Exit(report.exit_code(no_skips=files.no_skips))

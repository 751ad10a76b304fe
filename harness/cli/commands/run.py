"""`tf-harness run`."""

from typing import Annotated

import typer

from harness import interrupts
from harness.cli import flags
from harness.cli.flags import AxisFlags, MatrixFlags, MeasureFlags, ReportFlags, RunFlags, switch


@flags.with_groups
def command(
    targets: flags.Targets = None,
    *,
    where: MatrixFlags,
    axes: AxisFlags,
    lock: flags.LockName = None,
    how: RunFlags,
    shard: flags.Shard = None,
    dry_run: Annotated[bool, switch("--dry-run", "Print the plan, and run nothing.")] = False,
    compare_output: flags.CompareOutput = False,
    measuring: MeasureFlags,
    files: ReportFlags,
) -> None:
    """Run scenarios or your own code on TensorFlow releases."""
    from harness import api
    from harness.cli import writing
    from harness.render.plan import print_plan

    request = flags.request(
        targets,
        axes,
        how,
        **vars(where),
        **vars(measuring),
        **files.gate,
        lock=lock,
        shard=shard,
        compare_output=compare_output,
        outputs=files.paths,
    )
    if dry_run:
        print_plan(writing.console_beside(*files.paths), api.plan(request, writing.progress()))
        return
    with writing.progress().shown() as progress:
        report = api.run(request, progress)
    is_users_code = any(each.is_users_code for each in report.run.scenarios.values())
    writing.publish(report, files, how.scenarios, explain=is_users_code)
    interrupts.check()
    raise typer.Exit(report.exit_code(no_skips=files.no_skips))

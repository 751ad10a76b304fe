"""`tf-harness prepare`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, MatrixFlags, RunFlags, switch


@flags.with_groups
def command(
    targets: flags.Targets = None,
    *,
    where: MatrixFlags,
    axes: AxisFlags,
    lock: flags.LockName = None,
    how: RunFlags,
    shard: flags.Shard = None,
    dry_run: Annotated[bool, switch("--dry-run", "Print the plan, and prepare nothing.")] = False,
    no_skips: flags.NoSkips = False,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
) -> None:
    """Lock, install and build the images for a run, so that it needs no network. Runs no case."""
    from harness import api
    from harness.cli import writing
    from harness.render.markdown import plan_markdown
    from harness.render.plan import plan_json, print_plan

    files = [file for file in (json, markdown) if file]
    request = flags.request(
        targets, axes, how, **vars(where), lock=lock, shard=shard, outputs=files
    )
    with writing.progress().shown() as progress:
        plan = api.plan(request, progress) if dry_run else api.prepare(request, progress)
    writing.emit_json(json, plan_json(plan))
    if markdown:
        writing.emit(markdown, plan_markdown(plan, prepared=not dry_run))
    print_plan(writing.console_beside(*files), plan, prepared=not dry_run)
    raise typer.Exit(plan.exit_code(no_skips=no_skips))

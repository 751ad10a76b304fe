"""`tf-harness import`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import ReportFlags


@flags.with_groups
def command(
    results: Annotated[list[Path], typer.Argument(metavar="RESULTS.json...")], *, files: ReportFlags
) -> None:
    """Merge result files into one stored run. Exits as it would, or 3 if shards do not add up."""
    from harness.cli import writing
    from harness.engine.config.options import Request
    from harness.engine.results.files import read_report
    from harness.engine.results.merging import merge
    from harness.engine.results.store import open_store
    from harness.logs import one_line
    from harness.tools.diff.gate import gate_for

    gate = gate_for(Request(**files.gate))
    merged = merge([read_report(path) for path in results])
    with open_store() as store:
        run, is_new = store.put_report(merged)
    out = writing.console_beside(*files.paths)
    writing.publish(report := gate(merged.model_copy(update={"run": run})), files)
    if run.id != merged.run.id:
        out.print(one_line(f"Another run has the id {merged.run.id}, so this one is {run.id}."))
    if not is_new:
        out.print("This run was in the store already.")
    raise typer.Exit(report.exit_code(no_skips=files.no_skips))

"""`tf-harness report`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import ReportFlags


@flags.with_groups
def command(
    run: Annotated[
        str, typer.Argument(metavar="[RUN]", help="An id, last~N or a result file.")
    ] = "last",
    *,
    files: ReportFlags,
) -> None:
    """Write a stored run as a web page (by default report.html), Markdown, JSON or JUnit."""
    import dataclasses
    from pathlib import Path

    from harness import api
    from harness.cli import writing
    from harness.engine.config.options import Request
    from harness.engine.results.outputs import HTML, check_outputs
    from harness.tools.diff.gate import gate_for

    if not files.paths:
        files = dataclasses.replace(files, html=(page := Path("report.html")))
        check_outputs({"--html": (page, HTML)}, [run])
    writing.write_reports(gate_for(Request(**files.gate))(api.report(run)), files)
    for path in files.paths:
        if path != Path("-"):
            writing.console_beside(*files.paths).print(f"Wrote {path}.")

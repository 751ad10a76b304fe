"""`tf-harness report`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import ReportFlags
from harness.files import writable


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

    if not files.paths:
        files = dataclasses.replace(files, html=Path("report.html"))
    paths = [writable(path) for path in files.paths]
    writing.write_reports(api.report(run), files)
    for path in paths:
        if path != Path("-"):
            writing.console_beside(*paths).print(f"Wrote {path}.")

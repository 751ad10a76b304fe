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

    from harness.cli import reading, writing
    from harness.results.files import find_report
    from harness.results.store import open_store

    if not any(files.paths):
        files = dataclasses.replace(files, html=Path("report.html"))
    paths = [reading.writable(path) for path in files.paths if path]
    with open_store() as store:
        report = find_report(store, run, logs=True)
    writing.write_reports(report, files)
    for path in paths:
        if path != Path("-"):
            writing.console_beside(*paths).print(f"Wrote {path}.")

"""`tf-harness diff`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, ComparisonFlags, MeasureFlags, RunFlags

_SIDE = "A run (an id, last, last~N), a result or baseline file, or a release or build to run."


@flags.with_groups
def command(
    before: Annotated[str, typer.Argument(metavar="A", help=_SIDE)],
    after: Annotated[str, typer.Argument(metavar="B", help=_SIDE)],
    targets: flags.Targets = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    by: ComparisonFlags,
    measuring: MeasureFlags,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
) -> None:
    """Compare two runs, result files or releases. Exits 1 on a regression."""
    from harness import api
    from harness.cli import writing
    from harness.render.differences import print_diff
    from harness.render.markdown import diff_markdown

    outputs = [file for file in (json, markdown) if file]
    request = flags.request(targets, axes, how, **by.fields, **vars(measuring), outputs=outputs)
    with writing.progress().shown() as progress:
        answer = api.diff(before, after, request, progress)
    writing.emit_json(json, answer)
    if markdown:
        writing.emit(markdown, diff_markdown(answer))
    print_diff(writing.console_beside(json, markdown), answer)
    raise typer.Exit(answer.exit_code)

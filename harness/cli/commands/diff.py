"""`tf-harness diff`."""

from typing import TYPE_CHECKING, Annotated

import typer

from harness import interrupts
from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags

if TYPE_CHECKING:
    from harness.results.records import Report

_SIDE = "A run (an id, last, last~N), a result file, or a release to run."


@flags.with_groups
def command(
    before: Annotated[str, typer.Argument(metavar="A", help=_SIDE)],
    after: Annotated[str, typer.Argument(metavar="B", help=_SIDE)],
    targets: flags.Targets = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    tolerance: Annotated[
        flags.Values,
        flags.option("--tolerance", "[METRIC=]N[%]", "How far a metric may move; default 1%."),
    ] = None,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
) -> None:
    """Compare two runs, result files or releases. Exits 1 on a regression."""
    from harness.cli import reading, writing
    from harness.reports.changes import print_diff
    from harness.reports.markdown import diff_markdown
    from harness.results.diff import diff
    from harness.results.metrics import parse_tolerance

    margins = (
        reading.parsed("--tolerance", parse_tolerance, ",".join(tolerance)) if tolerance else None
    )
    sides = [_side(side, targets, axes, how) for side in (before, after)]
    answer = diff(sides[0], sides[1], (before, after), margins)
    writing.emit_json(json, answer)
    if markdown:
        writing.emit(markdown, diff_markdown(answer))
    print_diff(writing.console_beside(json, markdown), answer)
    raise typer.Exit(answer.exit_code)


def _side(reference: str, targets: flags.Values, axes: AxisFlags, how: RunFlags) -> "Report":
    from harness.results.files import find_report, is_release
    from harness.results.lookup import cut_to
    from harness.results.store import open_store

    if not is_release(reference):
        with open_store() as store:
            return cut_to(find_report(store, reference), [] if how.project else targets or [])

    import dataclasses

    from harness.cli.session import open_session

    with open_session(targets, axes, dataclasses.replace(how, reuse=True)) as session:
        with session.progress.shown():
            run = session.runner.run(session.cells(session.slots([reference], "diff")))
        interrupts.check()
        return session.runner.store.report(run)

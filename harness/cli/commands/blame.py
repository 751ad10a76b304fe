"""`tf-harness blame`."""

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, ComparisonFlags, MeasureFlags, RunFlags


@flags.with_groups
def command(
    target: flags.OneTarget,
    first: flags.From = None,
    last: flags.To = None,
    tf: flags.Releases = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    by: ComparisonFlags,
    measuring: MeasureFlags,
    json: flags.JsonFile = None,
) -> None:
    """Name the package, and its version, that makes two environments differ.

    They are --from and --to, or one --tf with two values of --deps or --python. The first value
    goes with the first environment.
    """
    from harness import api
    from harness.cli import writing
    from harness.render.changes import print_blame

    request = flags.request(target, axes, how, tf=tf, **by.fields, **vars(measuring), outputs=json)
    with writing.progress(quiet=True).shown() as progress:
        answer = api.blame(request, first, last, progress)
    writing.emit_json(json, answer)
    print_blame(writing.console_beside(json), answer)
    raise typer.Exit(answer.exit_code)

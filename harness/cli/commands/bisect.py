"""`tf-harness bisect`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, ComparisonFlags, MeasureFlags, RunFlags, option


@flags.with_groups
def command(
    target: flags.OneTarget,
    first: flags.From = None,
    last: flags.To = None,
    around: Annotated[
        str | None,
        option("--around", "V", "A release that shows it: find where it starts and ends."),
    ] = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    by: ComparisonFlags,
    measuring: MeasureFlags,
    json: flags.JsonFile = None,
) -> None:
    """Find the release, patches included, at which a case or script changes outcome.

    With --from alone it searches forwards, and with --to alone backwards. With neither it goes
    back from the release that the requirements pin, or from the newest.
    """
    from harness import api
    from harness.cli import writing
    from harness.render.changes import print_bisection

    request = flags.request(target, axes, how, **by.fields, **vars(measuring), outputs=json)
    with writing.progress(quiet=True).shown() as progress:
        answer = api.bisect(request, first, last, progress, around=around)
    writing.emit_json(json, answer)
    print_bisection(writing.console_beside(json), answer)
    raise typer.Exit(answer.exit_code)

"""`tf-harness history`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags


def command(
    target: Annotated[str, typer.Argument(metavar="SCENARIO[/CASE] | SCRIPT.py")],
    tf: flags.OnlyReleases = None,
    platform: flags.OnlyPlatforms = None,
    device: flags.OnlyDevices = None,
    json: flags.JsonFile = None,
) -> None:
    """Show from stored results where a failure appeared, was fixed and came back."""
    from harness.cli import reading, writing
    from harness.reports.changes import print_history
    from harness.results.lookup import find_history
    from harness.results.store import open_store

    axes = reading.read_axes(AxisFlags(platform=platform, device=device), tf)
    with open_store() as store:
        history = find_history(store, target, axes)
    writing.emit_json(json, history)
    print_history(writing.console_beside(json), history)

"""`tf-harness history`."""

from typing import Annotated

import typer

from harness.cli import flags


def command(
    target: Annotated[str, typer.Argument(metavar="SCENARIO[/CASE] | SCRIPT.py")],
    tf: flags.OnlyReleases = None,
    platform: flags.OnlyPlatforms = None,
    device: flags.OnlyDevices = None,
    json: flags.JsonFile = None,
) -> None:
    """Show from stored results where a failure appeared, was fixed and came back."""
    from harness import api
    from harness.cli import writing
    from harness.render.changes import print_history

    only = flags.written_axes({"tensorflow": tf, "platform": platform, "device": device})
    history = api.history(target, only)
    writing.emit_json(json, history)
    print_history(writing.console_beside(json), history)

"""`tf-harness shell`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags


@flags.with_groups
def command(
    words: Annotated[
        list[str], typer.Argument(metavar="SCENARIO/CASE | SCRIPT.py [-- COMMAND...]")
    ],
    tf: flags.Releases = None,
    *,
    axes: AxisFlags,
    lock: flags.LockName = None,
    how: RunFlags,
) -> None:
    """Open a shell, or run a command, in a cell's environment with its files and services."""
    from harness.cli import writing
    from harness.engine.running.shell import open_shell

    target, instead = (words, words) if how.project else (words[:1], words[1:])
    request = flags.request(target, axes, how, tf=tf, lock=lock)
    raise typer.Exit(open_shell(request, instead, writing.progress()))

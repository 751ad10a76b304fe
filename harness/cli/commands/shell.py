"""`tf-harness shell`."""

import shlex
import sys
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
    from harness.cli.session import open_session
    from harness.running.opening import one_cell, open_shell

    target, instead = (words, words) if how.project else (words[:1], words[1:])
    with open_session(target, axes, how) as session:
        cell = one_cell(session.cells(session.slots(tf, lock=lock)))
        if not instead:
            how_to_run = shlex.join(cell.invocation)
            print(f"Opening {cell.recipe.name}. The case is: {how_to_run}", file=sys.stderr)
        raise typer.Exit(open_shell(session.runner, cell, instead))

"""`tf-harness lock`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option, switch


def command(
    matrix: flags.MatrixFile = None,
    profile: Annotated[
        str | None, option("--profile", "NAME", "Only this profile; default: all.")
    ] = None,
    scenarios: flags.Catalogue = None,
    platform: Annotated[
        flags.Values,
        option("--platform", "P", "For entries that name none; default: linux-x86_64."),
    ] = None,
    keep: Annotated[
        bool, switch("--keep", "Write only the locks that are missing or stale.")
    ] = False,
    check: Annotated[
        bool, switch("--check", "Write nothing; exit 1 if a lock is missing or stale.")
    ] = False,
) -> None:
    """Write the locks of a matrix to the locks/ folder beside it."""
    from harness.cli import writing
    from harness.engine.config.matrix import read_axes
    from harness.engine.planning.committed_locks import update_locks
    from harness.engine.running.session import requirements_in

    file = matrix or Path("matrix.yaml")
    code = update_locks(
        file,
        print,
        lambda: requirements_in(file, writing.progress(quiet=True)),
        profile=profile,
        catalogue=scenarios,
        platforms=read_axes(flags.written_axes({"platform": platform}))["platform"],
        keep=keep,
        check=check,
    )
    raise typer.Exit(code)

"""`tf-harness doctor`."""

import typer

from harness.errors import Exit


def command() -> None:
    """Check what this machine can run. Exits 3 if it cannot build environments."""
    from harness.engine.sites.upkeep import diagnose

    code = Exit.OK
    for check in diagnose():
        status = "ok" if check.is_fine else "PROBLEM" if check.is_problem else "limited"
        print(f"{status:<9}{check.subject:<16}{check.detail}", flush=True)
        if check.is_problem:
            code = Exit.NO_ANSWER
    raise typer.Exit(code)

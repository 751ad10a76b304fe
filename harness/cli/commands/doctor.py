"""`tf-harness doctor`."""

import typer

from harness.errors import Exit


def command() -> None:
    """Check what this machine can run. Exits 3 if it cannot build environments."""
    from harness.sites.doctor import diagnose

    code = Exit.OK
    for finding in diagnose():
        status = "ok" if finding.is_fine else "PROBLEM" if finding.is_needed else "limited"
        print(f"{status:<9}{finding.subject:<16}{finding.detail}", flush=True)
        if finding.is_needed and not finding.is_fine:
            code = Exit.NO_ANSWER
    raise typer.Exit(code)

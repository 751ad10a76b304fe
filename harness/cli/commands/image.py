"""`tf-harness image`."""

import re
from typing import Annotated

from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags, option
from harness.errors import UsageError


@flags.with_groups
def command(
    target: flags.Target,
    tf: flags.Releases = None,
    tag: Annotated[
        str | None, option("--tag", "NAME[:TAG]", "Default: from the case and the environment.")
    ] = None,
    *,
    axes: AxisFlags,
    lock: flags.LockName = None,
    how: RunFlags,
) -> None:
    """Make a self-contained image that repeats one cell with a plain `docker run`."""
    import dataclasses

    from harness.cli.session import open_session
    from harness.config.options import BackendChoice
    from harness.running.opening import make_image, one_cell

    if tag and not re.fullmatch(r"[a-z0-9][a-z0-9._/:-]*(:\w[\w.-]*)?", tag):
        raise UsageError(f"--tag: '{tag}' is not an image's name. Write it as repro:2.16.1.")
    if how.backend is BackendChoice.AUTO:
        how = dataclasses.replace(how, backend=BackendChoice.DOCKER)
    with open_session(target, axes, how) as session:
        cell = one_cell(session.cells(session.slots(tf, lock=lock)))
        case = "-".join(re.findall(r"[a-z0-9]+", f"{cell.scenario.name} {cell.name}".lower()))
        name = tag or f"tf-harness/{case}:{cell.recipe.name.replace('+', '-')[:128]}"
        make_image(session.runner, cell, name)
    gpus = " --gpus 1" if cell.device == "gpu" else ""
    print(f"docker run --rm --network none{gpus} {name}")

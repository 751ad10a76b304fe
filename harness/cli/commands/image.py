"""`tf-harness image`."""

from typing import Annotated

from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags, option


@flags.with_groups
def command(
    target: flags.OneTarget,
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
    from harness.cli import writing
    from harness.engine.running.shell import make_image

    print(make_image(flags.request(target, axes, how, tf=tf, lock=lock), tag, writing.progress()))

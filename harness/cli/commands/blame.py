"""`tf-harness blame`."""

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags
from harness.errors import UsageError


@flags.with_groups
def command(
    target: flags.Target,
    first: flags.From = None,
    last: flags.To = None,
    tf: flags.Releases = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    json: flags.JsonFile = None,
) -> None:
    """Name the package, and its version, that makes two environments differ.

    They are --from and --to, or one --tf with two values of --deps or --python. The first value
    goes with the first environment.
    """
    from harness.cli import writing
    from harness.cli.session import open_session
    from harness.reports.changes import print_blame
    from harness.searching.blame import blame
    from harness.searching.probes import Prober

    if bool(tf) == bool(first or last):
        raise UsageError("Give --from and --to, or else --tf with --deps release,latest.")
    with open_session(target, axes, how, [json], quiet=True) as session:
        if tf:
            befores = afters = session.slots(tf)
        else:
            befores, afters = (
                session.slots([first] if first else None, "--from"),
                session.slots([last] if last else None, "--to"),
            )
        before, after = befores[0], afters[-1]
        if max(len(befores), len(afters)) > 2 or before.recipe == after.recipe:
            raise UsageError(
                "Blame compares two environments that differ, such as --deps release,latest."
            )
        if (before.recipe.target, before.device) != (after.recipe.target, after.device):
            raise UsageError("Packages can be swapped only within one platform and device.")
        with session.progress.shown():
            answer = blame(
                Prober(session.runner, session.scenarios, before.device),
                before.recipe,
                after.recipe,
            )
    writing.emit_json(json, answer)
    print_blame(writing.console_beside(json), answer)
    raise typer.Exit(answer.exit_code)

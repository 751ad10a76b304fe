"""`tf-harness bisect`."""

from typing import Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags, option
from harness.errors import UsageError


@flags.with_groups
def command(
    target: flags.Target,
    first: flags.From = None,
    last: flags.To = None,
    around: Annotated[
        str | None,
        option("--around", "V", "A release that shows it: find where it starts and ends."),
    ] = None,
    *,
    axes: AxisFlags,
    how: RunFlags,
    json: flags.JsonFile = None,
) -> None:
    """Find the release, patches included, at which a case or script changes outcome."""
    import dataclasses

    from harness.cli import writing
    from harness.cli.session import open_session
    from harness.config.releases import Exact
    from harness.reports.changes import print_bisection
    from harness.searching.bisect import Bisector
    from harness.searching.probes import Prober

    ends = {
        flag: end
        for flag, end in {"--from": first, "--to": last, "--around": around}.items()
        if end
    }
    if list(ends) not in (["--from", "--to"], ["--around"]):
        raise UsageError("Give --from and --to, or else --around.")
    with open_session(target, axes, how, [json], quiet=True) as session:
        slots = [slot for flag, end in ends.items() for slot in session.slots([end], flag)]
        if len(slots) != len(ends) or not all(
            isinstance(slot.recipe.release, Exact) for slot in slots
        ):
            raise UsageError(
                "Each end of a search is one published release, on one platform and device."
            )
        # Each release takes its own CUDA, and its usual Python unless one was named.
        python = next(iter(session.axes(None).python), None)
        template = dataclasses.replace(
            slots[0].recipe, python=python, cuda=slots[0].recipe.cuda and "tested"
        )
        bisector = Bisector(Prober(session.runner, session.scenarios, slots[0].device), template)
        versions = [slot.recipe.version for slot in slots]
        with session.progress.shown():
            answer = bisector.around(*versions) if around else bisector.between(*versions)
    writing.emit_json(json, answer)
    print_bisection(writing.console_beside(json), answer)
    raise typer.Exit(answer.exit_code)

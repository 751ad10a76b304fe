"""`bisect`, `blame`, `diff`, `sweep` and `history`."""

from typing import Annotated

from harness import api
from harness.cli import flags, output
from harness.cli.flags import AnswerFlags, Takes, argument, option, switch
from harness.engine.config.options import Request, Scope

_COMPARED = (*flags.RUNNING, "compare_output", Scope.COMPARING)
_SIDE = "A run (an id, last, last~N), a result or baseline file, or a release or build to run."

From = Annotated[str | None, option("--from", "V", "The first release.")]
To = Annotated[str | None, option("--to", "V", "The second release.")]


def bisect_command(
    first: From = None,
    last: To = None,
    around: Annotated[
        str | None,
        option("--around", "V", "A release that shows it: find where it starts and ends."),
    ] = None,
    *,
    request: Annotated[Request, Takes(*_COMPARED, targets=flags.OneTarget)],
    files: AnswerFlags,
) -> None:
    """With --from alone it searches forwards, and with --to alone backwards. With neither it goes
    back from the release that the requirements pin, or from the newest.
    """
    with output.progress(quiet=True).shown() as progress:
        answer = api.bisect(request, first, last, progress, around=around)
    output.send(answer, files)


def blame_command(
    first: From = None,
    last: To = None,
    *,
    request: Annotated[Request, Takes("tf", *_COMPARED, targets=flags.OneTarget)],
    files: AnswerFlags,
) -> None:
    """They are --from and --to, or one --tf with two values of --deps or --python. The first value
    goes with the first environment.
    """
    with output.progress(quiet=True).shown() as progress:
        answer = api.blame(request, first, last, progress)
    output.send(answer, files)


def diff_command(
    before: Annotated[str, argument("A", _SIDE)],
    after: Annotated[str, argument("B", _SIDE)],
    request: Annotated[Request, Takes(*_COMPARED, targets=flags.Targets)],
    files: AnswerFlags,
) -> None:
    """It exits with 1 on a regression."""
    with output.progress().shown() as progress:
        answer = api.diff(before, after, request, progress)
    output.send(answer, files)


def sweep_command(
    before: Annotated[str, argument("A", "A release or build, as --tf takes it.")],
    after: Annotated[str | None, argument("[B]", "Another.")] = None,
    only: Annotated[
        flags.Values,
        option("--only", "PATTERN", "Only names with this in them, as keras.losses or nn.*pool."),
    ] = None,
    xla: Annotated[bool, switch("--xla", "Also compile each callable with XLA.")] = False,
    *,
    request: Annotated[
        Request,
        Takes(
            *flags.AXES,
            *("env", "memory", "backend", "jobs", "scheduler"),
            shard=("K/N", "Take the Kth of N shares of the callables."),
            fresh=("", "Run again what an earlier sweep has run."),
        ),
    ],
    files: AnswerFlags,
) -> None:
    """Without B, give one axis two values, as in --device cpu,gpu. It exits with 1 on a change."""
    with output.progress().shown() as progress:
        answer = api.sweep(before, after, request, progress, only=only or (), xla=xla)
    output.send(answer, files)


def history_command(
    target: Annotated[str, argument("SCENARIO[/CASE] | SCRIPT.py")],
    only: flags.OnlyColumns,
    files: AnswerFlags,
) -> None:
    output.send(api.history(target, {**only.axes, "tensorflow": only.tf}), files)

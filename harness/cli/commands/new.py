"""`tf-harness new`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option
from harness.engine.config.options import BackendChoice
from harness.errors import Exit
from harness.logs import printable

if TYPE_CHECKING:
    from harness.engine.results.records import Result


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new folder's name.")],
    script: Annotated[
        Path | None, option("--from", "SCRIPT", "Copy in this script or notebook to run.")
    ] = None,
    title: Annotated[str | None, option("--title", "TEXT", "The failure, in one line.")] = None,
    report: Annotated[str | None, option("--report", "URL", "The report's address.")] = None,
    tf: Annotated[
        flags.Values, option("--tf", "SPEC[,SPEC...]", "Measure expectations on these releases.")
    ] = None,
    profile: Annotated[
        str | None, option("--profile", "NAME", "Or on a profile, such as all-releases.")
    ] = None,
    scenarios: Annotated[
        Path, option("--scenarios", "DIR", "The catalogue to add it to; default: ./scenarios.")
    ] = Path("scenarios"),
    match: Annotated[
        str | None, option("--match", "REGEX", "Its symptom; default: how the script fails.")
    ] = None,
    timeout: Annotated[
        float | None, option("--timeout", "SECONDS", "When the script counts as hanging.")
    ] = None,
    backend: Annotated[
        BackendChoice,
        option("--backend", "auto|docker|local", "Where to measure.", case_sensitive=False),
    ] = BackendChoice.AUTO,
) -> None:
    """Start a scenario, and measure its expectations."""
    from harness.cli import writing
    from harness.engine.config.options import Request
    from harness.tools.authoring.new import Draft, measure, needs_of, start_scenario

    draft = Draft(scenarios, name, title, report, timeout, needs_of(script))
    where = Request(tf=tf or (), profile=profile, backend=backend, timeout=timeout)
    start_scenario(draft, script, match, where)
    print(printable(f"Wrote {draft.file}."), flush=True)
    code = Exit.OK
    if tf or profile:
        with writing.progress().shown() as progress:
            results = measure(draft, where, progress)
        code = _print_measured(results)
    print("Check its symptoms, and add its cause and a workaround. Then measure every release:")
    for step in draft.next_commands():
        print(printable(f"  {step}"))
    raise typer.Exit(code)


def _print_measured(results: Sequence["Result"]) -> Exit:
    from harness.engine.results import words
    from harness.tools.authoring.accept import why_not_accepted

    untaken = 0
    for result in results:
        reason = why_not_accepted(result) if result.outcome.is_verdict else result.reason
        untaken += bool(reason)
        told = f"not measured: {reason}" if reason else words.got(result)
        print(printable(f"{words.place(result)}: {told}"))
    if untaken < len(results) and not any(result.symptom for result in results):
        print("No release showed a symptom. Declare it under `symptoms` if it is a warning.")
    return Exit.NO_ANSWER if untaken else Exit.OK

"""`tf-harness new`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, RunFlags, option
from harness.config.options import BackendChoice
from harness.errors import Exit, UsageError
from harness.logs import printable

if TYPE_CHECKING:
    from harness.authoring.new import Draft
    from harness.config.matrix import Entry
    from harness.config.options import Options


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new folder's name.")],
    script: Annotated[
        Path | None, option("--from", "SCRIPT", "Copy this script in as the reproduction.")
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
    from harness.authoring import new as drafts
    from harness.cli import reading
    from harness.config.document import parse_name
    from harness.config.matrix import select_entries
    from harness.config.scenario import Symptom, parse_pattern

    folder = scenarios / reading.parsed("NAME", parse_name, name)
    match = None if match is None else reading.parsed("--match", parse_pattern, match)
    options = reading.read_options(RunFlags(backend=backend, timeout=timeout))
    if (tf or profile) and not script:
        raise UsageError("There is nothing to measure yet. Name a script with --from.")
    axes = reading.read_axes(AxisFlags(), tf)
    entries = select_entries(None, profile, axes) if tf or profile else []
    text = drafts.script_text(script)
    draft = drafts.Draft(folder, title, report, options.timeout)
    draft.check_is_new()
    reading.writable(draft.file)

    draft.write_script(text)
    draft.write([Symptom(exception=match), Symptom(log=match)] if match else [])
    print(printable(f"Wrote {draft.file}."), flush=True)
    code = _measure(draft, entries, options) if entries else Exit.OK
    print("Check its symptoms, and add its cause and a workaround. Then measure every release:")
    for step in draft.next_commands():
        print(printable(f"  {step}"))
    raise typer.Exit(code)


def _measure(draft: "Draft", entries: list["Entry"], options: "Options") -> Exit:
    from harness.authoring.accept import why_not_accepted
    from harness.authoring.new import measure
    from harness.reports import terminal
    from harness.reports.progress import Progress
    from harness.results import words
    from harness.running.runner import open_runner

    progress = Progress(terminal.console(errors=True))
    with open_runner(options, progress) as runner, progress.shown():
        results = measure(draft, entries, runner)
    untaken = 0
    for result in results:
        reason = why_not_accepted(result) if result.outcome.is_verdict else result.reason
        untaken += bool(reason)
        told = f"not measured: {reason}" if reason else words.got(result)
        print(printable(f"{words.place(result)}: {told}"))
    if untaken < len(results) and not any(result.symptom for result in results):
        print("No release showed a symptom. Declare it under `symptoms` if it is a warning.")
    return Exit.NO_ANSWER if untaken else Exit.OK

"""`tf-harness triage`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.cli.flags import AxisFlags, option, switch
from harness.engine.config.options import BackendChoice
from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.engine.config.options import Request
    from harness.tools.triage.reproducer import Question


@flags.with_groups
def command(
    source: Annotated[
        str,
        typer.Argument(metavar="FILE | FOLDER | URL | -", help="An issue's text, or a notebook."),
    ],
    code: Annotated[
        str | None, option("--code", "FILE|URL", "Run this in place of the report's code.")
    ] = None,
    tf: Annotated[str | None, option("--tf", "V", "The release that the report is about.")] = None,
    symptom: Annotated[
        str | None, option("--symptom", "TEXT", "What goes wrong, as a log would show it.")
    ] = None,
    match: Annotated[str | None, option("--match", "REGEX", "Or as a pattern.")] = None,
    requirement: flags.RequirementFiles = None,
    nightly: Annotated[bool, switch("--nightly", "Also run the newest nightly.")] = False,
    search: Annotated[
        bool | None,
        typer.Option(help="Find where it began and ended; by default, not for a folder."),
    ] = None,
    blame: Annotated[bool, switch("--blame", "Also name the package that did it.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Show what is understood; run nothing.")] = False,
    backend: Annotated[
        BackendChoice,
        option("--backend", "docker|local", "Default: docker.", case_sensitive=False),
    ] = BackendChoice.AUTO,
    jobs: flags.Jobs = None,
    timeout: flags.Timeout = None,
    memory: flags.Memory = None,
    json: flags.JsonFile = None,
    html: flags.HtmlFile = None,
    markdown: Annotated[
        Path | None, option("--markdown", "FILE", "Write a comment that is ready to paste.")
    ] = None,
    *,
    axes: AxisFlags,
) -> None:
    """Take a bug report as it was filed, and say whether it is real and whether it is fixed.

    Its code runs in a container with no network. Nothing is posted.
    """
    from harness import api
    from harness.cli import writing
    from harness.render import triage as shown
    from harness.tools.triage.reproducer import Question

    is_folder = Path(source).is_dir()
    if is_folder and (code or symptom or match or tf):
        raise UsageError("--code, --symptom, --match and --tf correct one report, not a folder.")
    request = api.Request(
        tf=tf or (),
        axes=axes.written,
        match=match,
        requirement=requirement or (),
        backend=backend,
        jobs=jobs,
        timeout=timeout,
        memory=memory,
    )
    question = Question(code, symptom, nightly, not is_folder if search is None else search, blame)
    if dry_run:
        _print_understood(source, request, question)
        return
    how = {"nightly": nightly, "search": question.search, "blame": blame}
    again = _repeating(source, request, question, axes)
    out = writing.console_beside(json, html, markdown)
    with writing.progress(quiet=True).shown() as progress:
        answer = (
            api.triage_folder(source, request, progress, **how)
            if is_folder
            else api.triage(source, request, progress, code=code, symptom=symptom, **how)
        )
    writing.emit_json(json, answer)
    if html:
        from harness.render.page.searches import triage_page

        writing.emit(html, triage_page(answer, again))
    if markdown:
        writing.emit(markdown, shown.answer_markdown(answer, again))
    shown.print_answer(out, answer)
    raise typer.Exit(answer.exit_code)


def _print_understood(source: str, request: "Request", question: "Question") -> None:
    from harness.render.console import console
    from harness.render.triage import print_understood
    from harness.tools.triage.answer import Triage
    from harness.tools.triage.bug_report import reports_in
    from harness.tools.triage.route import read_all

    out = console()
    names = list(map(str, reports_in(Path(source)))) if Path(source).is_dir() else [source]
    for name, case in zip(names, read_all(names, request, question), strict=True):
        out.print(name, style="bold")
        if isinstance(case, Triage):
            out.print(f"{case.verdict}: {case.reason}")
        else:
            print_understood(out, case.understood, whole=True)


def _repeating(source: str, request: "Request", question: "Question", axes: AxisFlags) -> str:
    """For other people, so with none of this machine's folders, and never outside a container."""
    from harness.engine.config.options import listed
    from harness.tools.triage import github

    def public(place: str) -> str:
        if github.is_url(place):
            return github.public(place)
        return "report.md" if place == "-" else Path(place).name or "."

    values = [
        ("--code", question.code and public(question.code)),
        ("--tf", next(iter(listed(request.tf)), None)),
        ("--symptom", question.symptom),
        ("--match", request.match),
        ("--timeout", request.timeout and f"{request.timeout:g}"),
        *(("--requirement", public(file)) for file in listed(request.requirement)),
        *axes.typed,
    ]
    words = [f"{flag}={value}" for flag, value in values if value]
    words += ["--nightly"] if question.nightly else []
    words += ["--blame"] if question.blame else []
    return shlex.join(["tf-harness", "triage", public(source), *words])

"""`explain`, `api` and `triage`."""

import contextlib
import dataclasses
import os
import shlex
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer
from packaging.version import Version

from harness.cli import flags, output
from harness.cli.flags import AnswerFlags, Takes, argument, option, switch
from harness.engine.config.options import Options, Request
from harness.errors import UsageError, parsed
from harness.logs import one_line

if TYPE_CHECKING:
    from harness.tools.explain.needs.packages import Holdings
    from harness.tools.triage.reproducer import Question

OwnRelease = Annotated[
    str | None, option("--tf", "V", "Your release, for an answer that is about it.")
]


def explain_command(
    log: Annotated[
        str, typer.Argument(metavar="[LOG | -]", help="By default, standard input.")
    ] = "-",
    tf: OwnRelease = None,
    requirement: Annotated[
        list[Path] | None,
        typer.Option(
            "-r",
            "--requirement",
            metavar="FILE",
            help="Your packages, to hold against the release.",
        ),
    ] = None,
    python: Annotated[
        str | None, option("--python", "PATH", "The same for those of a Python or an environment.")
    ] = None,
    *,
    request: Annotated[Request, Takes("scenarios")],
    files: AnswerFlags,
) -> None:
    from harness.tools.explain.answer import answer_for, release_in
    from harness.tools.explain.log_text import decoded
    from harness.tools.explain.search import READERS, search, symptoms_in

    scenarios = Options.of(request).scenarios
    release = _own_release(tf)
    have = _holdings(requirement, python)
    symptoms = symptoms_in(scenarios)
    if have and log == "-" and sys.stdin.isatty():
        log = os.devnull
    with _opened(log) as stream:
        scan = search(decoded(stream, "The input" if log == "-" else log), symptoms, READERS)
    release = release or (have and have.release) or release_in(scan)
    answer = answer_for(scan, release)
    if have:
        from harness.engine.config.catalogue import load_catalogue
        from harness.tools.explain.needs.packages import hold

        held = hold(have, release, list(load_catalogue(scenarios).values()))
        is_told = held.fatal or scan.is_empty
        more = {"findings": [*answer.findings, held]} if is_told else {"checked": held.text}
        answer = answer.model_copy(update=more)
    output.send(answer, files)


def _holdings(files: list[Path] | None, python: str | None) -> "Holdings | None":
    if not (files or python):
        return None
    if files and python:
        raise UsageError("Give -r or --python, and not both.")
    from harness.engine.config.other_builds import parse_python
    from harness.tools.explain.needs.packages import installed_in, listed_in

    if python:
        return installed_in(parsed("--python", parse_python, python))
    return listed_in(files or ())


def _opened(log: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if log == "-":
        if sys.stdin.isatty():
            end = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
            print(f"Paste the log, then press {end} on a line of its own.", file=sys.stderr)
        return contextlib.nullcontext(sys.stdin.buffer)
    try:
        return Path(log).expanduser().open("rb")
    except OSError as error:
        raise UsageError(
            f"{one_line(log, 200)}: cannot be read: {error.strerror}. "
            "Name a file, or pipe the text to `tf-harness explain`."
        ) from error


def api_command(
    name: Annotated[str, argument("NAME", "As tf.Session, keras.engine, or 'Model.fit(workers)'.")],
    tf: OwnRelease = None,
    *,
    files: AnswerFlags,
) -> None:
    from harness.tools.explain.answer import answer_about
    from harness.tools.explain.names.lookup import ask

    release = _own_release(tf)
    output.send(answer_about(release, findings=ask(name, release), is_of_a_name=True), files)


def _own_release(text: str | None) -> Version | None:
    from harness.engine.config.releases import typed_release

    if text is None:
        return None
    release = None if any(mark in text for mark in ("..", ",", "<", ">")) else typed_release(text)
    if release is None:
        problem = f"'{one_line(text, 80)}' is not one release. Write it as 2.16.1 or 2.16."
        raise UsageError(f"--tf: {problem}")
    return release


def triage_command(
    source: Annotated[str, argument("FILE | FOLDER | URL | -", "An issue's text, or a notebook.")],
    code: Annotated[
        str | None, option("--code", "FILE|URL", "Run this in place of the report's code.")
    ] = None,
    symptom: Annotated[
        str | None, option("--symptom", "TEXT", "What goes wrong, as a log would show it.")
    ] = None,
    *,
    request: Annotated[
        Request,
        Takes(
            *flags.AXES,
            *("requirement", "jobs", "timeout", "memory"),
            match=("REGEX", "What goes wrong, as a pattern."),
            tf=("V", "The release that the report is about."),
            backend=("docker|local", "Default: docker."),
        ),
    ],
    nightly: Annotated[bool, switch("--nightly", "Also run the newest nightly.")] = False,
    search: Annotated[
        bool | None,
        typer.Option(help="Find where it began and ended; by default, not for a folder."),
    ] = None,
    blame: Annotated[bool, switch("--blame", "Also name the package that did it.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Show what is understood; run nothing.")] = False,
    files: AnswerFlags,
) -> None:
    """Its code runs in a container with no network. Its Markdown is a comment that is ready to
    paste, and nothing is posted.
    """
    from harness import api
    from harness.tools.triage.reproducer import Question

    is_folder = Path(source).is_dir()
    if is_folder and (code or symptom or request.match or request.tf):
        raise UsageError("--code, --symptom, --match and --tf correct one report, not a folder.")
    question = Question(code, symptom, nightly, not is_folder if search is None else search, blame)
    if dry_run:
        _print_understood(source, request, question)
        return
    how = {"nightly": nightly, "search": question.search, "blame": blame}
    again = _repeating(source, request, question)
    with output.progress(quiet=True).shown() as progress:
        answer = (
            api.triage_folder(source, request, progress, **how)
            if is_folder
            else api.triage(source, request, progress, code=code, symptom=symptom, **how)
        )
    output.send(answer.model_copy(update={"command": again}), files)


def _print_understood(source: str, request: Request, question: "Question") -> None:
    from harness.tools.triage.answer import Triage
    from harness.tools.triage.bug_report import reports_in
    from harness.tools.triage.document import dry_run_document
    from harness.tools.triage.route import read_all

    names = list(map(str, reports_in(Path(source)))) if Path(source).is_dir() else [source]
    for name, case in zip(names, read_all(names, request, question), strict=True):
        output.show(dry_run_document(name, case if isinstance(case, Triage) else case.understood))


def _repeating(source: str, request: Request, question: "Question") -> str:
    """For other people, so with none of this machine's folders, and never outside a container."""
    from harness.engine.config.matrix import read_axes
    from harness.tools.triage import github

    def public(place: str) -> str:
        if github.is_url(place):
            return github.public(place)
        return "report.md" if place == "-" else Path(place).name or "."

    options = Options.of(request)
    values = {
        "--code": question.code and public(question.code),
        "--tf": next(iter(options.tf), None),
        "--symptom": question.symptom,
        "--match": options.match,
    }
    words = [f"{flag}={value}" for flag, value in values.items() if value]
    files = tuple(Path(file.name) for file in options.requirement)
    words += dataclasses.replace(options, requirement=files).flags()
    words += read_axes(request.axes).flags()
    words += ["--nightly"] if question.nightly else []
    words += ["--blame"] if question.blame else []
    return shlex.join(["tf-harness", "triage", public(source), *words])

"""`tf-harness explain`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option
from harness.errors import UsageError, parsed
from harness.logs import one_line

if TYPE_CHECKING:
    from harness.tools.explain.needs.packages import Holdings


def command(
    log: Annotated[
        str, typer.Argument(metavar="[LOG | -]", help="By default, standard input.")
    ] = "-",
    tf: flags.OwnRelease = None,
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
    scenarios: flags.Catalogue = None,
    json: flags.JsonFile = None,
    markdown: flags.MarkdownFile = None,
) -> None:
    """Say what an error in a log or a traceback means, and what to do about it."""
    from harness.cli.answering import own_release, send_answer
    from harness.tools.explain.answer import answer_for, release_in
    from harness.tools.explain.log_text import decoded
    from harness.tools.explain.search import READERS, search, symptoms_in

    release = own_release(tf)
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
    send_answer(answer, json, markdown)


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

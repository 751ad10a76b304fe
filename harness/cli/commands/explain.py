"""`tf-harness explain`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from harness.cli import flags
from harness.cli.flags import option
from harness.errors import Exit, UsageError, parsed
from harness.logs import one_line

if TYPE_CHECKING:
    from packaging.version import Version


def command(
    log: Annotated[
        str, typer.Argument(metavar="[LOG | -]", help="By default, standard input.")
    ] = "-",
    tf: Annotated[
        str | None, option("--tf", "V", "Your release; default: the one that the log names.")
    ] = None,
    scenarios: flags.Catalogue = None,
    json: flags.JsonFile = None,
) -> None:
    """Name the known failures in a log or a traceback, with their causes and workarounds."""
    from harness.cli import writing
    from harness.config.catalogue import load_catalogue
    from harness.explaining.answer import answer_for
    from harness.explaining.pasted import decoded
    from harness.explaining.search import search, symptoms_of
    from harness.reports.explanation import print_answer

    release = None if tf is None else parsed("--tf", _parse_release, tf)
    symptoms = symptoms_of(load_catalogue(scenarios).values())
    with _opened(log) as stream:
        findings = search(decoded(stream, "The input" if log == "-" else log), symptoms)
    answer = answer_for(findings, release)
    writing.emit_json(json, answer)
    print_answer(writing.console_beside(json), answer)
    raise typer.Exit(Exit.OK if answer.matches else Exit.NO_ANSWER)


def _parse_release(text: str) -> "Version":
    from harness.config.releases import parse_version

    try:
        return parse_version(text.strip())
    except ValueError:
        raise ValueError(f"'{text}' is not one release. Write it as 2.16.1 or 2.16.") from None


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

"""Send text or JSON where a flag says. It loads no report, so that a quick command stays quick."""

import sys
from pathlib import Path

from pydantic import BaseModel
from rich.console import Console

from harness.cli.guards import WRITER
from harness.engine.results.outputs import JSON_MARK, write_output
from harness.render.console import console

_STANDARD_OUTPUT = {Path("-"), Path("/dev/stdout"), Path("/dev/fd/1")}


def console_beside(*files: Path | None) -> Console:
    """Words for people go to standard error when a file for programs takes standard output."""
    return console(errors=not _STANDARD_OUTPUT.isdisjoint(files))


def emit(path: Path, text: str) -> None:
    if path in _STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
        sys.stdout.buffer.flush()
    else:
        write_output(path, text)


def emit_json(path: Path | None, answer: BaseModel | str) -> None:
    """A text is that of an object, with an indent of 1. Our mark becomes its first key."""
    if path:
        text = answer if isinstance(answer, str) else answer.model_dump_json(indent=1)
        emit(path, f'{{\n "{JSON_MARK}": "{WRITER.get()}",{text[1:].rstrip()}\n')

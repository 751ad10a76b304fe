"""Send an answer, or a run's reports, where the flags say.

A renderer is imported when it is asked for, so that a quick command stays quick.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from harness.cli.flags import WRITER, AnswerFlags, ReportFlags
from harness.engine.results.outputs import JSON_MARK, write_output

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console

    from harness.engine.results.records import Report
    from harness.render.document import Answer, Block, Document
    from harness.render.progress import Progress

_STANDARD_OUTPUT = {Path("-"), Path("/dev/stdout"), Path("/dev/fd/1")}


def send(answer: "Answer", files: AnswerFlags) -> NoReturn:
    """Files come first, and one that cannot be written keeps nothing from the terminal."""
    document = answer.document()
    try:
        emit_json(files.json, answer)
        emit_markdown(files.markdown, document)
        if files.html:
            from harness.render.page import page

            emit(files.html, page(document))
    finally:
        show(document, *files.paths)
    raise typer.Exit(answer.exit_code)


def send_report(report: "Report", files: ReportFlags, explained: Sequence["Block"] = ()) -> None:
    from harness.tools.report.document import run_document

    try:
        write_reports(report, files)
    finally:
        show(run_document(report, explained), *files.paths)


def write_reports(report: "Report", files: ReportFlags) -> None:
    from harness.tools.report.document import as_shown, run_document

    emit_json(files.json, report)
    if files.junit:
        from harness.tools.report.junit import junit_xml

        emit(files.junit, junit_xml(as_shown(report), no_skips=files.no_skips))
    if files.html:
        from harness.tools.report.page import html_page

        emit(files.html, html_page(as_shown(report)))
    if files.markdown:
        emit_markdown(files.markdown, run_document(report))
    if files.write_baseline:
        from harness.engine.results.baseline import baseline_text

        emit(files.write_baseline, baseline_text(report))


def show(document: "Document", *files: Path | None) -> None:
    from harness.render.terminal import print_document

    print_document(console_beside(*files), document)


def progress(*, quiet: bool = False, out: "Console | None" = None) -> "Progress":
    from harness.render.progress import Progress
    from harness.render.terminal import console

    return Progress(console(errors=True), quiet=quiet, out=out)


def console_beside(*files: Path | None) -> "Console":
    """Words for people go to standard error when a file for programs takes standard output."""
    from harness.render.terminal import console

    return console(errors=not _STANDARD_OUTPUT.isdisjoint(files))


def emit(path: Path, text: str) -> None:
    if path in _STANDARD_OUTPUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
        sys.stdout.buffer.flush()
    else:
        write_output(path, text)


def emit_json(path: Path | None, answer: "BaseModel | str") -> None:
    """A text is that of an object, with an indent of 1. Our mark becomes its first key."""
    if path:
        text = answer if isinstance(answer, str) else answer.model_dump_json(indent=1)
        emit(path, f'{{\n "{JSON_MARK}": "{WRITER.get()}",{text[1:].rstrip()}\n')


def emit_markdown(path: Path | None, document: "Document") -> None:
    if path:
        from harness.render.markdown import markdown

        emit(path, markdown(document))

"""Read a Jupyter or Colab notebook."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.files import MEGABYTE, read_text
from harness.logs import one_line, without_escapes

LIMIT = 32 * MEGABYTE  # Saved pictures make up most of a large one.
MOST_TEXT = MEGABYTE
_SKIPPED = "skip-execution"
AS_SCRIPT = "tf-harness-script"
"""The tag of code that was not written for a kernel."""
_OF_COLAB = "tf-harness-colab"
_TAGS = (_SKIPPED, "raises-exception", AS_SCRIPT)


@dataclass(frozen=True)
class NotebookCell:
    number: int
    """Its place from the top, counting cells of text too."""
    source: str
    is_code: bool = True
    printed: str = ""
    error: str = ""
    """The saved exception, as the last lines of a traceback give it."""
    tags: tuple[str, ...] = ()
    """Those that change how it runs."""


@dataclass(frozen=True)
class Notebook:
    name: str
    cells: tuple[NotebookCell, ...]
    python: str | None = None
    """The version with which it was saved."""

    @property
    def code(self) -> list[NotebookCell]:
        cells = (cell for cell in self.cells if cell.is_code and _SKIPPED not in cell.tags)
        return [cell for cell in cells if cell.source.strip()]

    @property
    def source(self) -> str:
        return "\n".join(cell.source for cell in self.code)


def is_notebook(name: str | Path) -> bool:
    return str(name).lower().endswith(".ipynb")


def read_notebook(file: Path) -> Notebook:
    return parse_notebook(read_text(file, LIMIT), file.name)


def parse_notebook(text: str, name: str) -> Notebook:
    import nbformat.reader  # Slow to load.

    if re.match(r"(?i)\s*<(!doctype|html)", text):
        raise UsageError(f"{name} is a web page, not a notebook. Download the raw file.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Not `nbformat.reads`, which validates: Colab's own notebooks break the schema.
            node = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        tags = [_OF_COLAB] if "colab" in node.metadata else []
        cells = tuple(_cell(number, cell, tags) for number, cell in enumerate(node.cells, start=1))
        python = node.metadata.get("language_info", {}).get("version")
        language = node.metadata.get("kernelspec", {}).get("language") or "python"
    except Exception as error:  # nbformat raises whatever a wrong shape leads to.
        why = one_line(str(error.__cause__ or error), 120).rstrip(".")
        raise UsageError(f"{name} is a damaged notebook: {why}. Download it again.") from error
    if not str(language).lower().startswith("python"):
        raise UsageError(f"{name} is a notebook for {one_line(str(language), 40)}, not Python.")
    if sum(len(cell.source) for cell in cells if cell.is_code) > MOST_TEXT:
        raise UsageError(f"{name} has more code than the limit of {MOST_TEXT // MEGABYTE} MB.")
    return Notebook(name, cells, str(python) if python else None)


def notebook_text(sources: list[str], *tags: str) -> str:
    """Written the same each time, so that its results can be reused."""
    metadata = {"tags": tags} if tags else {}
    blank: dict[str, Any] = {"metadata": metadata, "execution_count": None, "outputs": []}
    cells = [{"cell_type": "code", "source": source, **blank} for source in sources]
    whole = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    return json.dumps(whole, indent=1) + "\n"


def _cell(number: int, cell: Any, tags: list[str]) -> NotebookCell:
    outputs = cell.get("outputs", ())
    printed = (each.get("text") or each.get("data", {}).get("text/plain") for each in outputs)
    return NotebookCell(
        number,
        cell.source.replace("\r\n", "\n"),
        cell.cell_type == "code",
        without_escapes("\n".join(filter(None, printed))),
        "\n".join(_error(each) for each in outputs if each.output_type == "error"),
        (*tags, *(tag for tag in _TAGS if tag in (cell.get("metadata", {}).get("tags") or ()))),
    )


def _error(output: Any) -> str:
    """Colab saves "ignored" for the message, which is then only in the traceback."""
    last = without_escapes("".join(output.get("traceback", ())[-1:]))
    return last if last.startswith(output.ename) else f"{output.ename}: {output.evalue}"

"""Get a report's text from a file, a folder, standard input or GitHub."""

import dataclasses
import re
import sys
from pathlib import Path

from harness.engine.config.notebook import LIMIT, Notebook, is_notebook, parse_notebook
from harness.engine.results.outputs import is_report
from harness.errors import UsageError
from harness.files import MEGABYTE, read_text, text_of
from harness.tools.triage import github
from harness.tools.triage.github import Fetched

MOST_REPORTS = 1000
MOST_CHARACTERS = 250_000  # GitHub takes 65,536 in an issue.
_SUFFIXES = (".md", ".markdown", ".txt", ".ipynb", ".py")


def reports_in(folder: Path) -> list[Path]:
    """Without an answer of ours that was written there."""
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _SUFFIXES and file.is_file() and not file.name.startswith(".")
        if not is_report(file)
    ]
    if not files:
        raise UsageError(f"{folder} holds no report: no file ends in {', '.join(_SUFFIXES)}.")
    if len(files) > MOST_REPORTS:
        raise UsageError(f"{folder} holds more than the limit of {MOST_REPORTS} reports.")
    return files


def load(source: str) -> tuple[Fetched, Notebook | None]:
    """With the notebook, if that is what it is."""
    found = _fetched(source)
    if is_notebook(found.name) or re.match(r'\s*\{\s*"(cells|nbformat\w*|metadata)"', found.text):
        return found, parse_notebook(found.text, found.name)
    if len(found.text) > MOST_CHARACTERS:
        raise UsageError(f"{found.name}: longer than the limit of {MOST_CHARACTERS:,} characters.")
    if re.match(r"(?i)\s*<(!doctype|html)", found.text):
        raise UsageError(f"{found.name} is a web page. Give its address, or the report's own text.")
    return dataclasses.replace(found, text=found.text.replace("\r\n", "\n")), None


def _fetched(source: str) -> Fetched:
    if github.is_url(source):
        return github.fetch(source)
    if source != "-":
        return Fetched(Path(source).name, read_text(Path(source).expanduser(), LIMIT))
    if len(data := sys.stdin.buffer.read(LIMIT + 1)) > LIMIT:
        raise UsageError(f"The input is larger than the limit of {LIMIT // MEGABYTE} MB.")
    return Fetched("report", text_of(data, "The input"))

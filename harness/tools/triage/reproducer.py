"""Write a report's code as a file that `run` takes, alone in a folder of the cache."""

import hashlib
import re
from pathlib import Path

from harness import places
from harness.engine.config.declarations.notebooks import PACKAGE_OF_MODULE, imported_by
from harness.engine.config.notebook import AS_SCRIPT, notebook_text
from harness.engine.config.shell_lines import installs_by_cell, with_escapes
from harness.engine.environments.resolver import WHEELS_ONLY
from harness.files import write_text
from harness.tools.triage.code import needs_ipython
from harness.tools.triage.reading import BugReport


def write_reproducer(report: BugReport, name: str, *, displays: bool) -> Path:
    """A script if it can be. A notebook says what it needs, and `displays` a cell's last value."""
    code, installs = report.code, list(report.installs)
    if re.search(r"\btf\.summary\.|callbacks\.TensorBoard", code):  # It left TensorFlow in 2.21.
        installs.append("%pip install tensorboard")
    has_installs = installs or any(installs_by_cell(_cells(report)))
    has_packages = has_installs or imported_by(code) & PACKAGE_OF_MODULE.keys()
    if report.notebook or has_packages or displays or needs_ipython(code):
        # After the others, so that each keeps its number.
        setup = "\n".join([f"%pip install {WHEELS_ONLY}", *installs])
        tags = [] if report.notebook else [AS_SCRIPT]
        text, suffix = notebook_text([*_cells(report), setup], *tags), ".ipynb"
    else:
        text, suffix = code + "\n", ".py"
    digest = hashlib.sha256(f"{name}\n{text}".encode("utf-8", "backslashreplace")).hexdigest()
    file = places.cache() / "reports" / digest[:12] / f"{name}{suffix}"
    write_text(file, text)
    return file


def name_for(report: BugReport, taken: set[str]) -> str:
    """With a dash, so that it hides no module as `keras.py` would."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", Path(report.name).stem).strip("-")[:60]
    name = f"report-{stem}".removesuffix("-report")
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _cells(report: BugReport) -> list[str]:
    if report.notebook is None:
        return [with_escapes(cell) for cell in report.cells]
    return [cell.source if cell.is_code else "" for cell in report.notebook.cells]

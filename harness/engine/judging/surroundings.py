"""Tell when code failed for want of the place where it was written, such as Colab."""

import re
import sys
from collections.abc import Set

from harness.engine.config.declarations.notebooks import imported_by
from harness.engine.config.notebook import Notebook
from harness.engine.judging.observation import Ending
from harness.engine.results.records import Attempt
from harness.outcomes import Cause, Outcome

OF_THE_RELEASE = ("tensorflow", "tensorflow_core", "tensorflow_estimator", "keras", "numpy")
"""Modules that come with TensorFlow, so that the lack of one is the release's own doing."""

_LAST_CHARACTERS = 4000
_COLAB = re.compile(r"No module named 'google(\.colab[\w.]*)?'|cannot import name 'colab'")
_COLABS_FILES = re.compile(r"(?<![\w.])/(content|kaggle)/|\bdrive/My ?Drive")
_NO_NETWORK = re.compile(
    r"URL fetch failure|urlopen error|Temporary failure in name resolution|Network is unreachable"
    r"|Name or service not known|Could(n't| not) resolve host|Max retries exceeded with url"
    r"|couldn't connect to 'https?:"
)
_RUNS_PIP = re.compile(r"CalledProcessError: .*\bpip3?\W+install\b|No module named '?pip\b")
_NO_MODULE = re.compile(r"No module named '(\w+)'")


def why_unverifiable(attempt: Attempt, ending: Ending, notebook: Notebook) -> str | None:
    if attempt.outcome is not Outcome.FAIL or attempt.symptom:
        return None
    why = what_is_lacking(attempt, imported_by(notebook.source))
    if ending.cannot_restart:
        why = "it restarts its kernel, which cannot be followed on Windows"
    if not why and ending.restarted and attempt.exception == "NameError":
        why = "it restarts its kernel, and then needs its earlier cells to be run again"
    if not why and ending.failed_download:
        why = f"it failed after a download with {ending.failed_download} had failed"
    return f"{why} ({ending.cell or notebook.name})" if why else None


def what_is_lacking(failure: Attempt, imported: Set[str]) -> str | None:
    """`imported` are the modules that the code itself asks for."""
    said = failure.message or ""
    if failure.cause in (Cause.EXIT, Cause.TIMEOUT):
        said += failure.log[-_LAST_CHARACTERS:]
    if _COLAB.search(said):
        return "it needs google.colab, which only Colab has"
    if _NO_NETWORK.search(said):
        return "it downloads something, and cannot reach the network"
    if _COLABS_FILES.search(said):
        return "it needs the files of a hosted notebook, such as a mounted drive"
    if "EOFError: EOF when reading a line" in said:
        return "it waits for someone to type"
    if _RUNS_PIP.search(said):
        return "it runs pip from Python; name the packages with --with"
    for module in set(_NO_MODULE.findall(said)) & imported - sys.stdlib_module_names:
        if module not in (*OF_THE_RELEASE, "pkg_resources"):
            return f"it imports {module}, which is not installed; name its package with --with"
    return None

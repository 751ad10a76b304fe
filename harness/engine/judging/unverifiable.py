"""Tell when a run says nothing of the code: it needs a place such as Colab, or ran no test."""

import ast
import fnmatch
import re
import sys
from collections.abc import Iterator, Set
from pathlib import Path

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
_FILES_OF_TESTS = ("test*.py", "*_test.py")
_WAYS_TO_RUN = {"__name__", "main", "globals", "locals", "vars", "exec", "eval", "modules"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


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


def why_no_test_ran(ending: Ending, script: Path | None) -> str | None:
    if ending.unittests == 0:
        return "no test ran: unittest found none, or skipped them all"
    if script and ending.unittests is None and _only_defines_tests(script):
        return (
            f"no test ran: {script.name} defines tests and calls none. "
            f"Run them with: --project {script.parent} -- pytest {script.name}"
        )
    return None


def _only_defines_tests(script: Path) -> bool:
    """Whether nothing that runs could lead to one of them. In doubt, something could."""
    if not any(fnmatch.fnmatch(script.name, pattern) for pattern in _FILES_OF_TESTS):
        return False
    try:
        module = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError, OSError, RecursionError):
        return False
    defined = {node.name for node in ast.walk(module) if isinstance(node, _DEFINITIONS)}
    statements = (each for each in module.body if not isinstance(each, _DEFINITIONS))
    used = {name for statement in statements for name in _names_in(statement)}
    has_tests = any(name.startswith("test") for name in defined)
    return has_tests and used.isdisjoint(defined | _WAYS_TO_RUN)


def _names_in(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name | ast.Attribute):
            yield node.id if isinstance(node, ast.Name) else node.attr

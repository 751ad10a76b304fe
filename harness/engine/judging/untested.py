"""Tell when a command that was meant to run tests ended well because it ran none."""

import ast
import fnmatch
from collections.abc import Iterator
from pathlib import Path

from harness.engine.judging.observation import Ending

_FILES_OF_TESTS = ("test*.py", "*_test.py")
_WAYS_TO_RUN = {"__name__", "main", "globals", "locals", "vars", "exec", "eval", "modules"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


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

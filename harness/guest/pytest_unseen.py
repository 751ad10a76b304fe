"""Find the tests that a project still has, and that pytest did not collect.

They tell a test that was removed from one that a flag, a conftest or an `if` has hidden.
"""

import ast
import contextlib
import fnmatch
import os
from typing import Any, Iterator, Set

from .pytest_ids import Ids


def uncollected(project: str, config: Any, ids: Ids, collected: Set[str]) -> Iterator[str]:
    """`collected` has the ids of the files that were read, and of tests without parameters."""
    in_part = {os.path.abspath(arg.split("::")[0]) for arg in map(str, config.args) if "::" in arg}
    patterns = [os.path.basename(pattern) for pattern in config.getini("python_files")]
    for parent, _, names in os.walk(project):
        for name in {name for pattern in patterns for name in fnmatch.filter(names, pattern)}:
            path = os.path.join(parent, name)
            file = ids(os.path.relpath(path, str(config.rootdir)).replace(os.sep, "/"))
            if file not in collected or path in in_part:
                yield file
            else:
                with contextlib.suppress(SyntaxError, ValueError), open(path, "rb") as source:
                    yield from set(_tests_in(ast.parse(source.read()), file)) - collected


def _tests_in(parent: ast.AST, holder: str) -> Iterator[str]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ClassDef):
            yield from _tests_in(node, f"{holder}::{node.name}")
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield from [f"{holder}::{node.name}"] if node.name.startswith("test") else []
        elif not isinstance(node, ast.expr):
            yield from _tests_in(node, holder)

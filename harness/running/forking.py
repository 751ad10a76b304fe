"""Tell which scripts behave the same in a Python that has already imported TensorFlow."""

import ast
import functools
import sys
from pathlib import Path


@functools.cache
def can_be_forked(script: Path) -> bool:
    """Whether the script does nothing before `import tensorflow` that the import could notice."""
    try:
        statements = ast.parse(script.read_bytes()).body
    except (SyntaxError, ValueError, OSError, RecursionError):
        return False
    for statement in statements:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            modules = [statement.module or ""]
        else:
            return False
        for package in (module.partition(".")[0] for module in modules):
            if package == "tensorflow":
                return not _shadows_a_module(script.parent)
            if package != "numpy" and package not in sys.stdlib_module_names:
                return False
    return False


def _shadows_a_module(folder: Path) -> bool:
    """A fresh Python would import such a file in place of one that a fork has already loaded."""
    loaded = sys.stdlib_module_names | {"tensorflow", "keras", "numpy"}
    return any(path.name.removesuffix(".py") in loaded for path in folder.iterdir())

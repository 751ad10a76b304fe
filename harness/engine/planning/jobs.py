"""A job is what the guest is told of a cell: what to run, on which files, with what around it."""

import ast
import functools
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import guest
from harness.engine.config.options import DEFAULT_TIMEOUT
from harness.engine.config.scenario import Need

IMPORT_TIMEOUT = 600.0
GUEST_FOLDER = Path(guest.__file__).parent


@dataclass(frozen=True)
class Job:
    files: Path
    script: str
    timeout: float = DEFAULT_TIMEOUT
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    patterns: Mapping[str, str] = field(default_factory=dict)
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The pattern of each metric that it prints."""
    needs: tuple[Need, ...] = ()
    is_command: bool = False
    """Its folder is then on the module path, as if the project were installed."""
    script_is_ours: bool = False
    data_link: str | None = None
    """Where in its folder the data appears."""
    inputs: Path | None = None
    collects: bool = False
    """Whether what it writes is wanted."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The files and folders that are links to others among its files."""
    only: tuple[str, ...] = ()
    """The tests of a suite to run, if not all."""
    cells: tuple[tuple[object, ...], ...] = ()
    """A notebook's cells: the number of each, its code, and then its tags."""
    keeps_output: bool = False
    """Whether its standard output is wanted apart from its log."""
    records: bool = False
    """Whether the numbers that it prints and writes are wanted."""
    secrets: tuple[str, ...] = ()
    """Values that must not be kept."""
    patient: bool = False
    """Time in which it is starved of CPU does not count against it."""


HEALTH_CHECK = Job(GUEST_FOLDER, "health.py", timeout=IMPORT_TIMEOUT)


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

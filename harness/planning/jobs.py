"""A job is what the guest is told of a cell: what to run, on which files, with what around it."""

import ast
import functools
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import guest
from harness.config import commands
from harness.config.options import Options
from harness.config.scenario import Need
from harness.planning.cells import Cell

IMPORT_TIMEOUT = 600.0
GUEST_FOLDER = Path(guest.__file__).parent


@dataclass(frozen=True)
class Job:
    files: Path
    script: str
    timeout: float
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    patterns: Mapping[str, str] = field(default_factory=dict)
    needs: tuple[Need, ...] = ()
    is_command: bool = False
    """Its folder is then on the module path, as if the project were installed."""
    script_is_ours: bool = False
    data_link: str | None = None
    """Where in its folder the data appears."""
    inputs: Path | None = None
    collects: bool = False
    """Whether what it writes is wanted."""


HEALTH_CHECK = Job(GUEST_FOLDER, "health.py", timeout=IMPORT_TIMEOUT)


def job_of(cell: Cell, files: Path, options: Options, inputs: Path | None = None) -> Job:
    scenario, case = cell.scenario, cell.case
    script, args, script_is_ours = _program(cell)
    only = {"TF_HARNESS_ONLY_TEST": options.test} if options.test else {}
    return Job(
        files,
        script,
        cell.timeout(options),
        args,
        env={**case.env, **options.variables, **only},
        patterns={name: each.pattern for name, each in scenario.symptoms.items() if each.pattern},
        needs=case.needs,
        is_command=bool(case.command),
        script_is_ours=script_is_ours,
        data_link=_place_of(options.data, scenario.folder) if options.data else None,
        inputs=inputs,
        collects=bool(options.artifacts) or cell.is_maker,
    )


def _program(cell: Cell) -> tuple[str, tuple[str, ...], bool]:
    if not (command := cell.case.command):
        return cell.script, cell.case.args, False
    words = commands.python_arguments(command) or ("-x", *command)
    if commands.is_pytest(command):
        return "run_pytest.py", words[2:], True
    if words[0] in ("-m", "-c", "-x"):
        return "run_command.py", words, True
    return words[0], words[1:], False


def _place_of(data: Path, folder: Path) -> str:
    """Where the project has it, even through a link, or else under its own name."""
    if data.is_relative_to(folder):
        return data.relative_to(folder).as_posix()
    return next((path.name for path in folder.iterdir() if path.resolve() == data), data.name)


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

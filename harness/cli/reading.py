"""Turn flags into the values that a run takes, and refuse the wrong ones by name."""

import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from harness.cli.flags import AxisFlags, RunFlags
from harness.config.catalogue import (
    Scenario,
    is_script,
    load_catalogue,
    project_scenario,
    select_scenarios,
)
from harness.config.commands import name_of
from harness.config.matrix import Axes, find_matrix, load_matrix
from harness.config.options import Options, parse_size, usual_jobs
from harness.config.project import Command, Project
from harness.config.scenario import parse_pattern
from harness.errors import UsageError

T = TypeVar("T")


def parsed(flag: str, parse: Callable[[str], T], text: str) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}") from error


def read_axes(flags: AxisFlags, releases: Sequence[str] | None = None, flag: str = "--tf") -> Axes:
    lists = {
        name: getattr(flags, name)
        for name in ("platform", "cuda", "device", "python", "deps", "image")
    }
    given = {name: ",".join(values).split(",") for name, values in lists.items() if values}
    given |= {"tensorflow": list(releases)} if releases else {}
    given |= {"with": flags.requirements} if flags.requirements else {}
    try:
        return Axes.model_validate(given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        flag = flag if error["loc"][0] == "tensorflow" else f"--{error['loc'][0]}"
        raise UsageError(f"{flag}: {error.get('ctx', {}).get('error', error['msg'])}") from invalid


def read_options(flags: RunFlags, *outputs: Path | None) -> Options:
    if flags.timeout is not None and not 0 < flags.timeout < math.inf:
        raise UsageError("--timeout: give a number of seconds above 0.")
    options = Options(
        backend=flags.backend,
        jobs=flags.jobs or usual_jobs(),
        scheduler=flags.scheduler,
        timeout=flags.timeout,
        env=tuple(flags.env or ()),
        network=flags.network,
        memory=parsed("--memory", parse_size, flags.memory) if flags.memory else None,
        fresh=flags.fresh,
        repeat=flags.repeat,
        reuse=flags.reuse,
        test=flags.test,
        data=flags.data and _folder("--data", flags.data),
        artifacts=flags.artifacts and _folder("--artifacts", flags.artifacts, may_be_new=True),
        inputs=flags.inputs and _folder("--inputs", flags.inputs),
        requirement_files=tuple(file.resolve() for file in flags.requirement or ()),
        outputs=frozenset(writable(path).resolve() for path in outputs if path),
    )
    options.variables  # noqa: B018 - refuses a bad --env before anything runs.
    return options


def read_project(
    targets: Sequence[str] | None, flags: RunFlags, matrix: Path | None
) -> Project | None:
    """From --project, whose targets are a command, or else from the matrix file."""
    if flags.project:
        if not targets:
            raise UsageError("--project needs a command after --, such as: -- python train.py")
        commands = {name_of(targets): Command(run=tuple(targets))}
        return Project(path=_folder("--project", flags.project), commands=commands)
    project = (
        load_matrix(find_matrix(matrix)).project
        if matrix or Path("matrix.yaml").is_file()
        else None
    )
    is_meant = project and all(
        target.partition("/")[0] == project.path.name for target in targets or ()
    )
    return project if is_meant else None


def read_targets(
    targets: Sequence[str] | None, flags: RunFlags, project: Project | None, matrix: Path | None
) -> list[Scenario]:
    match = None if flags.match is None else parsed("--match", parse_pattern, flags.match)
    if project and flags.project:
        return [project_scenario(project, match)]
    if project:
        declared = project_scenario(project, match, find_matrix(matrix).resolve())
        return select_scenarios(targets or [], {declared.name: declared}, None)
    only_scripts = targets and all(map(is_script, targets))
    catalogue = {} if only_scripts else load_catalogue(flags.scenarios, targets or ())
    return select_scenarios(targets or [], catalogue, match)


def _folder(flag: str, path: Path, *, may_be_new: bool = False) -> Path:
    folder = path.expanduser().resolve()
    if may_be_new:
        writable(folder / "new")
    elif not folder.is_dir():
        raise UsageError(f"{flag}: there is no folder at {path}.")
    return folder


def writable(path: Path) -> Path:
    """Find out before the work, not after it, that its result has nowhere to go."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file to write.")
    existing = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
    if (existing != path and not existing.is_dir()) or not os.access(existing, os.W_OK):
        raise UsageError(f"{path} cannot be written.")
    return path

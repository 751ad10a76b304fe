"""What a caller asks for, and the same once it has been read and found sound."""

import functools
import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from harness import places
from harness.engine.config.declarations.notebooks import add_notebook
from harness.engine.config.declarations.project_files import requirements_of
from harness.engine.config.hardware import usual_jobs
from harness.engine.config.matrix import Axes, Command, Project, find_matrix, load_matrix, read_axes
from harness.engine.config.measuring import Measuring, read_measuring
from harness.engine.config.options import BackendChoice, Options, parse_size
from harness.engine.config.requirements import Requirements
from harness.engine.config.scenario import parse_pattern
from harness.engine.planning import selection
from harness.engine.planning.snapshot import included_in
from harness.engine.planning.targets import Target
from harness.engine.results.metrics import read_tolerance
from harness.engine.results.printed import FEWEST_RUNS
from harness.errors import UsageError, choice, parsed
from harness.files import writable

OneOrMore = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Request:
    """Each field is the flag of `tf-harness run` that has its name. See docs/api.md."""

    targets: OneOrMore = ()
    """Scenarios, cases or scripts. With `project`, the command."""
    _: KW_ONLY

    # Where.
    tf: OneOrMore = ()
    axes: Mapping[str, object] = field(default_factory=dict)
    """The other axes, written as in a matrix entry."""
    matrix: str | Path | None = None
    profile: str | None = None
    environment: str | Sequence[str] = ()
    every_entry: bool = False
    """Run the targets on each entry of the matrix, whichever scenarios it lists."""
    lock: str | Path | None = None
    shard: str | None = None

    # What.
    scenarios: str | Path | None = None
    match: str | None = None
    project: str | Path | None = None
    requirement: OneOrMore = ()
    test: str | None = None
    include: OneOrMore = ()
    data: str | Path | None = None
    artifacts: str | Path | None = None
    inputs: str | Path | None = None
    outputs: OneOrMore = ()
    """Files that the caller will write, which are no part of a script's or project's folder."""

    # How.
    backend: str = "auto"
    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    env: str | Sequence[str] = ()
    network: bool = False
    memory: str | None = None
    fresh: bool = False
    repeat: int = 1
    reuse: bool = False

    # Against what.
    baseline: str | Path | None = None
    tolerance: str | None = None
    compare_output: bool = False
    measure: str | Sequence[str] = ()
    metric: str | Sequence[str] = ()
    budget: str | int | None = None


@dataclass(frozen=True)
class CheckedRequest:
    asked: Request
    targets: Sequence[Target]
    options: Options
    axes: Axes
    """With the releases, if any were named."""
    matrix: Path | None
    project: Project | None
    metadata: str | None = None
    """What the project's build backend said of it, once that has been asked."""

    @functools.cached_property
    def requirements(self) -> Requirements:
        needed = selection.packages_needed(self.project, self.targets)
        files = self.options.requirement_files
        reports = (places.cache() / "reports").resolve()  # As a script's folder is.
        is_a_strangers = any(each.scenario.folder.is_relative_to(reports) for each in self.targets)
        found = requirements_of(
            self.project, files, needed, self.locks, self.metadata, wheels_only=is_a_strangers
        )
        for target in self.targets:
            if target.scenario.is_users_code and target.notebook:
                add_notebook(target.notebook, target.scenario.folder, found)
        return found

    @property
    def locks(self) -> Path:
        """The folder of committed locks, which need not exist."""
        return find_matrix(self.matrix).parent / "locks"

    @property
    def declared(self) -> dict[str, tuple[str, ...]]:
        """Every target that exists in each place that was seen whole. See `Run.declared`."""
        if not self.asked.targets:
            return {"": tuple(target.full_name for target in self.targets)}
        return selection.scripts_beside(self.targets)


def check(request: Request) -> CheckedRequest:
    """Read all that it names. What is wrong is refused here, before anything is downloaded."""
    matrix = Path(request.matrix) if request.matrix else None
    project = _project(request, matrix)
    options = read_options(request, project)
    targets = _targets(request, project, matrix)
    if options.tests and not any(target.has_tests for target in targets):
        raise UsageError("--test is for a project whose command is pytest or unittest.")
    if options.compare_output and any(target.has_tests for target in targets):
        raise UsageError("--compare-output is for a script, a notebook or a command, not a suite.")
    for pattern in (*options.include, *(project.include if project else ())):
        if not any(included_in(target.files.folder, pattern) for target in targets):
            raise UsageError(f"--include: '{pattern}' names nothing in {targets[0].files.folder}.")
    axes = read_axes({**request.axes, **({"tensorflow": request.tf} if request.tf else {})})
    is_release_given = bool(request.tf or request.axes.get("tensorflow"))
    selection.refuse_rival_notebooks(targets, is_release_given=is_release_given)
    checked = CheckedRequest(request, targets, options, axes, matrix, project)
    checked.requirements  # noqa: B018 - refuses a wrong file before anything runs.
    return checked


def listed(given: OneOrMore) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else list(map(str, given))


def read_options(request: Request, project: Project | None = None) -> Options:
    if request.timeout is not None and not 0 < request.timeout < math.inf:
        raise UsageError("--timeout: give a number of seconds above 0.")
    for flag, number in (("--jobs", request.jobs), ("--repeat", request.repeat)):
        if number is not None and number < 1:
            raise UsageError(f"{flag}: give a number from 1 up.")
    data = request.data or (project.data if project else None)
    artifacts = request.artifacts or (project.artifacts if project else None)
    options = Options(
        backend=parsed("--backend", choice(BackendChoice, "backend"), request.backend),
        jobs=request.jobs or usual_jobs(),
        scheduler=request.scheduler,
        shard=parsed("--shard", _parse_shard, request.shard) if request.shard else None,
        timeout=request.timeout,
        env=tuple(listed(request.env)),
        network=request.network,
        memory=parsed("--memory", parse_size, request.memory) if request.memory else None,
        fresh=request.fresh,
        repeat=max(request.repeat, FEWEST_RUNS) if request.compare_output else request.repeat,
        compare_output=request.compare_output,
        measuring=measuring_of(request),
        reuse=request.reuse,
        tests=(request.test,) if request.test else (),
        include=tuple(listed(request.include)),
        data=_folder("--data", data) if data else None,
        artifacts=_folder("--artifacts", artifacts, may_be_new=True) if artifacts else None,
        inputs=_folder("--inputs", request.inputs) if request.inputs else None,
        requirement_files=tuple(Path(file).resolve() for file in listed(request.requirement)),
        outputs=frozenset(writable(Path(file)).resolve() for file in listed(request.outputs)),
    )
    options.variables  # noqa: B018 - refuses a bad --env before anything runs.
    return options


def measuring_of(request: Request) -> Measuring:
    budget = None if request.budget is None else str(request.budget)
    found = read_measuring(
        listed(request.measure), listed(request.metric), budget, request.tolerance
    )
    if found.quantities and request.compare_output:
        raise UsageError("Give --compare-output, or else --measure and --metric.")
    if found.quantities and request.scheduler:
        raise UsageError("Both sides are measured on one machine. Leave out --scheduler.")
    if found.quantities and request.shard and not request.baseline:
        raise UsageError("Shards would part the releases that are compared. Leave out --shard.")
    read_tolerance(request.tolerance)  # A wrong one is refused before anything runs.
    return found


def _project(request: Request, matrix: Path | None) -> Project | None:
    """The one that was named, or else the matrix file's if no other target is."""
    given = request.targets
    if request.project:
        words = parsed("COMMAND", shlex.split, given) if isinstance(given, str) else listed(given)
        if not words:
            raise UsageError("--project needs a command after --, such as: -- python train.py")
        commands = {selection.name_of(words): Command(run=tuple(words))}
        return Project(path=_folder("--project", request.project), commands=commands)
    has_own_matrix = matrix or Path("matrix.yaml").is_file()
    project = load_matrix(find_matrix(matrix)).project if has_own_matrix else None
    if project and all(name.partition("/")[0] == project.path.name for name in listed(given)):
        return project
    return None


def _targets(request: Request, project: Project | None, matrix: Path | None) -> list[Target]:
    match = None if request.match is None else parsed("--match", parse_pattern, request.match)
    names = listed(request.targets)
    if project is None:
        catalogue = Path(request.scenarios) if request.scenarios else None
        return selection.named_targets(names, catalogue, match)
    if request.project:
        return selection.project_targets(project, match=match)
    return selection.project_targets(project, names, match, find_matrix(matrix).resolve())


def _folder(flag: str, path: str | Path, *, may_be_new: bool = False) -> Path:
    folder = Path(path).expanduser().resolve()
    if may_be_new:
        writable(folder / "new")
    elif not folder.is_dir():
        raise UsageError(f"{flag}: there is no folder at {path}.")
    return folder


def _parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError(f"'{text}' is not a shard. Write 2/4 for the second of four.")
    return int(found[1]), int(found[2])

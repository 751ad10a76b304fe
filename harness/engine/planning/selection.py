"""Turn the names that a user gives into targets: cases, scripts, or a project's commands."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePath

from harness.engine.config.catalogue import (
    Scenario,
    find_cases,
    load_catalogue,
    load_scenario,
    scenario_file,
)
from harness.engine.config.declarations.notebooks import add_notebook
from harness.engine.config.matrix import Project
from harness.engine.config.requirements import Requirements
from harness.engine.config.scenario import Case, MatchSymptom, Symptom
from harness.engine.planning import targets
from harness.engine.planning.targets import ScriptTarget, Target
from harness.engine.results.records import SCRIPT
from harness.errors import UsageError, nearest
from harness.outcomes import Role

_COMMAND_TIMEOUT = 3600.0

_Maker = Callable[[Scenario, str], Target]


def named_targets(
    names: Sequence[str], folder: Path | None = None, match: str | None = None
) -> list[Target]:
    """From the catalogue in `folder`, or from files. No name means the whole catalogue."""
    files = [name for name in names if _file_kind(name)]
    if match and not files:
        raise UsageError("--match is for your own script. A scenario declares its own symptoms.")
    catalogue = {} if files and len(files) == len(names) else load_catalogue(folder, names)
    return _select(names, catalogue, Target, match)


def project_targets(
    project: Project,
    names: Sequence[str] = (),
    match: str | None = None,
    matrix: Path | None = None,
) -> list[Target]:
    def make(scenario: Scenario, name: str) -> Target:
        command = project.commands[name].run
        kind = next(kind for kind in targets.COMMAND_TARGETS if kind.accepts(command))
        return kind(scenario, name, project, matrix)

    scenario = _project_scenario(project, match)
    return _select(names, {scenario.name: scenario}, make, None)


def packages_needed(project: Project | None, chosen: Sequence[Target]) -> set[str]:
    """Those of all of a project's commands, so that each runs in the same environment."""
    every = [*chosen, *(project_targets(project) if project else ())]
    return {package for target in every for package in target.packages}


def refuse_rival_notebooks(chosen: Iterable[Target], *, is_release_given: bool) -> None:
    """They share an environment, in which one would be judged on another's pins."""
    notebooks = [
        (target.notebook, target.scenario.folder)
        for target in chosen
        if target.scenario.is_users_code and target.notebook
    ]
    if len(notebooks) < 2:
        return
    shared = Requirements()
    for notebook, folder in notebooks:
        alone = Requirements()
        for found in (alone, shared):
            add_notebook(notebook, folder, found)
        lost = set(alone.requirements) - set(shared.requirements)
        if not is_release_given:
            lost |= set(map(str, alone.tensorflow)) - set(map(str, shared.tensorflow))
        if lost:
            raise UsageError(
                f"{notebook.name} installs {min(lost)}, which a notebook before it "
                "contradicts. Run them separately."
            )


def scenarios_of(chosen: Iterable[Target]) -> dict[str, Scenario]:
    return {target.scenario.name: target.scenario for target in chosen}


def scripts_beside(chosen: Iterable[Target]) -> dict[str, tuple[str, ...]]:
    """By the folder of each script among them, the full names of all the scripts in it."""
    folders = {target.scenario.folder for target in chosen if isinstance(target, ScriptTarget)}
    return {
        str(folder): tuple(
            f"{path.stem}/{SCRIPT}" for path in sorted(folder.iterdir()) if _file_kind(path.name)
        )
        for folder in sorted(folders)
    }


def _select(
    names: Sequence[str], catalogue: Mapping[str, Scenario], make: _Maker, match: str | None
) -> list[Target]:
    """The scenarios in the order given, each cut to the cases named and those that they need."""
    if not names:
        return [make(scenario, case) for scenario in catalogue.values() for case in scenario.cases]
    chosen: dict[str, tuple[Scenario, _Maker, list[str]]] = {}
    for name in names:
        if kind := _file_kind(name):
            scenario, cases = _script_scenario(Path(name).expanduser(), match), [SCRIPT]
        elif name not in catalogue and (file := scenario_file(Path(name))):
            scenario = load_scenario(file)
            cases = list(scenario.cases)
        else:
            scenario, cases = find_cases(name, catalogue)
        first, _, wanted = chosen.setdefault(scenario.name, (scenario, kind or make, []))
        if first.source != scenario.source:
            raise UsageError(f"Two targets are named '{scenario.name}'. Run them separately.")
        wanted += cases
    cut = [(scenario.only(wanted), maker) for scenario, maker, wanted in chosen.values()]
    return [maker(scenario, case) for scenario, maker in cut for case in scenario.cases]


def _file_kind(name: str) -> type[ScriptTarget] | None:
    return next((kind for kind in targets.FILE_TARGETS if kind.accepts(name)), None)


def _script_scenario(script: Path, match: str | None) -> Scenario:
    if not script.is_file():
        beside = sorted(path.name for path in script.parent.glob(f"*{script.suffix}"))
        advice = nearest(script.name, beside) if beside else ""
        raise UsageError(f"There is no script at {script}. {advice}".strip())
    script = script.parent.resolve() / script.name
    case = Case.model_construct(
        role=Role.REPRODUCTION, summary=script.name, script=script.name, fresh=True
    )
    return Scenario(
        script.stem,
        script.parent,
        script.name,
        _matching(match),
        {SCRIPT: case},
        source=str(script),
        is_users_code=True,
    )


def _project_scenario(project: Project, match: str | None) -> Scenario:
    cases = {
        name: Case.model_construct(
            role=Role.REPRODUCTION,
            summary=shlex.join(command.run),
            inputs=command.inputs,
            env=project.env,
            timeout=command.timeout or _COMMAND_TIMEOUT,
            fresh=True,
        )
        for name, command in project.commands.items()
    }
    name, path = project.path.name or "project", project.path
    return Scenario(name, path, name, _matching(match), cases, source=str(path), is_users_code=True)


def _matching(match: str | None) -> dict[str, Symptom]:
    return {targets.MATCH_SYMPTOM: MatchSymptom.model_construct(log=match)} if match else {}


def name_of(command: Sequence[str]) -> str:
    """A case's name for it: `train` for `python train.py --epochs 1`."""
    words = targets.python_arguments(command) or command
    subject = "python" if words[0] == "-c" else PurePath(words[0]).stem
    if words[0] == "-m":
        subject = words[1]
    return re.sub(r"[^A-Za-z0-9._-]+", "-", subject).strip("._-")[:80] or "command"

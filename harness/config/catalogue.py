"""Find the scenarios of a catalogue, and turn a command line's targets into cases to run."""

import dataclasses
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import places
from harness.config import document
from harness.config.project import Project
from harness.config.scenario import Case, CommandCase, MatchSymptom, ScenarioFile, Symptom
from harness.errors import UsageError, nearest
from harness.outcomes import Role

SCRIPT_CASE = "script"
MATCH_SYMPTOM = "match"
COMMAND_TIMEOUT = 3600.0


@dataclass(frozen=True)
class Scenario:
    name: str
    folder: Path
    title: str
    symptoms: Mapping[str, Symptom]
    cases: Mapping[str, Case]
    cause: str = ""
    report: str | None = None
    advice: str | None = None
    script: Path | None = None
    """Set when the scenario is a user's own script."""
    is_project: bool = False
    matrix: Path | None = None
    """The file that declares the project, if one does."""

    @property
    def is_users_code(self) -> bool:
        return self.is_project or self.script is not None

    @property
    def is_shipped(self) -> bool:
        return not self.is_users_code and self.folder.parent == places.shipped("scenarios")

    @property
    def source(self) -> str | None:
        """What tells it from others of the same name. The shipped ones need nothing."""
        return None if self.is_shipped else str(self.script or self.folder)

    def only(self, cases: Sequence[str]) -> "Scenario":
        """With the cases that make their inputs."""
        wanted = {*cases, *(self.cases[name].inputs for name in cases)}
        kept = {name: case for name, case in self.cases.items() if name in wanted}
        return dataclasses.replace(self, cases=kept)


def load_scenario(file: Path) -> Scenario:
    spec = document.load(file, ScenarioFile)
    folder = file.parent.resolve()
    return Scenario(
        folder.name,
        folder,
        spec.title,
        spec.symptoms,
        spec.cases,
        spec.cause,
        spec.report,
        spec.advice,
    )


def load_catalogue(folder: Path | None, targets: Sequence[str] = ()) -> dict[str, Scenario]:
    """If it has a scenario for each of `targets`, only those are read."""
    folder = folder or places.shipped("scenarios")
    if not folder.is_dir():
        raise UsageError(f"There is no folder of scenarios at {folder}.")
    files = [
        file for place in (folder, *sorted(folder.iterdir())) if (file := scenario_file(place))
    ]
    if not files:
        raise UsageError(f"{folder} holds no scenario: no folder in it has a scenario.yaml.")
    wanted = {folded(target.partition("/")[0]) for target in targets}
    if wanted and wanted <= {folded(file.parent.name) for file in files}:
        files = [file for file in files if folded(file.parent.name) in wanted]
    return {scenario.name: scenario for scenario in map(load_scenario, files)}


def scenario_file(folder: Path) -> Path | None:
    names = ("scenario.yaml", "scenario.yml")
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return next((file for file in files if file.name.lower() in names), None)


def script_scenario(script: Path, match: str | None) -> Scenario:
    if not script.is_file():
        beside = sorted(path.name for path in script.parent.glob("*.py"))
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
        {SCRIPT_CASE: case},
        script=script,
    )


def project_scenario(project: Project, match: str | None, matrix: Path | None = None) -> Scenario:
    cases = {
        name: CommandCase.model_construct(
            role=Role.REPRODUCTION,
            summary=shlex.join(command.run),
            words=command.run,
            inputs=command.inputs,
            env=project.env,
            timeout=command.timeout or COMMAND_TIMEOUT,
            fresh=True,
        )
        for name, command in project.commands.items()
    }
    name = project.path.name or "project"
    return Scenario(
        name, project.path, name, _matching(match), cases, is_project=True, matrix=matrix
    )


def _matching(match: str | None) -> dict[str, Symptom]:
    return {MATCH_SYMPTOM: MatchSymptom.model_construct(log=match)} if match else {}


def is_script(target: str) -> bool:
    return target.lower().endswith(".py")


def find_cases(target: str, catalogue: Mapping[str, Scenario]) -> tuple[Scenario, list[str]]:
    """The scenario and the names of the cases that `SCENARIO` or `SCENARIO/CASE` stands for."""
    name, _, case = target.strip("/").partition("/")
    scenario = catalogue[_known(name, list(catalogue), "scenario")]
    if not case:
        return scenario, list(scenario.cases)
    return scenario, [_known(case, list(scenario.cases), f"case of {scenario.name} named")]


def folded(name: str) -> str:
    return name.strip("/").lower().replace("_", "-")


def _known(name: str, names: list[str], noun: str) -> str:
    for known in sorted(names, key=lambda known: known != name):
        if folded(known) == folded(name):
            return known
    raise UsageError(f"There is no {noun} '{name}'. {nearest(name, names)}")


def select_scenarios(
    targets: Sequence[str], catalogue: Mapping[str, Scenario], match: str | None
) -> list[Scenario]:
    """The targets in the order given, each cut to the cases named. No target means all."""
    if match and not any(map(is_script, targets)):
        raise UsageError("--match is for your own script. A scenario declares its own symptoms.")
    if not targets:
        return list(catalogue.values())
    chosen: dict[str, Scenario] = {}
    cases: dict[str, list[str]] = {}
    for target in targets:
        if is_script(target):
            scenario, names = script_scenario(Path(target).expanduser(), match), [SCRIPT_CASE]
        elif target not in catalogue and (file := scenario_file(Path(target))):
            scenario = load_scenario(file)
            names = list(scenario.cases)
        else:
            scenario, names = find_cases(target, catalogue)
        if chosen.setdefault(scenario.name, scenario).source != scenario.source:
            raise UsageError(f"Two targets are named '{scenario.name}'. Run them separately.")
        cases.setdefault(scenario.name, []).extend(names)
    return [scenario.only(cases[name]) for name, scenario in chosen.items()]

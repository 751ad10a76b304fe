"""Cross the matrix with the cases: which cells there are, and what is expected of each."""

import dataclasses
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.backends import wine
from harness.config.catalogue import MATCH_SYMPTOM, Scenario, find_cases, folded
from harness.config.matrix import Entry, Slot
from harness.config.options import DEFAULT_TIMEOUT, Options
from harness.config.platforms import Device, Platform
from harness.config.recipe import ProjectRequirements, Recipe
from harness.config.scenario import Case, Expectation
from harness.errors import UsageError, nearest
from harness.outcomes import Outcome

MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Input:
    """The artifacts of one release: from a cell of this run, or from a folder."""

    version: Version
    maker: int | None = None
    folder: Path | None = None


@dataclass(frozen=True, slots=True)
class Cell:
    position: int
    scenario: Scenario
    name: str
    column: Recipe
    """What the matrix asked for."""
    recipe: Recipe
    """The same, with any packages that the case adds."""
    device: Device
    expected: Expectation | None
    input: Input | None = None

    @property
    def label(self) -> str:
        """The name of its row."""
        return f"{self.name}@{self.input.version}" if self.input else self.name

    @property
    def is_maker(self) -> bool:
        return any(case.inputs == self.name for case in self.scenario.cases.values())

    @property
    def case(self) -> Case:
        return self.scenario.cases[self.name]

    @property
    def script(self) -> str:
        return self.case.script_for(self.name)

    @property
    def invocation(self) -> tuple[str, ...]:
        """What a person would type in the case's folder."""
        return self.case.command or ("python", self.script, *self.case.args)

    @property
    def declared_skip(self) -> str | None:
        skipped = self.expected is not None and self.expected.outcome is Outcome.SKIP
        return self.expected.reason if self.expected and skipped else None

    def timeout(self, options: Options) -> float:
        return options.timeout or self.case.timeout or DEFAULT_TIMEOUT

    def command(self, options: Options, backend: str | None, test: str | None = None) -> str:
        """The command that runs this cell alone, or with the one that makes its input."""
        scenario = self.scenario
        match = scenario.symptoms.get(MATCH_SYMPTOM) if scenario.is_users_code else None
        words = ["tf-harness", "run", *self._target(), *self.column.flags()]
        if (
            self.input
            and self.input.maker is not None
            and self.input.version != self.column.version
        ):
            words += ["--tf", str(self.input.version)]
        words += [f"--match={match.pattern}"] if match else []
        words += ["--device", "gpu"] if self.device is Device.GPU else []
        words += ["--backend", backend] if backend else []
        words += options.flags()
        words += ["--test", test] if test else []
        if scenario.is_project and not scenario.matrix:
            words += ["--", *self.case.command]
        return shlex.join(words)

    def _target(self) -> list[str]:
        scenario = self.scenario
        if scenario.script:
            return [str(scenario.script)]
        if scenario.matrix:
            return [f"{scenario.name}/{self.name}", "--matrix", str(scenario.matrix)]
        if scenario.is_project:
            return ["--project", str(scenario.folder)]
        catalogue = [] if scenario.is_shipped else ["--scenarios", str(scenario.folder)]
        return [f"{scenario.name}/{self.name}", *catalogue]


def pin_slots(
    entries: Sequence[Entry],
    platform: Platform,
    pin: Callable[[Recipe], list[Recipe]],
    only: Sequence[str] = (),
    project: ProjectRequirements | None = None,
) -> list[Slot]:
    """The entries' slots with exact releases. `only` names environments, as written or pinned."""
    slots = []
    names: dict[str, None] = {}
    for entry in entries:
        for written in entry.slots():
            placed = dataclasses.replace(
                written.recipe, platform=written.recipe.platform or platform, project=project
            )
            for recipe in pin(placed):
                slot = dataclasses.replace(written, recipe=recipe)
                aliases = dict.fromkeys((recipe.name, placed.name, written.recipe.name))
                names |= aliases
                if not entry.excludes(slot) and (not only or aliases.keys() & set(only)):
                    slots.append(slot)
    if unknown := [name for name in only if name not in names]:
        raise UsageError(f"There is no environment '{unknown[0]}'. {nearest(unknown[0], names)}")
    return slots


def make_room_for(entries: Sequence[Entry], targets: Sequence[Scenario]) -> list[Entry]:
    """A case that was asked for by name, and that no entry lists, runs on the first entry."""
    unlisted = tuple(
        f"{scenario.name}/{name}"
        for scenario in targets
        for name in scenario.cases
        if not any(_lists(entry.scenarios, scenario, name) for entry in entries)
    )
    first, *others = entries
    return [first.model_copy(update={"scenarios": first.scenarios + unlisted}), *others]


def check_listed(entries: Sequence[Entry], scenarios: Sequence[Scenario]) -> None:
    """A misspelt name would otherwise drop its cells from the run without a word."""
    catalogue = {scenario.name: scenario for scenario in scenarios}
    for name in (name for entry in entries for name in entry.scenarios):
        try:
            find_cases(name, catalogue)
        except UsageError as error:
            raise UsageError(f"In the matrix's `scenarios`: {error}") from error


def plan_cells(
    slots: Sequence[Slot],
    scenarios: Sequence[Scenario],
    given: Sequence[Input] = (),
    is_emulated: Callable[[Platform], bool] = wine.is_emulated,
) -> list[Cell]:
    """A cell that two entries name is planned once. Every case runs on each of `given`."""
    cells: dict[tuple[str, Device, str, str], Cell] = {}
    makers: dict[tuple[object, ...], list[Input]] = {}

    def add(slot: Slot, scenario: Scenario, name: str, source: Input | None) -> None:
        column, case = slot.recipe, scenario.cases[name]
        expected = case.expectation(
            column.version,
            column.target,
            slot.device,
            wine=is_emulated(column.target),
            saved_on=source.version if source else None,
        )
        recipe = column.adding(case.requirements)
        cell = Cell(len(cells), scenario, name, column, recipe, slot.device, expected, source)
        is_new = (
            cells.setdefault((column.name, slot.device, scenario.name, cell.label), cell) is cell
        )
        if is_new and cell.is_maker and not cell.declared_skip:
            makers.setdefault(_family(slot, scenario, name), []).append(
                Input(column.version, cell.position)
            )
        if len(cells) > MAX_CELLS:
            raise UsageError(f"The matrix has more than the limit of {MAX_CELLS} cells.")

    wanted = [(slot, *case) for slot in slots for case in _cases_for(slot, scenarios)]
    for slot, scenario, name in sorted(
        wanted, key=lambda each: bool(each[1].cases[each[2]].inputs)
    ):
        maker = scenario.cases[name].inputs
        sources = makers.get(_family(slot, scenario, maker), ()) if maker else given
        for source in sources:
            add(slot, scenario, name, source)
        if not sources:
            add(slot, scenario, name, None)
    if not cells:
        raise UsageError("There is nothing to run: `exclude` and `scenarios` leave no cell.")
    return list(cells.values())


def _family(slot: Slot, scenario: Scenario, case: str) -> tuple[object, ...]:
    """Artifacts pass between columns that differ in the release alone."""
    recipe = slot.recipe
    return (
        scenario.name,
        case,
        slot.device,
        recipe.target,
        bool(recipe.cuda),
        recipe.deps,
        recipe.requirements,
    )


def _cases_for(slot: Slot, scenarios: Sequence[Scenario]) -> Iterator[tuple[Scenario, str]]:
    for scenario in scenarios:
        for name in scenario.cases:
            if _lists(slot.scenarios, scenario, name):
                yield scenario, name


def _lists(names: Sequence[str], scenario: Scenario, case: str) -> bool:
    own = {folded(scenario.name), folded(f"{scenario.name}/{case}")}
    return not names or not own.isdisjoint(map(folded, names))


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError(f"'{text}' is not a shard. Write 2/4 for the second of four.")
    return int(found[1]), int(found[2])


def shard_of(cells: Sequence[Cell], number: int, total: int) -> list[Cell]:
    """Environments are dealt out in the matrix's order, so every machine deals alike."""
    columns = list(dict.fromkeys(cell.column.name for cell in cells))
    if len(columns) < total:
        raise UsageError(f"--shard: {len(columns)} environments cannot be split {total} ways.")
    own = set(columns[number - 1 :: total])
    return [cell for cell in cells if cell.column.name in own]

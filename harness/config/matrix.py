"""Read matrix.yaml, and multiply its entries out into recipes and devices."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from harness import places
from harness.config import document
from harness.config.document import Many, Section, choice, from_text
from harness.config.platforms import Device, Platform, parse_platform
from harness.config.project import Project
from harness.config.recipe import Recipe, parse_cuda, parse_deps, parse_python, parse_requirement
from harness.config.releases import Exact, Minor, Release, parse_releases
from harness.errors import UsageError, nearest

MAX_SLOTS = 100_000


def _releases(value: object, info: ValidationInfo) -> tuple[Release, ...]:
    specs = value if isinstance(value, list) else [value]
    found: list[Release] = []
    for position, spec in enumerate(specs):
        try:
            if not isinstance(spec, str):
                raise ValueError("expected a release here, such as 2.16.1.")
            found += parse_releases(spec, info.context or Path())
        except ValueError as error:
            raise document.Misplaced(str(error), position) from None
    if not found:
        raise ValueError("'tensorflow' must not be empty.")
    return tuple(found)


Releases = Annotated[Any, PlainValidator(_releases, json_schema_input_type=str | list[str])]
PlatformName = Annotated[Platform, from_text(parse_platform)]
DeviceName = Annotated[Device, from_text(choice(Device, "device"))]


@dataclass(frozen=True)
class Slot:
    """One column of a run: a recipe on a device."""

    recipe: Recipe
    device: Device
    scenarios: tuple[str, ...] = ()
    """The scenarios or cases that it is for. Empty means all."""


class Axes(Section):
    """The values of each axis that is named. Flags and `exclude` have this shape too."""

    tensorflow: Releases = ()
    platform: Many[PlatformName] = Field((), min_length=1)
    cuda: Many[Annotated[str | None, from_text(parse_cuda)]] = Field((), min_length=1)
    device: Many[DeviceName] = Field((), min_length=1)
    python: Many[Annotated[str, from_text(parse_python)]] = Field((), min_length=1)
    deps: Many[Annotated[str, from_text(parse_deps)]] = Field((), min_length=1)
    image: Many[str] = Field((), min_length=1)
    requirements: Many[Annotated[str, from_text(parse_requirement)]] = Field((), alias="with")

    def covers(self, slot: Slot) -> bool:
        recipe = slot.recipe
        releases = [recipe.release]
        if isinstance(recipe.release, Exact):
            releases.append(Minor(recipe.version.major, recipe.version.minor))
        axes: list[tuple[Sequence[object], Sequence[object]]] = [
            (self.tensorflow, releases),
            (self.platform, [recipe.platform]),
            (self.cuda, [recipe.cuda]),
            (self.device, [slot.device]),
            (self.python, [recipe.python]),
            (self.deps, [recipe.deps]),
            (self.image, [recipe.image]),
            (self.requirements, recipe.requirements),
        ]
        return all(not named or any(value in named for value in own) for named, own in axes)


class Entry(Axes):
    scenarios: Many[str] = Field((), min_length=1)
    exclude: Many[Axes] = ()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.tensorflow:
            raise ValueError("'tensorflow' is missing.")
        if any(not excluded.model_fields_set for excluded in self.exclude):
            raise document.Misplaced("an exclusion must name at least one axis.", "exclude")
        return self

    def with_flags(self, flags: Axes) -> Self:
        """Each flag replaces its axis, except that `--with` adds to the entry's packages."""
        replaced = {name: getattr(flags, name) for name in flags.model_fields_set}
        replaced["requirements"] = self.requirements + flags.requirements
        return self.model_copy(update=replaced)

    def slots(self) -> Iterator[Slot]:
        axes: list[Sequence[Any]] = [
            self.tensorflow,
            self.platform or [None],
            self.cuda or [None],
            self.python or [None],
            self.deps or ["release"],
            self.image or [None],
            self.device or [Device.CPU],
        ]
        if math.prod(map(len, axes)) > MAX_SLOTS:
            raise UsageError(f"An entry multiplies out past the limit of {MAX_SLOTS} columns.")
        requirements = tuple(sorted(set(self.requirements)))
        for release, platform, cuda, python, deps, image, device in itertools.product(*axes):
            if device is Device.GPU and not self.cuda:
                cuda = "tested"
            recipe = Recipe(release, platform, cuda, python, deps, requirements, image)
            slot = Slot(recipe, device, self.scenarios)
            if not self.excludes(slot):
                yield slot

    def excludes(self, slot: Slot) -> bool:
        return any(excluded.covers(slot) for excluded in self.exclude)


class Matrix(Section):
    format: int = document.FORMAT
    matrix: Many[Entry] = Field(min_length=1)
    profiles: dict[str, Annotated[Many[Entry], Field(min_length=1)]] = {}
    project: Project | None = None

    def entries(self, profile: str | None) -> tuple[Entry, ...]:
        if profile is None:
            return self.matrix
        for name, entries in self.profiles.items():
            if name.lower() == profile.lower():
                return entries
        raise UsageError(f"There is no profile '{profile}'. {nearest(profile, self.profiles)}")


def find_matrix(given: Path | None) -> Path:
    """The file that was named, else the current folder's, else the shipped one."""
    if given:
        return given
    return Path("matrix.yaml") if Path("matrix.yaml").is_file() else places.shipped("matrix.yaml")


def load_matrix(path: Path) -> Matrix:
    return document.load(path, Matrix)


def select_entries(given: Path | None, profile: str | None, flags: Axes) -> list[Entry]:
    """The entries that a command line asks for. `--tf` with no matrix named stands alone."""
    if flags.tensorflow and given is None and profile is None:
        return [Entry.model_construct().with_flags(flags)]
    return [entry.with_flags(flags) for entry in load_matrix(find_matrix(given)).entries(profile)]

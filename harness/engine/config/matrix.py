"""Read matrix.yaml, and multiply its entries out into columns."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    create_model,
    model_validator,
)

from harness import places
from harness.engine.config import document
from harness.engine.config.axes import MAX_COLUMNS, Axis
from harness.engine.config.column import MATRIX_AXES, Column
from harness.engine.config.document import Many, Misplaced, Section
from harness.engine.config.other_builds import AsIs
from harness.engine.config.platforms import Device
from harness.engine.config.project import Project
from harness.errors import UsageError, nearest

S = TypeVar("S", bound=Section)


def _as_from_a_file(value: object) -> object:
    return dataclasses.replace(value, is_typed=False) if isinstance(value, AsIs) else value


def _key_for(axis: Axis) -> Any:
    def read(written: object, info: ValidationInfo) -> tuple[Any, ...]:
        values: list[Any] = []
        for at, item in enumerate(written if isinstance(written, list | tuple) else [written]):
            try:
                values += axis.read(item, info.context or Path())
            except ValueError as error:
                raise Misplaced(str(error), at) from None
        if not (values or axis.adds):
            raise ValueError(f"'{axis.key}' must not be empty.")
        return tuple(map(_as_from_a_file, values) if info.context else values)

    several: Any = tuple[axis.schema, ...]  # type: ignore[name-defined]
    written = Annotated[several, Field(min_length=None if axis.adds else 1)]
    validator = PlainValidator(read, json_schema_input_type=written)
    return Annotated[Any, validator], Field((), description=axis.help)


def _with_a_key_for_each_axis(section: type[S]) -> type[S]:
    keys = {key: _key_for(axis) for key, axis in MATRIX_AXES.items()}
    return create_model(section.__name__, __base__=section, __module__=__name__, **keys)


@_with_a_key_for_each_axis
class Axes(Section):
    """The values of each axis that is named. Flags and `exclude` have this shape too."""

    def __getitem__(self, key: str) -> tuple[Any, ...]:
        return tuple(getattr(self, key))

    def covers(self, column: Column) -> bool:
        return all(
            any(axis.matches(named, getattr(column, axis.field)) for named in self[key])
            for key, axis in MATRIX_AXES.items()
            if self[key]
        )


class Entry(Axes):
    scenarios: Many[str] = Field((), min_length=1)
    """The scenarios or cases that it is for. Empty means all."""
    exclude: Many[Axes] = ()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self["tensorflow"]:
            raise ValueError("'tensorflow' is missing.")
        if any(not excluded.model_fields_set for excluded in self.exclude):
            raise Misplaced("an exclusion must name at least one axis.", "exclude")
        return self

    def with_flags(self, flags: Axes) -> Self:
        changed = {
            key: self[key] + flags[key] if MATRIX_AXES[key].adds else flags[key]
            for key in flags.model_fields_set
        }
        return self.model_copy(update=changed)

    def columns(self) -> Iterator[Column]:
        choices = {axis.field: axis.choices(self[key]) for key, axis in MATRIX_AXES.items()}
        if math.prod(map(len, choices.values())) > MAX_COLUMNS:
            raise UsageError(f"An entry multiplies out past the limit of {MAX_COLUMNS} columns.")
        for values in itertools.product(*choices.values()):
            column = Column(**dict(zip(choices, values, strict=True)))
            if column.device is Device.GPU and not self["cuda"]:
                column = dataclasses.replace(column, cuda="tested")
            if not self.excludes(column):
                yield column

    def excludes(self, column: Column) -> bool:
        return any(excluded.covers(column) for excluded in self.exclude)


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


def read_axes(written: Mapping[str, object], release_flag: str = "--tf") -> Axes:
    """From flags or a program, written as in an entry. An error names the axis by its flag."""
    try:
        return Axes.model_validate({key: value for key, value in written.items() if value})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        problem = error.get("ctx", {}).get("error", error["msg"])
        flags = {key: axis.flag for key, axis in MATRIX_AXES.items()} | {"tensorflow": release_flag}
        where = flags[str(error["loc"][0])] if error["loc"] else "axes"
        raise UsageError(f"{where}: {problem}") from invalid


def find_matrix(given: Path | None) -> Path:
    """The file that was named, else the current folder's, else the shipped one."""
    if given:
        return given
    return Path("matrix.yaml") if Path("matrix.yaml").is_file() else places.shipped("matrix.yaml")


def load_matrix(path: Path) -> Matrix:
    return document.load(path, Matrix)


def select_entries(given: Path | None, profile: str | None, flags: Axes) -> list[Entry]:
    """The entries that a command line asks for. `--tf` with no matrix named stands alone."""
    if flags["tensorflow"] and given is None and profile is None:
        return [Entry.model_construct().with_flags(flags)]
    return [entry.with_flags(flags) for entry in load_matrix(find_matrix(given)).entries(profile)]

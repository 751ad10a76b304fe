"""A team's own project as a target: its folder, the commands to run in it, and what they need."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from harness.engine.config.axes import parse_variable
from harness.engine.config.document import Many, Misplaced, Name, Section, from_text
from harness.errors import nearest


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return (Path(info.context or "") / path.expanduser()).resolve()


def _words(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


RelativePath = Annotated[Path, AfterValidator(_beside_the_file)]


class Command(Section):
    run: Annotated[
        tuple[str, ...],
        BeforeValidator(_words, json_schema_input_type=str | list[str]),
        Field(min_length=1),
    ]
    inputs: str | None = None
    """The command whose artifacts, from each release, this one is given."""
    timeout: float | None = Field(None, gt=0, allow_inf_nan=False)


def _as_command(value: Any) -> Any:
    return value if isinstance(value, dict | Command) else {"run": value}


class Project(Section):
    path: RelativePath = Field(Path(), validate_default=True)
    commands: dict[
        Name,
        Annotated[
            Command, BeforeValidator(_as_command, json_schema_input_type=Command | str | list[str])
        ],
    ] = Field(min_length=1)
    requirements: Many[RelativePath] = ()
    include: Many[str] = ()
    data: RelativePath | None = None
    artifacts: RelativePath | None = None
    env: dict[Annotated[str, from_text(parse_variable)], str] = {}

    @model_validator(mode="after")
    def _refers_to_what_exists(self) -> Self:
        for key, folder in (("path", self.path), ("data", self.data)):
            if folder and not folder.is_dir():
                raise Misplaced(f"there is no folder at {folder}.", key)
        makers = [name for name, command in self.commands.items() if not command.inputs]
        for name, command in self.commands.items():
            if command.inputs and command.inputs not in makers:
                advice = nearest(command.inputs, makers)
                problem = f"'{command.inputs}' is no command without inputs. {advice}"
                raise Misplaced(problem, "commands", name, "inputs")
        return self

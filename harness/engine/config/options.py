"""How cells are to be run, as opposed to which."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from harness.engine.config.credentials import is_secret
from harness.engine.config.hardware import usual_jobs
from harness.engine.config.measuring import Measuring
from harness.errors import UsageError

DEFAULT_TIMEOUT = 300.0


class BackendChoice(StrEnum):
    AUTO = "auto"
    DOCKER = "docker"
    LOCAL = "local"


@dataclass(frozen=True)
class Options:
    backend: BackendChoice = BackendChoice.AUTO
    jobs: int = field(default_factory=usual_jobs)
    scheduler: str | None = None
    shard: tuple[int, int] | None = None
    timeout: float | None = None
    """Overrides each case's own."""
    env: tuple[str, ...] = ()
    """As typed: NAME=VALUE, or NAME for the value that it has here, which is never stored."""
    network: bool = False
    memory: int | None = None
    fresh: bool = False
    repeat: int = 1
    reuse: bool = False
    compare_output: bool = False
    measuring: Measuring = field(default_factory=Measuring)
    tests: tuple[str, ...] = ()
    """Those of a suite to run, if not all."""
    include: tuple[str, ...] = ()
    data: Path | None = None
    artifacts: Path | None = None
    inputs: Path | None = None
    requirement_files: tuple[Path, ...] = ()
    outputs: frozenset[Path] = frozenset()
    """The files that the command itself writes, which are no part of a script's folder."""

    @property
    def variables(self) -> Mapping[str, str]:
        return _variables(self.env)

    @property
    def secrets(self) -> Mapping[str, str]:
        """The variables whose values were not typed, and those that look like secrets."""
        every = self.variables.items()
        return {name: value for name, value in every if name in self.env or is_secret(name, value)}

    def flags(self) -> list[str]:
        """The flags of `run` that bear on a cell's result."""
        secrets = self.secrets
        env = (name if (name := text.partition("=")[0]) in secrets else text for text in self.env)
        flags = [word for variable in env for word in ("--env", variable)]
        flags += ["--timeout", f"{self.timeout:g}"] if self.timeout else []
        flags += ["--memory", str(self.memory)] if self.memory else []
        flags += [word for file in self.requirement_files for word in ("-r", str(file))]
        flags += [word for pattern in self.include for word in ("--include", pattern)]
        flags += ["--data", str(self.data)] if self.data else []
        flags += ["--inputs", str(self.inputs)] if self.inputs else []
        flags += ["--compare-output"] if self.compare_output else []
        flags += self.measuring.flags()
        return [*flags, "--network"] if self.network else flags


def _variables(typed: Sequence[str]) -> dict[str, str]:
    variables = {}
    for text in typed:
        name, has_value, value = text.partition("=")
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise UsageError(f"--env: '{name}' is not a variable's name. Write NAME or NAME=VALUE.")
        if not has_value and name not in os.environ:
            raise UsageError(f"--env: {name} is not set here. Write {name}=VALUE.")
        variables[name] = value if has_value else os.environ[name]
    return variables


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", text.strip().lower())
    if not found or not (size := int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))):
        raise ValueError(f"'{text}' is not a size. Write it as 512M or 20G.")
    return size

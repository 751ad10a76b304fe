"""What a backend must be able to do, and what it is given to do it with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.environments.cache import Environment
from harness.engine.environments.uv import Uv
from harness.engine.services.stand_ins import Dial

GUEST = "_tf_harness"
"""The name of the guest's package among a batch's inputs."""


@dataclass(frozen=True)
class Launch:
    environment: Environment
    folder: Path
    """The batch's own folder on the host. `inputs` is inside it."""
    owner: str
    network: bool = False
    gpu: str | None = None
    data: Path | None = None
    """A folder of the user's, to be seen read-only."""
    relays: Mapping[int, str] = field(default_factory=dict)
    overlays: Mapping[str, str] = field(default_factory=dict)
    attached: tuple[str, ...] | None = None
    """A command to run on the user's own streams, in place of the supervisor. Empty is a shell."""
    dials: Mapping[int, Dial] = field(default_factory=dict)
    values: tuple[str, ...] = field(default=(), repr=False)
    """Those of the jobs' variables, which may name files that the jobs need."""

    @property
    def inputs(self) -> Path:
        return self.folder / "in"

    @property
    def recipe(self) -> Recipe:
        return self.environment.recipe


@dataclass(frozen=True)
class Setting:
    """How a backend runs an environment. Results record it, and reuse depends on it."""

    image: str | None = None
    emulation: str | None = None
    machine: str | None = None
    """Only for reuse: what a case could notice of the machine."""


class Guest(Protocol):
    """A running supervisor."""

    def messages(self) -> Iterator[bytes]:
        """Its channel, in pieces of any size, until it ends."""

    def stop(self) -> None:
        """End it and all that it started. Any thread may call this, at any time."""

    def close(self) -> str:
        """Stop it, release what it holds, and return what it said of its own troubles."""


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def platform(self) -> Platform:
        """The platform that it runs when none is named."""

    def is_isolated(self) -> bool:
        """Whether its guests can have a network of their own."""

    def obstacle(self, recipe: Recipe) -> str | None:
        """Why it cannot run the recipe. Nothing is downloaded to find out."""

    def prepare(self, recipe: Recipe) -> Setting:
        """Build what it needs around the recipe's environment."""

    def keeps_environments(self) -> bool:
        """Whether it has its own copies, since its guests cannot use this machine's folders."""

    def install(self, environment: Environment, uv: Uv) -> None: ...

    def start(self, launch: Launch) -> Guest: ...

    def attach(self, launch: Launch) -> int:
        """Run the launch's attached command, and return its exit code."""

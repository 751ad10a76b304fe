"""What a run would do: its cells, and how far each environment is from running them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from harness.engine.config.column import Column
from harness.engine.config.options import Request
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.releases import AsIs, Inventory
from harness.engine.config.scenario import Need
from harness.engine.planning.cells import Cell
from harness.engine.results.record import Record
from harness.errors import Exit, NoGpu, Unavailable
from harness.outcomes import Outcome


@dataclass(frozen=True)
class Placement:
    """How a column's cells will be run."""

    column: Column
    backend: str
    is_isolated: bool
    unserved: tuple[tuple[Need, str], ...] = ()
    """The services that cannot be had there, and why."""
    in_engine: bool = False
    """Whether its environment is kept in the container engine, and not in this machine's cache."""
    has_long_paths: bool = False
    """Whether it is a Windows that has lifted its limit on paths."""


@dataclass(frozen=True)
class NotRun:
    outcome: Outcome
    reason: str
    without_gpu: bool = False

    @classmethod
    def because(cls, error: Exception) -> "NotRun":
        outcome = Outcome.SKIP if isinstance(error, Unavailable) else Outcome.ERROR
        return cls(outcome, str(error), isinstance(error, NoGpu))


class SiteAbilities(Protocol):
    """What planning asks of a site. Nothing is downloaded to answer."""

    @property
    def platform(self) -> Platform:
        """The platform that it runs when none is named."""

    def is_emulated(self, platform: Platform) -> bool: ...

    def inventory_of(self, build: AsIs) -> Inventory:
        """An image that the engine lacks is pulled, since only it can say what it holds."""

    def place(self, column: Column) -> Placement:
        """Raises Unavailable where it cannot run."""


class Readiness(StrEnum):
    TO_LOCK = "to lock and install"
    TO_INSTALL = "to install"
    INSTALLED = "installed"
    SKIP = "skip"
    ERROR = "error"


class PlannedEnvironment(Record):
    """The cells of one environment on one device that will run, or that share a reason not to."""

    environment: str
    device: Device
    cells: int
    state: Readiness
    backend: str | None = None
    reason: str | None = None
    lock: str | None = None
    image: str | None = None
    """The id of its container's image, once it has been prepared."""

    @property
    def can_run(self) -> bool:
        return self.state not in (Readiness.SKIP, Readiness.ERROR)


@dataclass(frozen=True)
class Plan:
    request: Request
    environments: tuple[PlannedEnvironment, ...]
    cells: Sequence[Cell] = field(repr=False)

    def exit_code(self, *, no_skips: bool = False) -> Exit:
        states = {each.state for each in self.environments}
        is_lacking = Readiness.ERROR in states or (no_skips and Readiness.SKIP in states)
        can_run = any(each.can_run for each in self.environments)
        return Exit.OK if can_run and not is_lacking else Exit.NO_ANSWER

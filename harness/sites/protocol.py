"""A site is where batches are carried out: this machine, or a cluster of others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.backends.protocol import Setting
from harness.config.platforms import Device, Platform
from harness.config.recipe import Recipe
from harness.config.scenario import Need
from harness.environments.lock import Lock
from harness.errors import Fault
from harness.judging.observation import Observation
from harness.outcomes import Outcome
from harness.planning.jobs import Job


@dataclass(frozen=True)
class Placement:
    """How an environment's cells will be run on a device."""

    recipe: Recipe
    device: Device
    backend: str
    is_isolated: bool
    unserved: tuple[tuple[Need, str], ...] = ()
    """The services that cannot be had there, and why."""


@dataclass(frozen=True)
class NotRun:
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Seat:
    """Room for one batch."""

    gpu: str | None = None
    worker: str = ""


class SeatLost(Fault):
    """The machine went away. Its batch may run on another."""


class Site(Protocol):
    """`prepare`, `install` and `run` are slow, and are called from other threads."""

    @property
    def platform(self) -> Platform:
        """The platform that it runs when none is named."""

    @property
    def seats(self) -> int:
        """How many batches can run at once."""

    def is_emulated(self, platform: Platform) -> bool: ...

    def place(self, recipe: Recipe, device: Device) -> Placement:
        """Raises Unavailable where it cannot run. Nothing is downloaded to find out."""

    def has_enough(self, waiting: int) -> bool:
        """Whether that many batches keep it busy, so that no more need be prepared yet."""

    def prepare(self, placement: Placement) -> Setting: ...

    def install(self, placement: Placement, lock: Lock) -> None: ...

    def release(self, placement: Placement) -> None:
        """Its environment is no longer needed."""

    def take_seat(self, placement: Placement) -> Seat | None:
        """None means not yet. A Fault means never."""

    def leave(self, seat: Seat) -> None: ...

    def run(
        self, placement: Placement, seat: Seat, jobs: Sequence[Job], *, fork: bool
    ) -> Iterator[Observation]: ...

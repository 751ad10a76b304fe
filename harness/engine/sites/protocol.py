"""A site is where batches are carried out: this machine, or a cluster of others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.engine.backends.protocol import Setting
from harness.engine.environments.lock import Lock
from harness.engine.judging.observation import Observation
from harness.engine.planning.jobs import Job
from harness.engine.planning.plan import Placement, SiteAbilities
from harness.errors import Fault


@dataclass(frozen=True)
class Seat:
    """Room for one batch."""

    gpu: str | None = None
    worker: str = ""


class SeatLost(Fault):
    """The machine went away. Its batch may run on another."""


class Site(SiteAbilities, Protocol):
    """`prepare`, `install` and `run` are slow, and are called from other threads."""

    @property
    def seats(self) -> int:
        """How many batches can run at once."""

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

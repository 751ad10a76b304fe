"""This machine as a site."""

import contextlib
import functools
import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.engine.backends import gpus, wine
from harness.engine.backends.choice import Backends
from harness.engine.backends.protocol import Backend, Launch, Setting
from harness.engine.config import hardware
from harness.engine.config.column import Column
from harness.engine.config.options import Options
from harness.engine.config.platforms import Device, Platform
from harness.engine.config.releases import AsIs, Inventory
from harness.engine.environments import folders
from harness.engine.environments.cache import Environment, folder_of
from harness.engine.environments.lock import Lock
from harness.engine.environments.scratch import Scratch
from harness.engine.environments.uv import Uv
from harness.engine.judging.observation import Observation
from harness.engine.planning.jobs import Job
from harness.engine.planning.plan import Placement
from harness.engine.services.stand_ins import SERVICES
from harness.engine.sites.batch import run_batch
from harness.engine.sites.protocol import Seat
from harness.errors import NoGpu, Unavailable


@dataclass(eq=False)
class Machine:
    backends: Backends
    options: Options
    scratch: Scratch
    uv: Uv
    is_abandoned: Callable[[], bool] = lambda: False
    testing: Callable[[str, int, int, str], None] = lambda *_: None
    _environments: dict[Placement, Environment] = field(default_factory=dict)
    _taken: list[Seat] = field(default_factory=list)

    @property
    def platform(self) -> Platform:
        return self.backends.platform

    @functools.cached_property
    def seats(self) -> int:
        return self.options.jobs or hardware.usual_jobs()

    def is_emulated(self, platform: Platform) -> bool:
        return wine.is_emulated(platform)

    def inventory_of(self, build: AsIs) -> Inventory:
        return self.backends.inventory_of(build)

    def place(self, column: Column) -> Placement:
        placement = place(self.backends, column)
        self._gpus_for(placement)
        return placement

    def has_enough(self, waiting: int) -> bool:
        """Far enough ahead that no core waits, and no further, so that the disk holds few."""
        return waiting >= self.seats

    def prepare(self, placement: Placement) -> Setting:
        cards = gpus.host_gpus() if placement.column.device is Device.GPU else []
        machine = f"{platform.platform()} {hardware.instructions()} {os.cpu_count()} {cards}"
        if (as_is := placement.column.as_is) and as_is.python:
            machine += self.scratch.owner  # Its files may change while its package list does not.
        return replace(self.backend(placement).prepare(placement.column), machine=machine)

    def install(self, placement: Placement, lock: Lock) -> None:
        self._gpus_for(placement, lock)  # Only the lock says which cuDNN the card must suit.
        self.build(placement, lock)

    def build(self, placement: Placement, lock: Lock) -> None:
        """Install it for a seat that has been chosen elsewhere."""
        column, folder = placement.column, folder_of(lock, in_engine=placement.in_engine)
        prefix = Path(column.as_is.found.prefix) if column.as_is else folder
        environment = Environment(column, lock, prefix, self.scratch.claim(folder))
        self._environments[placement] = environment
        if not column.as_is:
            self.backend(placement).install(environment, self.uv)

    def release(self, placement: Placement) -> None:
        if environment := self._environments.get(placement):
            environment.release()

    def take_seat(self, placement: Placement) -> Seat | None:
        if len(self._taken) >= self.seats:
            return None
        seat: Seat | None = Seat()
        if placement.column.device is Device.GPU:
            on_gpus = map(Seat, self._gpus_for(placement, self._environments[placement].lock))
            seat = next((each for each in on_gpus if each not in self._taken), None)
        if seat:
            self._taken.append(seat)
        return seat

    def leave(self, seat: Seat) -> None:
        self._taken.remove(seat)

    def run(
        self, placement: Placement, seat: Seat, jobs: Sequence[Job], *, fork: bool
    ) -> Iterator[Observation]:
        backend, launch = self.backend(placement), self.launch(placement, seat)
        is_ours = placement.column.as_is is None
        testing = functools.partial(self.testing, placement.column.name)
        for seen in run_batch(
            backend, launch, jobs, fork=fork, is_abandoned=self.is_abandoned, testing=testing
        ):
            is_unexplained = seen.ending.cause and not seen.output.matched
            if is_unexplained and is_ours and not folders.is_whole(launch.environment.folder):
                seen = replace(seen, fault="the cached environment was changed during the run")
            yield seen

    def backend(self, placement: Placement) -> Backend:
        return self.backends.for_recipe(placement.column)

    def launch(self, placement: Placement, seat: Seat) -> Launch:
        folder, owner = self.scratch.new_folder("batch"), self.scratch.owner
        environment, options = self._environments[placement], self.options
        return Launch(environment, folder, owner, options.network, seat.gpu, options.data)

    def _gpus_for(self, placement: Placement, lock: Lock | None = None) -> list[str]:
        """Raises Unavailable if it needs one and none suits it."""
        if placement.column.device is not Device.GPU:
            return []
        return gpus.suited_gpus(gpus.host_cards(), placement.column, lock)


def place(backends: Backends, column: Column) -> Placement:
    """Whether a card suits the build is left to the caller, since a worker does not have it yet."""
    backend = backends.for_recipe(column)
    if column.device is Device.GPU:
        if not gpus.host_gpus():
            raise Unavailable(trouble) if (trouble := gpus.driver_trouble()) else NoGpu()
        if wine.is_emulated(column.target):
            raise Unavailable("Wine cannot use a GPU")
        if column.cuda is None:
            raise Unavailable("a build without CUDA cannot use a GPU")
    isolated = backend.is_isolated()
    obstacles = ((need, it.obstacle(column, isolated=isolated)) for need, it in SERVICES.items())
    unserved = tuple((need, why) for need, why in obstacles if why)
    return Placement(
        column,
        backend.name,
        isolated,
        unserved,
        in_engine=backend.keeps_environments(),
        has_long_paths=column.target.system == "windows" and _has_long_paths(),
    )


def _has_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with contextlib.suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return False

"""Choose the backend for each recipe. Only `auto` ever falls back."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from harness.backends.local import Local
from harness.backends.protocol import Backend
from harness.config.column import Recipe
from harness.config.options import BackendChoice
from harness.config.other_builds import AsIs, Inventory
from harness.config.platforms import Platform
from harness.config.releases import Newest
from harness.environments import as_is
from harness.errors import Fault, Unavailable, UsageError

if TYPE_CHECKING:
    from harness.backends.docker import Docker


class Backends:
    def __init__(
        self,
        choice: BackendChoice,
        notify: Callable[[str], None],
        memory: int | None = None,
        *,
        has_data: bool = False,
    ) -> None:
        self._has_data = has_data
        self._choice = choice
        self._notify = functools.cache(notify)  # Each thing is said once.
        self._memory = memory

    @property
    def platform(self) -> Platform:
        return self._candidates[0].platform

    def for_recipe(self, recipe: Recipe) -> Backend:
        obstacles = []
        for backend in self._candidates:
            if obstacle := backend.obstacle(recipe):
                obstacles.append(obstacle)
                continue
            if obstacles:
                self._went_local(obstacles[0])
            return backend
        # The local backend's reason would only be that it has no container.
        raise Unavailable(obstacles[0 if recipe.container_image else -1])

    def inventory_of(self, build: AsIs) -> Inventory:
        if build.python:
            return as_is.inventory_of(build)
        if self._choice is BackendChoice.LOCAL:
            raise UsageError(f"{build} needs the Docker backend.")
        try:
            engine = self._engine
        except Fault as fault:
            raise Fault(f"{build} needs the Docker backend: {fault}.") from fault
        return engine.inventory_of(build)

    @functools.cached_property
    def _candidates(self) -> list[Backend]:
        if self._choice is BackendChoice.LOCAL:
            return [Local()]
        try:
            docker = self._engine
            if self._choice is BackendChoice.AUTO:
                docker.prepare(Recipe(Newest(nightly=False), docker.platform))
        except Fault as fault:
            if self._choice is BackendChoice.DOCKER:
                raise Fault(f"The Docker backend cannot be used: {fault}.") from fault
            self._went_local(str(fault))
            return [Local()]
        return [docker] if self._choice is BackendChoice.DOCKER else [docker, Local()]

    @functools.cached_property
    def _engine(self) -> "Docker":
        from harness.backends.docker import Docker  # The SDK is slow to import.

        docker = Docker(self._notify, self._memory)
        docker.sweep()
        if self._has_data and not docker.sees_our_files:
            raise Fault("the Docker engine cannot see this machine's files, so not those of --data")
        return docker

    def _went_local(self, reason: str) -> None:
        self._notify(f"Using the local backend, where cases are not contained: {reason}.")

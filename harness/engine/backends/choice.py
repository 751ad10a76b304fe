"""Choose the backend for each recipe. Only `auto` ever falls back, and not with just any code."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.engine.backends.local import Local
from harness.engine.backends.protocol import Backend
from harness.engine.config.column import Recipe
from harness.engine.config.options import BackendChoice
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import AsIs, Inventory, Newest, Vendor, Wheel
from harness.engine.environments import as_is
from harness.errors import Fault, Unavailable, Uncontained, UsageError

if TYPE_CHECKING:
    from harness.engine.backends.docker import Docker

_USUAL_SOCKET = r"\\.\pipe\docker_engine" if os.name == "nt" else "/var/run/docker.sock"
# Rootless Docker, Podman and Docker Desktop. Only DOCKER_HOST or a context leads the SDK to them.
_OTHER_SOCKETS = (
    "$XDG_RUNTIME_DIR/docker.sock",
    "$XDG_RUNTIME_DIR/podman/podman.sock",
    "/run/podman/podman.sock",
    "~/.docker/run/docker.sock",
    "~/.docker/desktop/docker.sock",
)


@dataclass(eq=False)
class Backends:
    choice: BackendChoice
    notify: Callable[[str], None]
    memory: int | None = None
    has_data: bool = False
    is_catalogue: bool = False
    """Nothing will run but the scenarios that ship with us."""

    def __post_init__(self) -> None:
        self.notify = functools.cache(self.notify)  # Each thing is said once.
        self._local = Local()

    @property
    def platform(self) -> Platform:
        return (self._local if isinstance(self._first, Fault) else self._first).platform

    def for_recipe(self, recipe: Recipe) -> Backend:
        backend = self._choose(recipe)
        if self.memory and backend is self._local:
            self.notify("The local backend cannot cap memory, so --memory has no effect there.")
        return backend

    def _choose(self, recipe: Recipe) -> Backend:
        first = self._first
        if isinstance(first, Fault):
            reason = str(first)
        elif recipe.as_is and recipe.as_is.is_examined:
            return first  # Its Python has answered there, even if it is for another processor.
        elif not (reason := first.obstacle(recipe) or ""):
            return first
        if self.choice is not BackendChoice.AUTO:
            raise Unavailable(reason)
        if obstacle := self._local.obstacle(recipe):
            raise Unavailable(f"{obstacle}, and {reason}" if recipe.container_image else obstacle)
        self._check_may_go_local(recipe, reason.rstrip("."))
        self.notify(f"Using the local backend, where cases are not contained: {reason}.")
        return self._local

    def inventory_of(self, build: AsIs) -> Inventory:
        if build.python:  # It is run here to be asked.
            if not build.is_typed and self.choice is not BackendChoice.LOCAL and sign_of_engine():
                raise Uncontained(
                    f"the matrix names {build}, a Python of this machine, and --tf does not"
                )
            return as_is.inventory_of(build)
        if self.choice is BackendChoice.LOCAL:
            raise UsageError(f"{build} needs the Docker backend.")
        try:
            engine = self._engine
        except Fault as fault:
            raise Fault(f"{build} needs the Docker backend: {fault}.") from fault
        return engine.inventory_of(build)

    def _check_may_go_local(self, recipe: Recipe, reason: str) -> None:
        """Whoever has an engine counts on it, so its failure must not set their code loose."""
        if self.is_catalogue and not isinstance(recipe.release, Wheel | Vendor):
            return
        if isinstance(self._first, Fault):
            if not (sign := sign_of_engine()):
                return
            reason += f" ({sign})"
        elif recipe.as_is and recipe.as_is.python:
            return  # To type a Python of this machine is to ask for the local backend.
        raise Uncontained(reason)

    @functools.cached_property
    def _first(self) -> Backend | Fault:
        """The backend to try first, or why `auto` has no engine to try."""
        if self.choice is BackendChoice.LOCAL:
            return self._local
        try:
            docker = self._engine
            if self.choice is BackendChoice.AUTO:
                docker.prepare(Recipe(Newest(nightly=False), docker.platform))
        except Fault as fault:
            if self.choice is BackendChoice.DOCKER:
                raise Fault(f"The Docker backend cannot be used: {fault}.") from fault
            return fault
        return docker

    @functools.cached_property
    def _engine(self) -> "Docker":
        from harness.engine.backends.docker import Docker  # The SDK is slow to import.

        docker = Docker(self.notify, self.memory)
        docker.daemon.sweep()
        if self.has_data and not docker.daemon.sees_our_files:
            raise Fault("the Docker engine cannot see this machine's files, so not those of --data")
        return docker


def sign_of_engine() -> str | None:
    """What shows that this machine is meant to have an engine, whether or not it answers."""
    from docker.context.config import get_current_context_name  # The SDK is slow to import.

    if os.environ.get("DOCKER_HOST"):
        return "DOCKER_HOST is set"
    context = os.environ.get("DOCKER_CONTEXT") or get_current_context_name()
    if context and context != "default":
        return f"the Docker context is {context}"
    if os.path.lexists(_USUAL_SOCKET):  # A Docker Desktop that is stopped leaves only the link.
        return f"{_USUAL_SOCKET} exists"
    for file in (os.path.expanduser(os.path.expandvars(each)) for each in _OTHER_SOCKETS):
        if os.path.lexists(file):
            return f"DOCKER_HOST=unix://{file} would name one"
    return None

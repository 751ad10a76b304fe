"""What a service must be able to do, and what it hands to a batch."""

import socket
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from harness.engine.config.column import Recipe

Dial = Callable[[], socket.socket]
"""Opens a connection to a service."""


@dataclass(frozen=True)
class Provision:
    """Paths are names within the batch's inputs."""

    variables: Mapping[str, str] = field(default_factory=dict)
    path_variables: Mapping[str, str] = field(default_factory=dict)
    relays: Mapping[int, str] = field(default_factory=dict)
    """Loopback ports of an isolated guest, and the socket file that each leads to."""
    overlays: Mapping[str, str] = field(default_factory=dict)
    """System files that an isolated guest sees replaced."""
    sidecars: tuple[str, ...] = ()
    """Modules of the guest that run beside the case."""
    trouble: Callable[[], str | None] = lambda: None
    """Asked after a case has failed: whether the service is to blame."""
    dials: Mapping[int, Dial] = field(default_factory=dict)
    """For the same ports as `relays`, where the guest cannot see a socket file of this machine."""


class Service(Protocol):
    def obstacle(self, recipe: Recipe, *, isolated: bool) -> str | None:
        """Why it cannot serve the recipe. An isolated guest has a network of its own."""

    def provide(self, inputs: Path, *, isolated: bool) -> AbstractContextManager[Provision]: ...

"""Bring this machine's services to a container that can see none of its files.

A second container listens on loopback and carries each connection over its own streams. The
first joins its network, which leads nowhere else.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from docker.models.containers import Container

from harness.engine.backends.containers import LOW_PORTS, ContainerGuest
from harness.engine.services.protocol import Dial
from harness.errors import Fault
from harness.guest import tunnel

HOSTS_FILE = "/etc/hosts"


@contextlib.contextmanager
def open_tunnel(
    create: Callable[..., Container], python: str, dials: Mapping[int, Dial], hosts: Path | None
) -> Iterator[str]:
    """Gives the network to join. The engine keeps the hosts file, and is told of `hosts`."""
    rows = [line.split() for line in hosts.read_text("ascii").splitlines()] if hosts else []
    container = create(
        [python, "-I", "-S", "-c", Path(tunnel.__file__).read_text("utf-8"), *map(str, dials)],
        sysctls=LOW_PORTS,
        extra_hosts={name: address for address, *names in rows for name in names},
    )
    far_end = ContainerGuest(container)
    try:
        pieces = far_end.messages()
        first = next(pieces, b"")
        if not first.startswith(tunnel.READY):
            raise Fault(f"the tunnel to a service did not start: {far_end.close().strip()[-300:]}")
        frames = itertools.chain([first.removeprefix(tunnel.READY)], pieces)
        receive = tunnel.Tunnel(far_end.send).receive
        threading.Thread(
            target=receive, args=(frames, lambda port: dials[port]()), daemon=True
        ).start()
        yield f"container:{container.id}"
    finally:
        far_end.close()

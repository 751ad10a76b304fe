"""The one place that creates containers, so that every one is contained and cleaned up alike."""

import contextlib
import socket
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from docker import DockerClient
from docker.models.containers import Container
from docker.types import LogConfig, Mount
from docker.utils import parse_repository_tag
from docker.utils.socket import STDOUT, SocketError, frames_iter

from harness.backends.engine import ENGINE_ERRORS, asking_engine
from harness.errors import Fault

LOW_PORTS = {"net.ipv4.ip_unprivileged_port_start": "0"}
"""The sysctl that lets a guest relay ports 80 and 443."""


def create_container(
    client: DockerClient,
    image: str,
    command: Sequence[str],
    *,
    read_only: Mapping[str, Path],
    writable: Mapping[str, Path] | None = None,
    network: bool = False,
    security: Sequence[str] = (),
    **settings: Any,
) -> Container:
    """One with no privileges. The folders go by their paths inside; `settings` are the SDK's."""
    mounts = [
        Mount(inside, str(source), type="bind", read_only=is_read_only)
        for folders, is_read_only in ((writable or {}, False), (read_only, True))
        for inside, source in folders.items()
    ]
    with asking_engine("create a container"):
        container: Container = client.containers.create(
            image,
            list(command),
            mounts=mounts,
            network_mode="bridge" if network else "none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges", *security],
            log_config=LogConfig(type="none"),
            # When the host goes, the entry's input closes, and the container removes itself.
            stdin_open=True,
            auto_remove=True,
            **settings,
        )
    return container


def commit_image(
    client: DockerClient, base: str, archive: IO[bytes], name: str, **settings: Any
) -> None:
    """Make an image of `base` and a tar archive, through a container that is never started."""
    with asking_engine(f"make {name}"):
        container = client.containers.create(base, **settings)
        try:
            container.put_archive("/", archive)
            client.api.timeout = 3600
            container.commit(*parse_repository_tag(name))
        finally:
            container.remove(v=True, force=True)


class ContainerGuest:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._troubles = b""
        self._stream: Any = None
        try:
            with asking_engine("start a container"):
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                self._stream = container.attach_socket(params=streams)
                container.start()
        except Fault:
            self.close()
            raise

    def messages(self) -> Iterator[bytes]:
        try:
            for stream, data in frames_iter(self._stream, tty=False):  # type: ignore[no-untyped-call]
                if stream == STDOUT:
                    yield data
                else:
                    self._troubles = (self._troubles + data)[-4096:]
        except (*ENGINE_ERRORS, SocketError):
            self._troubles += b"\nthe connection to the Docker engine dropped"

    def stop(self) -> None:
        """Hanging up ends the container, and works when the engine no longer answers."""
        with contextlib.suppress(OSError, AttributeError):
            getattr(self._stream, "_sock", self._stream).shutdown(socket.SHUT_RDWR)

    def close(self) -> str:
        self.stop()
        with contextlib.suppress(*ENGINE_ERRORS):
            self._container.remove(v=True, force=True)
        with contextlib.suppress(*ENGINE_ERRORS, AttributeError):
            self._stream._response.close()
        return self._troubles.decode("utf-8", "replace")

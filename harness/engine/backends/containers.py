"""Reach the Docker engine and create containers.

No other module creates one, so every container is confined and cleaned up alike.
"""

import contextlib
import socket
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import docker
import docker.errors
import requests
import urllib3
from docker import DockerClient
from docker.models.containers import Container
from docker.types import LogConfig, Mount
from docker.utils import parse_repository_tag
from docker.utils.socket import STDOUT

from harness import interrupts
from harness.errors import Fault

LABEL = "tf-harness"
ENGINE_ERRORS = (
    docker.errors.DockerException,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
    OSError,
)
_REFUSALS = {
    "Permission denied": "this user may not use the Docker engine",
    "CERTIFICATE_VERIFY_FAILED": "the Docker engine's certificate is not trusted; "
    "REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE, if set, are used in place of its ca.pem",
    "corrupted meta file": "the file of the current Docker context is damaged",
    "paramiko": "an engine behind SSH needs the package paramiko",
}

LOW_PORTS = {"net.ipv4.ip_unprivileged_port_start": "0"}
"""The sysctl that lets a guest relay ports 80 and 443."""

_FRAME = struct.Struct("!B3xI")  # The stream, and the bytes that follow.


def connect() -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=10, max_pool_size=64)
    except Exception as error:  # For a damaged context the SDK raises a bare one.
        known = (why for words, why in _REFUSALS.items() if words in str(error))
        raise Fault(next(known, "no Docker engine answers")) from error
    client.api.timeout = 300
    # For a build the SDK asks every credential helper, and fails with any. Ours pull nothing.
    client.api._set_auth_headers = lambda headers: None  # type: ignore[attr-defined]
    return client


@contextlib.contextmanager
def asking_engine(to: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        said = getattr(error, "explanation", None) or getattr(error, "msg", None) or error
        raise Fault(f"Docker could not {to}: {' '.join(str(said).split())[:500]}") from error


def create_container(
    client: DockerClient,
    image: str,
    command: Sequence[str],
    *,
    read_only: Mapping[str, Path | str] | None = None,
    writable: Mapping[str, Path | str] | None = None,
    files: tuple[str, Path] | None = None,
    network: bool | str = False,
    security: Sequence[str] = (),
    **settings: Any,
) -> Container:
    """One with no privileges. `settings` are the SDK's.

    Folders, and the names of volumes, go by their paths inside. `files` is a folder inside, and a
    tar archive to unpack there. `network` may name another container's, as `container:ID`.
    """
    mounts = [
        Mount(inside, str(source), "bind" if isinstance(source, Path) else "volume", is_read_only)
        for sources, is_read_only in ((writable or {}, False), (read_only or {}, True))
        for inside, source in sources.items()
    ]
    with asking_engine("create a container"), contextlib.ExitStack() as undo:
        container: Container = client.containers.create(
            image,
            list(command),
            mounts=mounts,
            network_mode="bridge" if network is True else network or "none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges", *security],
            log_config=LogConfig(type="none"),
            # When the host goes, the entry's input closes, and the container removes itself.
            stdin_open=True,
            auto_remove=True,
            **settings,
        )
        undo.callback(remove_container, container)
        if files:
            with files[1].open("rb") as archive:
                container.put_archive(files[0], archive)
        undo.pop_all()
    return container


def remove_container(container: Container) -> None:
    with contextlib.suppress(*ENGINE_ERRORS):
        container.remove(v=True, force=True)


def commit_image(
    client: DockerClient, base: str, archives: Iterable[Iterable[bytes]], name: str, **settings: Any
) -> None:
    """Make an image of `base` and tar archives, through a container that is never started."""
    with asking_engine(f"make {name}"):
        container = client.containers.create(base, **settings)
        try:
            for archive in archives:
                container.put_archive("/", archive)
            client.api.timeout = 3600
            container.commit(*parse_repository_tag(name))
        finally:
            container.remove(v=True, force=True)


def output_of(container: Container) -> tuple[bytes, str]:
    """Run it to its end, and return its two streams."""
    guest = ContainerGuest(container)
    try:
        with interrupts.stopped_by(guest.stop):
            output = b"".join(guest.messages())
    finally:
        troubles = guest.close()
    interrupts.check()
    return output, " ".join(troubles.split())[-300:]


class ContainerGuest:
    def __init__(
        self, container: Container, afterwards: Callable[[], object] = lambda: None
    ) -> None:
        self._container = container
        self._afterwards = afterwards
        self._troubles = b""
        self._stream: Any = None
        self._socket: Any = None
        try:
            with asking_engine("start a container"):
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                self._stream = container.attach_socket(params=streams)
                self._socket = getattr(self._stream, "_sock", self._stream)
                self._socket.settimeout(None)
                container.start()
        except Fault:
            self.close()
            raise

    def messages(self) -> Iterator[bytes]:
        """The SDK's reader waits on the socket, and misses what TLS has already taken from it."""
        buffer = bytearray()
        try:
            while data := self._socket.recv(1 << 18):
                buffer += data
                while len(buffer) >= _FRAME.size:
                    stream, size = _FRAME.unpack_from(buffer)
                    if len(buffer) < _FRAME.size + size:
                        break
                    content = bytes(buffer[_FRAME.size : _FRAME.size + size])
                    del buffer[: _FRAME.size + size]
                    if stream == STDOUT:
                        yield content
                    else:
                        self._troubles = (self._troubles + content)[-4096:]
        except Exception:  # Windows's pipes raise a class of their own when they end.
            self._troubles += b"\nthe connection to the Docker engine dropped"

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def stop(self) -> None:
        """Hanging up ends the container, and works when the engine no longer answers."""
        with contextlib.suppress(OSError, AttributeError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> str:
        self.stop()
        remove_container(self._container)
        with contextlib.suppress(*ENGINE_ERRORS, AttributeError):
            self._stream._response.close()
        self._afterwards()
        return self._troubles.decode("utf-8", "replace")

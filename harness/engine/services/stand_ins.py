"""The stand-ins for a bucket and a TPU worker, by the names that `needs` gives them."""

import contextlib
import os
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from harness.engine.config.column import Recipe
from harness.engine.config.scenario import Need

Dial = Callable[[], socket.socket]
"""Opens a connection to a service."""

BUCKET = "tf-harness"
HOSTS = ("www.googleapis.com", "storage.googleapis.com")
_FIRST_TO_READ_CA_VARIABLE = (2, 3)
_PORTS = (443, 80)
_SOCKET = "gcs.sock"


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


class GcsEmulator:
    """Points TensorFlow's own GCS client at a local emulator, with no credentials and no network.

    The client's hosts are fixed, so it has to believe that the emulator is Google. Most builds
    follow `https_proxy` and `CURL_CA_BUNDLE`. Windows builds have no proxy support and those up to
    2.2 read only the system's certificates, so an isolated guest also sees those files replaced.
    """

    def obstacle(self, recipe: Recipe, *, isolated: bool) -> str | None:
        reads_variables = recipe.version.release >= _FIRST_TO_READ_CA_VARIABLE
        if isolated or (reads_variables and recipe.target.system != "windows"):
            return None
        return "this build reaches the storage emulator only in Docker, or in Wine on Linux"

    @contextlib.contextmanager
    def provide(self, inputs: Path, *, isolated: bool) -> Iterator[Provision]:
        from harness.engine.services.gcs_server import Server  # Slow to import, and rarely needed.

        server = Server(HOSTS, BUCKET)
        with _listener(inputs, isolated) as listener, server.serving(listener):
            port = 443 if isolated else listener.getsockname()[1]
            (inputs / "gcs-ca.pem").write_bytes(server.certificates.authority)
            (inputs / "gcs-hosts").write_text(f"127.0.0.1 localhost {' '.join(HOSTS)}\n", "ascii")
            overlays = {
                "/etc/ssl/certs/ca-certificates.crt": "gcs-ca.pem",
                "/etc/hosts": "gcs-hosts",
            }
            yield Provision(
                variables={
                    "TF_HARNESS_BUCKET": f"gs://{BUCKET}",
                    "GOOGLE_AUTH_TOKEN_FOR_TESTING": "emulator",
                    "NO_GCE_CHECK": "true",
                    "https_proxy": f"http://127.0.0.1:{port}",
                    "no_proxy": "127.0.0.1,localhost",  # gRPC would use the proxy too.
                },
                path_variables={"CURL_CA_BUNDLE": "gcs-ca.pem"},
                relays=dict.fromkeys(_PORTS, _SOCKET) if isolated else {},
                dials=dict.fromkeys(_PORTS, server.dial) if isolated else {},
                overlays=overlays if isolated else {},
                trouble=lambda: server.trouble,
            )


def _listener(folder: Path, isolated: bool) -> socket.socket:
    """Only Linux can hand a socket file to an isolated guest. Elsewhere it is dialled."""
    if not isolated or sys.platform != "linux":
        return socket.create_server(("127.0.0.1", 0))
    descriptor = os.open(folder, os.O_RDONLY)  # A socket's own path may have only 107 bytes.
    try:
        path = f"/proc/self/fd/{descriptor}/{_SOCKET}"
        listener = socket.create_server(path, family=socket.AF_UNIX)
    finally:
        os.close(descriptor)
    (folder / _SOCKET).chmod(0o666)
    return listener


class TpuWorker:
    """A remote TensorFlow worker with no local file system."""

    def obstacle(self, recipe: Recipe, *, isolated: bool) -> str | None:
        is_linux = recipe.target.system == "linux"
        return None if is_linux else "the stand-in for a TPU worker needs a Linux build"

    def provide(self, inputs: Path, *, isolated: bool) -> contextlib.nullcontext[Provision]:
        return contextlib.nullcontext(Provision(sidecars=("tpu_worker",)))


SERVICES: dict[Need, Service] = {Need.GCS_EMULATOR: GcsEmulator(), Need.TPU_WORKER: TpuWorker()}

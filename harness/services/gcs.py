"""Point TensorFlow's own GCS client at a local emulator, with no credentials and no network.

The client's hosts are fixed, so it has to believe that the emulator is Google. Most builds follow
`https_proxy` and `CURL_CA_BUNDLE`. Windows builds have no proxy support and those up to 2.2 read
only the system's certificates, so an isolated guest also sees those system files replaced.
"""

import contextlib
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from harness.config.column import Recipe
from harness.services.protocol import Provision

BUCKET = "tf-harness"
HOSTS = ("www.googleapis.com", "storage.googleapis.com")
_FIRST_TO_READ_CA_VARIABLE = (2, 3)


class GcsEmulator:
    def obstacle(self, recipe: Recipe, *, isolated: bool) -> str | None:
        redirectable = (
            recipe.target.system != "windows"
            and recipe.version.release >= _FIRST_TO_READ_CA_VARIABLE
        )
        if isolated or redirectable:
            return None
        return "this build reaches the storage emulator only in Docker or Wine on a Linux host"

    @contextlib.contextmanager
    def provide(self, inputs: Path, *, isolated: bool) -> Iterator[Provision]:
        from harness.services.gcs_server import serving  # Slow to import, and rarely needed.

        with (
            (
                _socket_file(inputs, "gcs.sock")
                if isolated
                else socket.create_server(("127.0.0.1", 0))
            ) as listener,
            serving(listener, HOSTS, BUCKET) as server,
        ):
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
                relays={443: "gcs.sock", 80: "gcs.sock"} if isolated else {},
                overlays=overlays if isolated else {},
                trouble=lambda: server.trouble,
            )


def _socket_file(folder: Path, name: str) -> socket.socket:
    """Bound through the folder's descriptor, since a socket's path may have only 107 bytes."""
    if sys.platform == "linux":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            listener = socket.create_server(
                f"/proc/self/fd/{descriptor}/{name}", family=socket.AF_UNIX
            )
        finally:
            os.close(descriptor)
        (folder / name).chmod(0o666)
        return listener
    raise OSError("only Linux can hand a socket to an isolated guest")

"""gcp-storage-emulator behind TLS, reached directly or as a proxy. It forwards nothing anywhere."""

import contextlib
import datetime
import functools
import io
import json
import logging
import socket
import ssl
import threading
import urllib.parse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID
from gcp_storage_emulator.handlers.buckets import create_bucket
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage

from harness.engine.environments import folders

logging.getLogger("gcp_storage_emulator").addHandler(logging.NullHandler())

_PEM = serialization.Encoding.PEM
_MARGIN = datetime.timedelta(days=30)


class Server:
    server_address = ("127.0.0.1", 443)  # The emulator asks, as of any HTTP server.

    def __init__(self, hosts: Sequence[str], bucket: str) -> None:
        self.certificates = issue(tuple(hosts))
        self.trouble: str | None = None
        self._storage = Storage(use_memory_fs=True)
        self.mutex = threading.Lock()
        create_bucket(bucket, self._storage)

    @contextlib.contextmanager
    def serving(self, listener: socket.socket) -> Iterator[None]:
        def accept() -> None:
            while not closing.is_set():
                with contextlib.suppress(OSError):
                    self._start_serving(listener.accept()[0])

        closing, thread = threading.Event(), threading.Thread(target=accept, daemon=True)
        listener.settimeout(0.1)
        thread.start()
        try:
            yield
        finally:
            closing.set()
            thread.join()

    def dial(self) -> socket.socket:
        theirs, ours = socket.socketpair()
        self._start_serving(ours)
        return theirs

    def _start_serving(self, connection: socket.socket) -> None:
        threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(60)
        with connection, contextlib.suppress(OSError):
            first = connection.recv(1, socket.MSG_PEEK)
            if first == b"G":  # The only plain GET is for the revocation list.
                _reply(connection, self.certificates.revocation_list)
                return
            if first == b"C":  # CONNECT, after which the client speaks TLS.
                _reply(connection, b"")
            if not connection.recv(1, socket.MSG_PEEK):
                return
            try:
                secured = self.certificates.server.wrap_socket(connection, server_side=True)
            except OSError as error:
                self.trouble = (
                    f"TensorFlow could not shake hands with the storage emulator: {error}"
                )
                return
            try:
                with secured:
                    _Handler(self._storage, secured, ("127.0.0.1", 0), self)
            except OSError:
                raise
            except Exception as error:
                self.trouble = f"the storage emulator failed: {error!r}"


def _reply(connection: socket.socket, body: bytes) -> None:
    request = b""
    while not request.endswith(b"\r\n\r\n") and (byte := connection.recv(1)):
        request += byte
    length = b"Content-Length: %d\r\n" % len(body) if body else b""
    connection.sendall(b"HTTP/1.1 200 OK\r\n" + length + b"\r\n" + body)


class _Handler(RequestHandler):  # type: ignore[misc]
    protocol_version = "HTTP/1.1"  # For `Expect: 100-continue`, without which curl waits a second.
    rfile: io.BufferedIOBase

    def parse_request(self) -> bool:
        """Read the whole body first. The emulator would store a chunked one with its framing."""
        if not super().parse_request():
            return False
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            body = b"".join(self._chunks())
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not body and "uploadType=media" in self.path:
            body = self._as_multipart()
        for name in ("Transfer-Encoding", "Content-Length"):
            del self.headers[name]
        self.headers["Content-Length"] = str(len(body))
        self.rfile.close()
        self.rfile = io.BytesIO(body)
        self.server.mutex.acquire()  # The emulator's storage is not made for threads.
        self._has_turn = True
        return True

    def handle(self) -> None:
        self._has_turn = False
        try:
            self.handle_one_request()
        finally:
            if self._has_turn:
                self.server.mutex.release()

    def send_response(self, *arguments: Any) -> None:
        super().send_response(*arguments)
        self.send_header("Connection", "close")

    def send_header(self, name: str, value: str) -> None:
        if name.lower() == "location":
            value = value.replace("http://", "https://", 1)
        super().send_header(name, value)

    def _as_multipart(self) -> bytes:
        """A folder's marker is an empty object, which the emulator takes only in this form."""
        self.path: str = self.path.replace("uploadType=media", "uploadType=multipart")
        name = urllib.parse.parse_qs(urllib.parse.urlsplit(self.path).query)["name"][0]
        del self.headers["Content-Type"]
        self.headers["Content-Type"] = "multipart/related; boundary=part"
        about = json.dumps({"name": name})
        return f"--part\r\n\r\n{about}\r\n--part\r\n\r\n\r\n--part--\r\n".encode()

    def _chunks(self) -> Iterator[bytes]:
        while size := int(self.rfile.readline().partition(b";")[0].strip() or b"0", 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()


@dataclass(frozen=True)
class Certificates:
    """Those of a throwaway authority.

    Windows accepts a certificate only after fetching its revocation list, so there is one, empty.
    Apple's systems accept a server's only if it names serving as its use.
    """

    authority: bytes
    revocation_list: bytes
    server: ssl.SSLContext


@functools.cache
def issue(hosts: tuple[str, ...]) -> Certificates:
    authority_key, server_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    authority_name = x509.Name.from_rfc4514_string("CN=tf-harness storage emulator")
    now = datetime.datetime.now(datetime.UTC)
    list_url = x509.UniformResourceIdentifier(f"http://{hosts[0]}/revoked.crl")
    list_place = x509.CRLDistributionPoints([x509.DistributionPoint([list_url], None, None, None)])

    def signed(name: x509.Name, key: rsa.RSAPrivateKey, purpose: x509.ExtensionType) -> bytes:
        serial = x509.random_serial_number() >> 100
        builder = x509.CertificateBuilder(
            authority_name, name, key.public_key(), serial, now - _MARGIN, now + _MARGIN
        )
        builder = builder.add_extension(purpose, critical=key is authority_key)
        for extension in (list_place, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])):
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(authority_key, hashes.SHA256()).public_bytes(_PEM)

    names = x509.SubjectAlternativeName([x509.DNSName(host) for host in hosts])
    server = signed(x509.Name.from_rfc4514_string(f"CN={hosts[0]}"), server_key, names)
    form = serialization.PrivateFormat.PKCS8
    secret = server_key.private_bytes(_PEM, form, serialization.NoEncryption())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with folders.temporary() as folder:
        (file := folder / "server.pem").write_bytes(secret + server)
        context.load_cert_chain(file)
    revoked = x509.CertificateRevocationListBuilder(authority_name, now - _MARGIN, now + _MARGIN)
    return Certificates(
        signed(authority_name, authority_key, x509.BasicConstraints(ca=True, path_length=0)),
        revoked.sign(authority_key, hashes.SHA256()).public_bytes(serialization.Encoding.DER),
        context,
    )

"""Carry connections from loopback ports to the host's services, the one way out of a batch.

`relay` leads to a socket file. A `Tunnel` leads over a pair of streams, and the host runs its other
end. As a program this tunnels the ports that it is given, until its input closes. It is sent as
text to a container that has none of our files, so it imports nothing of the guest.
"""

import contextlib
import itertools
import socket
import struct
import sys
import threading
from typing import Callable, Dict, Iterable

READY = b"ready\n"
_FRAME = struct.Struct("!IHI")  # The connection's number, its port, and the bytes that follow.


class Tunnel:
    """An empty frame ends one direction of a connection."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._mutex = threading.Lock()
        self._open: Dict[int, socket.socket] = {}

    def carry(self, number: int, port: int, connection: socket.socket) -> None:
        """Each direction has a socket of its own to close."""
        self._open[number] = connection.dup()
        _in_thread(self._send, number, port, connection)

    def receive(self, pieces: Iterable[bytes], dial: Callable[[int], socket.socket]) -> None:
        buffer = bytearray()
        for piece in pieces:
            buffer += piece
            while len(buffer) >= _FRAME.size:
                number, port, size = _FRAME.unpack_from(buffer)
                if len(buffer) < _FRAME.size + size:
                    break
                if number not in self._open:
                    self.carry(number, port, dial(port))
                self._deliver(number, bytes(buffer[_FRAME.size : _FRAME.size + size]))
                del buffer[: _FRAME.size + size]
        for number in list(self._open):
            self._deliver(number, b"")

    def _deliver(self, number: int, data: bytes) -> None:
        with contextlib.suppress(OSError):
            if data:
                self._open[number].sendall(data)
            else:
                with self._open.pop(number) as connection:
                    connection.shutdown(socket.SHUT_WR)

    def _send(self, number: int, port: int, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            for data in iter(lambda: connection.recv(1 << 16), b""):
                with self._mutex:
                    self._write(_FRAME.pack(number, port, len(data)) + data)
        with self._mutex, contextlib.suppress(OSError):
            self._write(_FRAME.pack(number, port, 0))


def relay(port: int, path: str) -> None:
    _listen(port, lambda _, client: _in_thread(_join, client, path))


def _join(client: socket.socket, path: str) -> None:
    if sys.platform != "win32":
        with client, socket.socket(socket.AF_UNIX) as service, contextlib.suppress(OSError):
            service.connect(path)
            _in_thread(_pump, client, service)
            _pump(service, client)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for data in iter(lambda: source.recv(1 << 16), b""):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _listen(port: int, serve: Callable[[int, socket.socket], None]) -> None:
    def accept() -> None:
        while True:
            client, _ = listener.accept()
            serve(port, client)

    listener = socket.socket()
    listener.bind(("127.0.0.1", port))
    listener.listen(64)
    _in_thread(accept)


def _in_thread(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _write_out(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _refuse(port: int) -> socket.socket:
    raise ConnectionRefusedError("only the guest opens connections")


def main() -> None:
    tunnel, numbers = Tunnel(_write_out), itertools.count()
    for port in map(int, sys.argv[1:]):
        _listen(port, lambda port, client: tunnel.carry(next(numbers), port, client))
    _write_out(READY)
    with open(0, "rb", buffering=0) as incoming:
        tunnel.receive(iter(lambda: incoming.read(1 << 16), b""), _refuse)


if __name__ == "__main__":
    main()

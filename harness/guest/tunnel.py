"""Carry many connections over one pair of streams. The host runs the other end with this code.

As a program it listens on the loopback ports that it is given, until its input closes. It is sent
as text to a container that has none of our files, so it imports nothing of the guest.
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
        threading.Thread(target=self._send, args=(number, port, connection), daemon=True).start()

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


def _write_out(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _refuse(port: int) -> socket.socket:
    raise ConnectionRefusedError("only the guest opens connections")


def main() -> None:
    tunnel, numbers = Tunnel(_write_out), itertools.count()

    def accept(listener: socket.socket, port: int) -> None:
        while True:
            connection, _ = listener.accept()
            tunnel.carry(next(numbers), port, connection)

    for port in map(int, sys.argv[1:]):
        listener = socket.socket()
        listener.bind(("127.0.0.1", port))
        listener.listen(64)
        threading.Thread(target=accept, args=(listener, port), daemon=True).start()
    _write_out(READY)
    with open(0, "rb", buffering=0) as incoming:
        tunnel.receive(iter(lambda: incoming.read(1 << 16), b""), _refuse)


if __name__ == "__main__":
    main()

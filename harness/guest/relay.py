"""Carry connections from a loopback port to a service's socket file, the one way out of a batch."""

import contextlib
import socket
import sys
import threading


def start(port: int, path: str) -> None:
    listener = socket.socket()
    listener.bind(("127.0.0.1", port))
    listener.listen(64)
    threading.Thread(target=_accept, args=(listener, path), daemon=True).start()


def _accept(listener: socket.socket, path: str) -> None:
    while True:
        client, _ = listener.accept()
        threading.Thread(target=_join, args=(client, path), daemon=True).start()


def _join(client: socket.socket, path: str) -> None:
    if sys.platform != "win32":
        with client, socket.socket(socket.AF_UNIX) as service, contextlib.suppress(OSError):
            service.connect(path)
            threading.Thread(target=_pump, args=(client, service), daemon=True).start()
            _pump(service, client)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        for data in iter(lambda: source.recv(1 << 16), b""):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)

"""The two ends of a tunnel, over the real streams of the guest's program."""

import concurrent.futures
import random
import socket
import subprocess
import sys
import threading

from harness.guest import tunnel


def reverser():
    """It answers only once the client has ended its half."""
    theirs, ours = socket.socketpair()

    def serve():
        with ours, ours.makefile("rb") as incoming:
            ours.sendall(incoming.read()[::-1])

    threading.Thread(target=serve, daemon=True).start()
    return theirs


def test_connections_side_by_side_each_get_their_own_bytes():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def ask(message):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(message)
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as answer:
                return answer.read()

    command = [sys.executable, "-I", tunnel.__file__, str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as far_end:
        assert far_end.stdout.readline() == tunnel.READY

        def write(data):
            far_end.stdin.write(data)
            far_end.stdin.flush()

        pieces = iter(lambda: far_end.stdout.read1(1001), b"")
        receive = tunnel.Tunnel(write).receive
        receiver = threading.Thread(target=receive, args=(pieces, lambda _: reverser()))
        receiver.start()
        messages = [random.Random(size).randbytes(size) for size in (0, 1, 10, 70_000, 900_000)]
        with concurrent.futures.ThreadPoolExecutor(5) as pool:
            assert list(pool.map(ask, messages)) == [message[::-1] for message in messages]
        far_end.stdin.close()
        receiver.join()
    assert far_end.returncode == 0

"""The first process of a batch on Linux and macOS. Nothing that it starts outlives it.

It ends when its command does, or when its standard input closes. The host holds the other end, so
that also happens when the host is killed.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import threading
from typing import List

from . import network, strays


def main(arguments: List[str]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cut-network", action="store_true")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args(arguments)
    if options.cut_network:
        network.cut()
    strays.adopt_orphans()
    child = subprocess.Popen(options.command, stdin=subprocess.PIPE, start_new_session=True)
    if child.stdin:
        child.stdin.close()
    signal.signal(signal.SIGTERM, lambda *_: child.kill())
    threading.Thread(target=_kill_when_abandoned, args=(child,), daemon=True).start()
    code = child.wait()
    strays.Family(child.pid).end()
    if code:
        print(f"the supervisor ended with status {code}", file=sys.stderr, flush=True)
    os._exit(1 if code else 0)


def _kill_when_abandoned(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        while os.read(0, 1024):
            pass
    child.kill()

"""The first process of a batch on Linux and macOS. Nothing that it starts outlives it.

It ends when its command does, or when its standard input closes. The host holds the other end, so
that also happens when the host is killed.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
from typing import List

from . import namespaces, process_tree, tunnel

# On Linux we find its descendants ourselves. Elsewhere the supervisor must be left to end its case.
_STOP = 9 if sys.platform == "linux" else 15


def main(arguments: List[str]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--isolate", action="store_true")
    parser.add_argument("--keep-network", action="store_true")
    parser.add_argument("--confine", metavar="FOLDER", help="make all else read-only")
    parser.add_argument("--show", action="append", default=[], metavar="/tmp/NAME")
    parser.add_argument("--overlay", action="append", default=[], metavar="TARGET=FILE")
    parser.add_argument("--relay", action="append", default=[], metavar="PORT=SOCKET")
    parser.add_argument("--attached", action="store_true", help="hand the command our streams")
    parser.add_argument("--wine-template")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args(arguments)
    if not options.attached:
        _keep_niceness()
    if options.isolate:
        namespaces.isolate(network=not options.keep_network)
        for target, source in (pair.split("=", 1) for pair in options.overlay):
            namespaces.overlay(target, source)
        if options.confine:
            namespaces.confine(options.confine, options.show)
    for port, path in (pair.split("=", 1) for pair in options.relay):
        tunnel.relay(int(port), path)
    if options.wine_template:
        _clone_wine_prefix(options.wine_template, os.environ["WINEPREFIX"])
    process_tree.adopt_orphans()
    if options.attached:
        signal.signal(signal.SIGINT, lambda *_: None)  # It is meant for what runs in the shell.
    child = subprocess.Popen(options.command, stdin=None if options.attached else subprocess.PIPE)
    signal.signal(signal.SIGTERM, lambda *_: _kill(child.pid))
    if child.stdin:
        child.stdin.close()
        threading.Thread(target=_kill_when_abandoned, args=(child.pid,), daemon=True).start()
    code = _wait_for(child.pid)
    process_tree.end_descendants()
    if code and not options.attached:
        print(f"the supervisor ended with status {code}", file=sys.stderr, flush=True)
        code = 1
    os._exit(code)


def _keep_niceness() -> None:
    """Linux shares the processor between sessions first, and a batch is a session of its own."""
    if sys.platform == "linux" and os.nice(0) > 0:
        with contextlib.suppress(OSError), open("/proc/self/autogroup", "w") as group:
            group.write(str(os.nice(0)))


def _clone_wine_prefix(template: str, prefix: str) -> None:
    """With a prefix of its own, a batch shares no Wine server and no state with another.

    The registry is copied. Windows itself, which is large and never written, is a link.
    """
    drive = os.path.join(prefix, "drive_c")
    devices = os.path.join(prefix, "dosdevices")
    for name in ("Local", "LocalLow", "Roaming"):  # Wine's TLS crashes without them.
        os.makedirs(os.path.join(drive, "users", os.environ["USER"], "AppData", name))
    os.makedirs(devices)
    for name in ("system.reg", "user.reg", "userdef.reg"):
        shutil.copyfile(os.path.join(template, name), os.path.join(prefix, name))
    with open(os.path.join(prefix, ".update-timestamp"), "w") as file:
        file.write("disable\n")
    os.symlink(os.path.join(template, "drive_c", "windows"), os.path.join(drive, "windows"))
    os.symlink(drive, os.path.join(devices, "c:"))
    os.symlink("/", os.path.join(devices, "z:"))


def _wait_for(child: int) -> int:
    """Orphans are ours to collect too, or they would fill a container's limit on processes."""
    while True:
        ended, status = os.waitpid(-1, 0)
        if ended == child:
            return status >> 8 or (status and 128 + status % 128)


def _kill_when_abandoned(child: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(0, 1024):
            pass
    _kill(child)


def _kill(child: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(child, _STOP)

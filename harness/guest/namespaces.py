"""Give this process and its children a network and a view of files of their own, on Linux.

Each function raises OSError where the system does not allow it.
"""

import ctypes
import os
import socket
import struct
import sys

_CLONE_NEWNS = 0x00020000
_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNET = 0x40000000
_MS_BIND = 0x1000
_MS_PRIVATE_RECURSIVELY = 0x40000 | 0x4000
_SIOCSIFFLAGS = 0x8914
_UP_AND_RUNNING = 0x1 | 0x8 | 0x40


def isolate() -> None:
    """Leave no network but a loopback, and keep later mounts from the rest of the machine."""
    if sys.platform == "linux":
        import fcntl

        user, group = os.getuid(), os.getgid()
        try:
            _call("unshare", _CLONE_NEWNET | _CLONE_NEWNS)
        except PermissionError:
            _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNET | _CLONE_NEWNS)
            _set("setgroups", "deny")
            _set("uid_map", f"{user} {user} 1")
            _set("gid_map", f"{group} {group} 1")
        _call("mount", None, b"/", None, _MS_PRIVATE_RECURSIVELY, None)
        with socket.socket() as control:
            fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    else:
        raise OSError("only Linux has namespaces")


def overlay(target: str, source: str) -> None:
    """Show `source` in place of `target`. Only to be called after `isolate`."""
    if os.path.exists(target):
        _call("mount", os.fsencode(source), os.fsencode(target), None, _MS_BIND, None)


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _set(name: str, value: str) -> None:
    with open("/proc/self/" + name, "w") as file:
        file.write(value)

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
_MS_READ_ONLY = 0x1
_MS_REMOUNT = 0x20
_MS_RECURSIVE = 0x4000
_MS_PRIVATE = 0x40000
_RESTRICTIONS = 0x2 | 0x4 | 0x8  # nosuid, nodev, noexec
_SIOCSIFFLAGS = 0x8914
_UP_AND_RUNNING = 0x1 | 0x8 | 0x40


def isolate(network: bool = True) -> None:
    """Keep later mounts to ourselves and, if asked, leave no network but a loopback."""
    if sys.platform == "linux":
        import fcntl

        user, group = os.getuid(), os.getgid()
        kinds = _CLONE_NEWNS | (_CLONE_NEWNET if network else 0)
        try:
            _call("unshare", kinds)
        except PermissionError:
            _call("unshare", _CLONE_NEWUSER | kinds)
            _set("setgroups", "deny")
            _set("uid_map", f"{user} {user} 1")
            _set("gid_map", f"{group} {group} 1")
        _call("mount", None, b"/", None, _MS_PRIVATE | _MS_RECURSIVE, None)
        if network:
            with socket.socket() as control:
                fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    else:
        raise OSError("only Linux has namespaces")


def make_read_only(folder: str) -> None:
    """Only to be called after `isolate`."""
    if sys.platform == "linux":
        path = os.fsencode(folder)
        _call("mount", path, path, None, _MS_BIND | _MS_RECURSIVE, None)
        kept = os.statvfs(folder).f_flag & _RESTRICTIONS  # A user may not lift these.
        _call("mount", None, path, None, _MS_REMOUNT | _MS_BIND | _MS_READ_ONLY | kept, None)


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

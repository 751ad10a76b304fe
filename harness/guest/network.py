"""Leave this process and its children with no network but a loopback of their own."""

import ctypes
import os
import socket
import struct
import sys

_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_UP_AND_RUNNING = 0x1 | 0x8 | 0x40


def cut() -> None:
    """Raises OSError where the system does not allow it."""
    if sys.platform == "linux":
        import fcntl

        unshare = ctypes.CDLL(None, use_errno=True).unshare
        user, group = os.getuid(), os.getgid()
        if unshare(_CLONE_NEWNET):
            if unshare(_CLONE_NEWUSER | _CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "a network namespace cannot be made")
            _set("setgroups", "deny")
            _set("uid_map", f"{user} {user} 1")
            _set("gid_map", f"{group} {group} 1")
        with socket.socket() as control:
            fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    else:
        raise OSError("only Linux has network namespaces")


def _set(name: str, value: str) -> None:
    with open("/proc/self/" + name, "w") as file:
        file.write(value)

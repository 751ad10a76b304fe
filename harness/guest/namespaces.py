"""Give this process and its children a network and a view of files of their own, on Linux.

Each function raises OSError where the system does not allow it.
"""

import ctypes
import errno
import os
import re
import socket
import struct
import sys
import tempfile
from typing import Dict, List, Sequence

_CLONE_NEWNS = 0x00020000
_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNET = 0x40000000
_MS_BIND = 0x1000
_MS_READ_ONLY = 0x1
_MS_REMOUNT = 0x20
_MS_RECURSIVE = 0x4000
_MS_PRIVATE = 0x40000
_RESTRICTIONS = {b"nosuid": 0x2, b"nodev": 0x4, b"noexec": 0x8, b"nosymfollow": 0x100}
_SIOCSIFFLAGS = 0x8914
_UP_AND_RUNNING = 0x1 | 0x8 | 0x40
_PR_CAPBSET_DROP = 24
_CAPABILITY_VERSION_3 = 0x20080522
# CHOWN, DAC_OVERRIDE, FOWNER and NET_BIND_SERVICE: root still reads any file, and tar and our
# relays still work. None of them gets past a read-only mount.
_KEPT_CAPABILITIES = 1 << 0 | 1 << 1 | 1 << 3 | 1 << 10

_ON_DISK = ("/tmp", "/var/tmp")
_KERNEL_SETTINGS = ("/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus")
# A mount that lies under a later one, is closed to us, or has lost its server.
_OUT_OF_REACH = (
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EINVAL,
    errno.EACCES,
    errno.ESTALE,
    errno.ENOTCONN,
)


def isolate(network: bool = True) -> None:
    """Keep later mounts to ourselves and, if asked, leave no network but a loopback."""
    if sys.platform != "linux":
        raise OSError("only Linux has namespaces")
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


def overlay(target: str, source: str) -> None:
    """Show `source` in place of `target`. Only to be called after `isolate`."""
    if os.path.exists(target):
        _bind(source, target)


def private_folders() -> List[str]:
    """Those that programs write to unasked. Debian's Wine keeps its socket in the last."""
    if sys.platform == "linux":
        folders = (*_ON_DISK, "/dev/shm", f"/run/user/{os.getuid()}")
        return sorted({os.path.realpath(each) for each in folders if os.path.isdir(each)})
    return []


def confine(own: str, shown: Sequence[str]) -> None:
    """Make all but `own` read-only, for good. Only to be called after `isolate`.

    The private folders become empty and writable, but for those of their entries that are in
    `shown`. The current folder is read-only even inside `own`.
    """
    own, here = os.path.realpath(own), os.getcwd()
    for path in (own, here, *filter(os.path.exists, _KERNEL_SETTINGS)):
        _bind(path, path)
    for point, restrictions in _mounts().items():
        # Programs write to their own entries in /proc, as CUDA does to name its threads.
        if point not in (own, "/proc"):
            _make_read_only(point, restrictions)
    for folder in private_folders():
        _make_private(folder, tempfile.mkdtemp(dir=own), shown)
    os.chdir(here)  # Or it would stay on the mount that was there before.
    _drop_capabilities()


def _mounts() -> Dict[str, int]:
    """The restrictions of each mount point, which a user must repeat in order to remount it."""
    with open("/proc/self/mountinfo", "rb") as file:
        rows = [line.split(b" ")[4:6] for line in file]
    mounts = {}
    for escaped, options in rows:
        point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code.group(1), 8)]), escaped)
        mounts[os.fsdecode(point)] = sum(_RESTRICTIONS.get(each, 0) for each in options.split(b","))
    return mounts


def _make_read_only(point: str, restrictions: int) -> None:
    flags = _MS_REMOUNT | _MS_BIND | _MS_READ_ONLY | restrictions
    try:
        _call("mount", None, os.fsencode(point), None, flags, None)
    except OSError as error:
        if error.errno not in _OUT_OF_REACH or point == "/":
            raise


def _make_private(folder: str, empty: str, shown: Sequence[str]) -> None:
    if folder not in map(os.path.realpath, _ON_DISK):
        _call("mount", b"tmpfs", os.fsencode(empty), b"tmpfs", 0, None)
    os.chmod(empty, os.stat(folder).st_mode)
    for entry in (each for each in shown if os.path.dirname(each) == folder):
        place = os.path.join(empty, os.path.basename(entry))
        if os.path.islink(entry):
            os.symlink(os.readlink(entry), place)
        elif os.path.isdir(entry):
            os.mkdir(place)
            _bind(entry, place)
        elif os.path.exists(entry):
            open(place, "w").close()
            _bind(entry, place)
    _bind(empty, folder)


def _drop_capabilities() -> None:
    """Without them nothing can be remounted, and a new namespace finds these mounts locked."""
    with open("/proc/sys/kernel/cap_last_cap") as file:
        for number in range(int(file.read()) + 1):
            if not _KEPT_CAPABILITIES >> number & 1:
                _call("prctl", _PR_CAPBSET_DROP, number, 0, 0, 0)
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    held = (ctypes.c_uint32 * 6)()  # Effective, permitted and inheritable; then their high words.
    _call("capget", header, held)
    kept = [each & _KEPT_CAPABILITIES for each in held[:3]]
    _call("capset", header, (ctypes.c_uint32 * 6)(*kept))


def _bind(source: str, target: str) -> None:
    _call("mount", os.fsencode(source), os.fsencode(target), None, _MS_BIND | _MS_RECURSIVE, None)


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def _set(name: str, value: str) -> None:
    with open("/proc/self/" + name, "w") as file:
        file.write(value)

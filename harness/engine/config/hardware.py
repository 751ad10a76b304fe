"""This machine's processor, and the cores and memory that this process may use of it."""

import contextlib
import functools
import hashlib
import math
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from harness.files import MEGABYTE

_MEMORY_OF_A_JOB = 1536 * MEGABYTE
_OWN_PROCESS = Path("/proc/self")


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for group in _groups("cpu"):
        share = _caps(group, "cpu.max") or _caps(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if share:
            quota, period = share
            limits.append(math.ceil(quota / period))
    return min(limits)


def usual_jobs() -> int:
    """One for each core that may be used, as far as the memory goes."""
    memory = []
    if sys.platform != "win32":
        memory.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for group in _groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            memory += _caps(group, name)
    return max(min([usable_cores(), *(each // _MEMORY_OF_A_JOB for each in memory)]), 1)


def _caps(group: Path, *names: str) -> list[int]:
    """The numbers in its files, or none where there is no cap: "max" in v2, and -1 in v1."""
    with contextlib.suppress(OSError):
        words = [word for name in names for word in (group / name).read_bytes().split()]
        if all(word.isdigit() for word in words):
            return list(map(int, words))
    return []


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroups, v1 and v2, and of those above, whose caps hold too."""
    memberships = [line.split(":", 2) for line in _lines("cgroup")]
    for line in _lines("mountinfo"):
        fields = line.split(" ")
        root, folder, kind, options = Path(fields[3]), Path(fields[4]), fields[-3], fields[-1]
        if kind == "cgroup2":
            listed_as = ""
        elif kind == "cgroup" and controller in options.split(","):
            listed_as = controller
        else:
            continue
        for _, controllers, path in memberships:
            # A container may have only its own part of the tree mounted.
            if listed_as in controllers.split(",") and Path(path).is_relative_to(root):
                below = Path(path).relative_to(root)
                yield from (folder / each for each in (below, *below.parents))


def _lines(name: str) -> list[str]:
    try:
        return [os.fsdecode(line) for line in (_OWN_PROCESS / name).read_bytes().splitlines()]
    except OSError:
        return []


def instructions() -> str:
    """TensorFlow chooses its kernels by those on offer, and may die for lack of one."""
    return _processor_field("flags|Features")


def description() -> str:
    model = " ".join(_processor_field("model name|CPU part").split()) or platform.machine()
    return f"{platform.system()} on {os.cpu_count()} cores of {model}"


def host() -> str:
    """Results are shared, so the name itself is left out."""
    return hashlib.sha256(platform.node().encode()).hexdigest()[:8]


@functools.cache
def _processor_field(names: str) -> str:
    with contextlib.suppress(OSError):
        listed = re.search(rf"(?m)^(?:{names})\s*:(.*)", Path("/proc/cpuinfo").read_text("utf-8"))
        return listed[1] if listed else ""
    return platform.processor()

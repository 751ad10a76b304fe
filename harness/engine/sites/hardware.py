"""What tells this machine from others, where that bears on a result."""

import contextlib
import functools
import hashlib
import os
import platform
import re
from pathlib import Path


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

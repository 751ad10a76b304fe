"""Take a wheel that needs a newer glibc than locks are made for, in place of a source archive.

What this machine builds needs its glibc just as much. Many such archives also cannot be built
without their makers' tools, or are built without their library.
"""

import platform

from packaging.version import Version

from harness.engine.config.platforms import Platform, host_platform
from harness.engine.environments import tags
from harness.engine.environments.compiling import best_file, compile_alone
from harness.engine.environments.index import Index
from harness.engine.environments.lock import Package

_KNOWN_TO_UV = range(31, 37)  # Up to that of the default image.


def wheel_for(package: Package, python: str, target: Platform, index: Index) -> Package | None:
    library, version = platform.libc_ver()
    if package.file.endswith(".whl") or target is not host_platform() or library != "glibc":
        return None
    wheels = [
        each for each in index.wheels(package.name) if each.version == Version(package.version)
    ]
    for glibc in (each for each in _KNOWN_TO_UV if each <= Version(version).minor):
        if any(each.tags & tags.ranking(target, python, glibc).keys() for each in wheels):
            pin = f"{package.name}=={package.version}"
            (entry,) = compile_alone(pin, python, target, index.uv, glibc)
            return best_file(entry, python, target, glibc)
    return None

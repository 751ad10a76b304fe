"""Which wheels suit a platform and a Python, neither of which need be this machine's."""

import functools
from collections.abc import Iterable

from packaging import tags
from packaging.tags import Tag

from harness.engine.config.platforms import Platform
from harness.engine.environments import uv

GLIBC = 28
"""The minor version that a lock is made for."""

_GLIBC_ALIASES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_TAG_SYSTEMS = {"linux": "linux", "windows": "win_", "macos": "macosx"}


def minor_of(python: str) -> int:
    return int(python.split(".")[1])


def is_for(wheel: Iterable[Tag], platform: Platform) -> bool:
    machine = "amd64" if platform.system == "windows" else platform.machine
    return any(
        tag.platform == "any"
        or (_TAG_SYSTEMS[platform.system] in tag.platform and tag.platform.endswith(machine))
        for tag in wheel
    )


def pythons(wheel: Iterable[Tag]) -> set[int]:
    """The minor versions of Python 3, from 3.6, that a wheel is built for."""
    minors = {tag.interpreter[3:] for tag in wheel if tag.interpreter.startswith("cp3")}
    return {int(minor) for minor in minors if minor.isdecimal() and int(minor) >= 6}


@functools.cache
def ranking(platform: Platform, python: str, glibc: int = GLIBC) -> dict[Tag, int]:
    """The place of each tag that can be installed, best first."""
    version = (3, minor_of(python))
    interpreter = f"cp3{version[1]}"
    platforms = _platform_tags(platform, glibc)
    ordered = [
        *tags.cpython_tags(version, [interpreter + ("m" if version < (3, 8) else "")], platforms),
        *tags.cpython_tags(version, [], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {tag: place for place, tag in reversed(list(enumerate(ordered)))}


def _platform_tags(platform: Platform, newest: int) -> list[str]:
    if platform.system == "windows":
        return ["win_amd64"]
    if platform.system == "macos":
        return list(tags.mac_platforms(uv.MACOS, platform.machine))
    names = []
    for glibc in range(newest, 4, -1):
        names.append(f"manylinux_2_{glibc}")
        if glibc in _GLIBC_ALIASES:
            names.append(_GLIBC_ALIASES[glibc])
    return [f"{name}_{platform.machine}" for name in [*names, "linux"]]

"""The platforms and devices that TensorFlow runs on."""

import platform as host
import sys
from enum import StrEnum

from harness.errors import Unavailable, nearest

_SYSTEMS = {"win": "windows", "win32": "windows", "darwin": "macos", "osx": "macos", "mac": "macos"}
_INTEL = ("x86_64", "x86-64", "amd64", "x64")
_ARM = ("aarch64", "arm64")


class Device(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


class Platform(StrEnum):
    LINUX_X86_64 = "linux-x86_64"
    LINUX_AARCH64 = "linux-aarch64"
    WINDOWS_X86_64 = "windows-x86_64"
    MACOS_ARM64 = "macos-arm64"
    MACOS_X86_64 = "macos-x86_64"

    @property
    def system(self) -> str:
        return self.partition("-")[0]

    @property
    def machine(self) -> str:
        return self.partition("-")[2]


def parse_platform(text: str) -> Platform:
    system, _, machine = text.strip().lower().partition("-")
    system = _SYSTEMS.get(system, system)
    spellings = _INTEL if machine in _INTEL else _ARM if machine in _ARM else ()
    for platform in Platform:
        if platform.system == system and platform.machine in spellings:
            return platform
    raise ValueError(f"unknown platform '{text}'. {nearest(text, Platform)}")


def host_platform() -> Platform:
    name = f"{sys.platform}-{host.machine()}"
    try:
        return parse_platform(name)
    except ValueError:
        raise Unavailable(f"TensorFlow publishes no wheels for this machine ({name}).") from None

"""Which GPUs a CUDA build and its cuDNN have code for: from a wheel, or from a measured table."""

import collections
import functools
import json
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact, Wheel
from harness.engine.environments.lock import Lock

TABLE = Path(__file__).with_suffix(".json")
"""Written by maintenance/measure_kernels.py."""

_CUDNN = re.compile(r"cudnn|nvidia-cudnn-cu\d+")
_LIBRARY = re.compile(r".*\.(so[.\d]*|dll|pyd)")
_FAT_BINARY = re.compile(rb"\x50\xed\x55\xba\x01\x00\x10\x00(.{8})", re.DOTALL)
_ENTRY = struct.Struct("<H2xIQ12xI")  # Kind, header's size, payload's size, capability.
_PTX, _MACHINE_CODE = 1, 2


@dataclass(frozen=True)
class Kernels:
    """Compute capabilities, with 8.6 written as 86."""

    compiled: tuple[int, ...]
    ptx: tuple[int, ...]

    def run_on(self, capability: int) -> bool:
        """Machine code runs on later cards of its own major version."""
        return any(each // 10 == capability // 10 and each <= capability for each in self.compiled)

    def compile_for(self, capability: int) -> bool:
        """The driver can compile PTX for any later card."""
        return any(each <= capability for each in self.ptx)


def kernels_of(recipe: Recipe) -> Kernels | None:
    """None where that cannot be known before the build runs. A patch goes by its minor."""
    if isinstance(recipe.release, Wheel):
        return read_kernels(recipe.release.path)
    if not isinstance(recipe.release, Exact):
        return None
    return published(recipe.target).get(f"{recipe.version.major}.{recipe.version.minor}")


@functools.cache
def published(platform: Platform) -> dict[str, Kernels]:
    """By minor version, oldest first."""
    return {
        minor: Kernels(tuple(row["compiled"]), tuple(row["ptx"]))
        for minor, row in _rows(platform).items()
    }


def cudnn_in(lock: Lock) -> tuple[str, str] | None:
    """Its package and version. conda-forge's holds the same binaries as NVIDIA's wheel."""
    return next((each for each in lock.versions.items() if _CUDNN.fullmatch(each[0])), None)


def usual_cudnn(platform: Platform, minor: str) -> str | None:
    """The version that a minor's newest patch is locked with, if its wheel chooses one."""
    version: str | None = _rows(platform)[minor].get("cudnn")
    return version


def cudnn_without(capability: int) -> Version | None:
    """The first cuDNN whose code is all for later cards. No later one has brought a card back."""
    rows = _rows("cudnn").items()
    return next((Version(minor) for minor, row in rows if min(row["compiled"]) > capability), None)


@functools.cache
def _rows(subject: str) -> dict[str, dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = json.loads(TABLE.read_bytes()).get(subject, {})
    return rows


@functools.cache
def read_kernels(wheel: Path) -> Kernels | None:
    """What holds for most of its GPU code by size, since compiling takes time by size."""
    found: collections.Counter[Kernels] = collections.Counter()
    try:
        with zipfile.ZipFile(wheel) as archive:
            for name in filter(_LIBRARY.fullmatch, archive.namelist()):
                for held, size in _fat_binaries(archive.read(name)):
                    found[held] += size
    except zipfile.BadZipFile:
        return None  # The installer says what is wrong with it.
    return max(found, key=found.__getitem__, default=None)


def _fat_binaries(library: bytes) -> Iterator[tuple[Kernels, int]]:
    for header in _FAT_BINARY.finditer(library):
        at, end = header.end(), header.end() + int.from_bytes(header[1], "little")
        held = collections.defaultdict(set)
        while at + _ENTRY.size <= end <= len(library):
            kind, head, payload, capability = _ENTRY.unpack_from(library, at)
            held[kind].add(capability)
            at += max(head, _ENTRY.size) + payload
        if at == end and held:
            compiled, ptx = (tuple(sorted(held[kind])) for kind in (_MACHINE_CODE, _PTX))
            yield Kernels(compiled, ptx), end - header.end()

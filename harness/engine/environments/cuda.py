"""Which CUDA goes with a release, where its libraries come from, and which GPUs it has code for."""

import collections
import functools
import json
import re
import struct
import tomllib
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import AsIs, CondaForge, Exact, Vendor, Wheel
from harness.engine.environments.lock import Lock
from harness.errors import Unavailable, UsageError

_LAST_ON_WINDOWS = (2, 10)
_FIRST_FROM_WHEELS = Version("12")
_COMPILER = "nvidia-cuda-nvcc-cu11"

KERNELS = Path(__file__).with_name("kernels.json")
"""Written by maintenance/measure_kernels.py."""

_CUDNN = re.compile(r"cudnn|nvidia-cudnn-cu\d+")
_LIBRARY = re.compile(r".*\.(so[.\d]*|dll|pyd)")
_FAT_BINARY = re.compile(rb"\x50\xed\x55\xba\x01\x00\x10\x00(.{8})", re.DOTALL)
_ENTRY = struct.Struct("<H2xIQ12xI")  # Kind, header's size, payload's size, capability.
_PTX, _MACHINE_CODE = 1, 2


@dataclass(frozen=True)
class CudaBuild:
    since: str
    cuda: str
    cudnn: str
    conda: Sequence[str] = ()


@functools.cache
def _tested_builds() -> tuple[Version, list[CudaBuild]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return Version(table["newest"]), [CudaBuild(**row) for row in table["builds"]]


def _tested(version: Version) -> CudaBuild | None:
    newest, builds = _tested_builds()
    minor = Version(f"{version.major}.{version.minor}")
    return next((each for each in reversed(builds) if Version(each.since) <= minor <= newest), None)


def least_driver(recipe: Recipe) -> tuple[int, int] | None:
    """From CUDA 11 on, a driver runs every build of its own major version."""
    is_published = isinstance(recipe.release, Exact)
    if not is_published or not (tested := _tested(min(recipe.version, _tested_builds()[0]))):
        return None
    built_for = Version(tested.cuda)
    return built_for.major, built_for.minor if built_for.major < 11 else 0


def compiler_wheels(recipe: Recipe) -> tuple[str, ...]:
    """XLA needs ptxas and libdevice, which conda-forge's CUDA 11 lacks and `and-cuda` brings."""
    is_eleven = any(spec.startswith("cudatoolkit 11.") for spec in conda_libraries(recipe))
    return (_COMPILER,) if is_eleven and recipe.target is Platform.LINUX_X86_64 else ()


def pin_cuda(recipe: Recipe) -> str | None:
    """The recipe's CUDA as a version, or still `tested` for a release that the table lacks."""
    if isinstance(recipe.release, CondaForge | AsIs):  # They bring their own.
        return recipe.cuda
    tested = _tested(recipe.version)
    if recipe.cuda == "tested":
        return tested.cuda if tested else "tested"
    if recipe.cuda is None or isinstance(recipe.release, Wheel | Vendor):
        return recipe.cuda
    if tested is None:
        raise UsageError(
            f"Which CUDA TensorFlow {recipe.version} was built for is not on record. "
            "Ask for `tested`, which installs what the wheel itself requires."
        )
    if recipe.cuda != tested.cuda:
        raise UsageError(
            f"TensorFlow {recipe.version} was built for CUDA {tested.cuda} with cuDNN "
            f"{tested.cudnn}, not for CUDA {recipe.cuda}. Ask for {tested.cuda} or `tested`."
        )
    return recipe.cuda


def conda_libraries(recipe: Recipe) -> tuple[str, ...]:
    """The conda packages with the recipe's CUDA. None means that `and-cuda` brings it."""
    if recipe.cuda is None:
        return ()
    tested = _tested(recipe.version)
    if isinstance(recipe.release, Wheel | Vendor) and recipe.cuda != "tested":
        if tested and tested.cuda == recipe.cuda:
            return tuple(tested.conda)
        if Version(recipe.cuda) >= _FIRST_FROM_WHEELS:
            return ()
        cudnn = "7.*" if Version(recipe.cuda).major < 11 else "8.*"
        return (f"cudatoolkit {recipe.cuda}.*", f"cudnn {cudnn}")
    if recipe.target is Platform.WINDOWS_X86_64 and recipe.version.release[:2] > _LAST_ON_WINDOWS:
        raise Unavailable("CUDA builds for Windows end with 2.10")
    if recipe.target not in (Platform.LINUX_X86_64, Platform.WINDOWS_X86_64):
        raise Unavailable(f"there is no CUDA build for {recipe.target}")
    if tested is None and recipe.version.major == 1:
        raise Unavailable("conda-forge has no CUDA as old as the one this release needs")
    return tuple(tested.conda) if tested else ()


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
    rows: dict[str, dict[str, Any]] = json.loads(KERNELS.read_bytes()).get(subject, {})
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

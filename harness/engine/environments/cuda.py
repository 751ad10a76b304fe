"""Which CUDA goes with a release, and where its libraries come from."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.other_builds import AsIs, CondaForge, Vendor, Wheel
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Exact
from harness.errors import Unavailable, UsageError

_LAST_ON_WINDOWS = (2, 10)
_FIRST_FROM_WHEELS = Version("12")
_COMPILER = "nvidia-cuda-nvcc-cu11"


@dataclass(frozen=True)
class CudaBuild:
    since: str
    cuda: str
    cudnn: str
    conda: tuple[str, ...] = ()


@functools.cache
def _table() -> tuple[Version, list[CudaBuild]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    rows = [row | {"conda": tuple(row.get("conda", ()))} for row in table["builds"]]
    return Version(table["newest"]), [CudaBuild(**row) for row in rows]


def _tested(version: Version) -> CudaBuild | None:
    newest, builds = _table()
    minor = Version(f"{version.major}.{version.minor}")
    applying = [build for build in builds if Version(build.since) <= minor <= newest]
    return applying[-1] if applying else None


def least_driver(recipe: Recipe) -> tuple[int, int] | None:
    """From CUDA 11 on, a driver runs every build of its own major version."""
    if not isinstance(recipe.release, Exact):
        return None
    tested = _tested(min(recipe.version, _table()[0]))
    if tested is None:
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
            return tested.conda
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
    return tested.conda if tested else ()

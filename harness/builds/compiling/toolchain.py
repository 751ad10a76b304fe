"""The folders with a build's Bazel, Python and Clang, made once from conda-forge."""

import datetime
import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import places
from harness.builds.compiling.plan import BuildPlan
from harness.config.platforms import Platform
from harness.environments import conda, folders
from harness.environments.uv import Uv
from harness.errors import Fault, Unavailable

_ANY_PYTHON = "3"
_REQUIREMENTS = Path(__file__).with_name("requirements.txt")


@dataclass(frozen=True)
class Toolchain:
    """Two folders, because an old Python and a later Bazel need different versions of OpenSSL."""

    python: Path
    tools: Path


def ensure_toolchain(plan: BuildPlan, platform: Platform) -> Toolchain:
    tools = [] if Path(plan.bazel).is_absolute() else [f"bazel =={plan.bazel}"]
    tools += [f"{name} {plan.clang}.*" for name in ("clang", "clangxx", "lld") if plan.clang]
    return Toolchain(
        tools=_ensure(platform, _ANY_PYTHON, tools, None),
        python=_ensure(platform, plan.python, [], plan.packages_as_of),
    )


def _ensure(platform: Platform, python: str, tools: list[str], as_of: datetime.date | None) -> Path:
    wanted = repr((platform.value, python, tools, as_of and (as_of, _REQUIREMENTS.read_bytes())))
    digest = hashlib.sha256(wanted.encode()).hexdigest()
    folder = places.cache() / "builds" / "toolchains" / digest[:16]

    def build(damaged: bool) -> None:
        try:
            packages = conda.solve(python, tools, platform)
        except Unavailable as missing:
            raise Fault(
                f"conda-forge has no {' with '.join(tools) or f'Python {python}'} for {platform}. "
                "Choose others with --python and --bazel, which also takes a program's path."
            ) from missing
        conda.install(packages, platform, folder)
        if as_of:
            _install_packages(folder, as_of)

    folders.ensure(folder, build, gains_bytecode=True)
    return folder


def _install_packages(folder: Path, as_of: datetime.date) -> None:
    command = [
        *("pip", "install", "--quiet", f"--requirements={_REQUIREMENTS}"),
        f"--python={folder / 'bin' / 'python'}",
        f"--exclude-newer={as_of}",
    ]
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as elsewhere:
        Uv().run(command, Path(elsewhere))

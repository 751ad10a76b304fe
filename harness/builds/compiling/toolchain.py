"""The folder with a build's Bazel, Python and Clang, made once from conda-forge."""

import hashlib
import tempfile
from pathlib import Path

from harness import places
from harness.builds.compiling.plan import Plan
from harness.config.platforms import Platform
from harness.environments import conda, folders, uv
from harness.errors import Fault, Unavailable

_REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def ensure_toolchain(plan: Plan, platform: Platform) -> Path:
    tools = [] if Path(plan.bazel).is_absolute() else [f"bazel =={plan.bazel}"]
    tools += [f"{name} {plan.clang}.*" for name in ("clang", "clangxx", "lld") if plan.clang]
    wanted = repr((platform.value, plan.python, tools, plan.packages_as_of))
    digest = hashlib.sha256(wanted.encode() + _REQUIREMENTS.read_bytes()).hexdigest()
    folder = places.cache() / "builds" / "toolchains" / digest[:16]

    def build(damaged: bool) -> None:
        try:
            packages = conda.solve(plan.python, tools, platform)
        except Unavailable as missing:
            raise Fault(
                f"{missing}. Choose others with --python and --bazel, which also takes the path "
                "of a Bazel that you have downloaded."
            ) from missing
        conda.install(packages, platform, folder, places.cache() / "downloads" / "conda")
        if plan.packages_as_of:
            _install_packages(folder, plan)

    folders.ensure(folder, build)
    return folder


def _install_packages(folder: Path, plan: Plan) -> None:
    command = [
        *("pip", "install", "--quiet", f"--requirements={_REQUIREMENTS}"),
        f"--python={folder / 'bin' / 'python'}",
        f"--exclude-newer={plan.packages_as_of}",
    ]
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as elsewhere:
        uv.run(command, Path(elsewhere))

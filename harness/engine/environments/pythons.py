"""Where an environment keeps its Python and its scripts, and the Pythons of this machine."""

import contextlib
import re
from pathlib import Path

from harness import places
from harness.engine.config.platforms import Platform, host_platform
from harness.engine.environments import folders, tags
from harness.errors import Unavailable

_LATER_ONES_TO_TRY = 3


def executable(platform: Platform) -> str:
    """Where Python is within an environment."""
    return "python.exe" if platform.system == "windows" else "bin/python"


def site_packages(platform: Platform, python: str) -> str:
    if platform.system == "windows":
        return "Lib/site-packages"
    return f"lib/python3.{tags.minor_of(python)}/site-packages"


def host_python(python: str) -> Path:
    """That minor version, or the next that exists for this machine.

    Source archives are read and built with it. Old ones refuse a new Python, so resolving needs
    the environment's own minor version even when the environment is for another platform.
    """
    first = tags.minor_of(python)
    for minor in range(first, first + _LATER_ONES_TO_TRY + 1):
        with contextlib.suppress(Unavailable):
            return _install(f"3.{minor}")
    raise Unavailable(f"conda-forge has no Python {python} for this machine")


def _install(python: str) -> Path:
    platform = host_platform()
    folder = places.cache() / "pythons" / python

    def build(damaged: bool) -> None:
        from harness.engine.environments import conda  # Loads rattler, which is slow.

        conda.install(conda.solve(python, (), platform), platform, folder)

    folders.ensure(folder, build, gains_bytecode=True)
    return folder / executable(platform)


def console_script(target: str) -> str:
    """`target` is `module:function`, perhaps with extras after it."""
    module, _, function = re.sub(r"\s|\[.*", "", target).partition(":")
    template = Path(__file__).with_name("console_script.py.in").read_text("utf-8")
    return template.format(module=module, function=function)

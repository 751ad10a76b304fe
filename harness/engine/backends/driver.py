"""Give a local guest NVIDIA's driver, where this machine finds it through its own paths.

Colab, Kubernetes nodes and NixOS keep it on LD_LIBRARY_PATH. That path often holds a CUDA toolkit
and other libraries too, which must not stand in for the environment's, so a guest is given a
folder of links to the driver's files alone.
"""

import glob
import os
import shutil
import sys
from pathlib import Path

# libcuda loads libnvidia-ptxjitcompiler and its like by name, and on WSL libdxcore.
_LIBRARIES = ("libcuda.so*", "libcudadebugger.so*", "libnvidia-*.so*", "libdxcore.so")


def files() -> dict[str, Path]:
    """By name, the first of each on the path. Those in the system's own folders need no link."""
    if sys.platform != "linux":
        return {}
    found: dict[str, Path] = {}
    for folder in map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))):
        if folder.name == "stubs":  # A toolkit's, which are only for linking against.
            continue
        for name in (name for each in _LIBRARIES for name in glob.glob(each, root_dir=folder)):
            if os.path.isfile(folder / name):
                found.setdefault(name, (folder / name).resolve())
    if program := shutil.which("nvidia-smi"):  # A guest asks it for the driver's version.
        found["nvidia-smi"] = Path(program).resolve()
    return found


def linked_in(parent: Path) -> str | None:
    """A new folder for the guest's paths, if there is anything to put in it."""
    if not (found := files()):
        return None
    (folder := parent / "driver").mkdir()
    for name, file in found.items():
        (folder / name).symlink_to(file)
    return str(folder)

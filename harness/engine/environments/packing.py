"""Pack the files that a lock describes into an archive, for an engine that cannot mount a folder.

This machine downloads them, so its mirrors and credentials serve, and the engine needs no network.
"""

import importlib.metadata
import tarfile
from pathlib import Path

from harness.engine.config.column import Recipe
from harness.engine.environments import conda
from harness.engine.environments.archives import add_file, add_tree
from harness.engine.environments.lock import Lock
from harness.engine.environments.pythons import host_python, site_packages
from harness.engine.environments.scripts import console_script
from harness.engine.environments.uv import Uv
from harness.engine.environments.wheels import install_wheels
from harness.files import remove_tree


def pack(recipe: Recipe, lock: Lock, archive: tarfile.TarFile, work: Path, uv: Uv) -> None:
    """Names are relative to the environment. No bytecode goes along."""
    packages = site_packages(recipe.target, lock.python)

    def place(name: str) -> str | None:
        """A package for every Python leaves the choice of its folders to the installer."""
        top, slash, rest = name.partition("/")
        moved = {"site-packages": packages, "python-scripts": "bin"}.get(top, top)
        return None if name.endswith(".pyc") else f"{moved}{slash}{rest}"

    conda.add_to_archive(lock.conda, archive, place)
    if not lock.packages:
        return
    install_wheels(recipe, lock, host_python(lock.python), uv, work, is_foreign=True)
    if recipe.target.system == "linux":
        _add_scripts(archive, work)
    remove_tree(work / "bin")
    add_tree(archive, packages, work)


def _add_scripts(archive: tarfile.TarFile, packages: Path) -> None:
    """uv has made those of entry points for this machine's system, and for its Python."""
    for script in packages.glob("bin/*"):
        content = script.read_bytes()
        first, _, rest = content.partition(b"\n")
        if first.startswith(b"#!") and b"python" in first:
            content = b"#!/usr/bin/env python\n" + rest
        if script.suffix != ".exe":
            add_file(archive, f"bin/{script.name}", content)
    for package in importlib.metadata.distributions(path=[str(packages)]):
        for point in package.entry_points.select(group="console_scripts"):
            add_file(archive, f"bin/{point.name}", console_script(point.value).encode())

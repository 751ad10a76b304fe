"""Build the folder that a lock describes, for this machine's platform or for another."""

import os
import stat
from pathlib import Path

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import host_platform
from harness.engine.environments import conda
from harness.engine.environments.bytecode import borrow_bytecode, compile_bytecode
from harness.engine.environments.lock import Lock
from harness.engine.environments.pythons import executable, host_python, site_packages
from harness.engine.environments.uv import Uv
from harness.engine.environments.wheels import install_wheels


def install(recipe: Recipe, lock: Lock, folder: Path, uv: Uv) -> None:
    platform = lock.request.platform
    packages = folder / site_packages(platform, lock.python)
    is_native = platform is host_platform()
    python = folder / executable(platform) if is_native else host_python(lock.python)
    conda.install(lock.conda, platform, folder)
    install_wheels(recipe, lock, python, uv, packages, is_foreign=not is_native)
    _free_scripts(folder, python)
    borrow_bytecode(lock, folder, packages.parent)
    # Anyone else's wheel may have replaced the environment's own Python, or its library.
    asked = lock.request
    has_others = (
        asked.project or asked.requirements or asked.wheel_sha256 or recipe.vendor or recipe.lock
    )
    compiler = host_python(lock.python) if has_others else python
    compile_bytecode(compiler, packages.parent)
    _open_to_all(folder)


def _free_scripts(folder: Path, python: Path) -> None:
    """A script names its Python by a path that a container lacks. PATH finds it anywhere."""
    path = bytes(python)
    for script in folder.glob("bin/*"):
        status = script.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size < 65536:
            freed = script.read_bytes().replace(b"#!%b\n" % path, b"#!/usr/bin/env python\n")
            script.write_bytes(freed.replace(b"'exec' '%b'" % path, b"'exec' python"))


def _open_to_all(folder: Path) -> None:
    """A container's user is not the folder's owner, whose umask may shut others out."""
    if os.name == "nt" or folder.stat().st_mode & stat.S_IROTH:
        return
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            mode = path.stat().st_mode
            path.chmod(mode | (0o555 if mode & stat.S_IXUSR else 0o444))

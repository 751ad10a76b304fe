"""Build the folder that a lock describes, for this machine's platform or for another."""

import os
import stat
import tempfile
from pathlib import Path

from harness.config.column import Recipe
from harness.config.platforms import host_platform
from harness.config.releases import Wheel
from harness.environments import conda, downloads, folders, manifests
from harness.environments.bytecode import borrow_bytecode, compile_bytecode
from harness.environments.lock import Lock
from harness.environments.pythons import executable, host_python, site_packages
from harness.environments.uv import PLATFORMS, Uv
from harness.errors import Fault
from harness.files import says_disk_is_full


def install(recipe: Recipe, lock: Lock, folder: Path, uv: Uv) -> None:
    platform = lock.request.platform
    packages = folder / site_packages(platform, lock.python)
    is_native = platform is host_platform()
    python = folder / executable(platform) if is_native else host_python(lock.python)
    unreadable = False
    try:
        _unpack(recipe, lock, folder, packages, python, uv)
        damaged = manifests.damaged(folder, packages)
    except Fault as fault:
        if says_disk_is_full(str(fault)):
            raise
        unreadable = str(downloads.root()) in str(fault)
        damaged = manifests.damaged(folder, packages)
        if not (unreadable or damaged):
            raise
    if unreadable or damaged:
        folders.discard(folder)
        if unreadable:
            downloads.remove_all()
        else:
            downloads.remove_packages(damaged)
        # What a new download gives is right, even where a package's list is not.
        _unpack(recipe, lock, folder, packages, python, uv)
    _free_scripts(folder, python)
    borrow_bytecode(lock, folder, packages.parent)
    # A stranger's wheel may have replaced the environment's own Python, or its library.
    compiler = host_python(lock.python) if lock.request.wheels_only else python
    compile_bytecode(compiler, packages.parent)
    _open_to_all(folder)


def _unpack(recipe: Recipe, lock: Lock, folder: Path, packages: Path, python: Path, uv: Uv) -> None:
    try:
        conda.install(lock.conda, lock.request.platform, folder)
    except Fault:
        folders.discard(folder)  # Packages that were cut off must not pass for damaged downloads.
        raise
    is_native = lock.request.platform is host_platform()
    install_wheels(recipe, lock, python, uv, target=None if is_native else packages)


def install_wheels(recipe: Recipe, lock: Lock, python: Path, uv: Uv, target: Path | None) -> None:
    """Into the environment of `python`, or with its help into `target` for any platform."""
    if not lock.packages:
        return
    platform = lock.request.platform
    command = ["pip", "install", "-r", "lock.txt", "--no-deps", "--require-hashes", "--quiet"]
    variables = {}
    if target:
        # With no compiler, an archive with an optional extension builds as pure Python. What
        # was built for this machine must not be found in the cache either.
        variables = {"UV_CACHE_DIR": str(downloads.root() / "uv-foreign"), "CC": "false"}
        variables["WRAPT_INSTALL_EXTENSIONS"] = "false"  # Or it is tagged for this machine.
        command += [
            f"--target={target}",
            f"--python-version={lock.python}",
            f"--python-platform={PLATFORMS[platform]}",
        ]
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as work:
        Path(work, "lock.txt").write_text(_requirements(recipe, lock), "utf-8")
        uv.run([*command, f"--python={python}"], Path(work), **variables)


def _requirements(recipe: Recipe, lock: Lock) -> str:
    lines = []
    for package in lock.packages:
        source = f"=={package.version}"
        if package.name == lock.distribution and isinstance(recipe.release, Wheel):
            source = f" @ {recipe.release.path.as_uri()}"
        lines.append(f"{package.name}{source} --hash=sha256:{package.sha256}\n")
    return "".join(lines)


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

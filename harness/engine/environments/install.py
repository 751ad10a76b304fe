"""Install what a lock describes, for this machine's platform or for another."""

import contextlib
import functools
import importlib.metadata
import os
import stat
import tarfile
from collections.abc import Sequence
from pathlib import Path

from harness import guest, interrupts
from harness.engine.config.column import Recipe
from harness.engine.config.hardware import usable_cores
from harness.engine.config.platforms import host_platform
from harness.engine.config.releases import Wheel
from harness.engine.environments import conda, direct_wheels, downloads, folders, pythons
from harness.engine.environments.archives import add_file, add_tree
from harness.engine.environments.downloads import refuse, wheel_flaws
from harness.engine.environments.lock import Lock, Package
from harness.engine.environments.uv import PLATFORMS, Uv, forget
from harness.errors import Fault
from harness.files import remove_tree, says_disk_is_full, sha256_of

_CONTENTS = ".tf-harness-files"
_MOST_COMPILERS = 16  # Each one lists the whole library first.


def install(recipe: Recipe, lock: Lock, folder: Path, uv: Uv) -> None:
    platform = lock.request.platform
    packages = folder / pythons.site_packages(platform, lock.python)
    is_native = platform is host_platform()
    python = (
        folder / pythons.executable(platform) if is_native else pythons.host_python(lock.python)
    )
    conda.install(lock.conda, platform, folder)
    install_wheels(recipe, lock, python, uv, packages, is_foreign=not is_native)
    _free_scripts(folder, python)
    borrow_bytecode(lock, folder, packages.parent)
    # Anyone else's wheel may have replaced the environment's own Python, or its library.
    asked = lock.request
    has_others = (
        asked.project or asked.requirements or asked.wheel_sha256 or recipe.vendor or recipe.lock
    )
    compiler = pythons.host_python(lock.python) if has_others else python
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


def install_wheels(
    recipe: Recipe, lock: Lock, python: Path, uv: Uv, folder: Path, *, is_foreign: bool
) -> None:
    """`folder` is the site-packages of `python`, unless they are for another Python or platform."""

    def install(packages: Sequence[Package], *flags: str) -> None:
        with folders.temporary() as work:
            lines = [_requirement(recipe, lock, package) for package in packages]
            (work / "lock.txt").write_text("\n".join(lines), "utf-8")
            command = ["pip", "install", "-r", "lock.txt", "--no-deps", "--require-hashes"]
            command += ["--quiet", f"--python={python}", *flags]
            pins = (line.partition(" --hash")[0] for line in lines if " @ " not in line)
            command += [f"--requirements={file}" for file in uv.write_ties(pins, work)]
            if is_foreign:
                command.append(f"--python-version={lock.python}")
                command.append(f"--python-platform={PLATFORMS[lock.request.platform]}")
            uv.run(command, work, is_foreign=is_foreign)

    if not lock.packages:
        return
    where = [f"--target={folder}"] if is_foreign else []
    try:
        install(lock.packages, *where)
    except Fault as fault:
        if says_disk_is_full(str(fault)) or str(downloads.root()) not in str(fault):
            raise
        downloads.remove_all()
        install(lock.packages, *where, "--reinstall")
    if not (flaws := wheel_flaws(folder)):
        return

    # A wheel that was repacked may have a wrong list. Only a download past the cache can tell.
    names = {flaw.package for flaw in flaws}
    suspects = [package for package in lock.packages if package.name in names]
    with folders.temporary() as fresh:
        install(suspects, f"--target={fresh}", "--no-cache")
        as_published = wheel_flaws(fresh)
    # Forgetting a package is not enough where another holds the same damaged file.
    for repair in (functools.partial(forget, names), downloads.remove_all):
        if flaws - as_published:
            repair()
            install(suspects, *where, "--reinstall")
            flaws = wheel_flaws(folder)
    refuse(flaws - as_published)


def _requirement(recipe: Recipe, lock: Lock, package: Package) -> str:
    if package.direct:
        wheel = direct_wheels.wheel_of(package)
        return f"{package.name} @ {wheel.as_uri()} --hash=sha256:{sha256_of(wheel)}"
    source = f"=={package.version}"
    if package.name == lock.distribution and isinstance(recipe.release, Wheel):
        source = f" @ {recipe.release.path.as_uri()}"
    return f"{package.name}{source} --hash=sha256:{package.sha256}"


def borrow_bytecode(lock: Lock, folder: Path, library: Path) -> None:
    """Link what the most similar environment has compiled from the very same source files."""
    own = {package.sha256 for package in (*lock.conda, *lock.packages)}
    tensorflow = {package.sha256 for package in lock.packages if package.name == lock.distribution}
    (folder / _CONTENTS).write_text("\n".join(sorted(own)), "ascii")
    likeness = {}
    for contents in folder.parent.glob(f"*/{_CONTENTS}"):
        with contextlib.suppress(OSError):
            theirs = set(contents.read_text("ascii", "replace").split())
            if folders.is_ready(contents.parent):
                likeness[contents.parent] = (tensorflow <= theirs, len(own & theirs))
    if likeness and folders.is_whole(lender := max(likeness, key=lambda other: likeness[other])):
        _link_compiled(lender / library.relative_to(folder), library)


def _link_compiled(source: Path, destination: Path) -> None:
    for parent, _, names in os.walk(source):
        if not parent.endswith("__pycache__"):
            continue
        theirs, ours = Path(parent), destination / Path(parent).relative_to(source)
        for name in names:
            module = name.partition(".")[0] + ".py"
            with contextlib.suppress(OSError):
                if (theirs.parent / module).samefile(ours.parent / module):
                    ours.mkdir(exist_ok=True)
                    os.link(theirs / name, ours / name)


def compile_bytecode(python: Path, library: Path) -> None:
    """Without bytecode an import is four times slower, and cases write none.

    All of it is compiled before any case runs: a module that is compiled as it is imported prints
    the warnings of its source, and a first run would warn where the next one passes.
    """

    def compile_share(share: int) -> int:
        return interrupts.run(compile_command(str(python), str(library), share, shares)).returncode

    shares = min(usable_cores(), _MOST_COMPILERS)
    with interrupts.thread_pool(shares) as pool:
        if any(pool.map(compile_share, range(shares))):
            raise Fault("Python stopped while it compiled the environment.")


def compile_command(python: str, library: str, share: int = 0, shares: int = 1) -> list[str]:
    """The command for one share. Without -S it would run the code in each package's .pth files."""
    program = Path(guest.__file__).with_name("precompile.py").read_text("utf-8")
    return [python, "-I", "-S", "-c", program, library, str(share), str(shares)]


def pack(recipe: Recipe, lock: Lock, archive: tarfile.TarFile, work: Path, uv: Uv) -> None:
    """Write it into an archive without bytecode, for an engine that cannot mount a folder.

    This machine downloads the files, so its mirrors and credentials serve, and the engine needs no
    network. Names are relative to the environment.
    """
    packages = pythons.site_packages(recipe.target, lock.python)

    def place(name: str) -> str | None:
        """A package for every Python leaves the choice of its folders to the installer."""
        top, slash, rest = name.partition("/")
        moved = {"site-packages": packages, "python-scripts": "bin"}.get(top, top)
        return None if name.endswith(".pyc") else f"{moved}{slash}{rest}"

    conda.add_to_archive(lock.conda, archive, place)
    if not lock.packages:
        return
    install_wheels(recipe, lock, pythons.host_python(lock.python), uv, work, is_foreign=True)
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
            add_file(archive, f"bin/{point.name}", pythons.console_script(point.value).encode())

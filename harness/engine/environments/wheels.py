"""Install a lock's wheels with uv, and see that their files arrive whole."""

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness.engine.config.column import Recipe
from harness.engine.config.releases import Wheel
from harness.engine.environments import direct_wheels, downloads
from harness.engine.environments.lock import Lock, Package
from harness.engine.environments.manifests import refuse, wheel_flaws
from harness.engine.environments.uv import PLATFORMS, Uv, forget
from harness.errors import Fault
from harness.files import says_disk_is_full, sha256_of


def install_wheels(
    recipe: Recipe, lock: Lock, python: Path, uv: Uv, folder: Path, *, is_foreign: bool
) -> None:
    """`folder` is the site-packages of `python`, unless they are for another Python or platform."""

    def install(packages: Sequence[Package], *flags: str) -> None:
        with tempfile.TemporaryDirectory(prefix="tf-harness-") as work:
            lines = [_requirement(recipe, lock, package) for package in packages]
            Path(work, "lock.txt").write_text("\n".join(lines), "utf-8")
            command = ["pip", "install", "-r", "lock.txt", "--no-deps", "--require-hashes"]
            command += ["--quiet", f"--python={python}", *flags]
            pins = (line.partition(" --hash")[0] for line in lines if " @ " not in line)
            command += [f"--requirements={file}" for file in uv.write_ties(pins, Path(work))]
            if is_foreign:
                command.append(f"--python-version={lock.python}")
                command.append(f"--python-platform={PLATFORMS[lock.request.platform]}")
            uv.run(command, Path(work), is_foreign=is_foreign)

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
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as fresh:
        install(suspects, f"--target={fresh}", "--no-cache")
        as_published = wheel_flaws(Path(fresh))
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

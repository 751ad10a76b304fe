"""The installed environments: one folder for each lock, built on first use.

The cache is kept within its budget of disk space. Nothing in use is removed.
"""

import collections
import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from harness import places
from harness.engine.config.column import Recipe
from harness.engine.config.options import parse_size
from harness.engine.environments import downloads, folders, scratch, uv
from harness.engine.environments.downloads import wheel_name
from harness.engine.environments.lock import Lock
from harness.engine.environments.uv import Uv
from harness.errors import parsed
from harness.files import GIGABYTE, remove_tree, unlimited

DEFAULT_BUDGET = "20G"
IN_ENGINE = "-in-engine"
_ONE_ENVIRONMENT = GIGABYTE
_KEPT_FREE = 4 * GIGABYTE
_LARGE = 100_000
_SIZES = ".tf-harness-sizes"


@dataclass(frozen=True)
class Environment:
    recipe: Recipe
    lock: Lock
    folder: Path
    """Where an engine's volume holds it, this only stands for that in the cache."""
    claim: Path = field(compare=False)

    def release(self) -> None:
        """Let it be removed, before the run that asked for it ends."""
        self.claim.unlink(missing_ok=True)


def folder_of(lock: Lock, *, in_engine: bool = False) -> Path:
    suffix = IN_ENGINE if in_engine else ""
    return places.cache() / "environments" / f"{lock.digest[:16]}{suffix}"


def ensure_installed(environment: Environment, uv: Uv) -> None:
    def build(damaged: bool) -> None:
        from harness.engine.environments.install import install  # Loads rattler, which is slow.

        if damaged:  # Its files are hard links, so damage to one is damage to its download.
            downloads.remove_all()
        make_room()
        install(environment.recipe, environment.lock, environment.folder, uv)
        note_size(environment.folder)

    folders.ensure(environment.folder, build)


def budget() -> int:
    name = "TF_HARNESS_CACHE_BUDGET"
    return parsed(name, parse_size, os.environ.get(name) or DEFAULT_BUDGET)


def installed() -> list[Path]:
    return sorted(path for path in places.cache().glob("environments/*") if path.is_dir())


def make_room() -> None:
    """For one more environment, by removing those that were used least recently."""
    with folders.guarded(places.cache() / "space"):
        for folder in sorted(installed(), key=folders.last_used):
            if scratch.is_claimed(folder):
                continue
            if _has_room():
                return
            its_own = _packages_in(folder)
            _remove_unless_claimed(folder)
            _remove_downloads_of(its_own)


def remove_environments() -> int:
    """Remove all that no live run uses, and count those that stay."""
    for folder in installed():
        _remove_unless_claimed(folder)
    return len(installed())


def remove_downloads(*, everything: bool) -> bool:
    """Remove what environments are built from, unless a live run may be building one."""
    if scratch.is_any_live():
        return False
    downloads.remove_all()
    always = ["pythons", "wine", "index", "reports", "health", "direct", "sweeps"]
    for name in [*always, "locks", "builds"] if everything else always:
        remove_tree(places.cache() / name)
    return True


def size() -> int:
    """The cache's bytes, with each hard-linked file counted once."""
    return sum({status.st_ino: status.st_size for status in _statuses(places.cache())}.values())


def note_size(folder: Path, elsewhere: int = 0) -> None:
    """Walking the cache takes seconds. Only large files are known again in another environment."""
    sizes = collections.Counter({folder.name: elsewhere})
    for status in _statuses(folder):
        sizes[str(status.st_ino) if status.st_size > _LARGE else folder.name] += status.st_size
    (folder / _SIZES).write_text(json.dumps(sizes), "ascii")


def _has_room() -> bool:
    sizes: dict[str, int] = {}
    for folder in installed():
        try:
            sizes.update(json.loads((folder / _SIZES).read_bytes()))
        except (OSError, ValueError, TypeError):
            sizes[folder.name] = _ONE_ENVIRONMENT  # It is being built.
    fits = sum(sizes.values()) + _ONE_ENVIRONMENT <= budget()
    return fits and shutil.disk_usage(places.cache()).free >= _KEPT_FREE


def _packages_in(folder: Path) -> set[str]:
    """The names of its wheels' and conda packages' records, which hold their versions."""
    patterns = ("conda-meta/*.json", "Lib/site-packages/*-info", "lib/*/site-packages/*-info")
    return {record.name for pattern in patterns for record in folder.glob(pattern)}


def _remove_downloads_of(packages: set[str]) -> None:
    """Unless another environment has them. uv and rattler fetch them anew."""
    if not packages:  # It stood for an engine's volume, and those are linked to no download.
        downloads.remove_all()
        return
    unused = packages.difference(*map(_packages_in, installed()))
    downloads.remove_conda(name.removesuffix(".json") for name in unused if name.endswith(".json"))
    uv.forget({wheel_name(name) for name in unused if name.endswith(".dist-info")})


def _remove_unless_claimed(folder: Path) -> None:
    """A run claims a folder before it takes its guard, so one of the two sees the other."""
    with contextlib.suppress(filelock.Timeout), folders.guard_of(folder).acquire(blocking=False):
        if not scratch.is_claimed(folder):
            folders.discard(folder)


def _statuses(folder: Path) -> Iterator[os.stat_result]:
    for parent, _, names in os.walk(unlimited(folder)):
        for name in names:
            with contextlib.suppress(OSError):
                yield os.lstat(os.path.join(parent, name))

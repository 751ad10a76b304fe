"""The installed environments: one folder for each lock, built on first use."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import places
from harness.config.platforms import Platform
from harness.config.recipe import Recipe
from harness.environments import folders, scratch
from harness.environments.lock import Lock
from harness.environments.scratch import Scratch
from harness.files import remove_tree


@dataclass(frozen=True)
class Environment:
    recipe: Recipe
    lock: Lock
    folder: Path

    @property
    def platform(self) -> Platform:
        return self.recipe.target


def folder_of(lock: Lock) -> Path:
    return places.cache() / "environments" / lock.digest[:16]


def ensure_environment(recipe: Recipe, lock: Lock, user: Scratch) -> Environment:
    folder = folder_of(lock)

    def build(damaged: bool) -> None:
        from harness.environments.install import install  # Loads rattler, which is slow.

        install(recipe, lock, folder, distrust_downloads=damaged)

    user.claim(folder)
    folders.ensure(folder, build)
    return Environment(recipe, lock, folder)


def installed() -> list[Path]:
    return sorted(path for path in places.cache().glob("environments/*") if path.is_dir())


def remove_environments() -> int:
    """Remove all that no live run uses, and count those that stay."""
    kept = 0
    for folder in installed():
        if not scratch.is_claimed(folder):
            with folders.guarded(folder):
                if not scratch.is_claimed(folder):
                    folders.discard(folder)
        kept += folder.exists()
    return kept


def remove_downloads(*, everything: bool) -> bool:
    """Remove what environments are built from, unless a live run may be building one."""
    if scratch.live_owners():
        return False
    for name in ["downloads", "pythons", "wine", "index"] + ["locks", "builds"] * everything:
        remove_tree(places.cache() / name)
    return True


def size() -> int:
    """The cache's bytes, with each hard-linked file counted once."""
    return sum({(status.st_dev, status.st_ino): status.st_size for status in _statuses()}.values())


def _statuses() -> Iterator[os.stat_result]:
    for parent, _, names in os.walk(places.cache()):
        for name in names:
            try:
                yield os.lstat(os.path.join(parent, name))
            except OSError:
                continue

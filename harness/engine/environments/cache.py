"""The installed environments: one folder for each lock, built on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness import places
from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.environments import downloads, folders, space
from harness.engine.environments.lock import Lock
from harness.engine.environments.scratch import Scratch
from harness.engine.environments.uv import Uv


@dataclass(frozen=True)
class Environment:
    recipe: Recipe
    lock: Lock
    folder: Path
    claim: Path = field(compare=False)
    volume: str | None = None
    """The engine's volume that holds it. `folder` then only stands for that in the cache."""

    @property
    def platform(self) -> Platform:
        return self.recipe.target

    def release(self) -> None:
        """Let it be removed, before the run that asked for it ends."""
        self.claim.unlink(missing_ok=True)


def folder_of(lock: Lock, *, in_engine: bool = False) -> Path:
    suffix = "-in-engine" if in_engine else ""
    return places.cache() / "environments" / f"{lock.digest[:16]}{suffix}"


def ensure_environment(recipe: Recipe, lock: Lock, user: Scratch, uv: Uv) -> Environment:
    folder = folder_of(lock)

    def build(damaged: bool) -> None:
        from harness.engine.environments.install import install  # Loads rattler, which is slow.

        if damaged:  # Its files are hard links, so damage to one is damage to its download.
            downloads.remove_all()
        space.make_room()
        install(recipe, lock, folder, uv)
        space.note_size(folder)

    return ensure_built(Environment(recipe, lock, folder, user.claim(folder)), build)


def ensure_built(
    environment: Environment,
    build: Callable[[bool], None],
    is_sound: Callable[[], bool] = lambda: True,
) -> Environment:
    try:
        folders.ensure(environment.folder, build, is_sound=is_sound)
    except BaseException:
        environment.release()
        raise
    return environment

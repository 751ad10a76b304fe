"""Each live run's own folder, which also tells other processes what the run is using."""

import contextlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock

from harness import places
from harness.environments import folders
from harness.files import remove_tree


@dataclass(frozen=True)
class Scratch:
    folder: Path

    @property
    def owner(self) -> str:
        return self.folder.name

    def new_folder(self, kind: str) -> Path:
        folder = self.folder / f"{kind}-{uuid.uuid4().hex[:8]}"
        folder.mkdir()
        return folder

    def claim(self, environment: Path) -> None:
        """Keep `clean` away from an environment until the run ends."""
        (self.folder / f"uses-{environment.name}").touch()


def root() -> Path:
    return places.cache() / "scratch"


@contextlib.contextmanager
def open_scratch() -> Iterator[Scratch]:
    sweep()
    folder = root() / uuid.uuid4().hex[:12]
    guard = folders.guard_of(folder)
    try:
        with guard:
            folder.mkdir(mode=0o700)
            try:
                yield Scratch(folder)
            finally:
                remove_tree(folder)
    finally:
        with contextlib.suppress(OSError):
            Path(guard.lock_file).unlink()


def is_live(owner: str) -> bool:
    """The system releases a run's lock however the run ends."""
    folder = root() / owner
    if not folder.is_dir():
        return False
    try:
        with folders.guard_of(folder).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


def live_owners() -> list[str]:
    return [folder.name for folder in root().glob("*/") if folder.is_dir() and is_live(folder.name)]


def is_claimed(environment: Path) -> bool:
    return any((root() / owner / f"uses-{environment.name}").exists() for owner in live_owners())


def sweep() -> None:
    """Remove what killed runs left behind."""
    for folder in root().glob("*/"):
        if folder.is_dir() and not is_live(folder.name):
            with contextlib.suppress(OSError):
                remove_tree(folder)
                folder.with_name(folder.name + ".lock").unlink()

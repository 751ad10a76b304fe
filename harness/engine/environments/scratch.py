"""Each live run's own folder, which also tells other processes what the run is using."""

import contextlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock

from harness import places
from harness.engine.environments import folders
from harness.errors import Fault
from harness.files import remove_tree, write_text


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

    def claim(self, environment: Path) -> Path:
        """Keep an environment in the cache until the run ends, or the returned file is removed."""
        claim = self.folder / f"uses-{environment.name}-{uuid.uuid4().hex[:8]}"
        claim.touch()
        return claim


def root() -> Path:
    return places.cache() / "scratch"


def cache_id() -> str:
    """Tells this cache from another machine's at the same path, where both use one engine."""
    file = places.cache() / "id"
    with folders.guarded(file):
        if not file.is_file():
            write_text(file, uuid.uuid4().hex[:12])
        return file.read_text("ascii")


@contextlib.contextmanager
def open_scratch() -> Iterator[Scratch]:
    sweep()
    folder = root() / uuid.uuid4().hex[:12]
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(folders.held(folder))
            folder.mkdir(mode=0o700)
        except OSError as error:
            raise Fault(
                f"The cache {places.cache()} cannot be written: {error.strerror}. "
                "TF_HARNESS_CACHE names another."
            ) from error
        stack.callback(remove_tree, folder)
        yield Scratch(folder)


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


def is_any_live() -> bool:
    return any(is_live(folder.name) for folder in root().glob("*/"))


def is_claimed(environment: Path) -> bool:
    return any(is_live(claim.parent.name) for claim in root().glob(f"*/uses-{environment.name}-*"))


def sweep() -> None:
    """Remove what killed runs left behind."""
    for folder in root().glob("*/"):
        if folder.is_dir() and not is_live(folder.name):
            with contextlib.suppress(OSError):
                remove_tree(folder)
                folder.with_name(folder.name + ".lock").unlink()

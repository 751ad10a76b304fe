"""What a site must be able to do, and how files travel to and from it.

A site is where batches run: this machine, or a cluster that shares no file system with it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol

from harness.engine.backends.protocol import Setting
from harness.engine.environments.lock import Lock
from harness.engine.judging.observation import Observation
from harness.engine.planning.jobs import Job
from harness.engine.planning.plan import Placement, SiteAbilities
from harness.errors import Fault

PackedFiles = dict[str, tuple[bytes, bool] | None]
"""By name, each file's content and whether it is a program. None is a folder."""


@dataclass(frozen=True)
class Seat:
    """Room for one batch."""

    gpu: str | None = None
    worker: str = ""


class SeatLost(Fault):
    """The machine went away. Its batch may run on another."""


class Site(SiteAbilities, Protocol):
    """`prepare`, `install` and `run` are slow, and are called from other threads."""

    @property
    def seats(self) -> int:
        """How many batches can run at once."""

    def has_enough(self, waiting: int) -> bool:
        """Whether that many batches keep it busy, so that no more need be prepared yet."""

    def prepare(self, placement: Placement) -> Setting: ...

    def install(self, placement: Placement, lock: Lock) -> None: ...

    def release(self, placement: Placement) -> None:
        """Its environment is no longer needed."""

    def take_seat(self, placement: Placement) -> Seat | None:
        """None means not yet. A Fault means never."""

    def leave(self, seat: Seat) -> None: ...

    def run(
        self, placement: Placement, seat: Seat, jobs: Sequence[Job], *, fork: bool
    ) -> Iterator[Observation]: ...


def pack(place: Path) -> PackedFiles:
    """A folder's content, or one file."""
    root, paths = (place, place.rglob("*")) if place.is_dir() else (place.parent, iter([place]))
    return {
        path.relative_to(root).as_posix(): (
            None if path.is_dir() else (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        )
        for path in sorted(paths)
        if "__pycache__" not in path.relative_to(root).parts
    }


def unpack(files: PackedFiles, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    for name, file in files.items():
        path = _inside(folder, name)
        if file is None:
            path.mkdir()
        else:
            path.write_bytes(file[0])
        path.chmod(0o755 if file is None or file[1] else 0o644)
    return folder


def _inside(folder: Path, name: str) -> Path:
    """The place of a file whose name comes from a guest or another machine."""
    path = folder.joinpath(*PurePosixPath(name).parts).resolve()
    if folder.resolve() not in path.parents:
        raise Fault(f"a file was named outside its folder: {name!r}")
    return path


def receive(folder: Path, name: str, data: bytes) -> None:
    """Add a piece to a file."""
    path = _inside(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)

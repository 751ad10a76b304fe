"""The cache's wheels of direct dependencies, each in a folder named for its source's hash."""

import email
import email.message
import zipfile
from collections.abc import Callable
from pathlib import Path

from harness import places
from harness.engine.config.column import DirectPackage
from harness.engine.environments import folders
from harness.engine.environments.lock import Package
from harness.errors import Fault


def folder_of(sha256: str) -> Path:
    return places.cache() / "direct" / sha256


def find(sha256: str) -> Path | None:
    folder = folder_of(sha256)
    return next(folder.glob("*.whl")) if folders.is_whole(folder) else None


def keep(sha256: str, write: Callable[[Path], object]) -> Path:
    """`write` puts the wheel into the folder that it is given, unless it is there already."""
    folder = folder_of(sha256)

    def build(damaged: bool) -> None:
        folder.mkdir()
        write(folder)

    folders.ensure(folder, build)
    return next(folder.glob("*.whl"))


def wheel_of(package: Package | DirectPackage) -> Path:
    if wheel := find(package.sha256):
        return wheel
    raise Fault(
        f"{package.name} {package.version} comes from no index, and this machine has no wheel of "
        "the source that the lock names. Run it with the project as it was then."
    )


def metadata_of(wheel: Path) -> email.message.Message:
    try:
        with zipfile.ZipFile(wheel) as archive:
            (file,) = (
                name
                for name in archive.namelist()
                if name.endswith(".dist-info/METADATA") and name.count("/") == 1
            )
            return email.message_from_bytes(archive.read(file))
    except (zipfile.BadZipFile, ValueError):
        raise Fault(f"{wheel.name} is no wheel") from None

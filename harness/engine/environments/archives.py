"""Write tar archives for a container: every entry is root's, open to all, and of one date."""

import io
import os
import tarfile
from collections.abc import Mapping
from pathlib import Path

from harness.files import unlimited

_DATE = 1_600_000_000  # Bytecode notes its source's time, and zip files refuse one before 1980.


def add_file(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    archive.addfile(_entry(name, tarfile.REGTYPE, size=len(content)), io.BytesIO(content))


def add_link(archive: tarfile.TarFile, name: str, target: str, *, hard: bool = False) -> None:
    entry = _entry(name, tarfile.LNKTYPE if hard else tarfile.SYMTYPE)
    entry.linkname = target
    archive.addfile(entry)


def add_folder(archive: tarfile.TarFile, name: str, mode: int = 0o755) -> None:
    archive.addfile(_entry(name, tarfile.DIRTYPE, mode))


def add_tree(archive: tarfile.TarFile, name: str, source: Path) -> None:
    """A file, or a folder with its plain files. Windows has no modes to keep, so all can be run."""
    source = unlimited(source)
    if source.is_dir():
        add_folder(archive, name)
        for child in sorted(source.iterdir()):
            add_tree(archive, f"{name}/{child.name}", child)
    elif source.is_file():
        status = source.stat()
        mode = 0o755 if os.name == "nt" or status.st_mode & 0o100 else 0o644
        with source.open("rb") as content:
            archive.addfile(_entry(name, tarfile.REGTYPE, mode, status.st_size), content)


def packed(sources: Mapping[str, Path], folder: Path) -> Path:
    """An archive in `folder` of files and folders, by their paths in the container."""
    with tarfile.open(file := folder / "given.tar", "w") as archive:
        for name, source in sources.items():
            add_tree(archive, name, source)
    return file


def _entry(name: str, kind: bytes, mode: int = 0o755, size: int = 0) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name.lstrip("/"))
    entry.type, entry.mode, entry.size, entry.mtime = kind, mode, size, _DATE
    return entry

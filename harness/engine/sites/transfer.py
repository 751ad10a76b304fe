"""Move files to and from a guest, or a machine that shares no file system with this one."""

from pathlib import Path, PurePosixPath

from harness.errors import Fault

PackedFiles = dict[str, tuple[bytes, bool] | None]
"""By name, each file's content and whether it is a program. None is a folder."""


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

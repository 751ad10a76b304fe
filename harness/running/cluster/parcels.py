"""Files as values, for machines that share no file system."""

from pathlib import Path

from harness.running import artifacts

Parcel = dict[str, tuple[bytes, bool] | None]
"""By name, each file's content and whether it is a program. None is a folder."""


def pack(place: Path) -> Parcel:
    """A folder's content, or one file."""
    root, paths = (place, place.rglob("*")) if place.is_dir() else (place.parent, iter([place]))
    return {
        path.relative_to(root).as_posix(): (
            None if path.is_dir() else (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        )
        for path in sorted(paths)
        if "__pycache__" not in path.relative_to(root).parts
    }


def unpack(parcel: Parcel, folder: Path) -> Path:
    folder.chmod(0o755)
    for name, file in parcel.items():
        path = artifacts.inside(folder, name)
        if file is None:
            path.mkdir()
        else:
            path.write_bytes(file[0])
        path.chmod(0o755 if file is None or file[1] else 0o644)
    return folder

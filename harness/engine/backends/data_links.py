"""Make the links in a `--data` folder lead, in a container, where they lead outside it."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from harness.errors import Fault

INSIDE = "/data"
MOST_MOUNTS = 200

_SYSTEM = ("bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr/bin", "usr/lib")
_OURS = ("env", "in", "opt/wine", "work/batch", "work/wine")


def data_mounts(data: Path) -> dict[str, Path]:
    """The folder itself and what its links need, by their paths in the container."""
    mounts = {PurePosixPath(INSIDE): data}
    unsearched = list(mounts)
    while unsearched:
        mount = unsearched.pop()
        for link in links_in(mounts[mount]):
            folder = mount / link.parent.relative_to(mounts[mount]).as_posix()
            place = PurePosixPath(posixpath.normpath(folder / link.readlink().as_posix()))
            holder = next((each for each in (place, *place.parents) if each in mounts), None)
            real = link.resolve()
            if holder and (mounts[holder] / place.relative_to(holder)).resolve() == real:
                continue
            if holder or _is_taken(place) or len(mounts) > MOST_MOUNTS:
                raise Fault(
                    f"--data: the link {link} leads to {real}, which cannot be shown in a "
                    "container. Name a folder that holds both, or use --backend local"
                )
            mounts[place] = real
            unsearched.append(place)
    return {str(place): source for place, source in mounts.items()}


def links_in(folder: Path) -> Iterator[Path]:
    """Those that lead somewhere. No other file is looked at, since there may be millions."""
    if folder.is_dir() and os.access(folder, os.R_OK):
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield from [Path(entry)] if os.path.exists(entry) else []
                elif entry.is_dir():
                    yield from links_in(Path(entry))


def _is_taken(place: PurePosixPath) -> bool:
    needed = (PurePosixPath("/", name) for name in (*_SYSTEM, *_OURS))
    return any(place.is_relative_to(each) or each.is_relative_to(place) for each in needed)

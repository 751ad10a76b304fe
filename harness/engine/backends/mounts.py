"""Which of this machine's files a case must still see, in a container or in the local backend.

Links in a `--data` folder must lead where they lead outside. A local case has a /tmp and a
/dev/shm of its own, so what it needs from the real ones is mounted there.
"""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from harness.engine.config.releases import Inventory
from harness.errors import Fault
from harness.guest.namespaces import private_folders

DATA_INSIDE = "/data"
MOST_MOUNTS = 200

_SYSTEM = ("bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr/bin", "usr/lib")
_OURS = ("env", "in", "opt/wine", "work/batch", "work/wine")

# The files through which a Python finds its base, and the packages that are installed as editable.
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py")


def data_mounts(data: Path) -> dict[str, Path]:
    """The folder itself and what its links need, by their paths in the container."""
    mounts = {PurePosixPath(DATA_INSIDE): data}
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


def entries_holding(needed: Iterable[Path]) -> list[str]:
    """The entries of the private folders in which those paths lie, such as /tmp/project."""
    folders = list(map(Path, private_folders()))
    return sorted(
        {
            str(folder / step.relative_to(folder).parts[0])
            for path in set(needed)
            for step in _steps_to(path)
            for folder in folders
            if folder in step.parents
        }
    )


def named_in(texts: Iterable[str]) -> list[Path]:
    """What may be paths: a whole text, a part of a list such as PATH, or a quoted or bare word."""
    words = (
        word
        for text in texts
        for separators in (r"\n", r"[\n:]", r"[\n'\"]", r"[\s:=,'\"]")
        for word in re.split(separators, text)
    )
    return [Path(word) for word in words if word.startswith("/")]


def of_python(found: Inventory) -> list[Path]:
    """For one that is used as it stands, whose parts may be anywhere."""
    roots = [Path(root) for root in (found.prefix, found.user_base) if root]
    files = [Path(found.prefix, "pyvenv.cfg")]
    for root in roots:
        files += [file for name in _POINTERS for file in root.glob(f"lib*/*/*-packages/{name}")]
    needed = [Path(found.executable), *roots]
    for file in files:
        with contextlib.suppress(OSError):
            needed += named_in([os.fsdecode(file.read_bytes())])
    return needed


def of_data(data: Path) -> list[Path]:
    """One path for each entry that the folder or its links need, since there may be millions."""
    needed, unsearched, found = [data], [data], {data}
    while unsearched:
        for link in links_in(unsearched.pop()):
            needed.append(link)
            if link.is_dir() and found.isdisjoint((real := link.resolve(), *real.parents)):
                found.add(real)
                unsearched.append(real)
    if str(data) in private_folders():
        needed += data.iterdir()
    return list(map(Path, entries_holding(needed)))


def _steps_to(path: Path) -> Iterator[Path]:
    """The path itself, and what it becomes as each link on the way is followed."""
    while not os.path.exists(path):  # It is yet to be made, or is a loop of links.
        path = path.parent
    yield Path(os.path.normpath(path))
    if link := next(filter(os.path.islink, (*reversed(path.parents), path)), None):
        yield from _steps_to(link.parent / link.readlink() / path.relative_to(link))

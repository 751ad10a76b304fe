"""The installers' caches, which many may use or one may change, and checks on what came from them.

Installers check a download's hash once, and from then on trust their unpacked copy of it. So newly
installed packages are compared with the lists of files that they came with.
"""

import collections
import contextlib
import csv
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from harness import places
from harness.engine.environments import folders
from harness.errors import Fault
from harness.files import remove_tree, unlimited

_USERS = "downloading"


def root() -> Path:
    return places.cache() / "downloads"


@contextlib.contextmanager
def in_use() -> Iterator[Path]:
    """Not to be nested, since one who waits to change them would come between the two."""
    with contextlib.ExitStack() as stack:
        with folders.guarded(root()):
            stack.enter_context(folders.held(places.cache() / _USERS / uuid.uuid4().hex))
        yield root()


@contextlib.contextmanager
def alone() -> Iterator[Path]:
    with folders.guarded(root()):
        for file in places.cache().glob(f"{_USERS}/*.lock"):
            with folders.guarded(file.with_suffix("")):
                pass
            file.unlink(missing_ok=True)
        remove_tree(root() / "removed")
        yield root()


def remove_all() -> None:
    """Environments keep their files, which are hard links or copies."""
    with alone():
        for folder in list(root().glob("*/")):
            _remove(folder)


def remove_conda(packages: Iterable[str]) -> None:
    """Each is named by its name, version and build."""
    with alone():
        for folder in (root() / "conda" / package for package in packages):
            if folder.is_dir():
                _remove(folder)


def _remove(folder: Path) -> None:
    """It is moved away first, so that a removal cut short leaves no half of a package."""
    remove_tree(folder.rename(root() / "removed"))


class Flaw(NamedTuple):
    """A file that is not of the size that its package lists."""

    package: str
    file: str
    size: int | None
    """None if it is absent."""


def conda_flaws(folder: Path) -> set[Flaw]:
    """A package is named by its name, version and build."""
    listed = (
        (record.stem, file["_path"], file["size_in_bytes"])
        for record in unlimited(folder).glob("conda-meta/*.json")
        for file in json.loads(record.read_bytes())["paths_data"]["paths"]
        if file["path_type"] == "hardlink" and "prefix_placeholder" not in file
    )
    return _flaws(unlimited(folder), listed)


def wheel_flaws(packages: Path) -> set[Flaw]:
    listed = []
    for record in unlimited(packages).glob("*.dist-info/RECORD"):
        about = record.parent.name
        rewritten = ("..", "bin/", f"{about}/RECORD")  # The scripts, and the list itself.
        package = wheel_name(about)
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines()):
            if len(row) == 3 and row[2].isdecimal() and not row[0].startswith(rewritten):
                listed.append((package, row[0], int(row[2])))
    return _flaws(unlimited(packages), listed)


def refuse(flaws: set[Flaw]) -> None:
    """For those that a new download has not mended."""
    if flaws:
        raise Fault(
            f"{min(flaw.file for flaw in flaws)} is damaged, also after a new download. Check the "
            f"disk that holds {places.cache()}, and run `tf-harness clean`."
        )


def wheel_name(dist_info: str) -> str:
    return canonicalize_name(dist_info.removesuffix(".dist-info").rpartition("-")[0])


def _flaws(folder: Path, listed: Iterable[tuple[str, str, int]]) -> set[Flaw]:
    """Each row is a package, a file and its size. Two packages may each list one file."""
    sizes: dict[str, dict[str, int]] = collections.defaultdict(dict)
    for package, file, size in listed:
        if not file.endswith(".pyc"):
            sizes[file][package] = size
    found: set[Flaw] = set()
    for file, by_package in sizes.items():
        path = os.path.normpath(os.path.join(folder, file))
        actual = os.path.getsize(path) if os.path.isfile(path) else None
        if actual not in by_package.values():
            found.update(Flaw(package, file, actual) for package in by_package)
    return found

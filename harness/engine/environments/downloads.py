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

_Listed = tuple[str, str, int]  # A package, one of its files, and that file's size.


def root() -> Path:
    return places.cache() / "downloads"


@contextlib.contextmanager
def in_use() -> Iterator[Path]:
    """Not to be nested, since one who waits to change them would come between the two."""
    with contextlib.ExitStack() as stack:
        with folders.guarded(root()):
            stack.enter_context(folders.held(_users() / uuid.uuid4().hex))
        yield root()


@contextlib.contextmanager
def alone() -> Iterator[Path]:
    with folders.guarded(root()):
        for file in _users().glob("*.lock"):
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


def _users() -> Path:
    return places.cache() / "downloading"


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
    return _flaws(unlimited(folder), _of_conda(unlimited(folder)))


def wheel_flaws(packages: Path) -> set[Flaw]:
    return _flaws(unlimited(packages), _of_wheels(unlimited(packages)))


def refuse(flaws: set[Flaw]) -> None:
    """For those that a new download has not mended."""
    if flaws:
        raise Fault(
            f"{min(flaw.file for flaw in flaws)} is damaged, also after a new download. Check the "
            f"disk that holds {places.cache()}, and run `tf-harness clean`."
        )


def wheel_name(dist_info: str) -> str:
    return canonicalize_name(dist_info.removesuffix(".dist-info").rpartition("-")[0])


def _flaws(folder: Path, listed: Iterable[_Listed]) -> set[Flaw]:
    """Two packages may each list one file."""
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


def _of_conda(folder: Path) -> Iterator[_Listed]:
    for record in folder.glob("conda-meta/*.json"):
        for file in json.loads(record.read_bytes())["paths_data"]["paths"]:
            if file["path_type"] == "hardlink" and "prefix_placeholder" not in file:
                yield record.stem, file["_path"], file["size_in_bytes"]


def _of_wheels(packages: Path) -> Iterator[_Listed]:
    for record in packages.glob("*.dist-info/RECORD"):
        about = record.parent.name
        rewritten = ("..", "bin/", f"{about}/RECORD")  # The scripts, and the list itself.
        package = wheel_name(about)
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines()):
            if len(row) == 3 and row[2].isdecimal() and not row[0].startswith(rewritten):
                yield package, row[0], int(row[2])

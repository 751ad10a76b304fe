"""The unpacked packages that environments are linked from, which many may use or one may change."""

import contextlib
import os
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path

from harness import places
from harness.environments import folders
from harness.files import remove_tree, unlimited

_UNPACKED = ("uv*/archive-v*/*/", "conda/*/")
_WORTH_REMOVING = 1024 * 1024  # Smaller packages are the build tools, which are never linked.


def root() -> Path:
    return places.cache() / "downloads"


@contextlib.contextmanager
def in_use() -> Iterator[Path]:
    """Not to be nested, since one who waits to change them would come between the two."""
    with contextlib.ExitStack() as stack:
        with folders.guarded(root()):
            stack.enter_context(folders.held(_users() / uuid.uuid4().hex))
        yield root()


def remove_all() -> None:
    """Environments keep their files, which are hard links or copies."""
    with _alone():
        for folder in root().glob("*/"):
            _remove(folder)


def remove_packages(names: Collection[str]) -> None:
    """Remove those that `manifests.damaged` names, or all if one of them cannot be found."""
    missing = set(names)
    with _alone():
        for package in _unpacked():
            held = {name for name in names if name == package.name or (package / name).is_dir()}
            if held:
                _remove(package)
                missing -= held
    if missing:
        remove_all()


def remove_unused() -> None:
    """Remove the packages that no environment is linked to. uv and rattler fetch them anew."""
    with _alone():
        for package in filter(_is_unused, _unpacked()):
            _remove(package)


def _unpacked() -> list[Path]:
    return [path for pattern in _UNPACKED for path in root().glob(pattern)]


def _users() -> Path:
    return places.cache() / "downloading"


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    with folders.guarded(root()):
        for file in _users().glob("*.lock"):
            with folders.guarded(file.with_suffix("")):
                pass
            file.unlink(missing_ok=True)
        remove_tree(root() / "removed")
        yield


def _is_unused(package: Path) -> bool:
    size = 0
    for parent, _, names in os.walk(unlimited(package)):
        for status in (os.lstat(os.path.join(parent, name)) for name in names):
            if status.st_nlink > 1:
                return False
            size += status.st_size
    return size > _WORTH_REMOVING


def _remove(folder: Path) -> None:
    """It is moved away first, so that a removal cut short leaves no half of a package."""
    remove_tree(folder.rename(root() / "removed"))

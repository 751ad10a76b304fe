"""The installers' caches, which many may use or one may change. What is in uv's is uv's affair."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import places
from harness.engine.environments import folders
from harness.files import remove_tree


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

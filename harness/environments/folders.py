"""Cached folders that are built once, in place, and count only when their marker says so."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from harness import interrupts
from harness.files import remove_tree, write_text

MARKER = ".tf-harness-ready"


def ensure(folder: Path, build: Callable[[bool], None]) -> None:
    """Have `folder` whole. `build` learns whether an earlier copy was found damaged."""
    with guarded(folder):
        marker = folder / MARKER
        was_ready = marker.is_file()
        if was_ready and marker.read_text("ascii", "replace") == _fingerprint(folder):
            return
        discard(folder)
        try:
            build(was_ready)
            write_text(marker, _fingerprint(folder))
        except BaseException:
            with contextlib.suppress(OSError):
                discard(folder)
            raise


def is_ready(folder: Path) -> bool:
    return (folder / MARKER).is_file()


def discard(folder: Path) -> None:
    """The marker goes first, so that a removal cut short leaves nothing that looks whole."""
    (folder / MARKER).unlink(missing_ok=True)
    remove_tree(folder)


def guard_of(folder: Path) -> filelock.BaseFileLock:
    folder.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(folder.with_name(folder.name + ".lock"), thread_local=False)


@contextlib.contextmanager
def guarded(folder: Path) -> Iterator[None]:
    """Keep other threads and processes from building or removing `folder`."""
    guard = guard_of(folder)
    while not guard.is_locked:
        interrupts.check()
        with contextlib.suppress(filelock.Timeout):
            guard.acquire(timeout=0.5)
    try:
        yield
    finally:
        guard.release()


def _fingerprint(folder: Path) -> str:
    """Names and sizes: enough to notice a lost or cut file, and quick enough for every run."""
    digest = hashlib.sha256()
    root = len(str(folder))
    pending = [str(folder)]
    while pending:
        for entry in sorted(os.scandir(pending.pop()), key=lambda entry: entry.name):
            if entry.name in ("__pycache__", MARKER, ".lock"):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            else:
                size = entry.stat(follow_symlinks=False).st_size
                digest.update(os.fsencode(f"{entry.path[root:]}\0{size}\0"))
    return digest.hexdigest()

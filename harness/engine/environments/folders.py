"""Cached folders that are built once, in place, and count only when their marker says so."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from harness import interrupts
from harness.files import remove_tree, unlimited, write_text

MARKER = ".tf-harness-ready"


def ensure(
    folder: Path,
    build: Callable[[bool], None],
    *,
    gains_bytecode: bool = False,
    is_sound: Callable[[], bool] = lambda: True,
) -> None:
    """Have `folder` whole. `build` learns whether an earlier copy was found damaged.

    `gains_bytecode` is for a Python that compiles its library as it is used, which is no damage.
    `is_sound` checks what the folder stands for, and does not hold.
    """
    with guarded(folder):
        if is_whole(folder, gains_bytecode=gains_bytecode) and is_sound():
            with contextlib.suppress(OSError):
                (folder / MARKER).touch()
            return
        was_ready = is_ready(folder)
        discard(folder)
        try:
            build(was_ready)
            write_text(folder / MARKER, _fingerprint(folder, gains_bytecode))
        except BaseException:
            with contextlib.suppress(OSError):
                discard(folder)
            raise


def is_ready(folder: Path) -> bool:
    return (folder / MARKER).is_file()


def is_whole(folder: Path, *, gains_bytecode: bool = False) -> bool:
    try:
        noted = (folder / MARKER).read_text("ascii", "replace")
        return noted == _fingerprint(folder, gains_bytecode)
    except OSError:
        return False


def last_used(folder: Path) -> float:
    try:
        return (folder / MARKER).stat().st_mtime
    except OSError:
        return 0.0


def discard(folder: Path) -> None:
    """The marker goes first, so that a removal cut short leaves nothing that looks whole."""
    (folder / MARKER).unlink(missing_ok=True)
    remove_tree(folder)


def guard_of(folder: Path) -> filelock.BaseFileLock:
    folder.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(folder.with_name(folder.name + ".lock"), thread_local=False)


@contextlib.contextmanager
def guarded(folder: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keep other threads and processes from building or removing `folder`."""
    interrupts.check()
    guard = guard_of(folder)
    try:
        guard.acquire(blocking=False)
    except filelock.Timeout:
        on_wait()
    while not guard.is_locked:
        interrupts.check()
        with contextlib.suppress(filelock.Timeout):
            guard.acquire(timeout=0.5)
    try:
        yield
    finally:
        guard.release()


@contextlib.contextmanager
def held(unique: Path) -> Iterator[None]:
    """Guard a name that no one else will use, and leave no file of it behind."""
    guard = guard_of(unique)
    try:
        with guard:
            yield
    finally:
        with contextlib.suppress(OSError):
            Path(guard.lock_file).unlink()


@contextlib.contextmanager
def temporary() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tf-harness-") as folder:
        yield Path(folder)


def _fingerprint(folder: Path, gains_bytecode: bool) -> str:
    """Names, sizes and times: enough to notice a lost or changed file, and quick for every run.

    Headers are half of TensorFlow's files, and no case reads them.
    """
    unread = {MARKER, ".lock", "include"}
    if gains_bytecode:
        unread.add("__pycache__")
    lines = []
    pending = [str(unlimited(folder))]
    root = len(pending[0])
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name in unread:
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            elif entry.is_symlink():
                lines.append(entry.path[root:])
            else:
                status = entry.stat()
                lines.append(f"{entry.path[root:]}\0{status.st_size}\0{int(status.st_mtime)}")
    return hashlib.sha256(os.fsencode("\0".join(sorted(lines)))).hexdigest()

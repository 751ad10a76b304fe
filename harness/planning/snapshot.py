"""Copy a scenario's or a script's folder once, so that every cell sees the same files."""

import contextlib
import functools
import hashlib
import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from harness import places
from harness.config.options import Options
from harness.environments.scratch import Scratch
from harness.errors import UsageError
from harness.files import read_text

MAX_BYTES = 2 * 1024**3
MAX_FILES = 50_000

_LEFT_OUT = {".git", ".hg", ".svn", ".nox", ".tox", "__pycache__", "node_modules"}
_LEFT_OUT |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}


@dataclass(frozen=True)
class Files:
    """What is to be copied."""

    folder: Path
    obey_git: bool = False


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    digest: str


class Snapshots:
    """A run's copies, each taken once. They leave out what the run itself mounts or writes."""

    def __init__(self, scratch: Scratch, options: Options) -> None:
        self._scratch = scratch
        self._options = options
        self.of = functools.cache(self._take)

    @functools.cached_property
    def data_digest(self) -> str | None:
        return _listing_digest(self._options.data) if self._options.data else None

    def _take(self, files: Files) -> Snapshot:
        options = self._options
        without = options.outputs.union(
            filter(None, (options.data, options.artifacts, options.inputs))
        )
        copy = self._scratch.new_folder("files")
        return take_snapshot(files.folder, copy, without, obey_git=files.obey_git)


def take_snapshot(
    source: Path,
    destination: Path,
    without: frozenset[Path] = frozenset(),
    *,
    obey_git: bool = False,
) -> Snapshot:
    """Links are copied as what they point to, so that no write can follow one back out."""
    harness = {places.cache(), places.store(), Path(f"{places.store()}-journal")}
    is_ignored = _ignore_rules(source) if obey_git else lambda path: False
    kept = _walk(
        source, (source,), lambda path: path.resolve() in without | harness or is_ignored(path)
    )
    paths = _within_limits(source, kept)
    digest = hashlib.sha256()
    destination.chmod(0o755)
    for path in paths:
        relative = path.relative_to(source)
        copy = destination / relative
        if path.is_dir():
            copy.mkdir()
        else:
            shutil.copyfile(path, copy)
            with copy.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        copy.chmod(0o755 if path.is_dir() or path.stat().st_mode & stat.S_IXUSR else 0o644)
        digest.update(os.fsencode(relative.as_posix()) + b"\0")
    return Snapshot(destination, digest.hexdigest())


def _walk(
    folder: Path, ancestors: tuple[Path, ...], is_left_out: Callable[[Path], bool]
) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in _LEFT_OUT or not os.access(path, os.R_OK) or is_left_out(path):
            continue
        real = path.resolve()
        leads_back = any(ancestor.is_relative_to(real) for ancestor in ancestors)
        if path.is_file():
            yield path
        elif path.is_dir() and not _is_environment(path) and not leads_back:
            yield path
            yield from _walk(path, (*ancestors, real), is_left_out)


def _is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))


def _within_limits(source: Path, found: Iterator[Path]) -> list[Path]:
    paths = []
    size = 0
    for path in found:
        paths.append(path)
        size += path.stat().st_size
        if size > MAX_BYTES or len(paths) > MAX_FILES:
            raise UsageError(
                f"{source} is copied for each cell, and holds more than the limit of "
                f"{MAX_BYTES // 1024**3} GB or {MAX_FILES} files. Name large data with --data, "
                "or move the script to a folder of its own."
            )
    return paths


def _listing_digest(folder: Path) -> str:
    """Of names, sizes and times, for a folder that is too large to read."""
    digest = hashlib.sha256()
    for parent, folders, names in os.walk(folder):
        folders.sort()
        for path in (Path(parent, name) for name in sorted(names)):
            status = path.stat() if path.exists() else path.lstat()
            digest.update(os.fsencode(f"{path}\0{status.st_size}\0{status.st_mtime_ns}\0"))
    return digest.hexdigest()


def _ignore_rules(root: Path) -> Callable[[Path], bool]:
    """They hold with or without a repository. As in git, a tracked file is never ignored."""
    tracked = _tracked(root)

    @functools.cache
    def rules_in(folder: Path) -> GitIgnoreSpec:
        file = folder / ".gitignore"
        return GitIgnoreSpec.from_lines(read_text(file).split("\n") if file.is_file() else [])

    @functools.cache
    def matches(path: Path) -> bool:
        if path.parent != root and matches(path.parent):
            return True
        for folder in (folder for folder in path.parents if folder.is_relative_to(root)):
            name = path.relative_to(folder).as_posix() + "/" * path.is_dir()
            if (decided := rules_in(folder).check_file(name).include) is not None:
                return decided
        return False

    return lambda path: path not in tracked and matches(path)


def _tracked(root: Path) -> set[Path]:
    """With the folders that hold them."""
    with contextlib.suppress(OSError):
        listing = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True).stdout
        files = [root / os.fsdecode(name) for name in listing.split(b"\0") if name]
        return {path for file in files for path in (file, *file.parents)}
    return set()

"""Which of a folder's files are not copied for a cell."""

import contextlib
import functools
import glob
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from harness.files import read_text

CACHES = {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}

_TOOLS = {".git", ".hg", ".svn", ".nox", ".tox", "node_modules"}
_CODE = (".py", ".so", ".pyd", ".dylib", ".dll")
_METADATA = (".egg-info", ".dist-info")


def included_in(root: Path, pattern: str) -> list[Path]:
    """What an `--include` names there."""
    exact = Path(os.path.normpath(root / pattern))
    found = [exact] if exact.exists() else glob.glob(pattern, root_dir=root, recursive=True)
    paths = (Path(os.path.normpath(root / each)) for each in found)
    return [path for path in paths if path.is_relative_to(root)]


class LeavingOut:
    """Ignore files hold with or without a repository. They never hide code, or what is tracked."""

    def __init__(self, root: Path, *, obey_git: bool, include: Sequence[str] = ()) -> None:
        self._root = root
        self._obey_git = obey_git
        self._included = {path for pattern in include for path in included_in(root, pattern)}
        self._on_the_way = {folder for path in self._included for folder in path.parents}
        self._is_ignored = functools.cache(self._matches)
        self._rules_in = functools.cache(_read_rules)
        self._tracked_by = functools.cache(_tracked)

    def applies_to(self, path: Path) -> bool:
        if self._included and (
            path in self._on_the_way or not self._included.isdisjoint((path, *path.parents))
        ):
            return False
        if path.name in _TOOLS | CACHES or _is_environment(path):
            return True
        if not (self._obey_git and self._is_ignored(path)):
            return False
        return path not in self._tracked_by(self._folders_above(path)[-1]) and not _is_code(path)

    def _matches(self, path: Path) -> bool:
        if path.parent != self._root and self._is_ignored(path.parent):
            return True
        for folder in self._folders_above(path):
            name = path.relative_to(folder).as_posix() + "/" * path.is_dir()
            if (decided := self._rules_in(folder).check_file(name).include) is not None:
                return decided
        return False

    def _folders_above(self, path: Path) -> list[Path]:
        """Nearest first, up to its repository's. A submodule has rules and files of its own."""
        folders = [path.parent]
        while folders[-1] != self._root and not os.path.lexists(folders[-1] / ".git"):
            folders.append(folders[-1].parent)
        return folders


def _is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / sign) for sign in ("pyvenv.cfg", "conda-meta"))


def _is_code(path: Path) -> bool:
    """What a build generates for Python to find, or a folder with such a file directly in it."""
    if path.name.endswith(_METADATA) or path.parent.name.endswith(_METADATA):
        return True
    return any(
        name.endswith(_CODE) for name in (os.listdir(path) if path.is_dir() else [path.name])
    )


def _read_rules(folder: Path) -> GitIgnoreSpec:
    file = folder / ".gitignore"
    return GitIgnoreSpec.from_lines(read_text(file).split("\n") if file.is_file() else [])


def _tracked(root: Path) -> set[Path]:
    """With the folders that hold them."""
    with contextlib.suppress(OSError):
        # The folder's own .git/config could name any program as its monitor.
        command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z"]
        listing = subprocess.run(command, cwd=root, capture_output=True).stdout
        files = [root / os.fsdecode(name) for name in listing.split(b"\0") if name]
        return {path for file in files for path in (file, *file.parents)}
    return set()

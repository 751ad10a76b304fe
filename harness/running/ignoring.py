"""Which of a project's files its .gitignore files leave out."""

import contextlib
import functools
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from pathspec import GitIgnoreSpec

from harness.files import read_text


def ignore_rules(root: Path) -> Callable[[Path], bool]:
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

"""Copy a scenario's or a script's folder once, so that every cell sees the same files."""

import ast
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import places
from harness.errors import UsageError

MAX_BYTES = 2 * 1024**3
MAX_FILES = 50_000

_LEFT_OUT = {".git", ".hg", ".svn", ".nox", ".tox", "__pycache__", "node_modules"}
_LEFT_OUT |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"}


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    digest: str


def take_snapshot(
    source: Path, destination: Path, without: frozenset[Path] = frozenset()
) -> Snapshot:
    """Links are copied as what they point to, so that no write can follow one back out."""
    harness = {places.cache(), places.store(), Path(f"{places.store()}-journal")}
    paths = _within_limits(source, _walk(source, (source,), without | harness))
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


def _walk(folder: Path, ancestors: tuple[Path, ...], without: frozenset[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in _LEFT_OUT or not os.access(path, os.R_OK):
            continue
        if (real := path.resolve()) in without:
            continue
        leads_back = any(ancestor.is_relative_to(real) for ancestor in ancestors)
        if path.is_file():
            yield path
        elif path.is_dir() and not _is_environment(path) and not leads_back:
            yield path
            yield from _walk(path, (*ancestors, real), without)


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
                f"{MAX_BYTES // 1024**3} GB or {MAX_FILES} files. Move the script and what it "
                "needs to a folder of their own."
            )
    return paths


def can_be_forked(script: Path) -> bool:
    """Whether the script does nothing before `import tensorflow` that the import could notice."""
    try:
        statements = ast.parse(script.read_bytes()).body
    except (SyntaxError, ValueError, OSError, RecursionError):
        return False
    for statement in statements:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            modules = [statement.module or ""]
        else:
            return False
        for package in (module.partition(".")[0] for module in modules):
            if package == "tensorflow":
                return not _shadows_a_module(script.parent)
            if package != "numpy" and package not in sys.stdlib_module_names:
                return False
    return False


def _shadows_a_module(folder: Path) -> bool:
    """A fresh Python would import such a file in place of one that a fork has already loaded."""
    loaded = sys.stdlib_module_names | {"tensorflow", "keras", "numpy"}
    return any(path.name.removesuffix(".py") in loaded for path in folder.iterdir())

"""The folder of `--artifacts`: keep what a cell wrote, and find it again as another's input."""

import contextlib
import json
import os
import shutil
from pathlib import Path

from packaging.version import InvalidVersion, Version

from harness.engine.config.platforms import Device
from harness.engine.planning.cells import Cell, Input
from harness.errors import UsageError
from harness.files import remove_tree, write_text


def keep(received: Path, cell: Cell, root: Path) -> Path:
    """An earlier run's files for the same cell are replaced, so that none passes for this one's."""
    check_replaceable(cell, root)
    folder = _folder_of(cell, root)
    remove_tree(folder)
    write_text(_listing_of(folder), json.dumps(files_in(received), indent=1) + "\n")
    shutil.copytree(received, folder)
    return folder


def check_replaceable(cell: Cell, root: Path) -> None:
    """We list what we put into a cell's folder in a file beside it. Any other file is a user's."""
    folder = _folder_of(cell, root)
    if folder.is_symlink() or folder.is_file():
        raise UsageError(f"--artifacts: {folder} is in the way. Move it, or name another folder.")
    others = set(files_in(folder))
    with contextlib.suppress(OSError, ValueError, TypeError):
        others -= set(json.loads(_listing_of(folder).read_bytes()))
    if others:
        raise UsageError(
            f"--artifacts: this run would replace {folder}, which holds {min(others)}, a file that "
            "it is not known to have written. Move that away, or name another folder."
        )


def files_in(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if os.path.islink(path) or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _folder_of(cell: Cell, root: Path) -> Path:
    column = cell.column.name + ("-gpu" if cell.column.device is Device.GPU else "")
    return root / column / cell.target.scenario.name / cell.label


def _listing_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.tf-harness")


def kept_in(root: Path) -> list[Input]:
    """The cells' folders of an earlier `--artifacts`, whose names alone record their releases."""
    found = []
    for folder in sorted(root.glob("*/*/*/")):
        with contextlib.suppress(InvalidVersion):
            version = Version(folder.parent.parent.name.partition("-")[0])
            if folder.is_dir() and any(folder.iterdir()):
                found.append((version, folder))
    if not found:
        raise UsageError(
            f"--inputs: {root} holds no artifacts. Name the folder that --artifacts filled."
        )
    if len({version for version, _ in found}) < len(found):
        raise UsageError(
            f"--inputs: {root} holds two cells of one release. Give each command its own folder."
        )
    return [Input(version, folder=folder) for version, folder in sorted(found)]

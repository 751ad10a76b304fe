"""The folder of `--artifacts`: keep what a cell wrote, and find it again as another's input."""

import re
import shutil
from pathlib import Path

from packaging.version import InvalidVersion, Version

from harness.config.platforms import Device
from harness.errors import UsageError
from harness.files import remove_tree
from harness.planning.cells import Cell, Input


def keep(received: Path, cell: Cell, root: Path) -> None:
    """An earlier run's files for the same cell are replaced, so that none passes for this one's."""
    column = cell.column.name + ("-gpu" if cell.column.device is Device.GPU else "")
    folder = root / column / cell.target.scenario.name / cell.label
    remove_tree(folder)
    shutil.copytree(received, folder)


def kept_in(root: Path) -> list[Input]:
    """The cells' folders of an earlier `--artifacts`, whose names alone record their releases."""
    found = []
    for folder in sorted(root.glob("*/*/*/")):
        release = re.match(r"[^-]*", folder.parent.parent.name)
        try:
            found.append((Version(release[0] if release else ""), folder))
        except InvalidVersion:
            continue
    found = [
        (version, folder) for version, folder in found if folder.is_dir() and any(folder.iterdir())
    ]
    if not found:
        raise UsageError(
            f"--inputs: {root} holds no artifacts. Name the folder that --artifacts filled."
        )
    if len({version for version, _ in found}) < len(found):
        raise UsageError(
            f"--inputs: {root} holds two cells of one release. Give each command its own folder."
        )
    return [Input(version, folder=folder) for version, folder in sorted(found)]

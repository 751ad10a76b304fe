"""Hold a new environment against the lists of files that its packages came with.

Installers check a download's hash once, and from then on trust their unpacked copy of it.
"""

import collections
import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path

from harness.files import unlimited


def damaged(folder: Path, packages: Path) -> set[str]:
    """The packages with a file that is absent or of the wrong size. Two may each list one file.

    A wheel is named by its dist-info folder, and a conda package by its name, version and build.
    """
    sizes: dict[str, dict[str, int]] = collections.defaultdict(dict)
    for package, path, size in (*_of_conda(unlimited(folder)), *_of_wheels(unlimited(packages))):
        if not path.endswith(".pyc"):
            sizes[path][package] = size
    found: set[str] = set()
    for path, listed in sizes.items():
        if not os.path.isfile(path) or os.path.getsize(path) not in listed.values():
            found.update(listed)
    return found


def _of_conda(folder: Path) -> Iterator[tuple[str, str, int]]:
    for record in folder.glob("conda-meta/*.json"):
        try:
            files = json.loads(record.read_bytes())["paths_data"]["paths"]
        except ValueError:
            continue  # The installer failed as it wrote this, and its own error says why.
        for file in files:
            if file["path_type"] == "hardlink" and "prefix_placeholder" not in file:
                yield record.stem, str(folder / file["_path"]), file["size_in_bytes"]


def _of_wheels(packages: Path) -> Iterator[tuple[str, str, int]]:
    for record in packages.glob("*.dist-info/RECORD"):
        package = record.parent.name
        rewritten = ("..", "bin/", f"{package}/RECORD")  # The scripts, and the list itself.
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines()):
            if len(row) == 3 and row[2].isdecimal() and not row[0].startswith(rewritten):
                yield package, str(packages / row[0]), int(row[2])

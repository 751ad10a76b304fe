"""Hold a new environment against the lists of files that its packages came with.

Installers check a download's hash once, and from then on trust their unpacked copy of it.
"""

import collections
import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path


def first_damaged(folder: Path, packages: Path) -> str | None:
    """A file that is absent or of the wrong size. Two packages may each list one file."""
    sizes = collections.defaultdict(set)
    for path, size in (*_of_conda(folder), *_of_wheels(packages)):
        if not path.endswith(".pyc"):
            sizes[path].add(size)
    for path, allowed in sizes.items():
        if not os.path.isfile(path) or os.path.getsize(path) not in allowed:
            return path
    return None


def _of_conda(folder: Path) -> Iterator[tuple[str, int]]:
    for record in folder.glob("conda-meta/*.json"):
        for file in json.loads(record.read_bytes())["paths_data"]["paths"]:
            if file["path_type"] == "hardlink" and "prefix_placeholder" not in file:
                yield os.path.join(folder, file["_path"]), file["size_in_bytes"]


def _of_wheels(packages: Path) -> Iterator[tuple[str, int]]:
    for record in packages.glob("*.dist-info/RECORD"):
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines()):
            is_own = len(row) == 3 and not row[0].startswith(("..", "bin/"))  # Not a script.
            if is_own and row[2].isdecimal():
                yield os.path.join(packages, row[0]), int(row[2])

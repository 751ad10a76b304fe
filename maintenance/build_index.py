"""Add the minors of the profile `all-releases` that it lacks to the index of names.

    python maintenance/build_index.py [--anew]

Each is installed from its lock, with the Keras of its day, and names/list_names.py runs in it.
"""

import collections
import io
import json
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.version import Version

from harness import api
from harness.engine.config import affected_releases
from harness.engine.environments.index import Index
from harness.tools.explain.names import index
from harness.tools.explain.names.index import minor_of

SCRIPT = Path(__file__).parent / "names" / "list_names.py"
CLASSES = "classes"
"""A module of the index's own, for the classes that no real one offers."""

Row = dict[str, Any]


def beside(release: Version) -> list[str]:
    """The newest Keras of the release's day. From 2.5 to 2.15 TensorFlow brings the only one."""
    if release.release[:2] >= (2, 5):
        return ["tf-keras"] if release.release[:2] >= (2, 16) else []
    wheels = Index(print).wheels
    day = min(each.uploaded for each in wheels("tensorflow") if each.version == release)
    return [f"keras=={max(each.version for each in wheels('keras') if each.uploaded <= day)}"]


def measure(release: Version, folder: Path) -> Row:
    axes = {"with": packages} if (packages := beside(release)) else {}
    request = api.Request(SCRIPT, tf=str(release), axes=axes, artifacts=folder, timeout=900)
    [result] = api.run(request).results
    if not result.outcome.has_ended_well:
        sys.exit(f"{release}: {result.message or result.reason}")
    listing: Row = json.loads(next(folder.rglob("names.json")).read_bytes())
    if not listing["versions"]["keras"]:
        sys.exit(f"{release}: Keras cannot be imported.")
    return listing


class Builder:
    def __init__(self) -> None:
        self.releases: list[Row] = []
        self.modules: dict[str, Row] = {}
        self.shapes: list[Row] = []
        self.homes: dict[str, set[str]] = collections.defaultdict(set)
        self.takers: dict[str, set[str]] = collections.defaultdict(set)

    def read(self, file: Path) -> None:
        tables: dict[str, Row] = collections.defaultdict(dict)
        with zipfile.ZipFile(file) as archive:
            self.releases = json.loads(archive.read("releases"))
            for name in (name for name in archive.namelist() if "/" in name):
                tables[name.partition("/")[0]].update(json.loads(archive.read(name)))
        self.modules = tables["modules"]
        self.shapes = [tables["shapes"][str(number)] for number in range(len(tables["shapes"]))]
        self.homes.update({name: set(paths) for name, paths in tables["homes"].items()})
        self.takers.update({name: set(paths) for name, paths in tables["takers"].items()})

    def add(self, listing: Row) -> None:
        self._bit = 1 << len(self.releases)
        self._listing = listing
        self._merged: dict[tuple[int | None, int], int] = {}
        self.releases.append({key: value for key, value in listing["versions"].items() if value})
        modules = listing["modules"] | {CLASSES: {"names": listing["classes"]}}
        for path, module in modules.items():
            self.modules[path] = self._with(self.modules.get(path, {}), module)
            for name, parent in self._homes(path, module):
                self.homes[name].add(parent)

    def _with(self, old: Row, new: Row) -> Row:
        row = dict(old)
        flags = {
            key: new.get(key) for key in ("importable", "public", "twofold", "dynamic", "open")
        }
        flags |= {"listed": "names" in new, "signed": "parameters" in new}
        row |= {key: row.get(key, 0) | self._bit for key, is_set in flags.items() if is_set}
        if new.get("parameters"):
            known = row.get("parameters", {})
            added = {name: known.get(name, 0) | self._bit for name in new["parameters"]}
            row["parameters"] = known | added
        if new.get("names"):
            names = row["names"] = dict(row.get("names", {}))
            for name, shape in new["names"].items():
                releases, number = names.get(name, (0, None))
                names[name] = [releases | self._bit, self._shape(number, shape)]
        return row

    def _shape(self, old: int | None, new: int | None) -> int | None:
        if new is None:
            return old
        if (old, new) not in self._merged:
            row = self._with({} if old is None else self.shapes[old], self._listing["shapes"][new])
            self._merged[old, new] = len(self.shapes)
            self.shapes.append(row)
        return self._merged[old, new]

    def _homes(self, path: str, module: Row) -> Iterator[tuple[str, str]]:
        """tf.compat.v2 only repeats what the top level has, and raw_ops is no answer to anyone."""
        if ".compat.v2" in path or "raw_ops" in path or ".gen_" in path:
            return
        if "." in path and module.get("public"):
            yield path.rpartition(".")[2], path.rpartition(".")[0]
        is_offered = module.get("public") or path == CLASSES
        for name in module.get("names", ()) if is_offered else module.get("defines", ()):
            yield name, path
            number = module["names"][name]
            shape = {} if number is None else self._listing["shapes"][number]
            if "names" in shape and path.startswith("tensorflow") and ".contrib" not in path:
                for parameter in shape.get("parameters", ()):
                    self.takers[parameter].add(f"{path}.{name}")

    def write(self, file: Path) -> None:
        self._keep_used_shapes()
        tables: dict[str, Row] = {
            "modules": dict(sorted(self.modules.items(), key=lambda row: row[0].split(".")[::-1])),
            "shapes": {str(number): shape for number, shape in enumerate(self.shapes)},
            "homes": {name: sorted(paths) for name, paths in sorted(self.homes.items())},
            "takers": {name: sorted(paths) for name, paths in sorted(self.takers.items())},
        }
        shards: dict[str, Any] = collections.defaultdict(dict, releases=self.releases)
        for table, rows in tables.items():
            for key, row in rows.items():
                shards[index.shard_of(table, key)][key] = row
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, shard in sorted(shards.items()):
                text = json.dumps(shard, separators=(",", ":"))
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_LZMA)
        file.write_bytes(packed.getvalue())

    def _keep_used_shapes(self) -> None:
        """Each release replaces the shapes that it adds to. Equal ones become one."""
        old, self.shapes = self.shapes, []
        by_text: dict[str, int] = {}
        moved: dict[int | None, int | None] = {None: None}

        def renumbered(row: Row) -> Row:
            if "names" not in row:
                return row
            names = sorted(row["names"].items())
            return row | {"names": {name: [bits, number(shape)] for name, (bits, shape) in names}}

        def number(shape: int | None) -> int | None:
            if shape is not None and shape not in moved:
                row = renumbered(old[shape])
                moved[shape] = by_text.setdefault(json.dumps(row, sort_keys=True), len(self.shapes))
                if moved[shape] == len(self.shapes):
                    self.shapes.append(row)
            return moved[shape]

        by_ending = sorted(self.modules, key=lambda path: path.split(".")[::-1])
        self.modules = {path: renumbered(self.modules[path]) for path in by_ending}


def main() -> None:
    builder = Builder()
    if index.FILE.exists() and "--anew" not in sys.argv:
        builder.read(index.FILE)
    for release in affected_releases.measured_releases():
        known = [Version(each["tensorflow"]) for each in builder.releases]
        if minor_of(release) in map(minor_of, known):
            continue
        if known and release < known[-1]:
            sys.exit(f"{release} is older than the index's newest release. Add --anew.")
        with tempfile.TemporaryDirectory() as folder:
            builder.add(measure(release, Path(folder)))
        print(builder.releases[-1], flush=True)
    builder.write(index.FILE)
    print(f"{index.FILE.name}: {index.FILE.stat().st_size} bytes")


if __name__ == "__main__":
    main()

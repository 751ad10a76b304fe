"""Make use of what a build left: a project's wheel goes into its copy, a dependency's is packed.

As after `pip install -e`, the code that runs is the source's own. Only what the source lacks comes
from the wheel.
"""

import configparser
import csv
import dataclasses
import email
import hashlib
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from harness.engine.environments.pythons import console_script
from harness.engine.planning.snapshot import Snapshot

SITE = ".tf-harness-site"
"""In the copy. The guest moves it out of the project's folder, and puts it on the paths."""

_COMPILED = (".so", ".pyd", ".dylib")
_ROOTS = ("", "src")


def has_extensions(unpacked: Path) -> bool:
    return any(path.suffix in _COMPILED for path in unpacked.rglob("*"))


def install(unpacked: Path, snapshot: Snapshot) -> Snapshot:
    """`unpacked` holds a wheel's files, or only its .dist-info."""
    digest = hashlib.sha256(snapshot.digest.encode())
    for name, data in sorted(_files(unpacked, snapshot.folder)):
        path = snapshot.folder / name
        if not os.path.lexists(path):
            for folder in reversed(PurePosixPath(name).parents):
                (snapshot.folder / folder).mkdir(exist_ok=True)
                (snapshot.folder / folder).chmod(0o755)
            path.write_bytes(data)
            path.chmod(0o755 if name.startswith(f"{SITE}/bin/") else 0o644)
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data).digest())
    metadata = next(unpacked.glob("*.dist-info/METADATA")).read_text("utf-8", "replace")
    return dataclasses.replace(snapshot, digest=digest.hexdigest(), metadata=metadata)


def pack(unpacked: Path, source: Path | None, folder: Path) -> None:
    """Write the wheel into `folder`. An editable one carries its `source`, for Python's path."""
    about = next(unpacked.glob("*.dist-info"))
    files = _listed(unpacked)
    if source:
        inside = "_" + re.sub(r"\W", "_", about.stem)
        roots = {name: _root_of(name.partition("/")[0], source) for name in files}
        files = {
            PurePosixPath(inside, root, name).as_posix() if root is not None else name: files[name]
            for name, root in roots.items()
        } | {f"{inside}/{name}": file for name, file in _listed(source).items()}
        paths = sorted({root for root in roots.values() if root is not None}) or [""]
        files[f"{inside}.pth"] = unpacked / f"{inside}.pth"
        files[f"{inside}.pth"].write_text("".join(f"{inside}/{root}\n" for root in paths), "utf-8")
    # An optional extension that was not built leaves its platform's tag behind.
    tag = "py3-none-any"
    if has_extensions(unpacked):
        tag = email.message_from_bytes((about / "WHEEL").read_bytes())["Tag"]
    (about / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n", "utf-8"
    )
    files.pop(f"{about.name}/RECORD", None)
    rows = [(name, "", file.stat().st_size) for name, file in files.items()]
    with (about / "RECORD").open("w", encoding="utf-8", newline="") as record:
        csv.writer(record).writerows([*rows, (f"{about.name}/RECORD", "", "")])
    files[f"{about.name}/RECORD"] = about / "RECORD"
    with zipfile.ZipFile(folder / f"{about.stem}-{tag}.whl", "w", strict_timestamps=False) as wheel:
        for name, file in files.items():
            wheel.write(file, name)


def _listed(folder: Path) -> dict[str, Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in files}


def _root_of(top: str, source: Path) -> str | None:
    """The folder of the source that holds this top-level package or module, if any does."""
    return next((root for root in _ROOTS if _is_source(source / root / top)), None)


def _files(unpacked: Path, copy: Path) -> Iterator[tuple[str, bytes]]:
    for path in (each for each in unpacked.rglob("*") if each.is_file()):
        top, *below = parts = path.relative_to(unpacked).parts
        if top.endswith(".data") and below[0] == "scripts":
            script = re.sub(rb"\A#!pythonw?", b"#!/usr/bin/env python", path.read_bytes())
            yield f"{SITE}/bin/{path.name}", script
        elif path.suffix not in _COMPILED and not top.endswith(".data"):
            root = _root_of(top, copy)
            yield (
                PurePosixPath(SITE if root is None else root, *parts).as_posix(),
                path.read_bytes(),
            )
    for listing in unpacked.glob("*.dist-info/entry_points.txt"):
        points = configparser.RawConfigParser(strict=False, delimiters=["="])
        points.optionxform = str  # type: ignore[assignment, method-assign]
        points.read(listing, "utf-8")
        for name, target in points.items("console_scripts") if "console_scripts" in points else ():
            yield f"{SITE}/bin/{PurePosixPath(name).name}", console_script(target).encode()


def _is_source(path: Path) -> bool:
    """A folder of data may share its name with a package that lies elsewhere."""
    return path.is_file() or any(path.rglob("*.py"))

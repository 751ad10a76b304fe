"""Add what it lacks to the table of GPUs that published CUDA builds and cuDNN have code for.

    python maintenance/measure_kernels.py

It downloads the CUDA wheel of each minor's newest patch, and enough wheels of cuDNN to find where
that dropped a generation of cards. Each is about 600 MB, and none is kept.
"""

import dataclasses
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pypi_simple
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from harness.engine.config.column import Recipe
from harness.engine.config.platforms import Platform
from harness.engine.config.releases import Minor, Onwards
from harness.engine.environments import cuda, tags
from harness.engine.environments.index import Index
from harness.engine.environments.locks import new_lock
from harness.engine.environments.releases import find_build, pin
from harness.errors import Unavailable
from harness.files import write_text

CUDNN = "nvidia-cudnn-cu12"

Rows = dict[str, dict[str, Any]]


def measure(name: str, version: Version, platform: Platform, index: Index) -> dict[str, Any]:
    with (
        pypi_simple.PyPISimple(index.uv.index_urls[-1]) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        wheel = next(
            file
            for file in client.get_project_page(name).packages
            if file.version == str(version)
            and file.package_type == "wheel"
            and tags.is_for(parse_wheel_filename(file.filename)[3], platform)
        )
        client.download_package(wheel, Path(folder, wheel.filename))
        found = cuda.read_kernels(Path(folder, wheel.filename))
    if found is None:
        raise Unavailable(f"{wheel.filename} has no kernels")
    return dataclasses.asdict(found) | {"wheel": wheel.filename}


def add_release(rows: Rows, recipe: Recipe, index: Index) -> None:
    """With the cuDNN that it is locked with, where the wheel's own requirements choose that."""
    minor = minor_of(recipe.version)
    has_own_cudnn = not cuda.conda_libraries(recipe)
    if minor not in rows:
        name = find_build(recipe, index).distribution
        rows[minor] = measure(name, recipe.version, recipe.target, index)
    if has_own_cudnn and "cudnn" not in rows[minor]:
        _, rows[minor]["cudnn"] = cuda.cudnn_in(new_lock(recipe, index))


def add_cudnn(rows: Rows, versions: Sequence[Version], index: Index) -> None:
    """Both ends, and the versions between them only while their oldest cards differ."""
    oldest = set()
    for version in (versions[0], versions[-1]):
        if minor_of(version) not in rows:
            rows[minor_of(version)] = measure(CUDNN, version, Platform.LINUX_X86_64, index)
            print(f"cuDNN {version}: {rows[minor_of(version)]}", flush=True)
        oldest.add(min(rows[minor_of(version)]["compiled"]))
    if len(oldest) > 1 and len(versions) > 2:
        middle = len(versions) // 2
        add_cudnn(rows, versions[: middle + 1], index)
        add_cudnn(rows, versions[middle:], index)


def minor_of(version: Version) -> str:
    return f"{version.major}.{version.minor}"


def text_of(table: dict[str, Rows]) -> str:
    """A release to a line."""
    parts = []
    for subject, rows in table.items():
        minors = sorted(rows, key=Version)
        lines = ",\n".join(f'    "{minor}": {json.dumps(rows[minor])}' for minor in minors)
        parts.append(f'  "{subject}": {{\n{lines}\n  }}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main() -> None:
    index = Index(print)
    table = json.loads(cuda.KERNELS.read_bytes())
    try:
        newest_patches = {minor_of(each): each for each in index.versions(CUDNN)}
        add_cudnn(table.setdefault("cudnn", {}), list(newest_patches.values()), index)
        for platform in (Platform.LINUX_X86_64, Platform.WINDOWS_X86_64):
            for recipe in pin(Recipe(Onwards(Minor(1, 13)), platform, "tested"), index):
                try:
                    add_release(table.setdefault(platform, {}), recipe, index)
                except Unavailable as why:
                    print(f"{platform} {recipe.version}: {why}", flush=True)
                else:
                    print(f"{platform} {recipe.version}: measured", flush=True)
    finally:
        write_text(cuda.KERNELS, text_of(table))


if __name__ == "__main__":
    main()

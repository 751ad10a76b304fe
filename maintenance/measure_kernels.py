"""Add the minors that it lacks to the table of GPUs that published CUDA builds have code for.

    python maintenance/measure_kernels.py

It downloads the CUDA wheel of each minor's newest patch, of about 500 MB, and keeps none.
"""

import dataclasses
import json
import tempfile
from pathlib import Path

import pypi_simple
from packaging.utils import parse_wheel_filename

from harness.config.column import Recipe
from harness.config.platforms import Platform
from harness.config.releases import Minor, Onwards
from harness.environments import cuda, kernels, tags
from harness.environments.index import Index
from harness.environments.releases import find_build, pin
from harness.errors import Unavailable
from harness.files import write_text


def measure(recipe: Recipe, index: Index) -> dict[str, object]:
    cuda.conda_libraries(recipe)
    name = find_build(recipe, index).distribution
    with (
        pypi_simple.PyPISimple(index.uv.index_urls[-1]) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        wheel = next(
            file
            for file in client.get_project_page(name).packages
            if file.version == str(recipe.version)
            and file.package_type == "wheel"
            and tags.is_for(parse_wheel_filename(file.filename)[3], recipe.target)
        )
        client.download_package(wheel, Path(folder, wheel.filename))
        found = kernels.read_kernels(Path(folder, wheel.filename))
    if found is None:
        raise Unavailable(f"{wheel.filename} has no kernels")
    return dataclasses.asdict(found) | {"wheel": wheel.filename}


def text_of(table: dict[str, dict[str, object]]) -> str:
    """A release to a line."""
    parts = []
    for platform, rows in table.items():
        lines = ",\n".join(f'    "{minor}": {json.dumps(row)}' for minor, row in rows.items())
        parts.append(f'  "{platform}": {{\n{lines}\n  }}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main() -> None:
    index = Index(print)
    table = json.loads(kernels.TABLE.read_bytes())
    for platform in (Platform.LINUX_X86_64, Platform.WINDOWS_X86_64):
        rows = table.setdefault(platform, {})
        for recipe in pin(Recipe(Onwards(Minor(1, 13)), platform, "tested"), index):
            minor = f"{recipe.version.major}.{recipe.version.minor}"
            try:
                rows[minor] = rows.get(minor) or measure(recipe, index)
            except Unavailable as why:
                print(f"{platform} {minor}: {why}", flush=True)
            else:
                print(f"{platform} {minor}: {rows[minor]}", flush=True)
                write_text(kernels.TABLE, text_of(table))


if __name__ == "__main__":
    main()

"""A program that installs the conda packages which a JSON file lists. `conda.install` runs it.

When rattler fails or is cancelled, its threads go on writing the other packages, and only the end
of its process stops them. This imports nothing of the harness, so that it starts quickly.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler


def main(file: str) -> None:
    asked = json.loads(Path(file).read_bytes())
    installing = rattler.install(
        [_record(package, asked["channel"]) for package in asked["packages"]],
        asked["prefix"],
        cache_dir=Path(asked["cache"]),
        platform=rattler.Subdir(asked["subdir"]),
        execute_link_scripts=False,
        show_progress=False,
    )
    asyncio.run(installing)


def _record(package: dict[str, str], channel: str) -> rattler.RepoDataRecord:
    file = package["file"]
    build = file.removesuffix(".conda").removesuffix(".tar.bz2").rpartition("-")[2]
    record = rattler.PackageRecord(
        package["name"],
        package["version"],
        rattler.BuildString(build),
        0,
        package["subdir"],
        sha256=bytes.fromhex(package["sha256"]),
    )
    return rattler.RepoDataRecord(record, file, package["url"], channel)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception as error:  # rattler's exceptions share no other base.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # Python's own exit would race with those threads.

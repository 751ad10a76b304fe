"""The files of a build, by their paths within site-packages, wherever they are kept."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Protocol

from harness.files import MEGABYTE

PACKAGES = ("tensorflow_core", "tensorflow")
"""In 1.15 to 2.1 the code is in the first."""


class Contents(Protocol):
    @property
    def names(self) -> Collection[str]: ...

    def chunks(self, name: str) -> Iterator[bytes]: ...


def read_whole(contents: Contents, name: str, limit: int) -> bytes | None:
    """None when the file is absent or longer than the limit."""
    if name not in contents.names:
        return None
    data = bytearray()
    for chunk in contents.chunks(name):
        data += chunk
        if len(data) > limit:
            return None
    return bytes(data)


def read_small_text(contents: Contents, name: str) -> str:
    return (read_whole(contents, name, MEGABYTE) or b"").decode("utf-8", "replace")


class SitePackages:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names = {name for package in PACKAGES for name in self._walk(package)}

    def chunks(self, name: str) -> Iterator[bytes]:
        with (self._folder / name).open("rb") as file:
            while chunk := file.read(MEGABYTE):
                yield chunk

    def _walk(self, package: str) -> Iterator[str]:
        for parent, folders, files in os.walk(self._folder / package):
            folders[:] = set(folders) - {"include", "__pycache__"}
            within = Path(parent).relative_to(self._folder).as_posix()
            yield from (f"{within}/{name}" for name in files)

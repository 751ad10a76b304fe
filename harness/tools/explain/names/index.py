"""Read the index of names. maintenance/build_index.py writes it.

It is an archive of small tables, so that a question unpacks only the few that it needs.
"""

import functools
import itertools
import json
import zipfile
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.version import Version

FILE = Path(__file__).with_name("names.zip")
SHARDS = 24
SHAPES_IN_A_SHARD = 1024

Releases = int
"""A set of the index's minors, with a bit for each."""


@dataclass(frozen=True)
class Namespace:
    """A module, a class or a function, over all releases."""

    listed: Releases = 0
    """Where all of its names were recorded, so that one which is not listed is absent."""
    names: dict[str, tuple[Releases, int | None]] = field(default_factory=dict)
    importable: Releases = 0
    public: Releases = 0
    twofold: Releases = 0
    """Where importing the path gives another module than the attribute, with fewer names."""
    dynamic: Releases = 0
    """Where the class makes attributes up as they are asked for."""
    signed: Releases = 0
    parameters: dict[str, Releases] = field(default_factory=dict)
    open: Releases = 0
    """Where it also takes keywords that it does not name."""


def shard_of(table: str, key: str) -> str:
    """Paths that end alike hold much the same, and so are packed together."""
    if table == "shapes":
        return f"shapes/{int(key) // SHAPES_IN_A_SHARD}"
    return f"{table}/{zlib.crc32(key.rpartition('.')[2].encode('utf-8', 'replace')) % SHARDS}"


class NameIndex:
    def __init__(self, file: Path = FILE) -> None:
        self._archive = zipfile.ZipFile(file)
        self._shard = functools.cache(lambda name: json.loads(self._archive.read(name)))
        self.measured: list[dict[str, str]] = self._shard("releases")
        """The version of each package that was measured, oldest release first."""
        self.minors = [minor_of(Version(each["tensorflow"])) for each in self.measured]
        self.everywhere: Releases = (1 << len(self.minors)) - 1

    def bit(self, release: Version | None) -> Releases:
        """Empty for a release whose minor was not measured."""
        minor = minor_of(release) if release else None
        return 1 << self.minors.index(minor) if minor in self.minors else 0

    def listing(self, releases: Releases) -> list[str]:
        return [minor for place, minor in enumerate(self.minors) if releases >> place & 1]

    def scope(self, path: str) -> Namespace:
        """Of a module, or of what a module or a class holds."""
        if found := self._row("modules", path):
            return Namespace(**found)
        return self.shape(path)

    def shape(self, path: str) -> Namespace:
        parent, _, name = path.rpartition(".")
        number = self.scope(parent).names.get(name, (0, None))[1] if parent else None
        return Namespace() if number is None else Namespace(**self._row("shapes", str(number)))

    def present(self, path: str) -> Releases:
        """Where the name can be had, as an attribute or by importing it."""
        parent, _, name = path.rpartition(".")
        held = self.scope(parent).names.get(name, (0, None))[0] if parent else 0
        return held | self.scope(path).importable

    def homes(self, name: str) -> list[str]:
        """The public paths that end in the name, and the private ones that define it."""
        return [f"{parent}.{name}" for parent in self._row("homes", name) or ()]

    def takers(self, parameter: str) -> list[str]:
        """The public classes whose constructor names it."""
        return list(self._row("takers", parameter) or ())

    def _row(self, table: str, key: str) -> Any:
        return self._shard(shard_of(table, key)).get(key)


@functools.cache
def shipped_index() -> NameIndex:
    return NameIndex()


def minor_of(release: Version) -> str:
    return f"{release.major}.{release.minor}"


def runs(chosen: Collection[str], among: Iterable[str]) -> str:
    groups = [list(run) for is_in, run in itertools.groupby(among, chosen.__contains__) if is_in]
    return ", ".join(" to ".join(dict.fromkeys((run[0], run[-1]))) for run in groups)

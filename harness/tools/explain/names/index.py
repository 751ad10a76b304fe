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


def measured() -> list[dict[str, str]]:
    """The version of each package that was measured, oldest release first."""
    return list(_shard("releases"))


@functools.cache
def minors() -> list[str]:
    return [minor_of(Version(each["tensorflow"])) for each in measured()]


def everywhere() -> Releases:
    return (1 << len(minors())) - 1


def bit(release: Version | None) -> Releases:
    """Empty for a release whose minor was not measured."""
    minor = minor_of(release) if release else None
    return 1 << minors().index(minor) if minor in minors() else 0


def listing(releases: Releases) -> list[str]:
    return [minor for place, minor in enumerate(minors()) if releases >> place & 1]


def ranges(releases: Releases) -> str:
    return runs(listing(releases), minors())


def scope(path: str) -> Namespace:
    """Of a module, or of what a module or a class holds."""
    found = _row("modules", path)
    return Namespace(**found) if found else shape(path)


def shape(path: str) -> Namespace:
    _, number = _entry(path)
    return Namespace() if number is None else Namespace(**_row("shapes", str(number)))


def present(path: str) -> Releases:
    """Where the name can be had, as an attribute or by importing it."""
    return _entry(path)[0] | scope(path).importable


def homes(name: str) -> list[str]:
    """The public paths that end in the name, and the private ones that define it."""
    return [f"{parent}.{name}" for parent in _row("homes", name) or ()]


def takers(parameter: str) -> list[str]:
    """The public classes whose constructor names it."""
    return list(_row("takers", parameter) or ())


def _entry(path: str) -> tuple[Releases, int | None]:
    """Where its parent holds it, and the number of its shape."""
    parent, _, name = path.rpartition(".")
    return scope(parent).names.get(name, (0, None)) if parent else (0, None)


def _row(table: str, key: str) -> Any:
    return _shard(shard_of(table, key)).get(key)


@functools.cache
def _shard(name: str) -> Any:
    with zipfile.ZipFile(FILE) as archive:
        return json.loads(archive.read(name))


def minor_of(release: Version) -> str:
    return f"{release.major}.{release.minor}"


def runs(chosen: Collection[str], among: Iterable[str]) -> str:
    groups = [list(run) for is_in, run in itertools.groupby(among, chosen.__contains__) if is_in]
    return ", ".join(" to ".join(dict.fromkeys((run[0], run[-1]))) for run in groups)

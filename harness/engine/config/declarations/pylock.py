"""Read pylock.toml, the standard lock file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.markers import Marker
from packaging.pylock import (
    Package,
    PackageArchive,
    PackageSdist,
    PackageWheel,
    Pylock,
    PylockValidationError,
)
from pydantic import RootModel

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.declarations.indexes import index_url
from harness.engine.config.declarations.tables import LockEntry, Place, load
from harness.engine.config.markers import ALWAYS, NEVER
from harness.engine.config.requirements import Requirements
from harness.engine.config.sources import is_public, with_fragment
from harness.errors import UsageError

_CHOICE = re.compile(r'"([^"]*)" (not )?in (extras|dependency_groups)')


def pylock_entries(file: Path, found: Requirements) -> Iterator[LockEntry]:
    """With its default groups and no extra, as pip installs it."""
    try:
        lock = Pylock.from_dict(load(file, RootModel[dict[str, object]]).root)
    except PylockValidationError as error:
        raise UsageError(f"{file}: not a valid lock file: {error}.") from error
    found.allow_python(lock.requires_python, file.name)
    markers = [_marker(package, lock) for package in lock.packages]
    chosen = [each for each in zip(lock.packages, markers, strict=True) if each[1] != NEVER]
    yield LockEntry("", "", needs=[package.name for package, _ in chosen])
    for package, marker in chosen:
        if entry := _entry(package, file.parent):
            yield replace(entry, line=f"{entry.line} ; {marker}") if marker else entry
        else:
            found.lack(
                f"{package.name} ({file.name}), which names several files and no index",
                package.name,
            )


def _marker(package: Package, lock: Pylock) -> str:
    def answer(choice: re.Match[str]) -> str:
        is_in = choice[3] != "extras" and choice[1] in (lock.default_groups or ())
        return ALWAYS if is_in != bool(choice[2]) else NEVER

    written = str(package.marker or "")
    marker = _CHOICE.sub(answer, written)
    if written and not re.sub(r"[() ]|\b(and|or)\b", "", _CHOICE.sub("", written)):
        return "" if Marker(marker).evaluate() else NEVER
    return marker


def _entry(package: Package, folder: Path) -> LockEntry | None:
    name, asked = package.name, ""
    pin = f"{name}=={package.version}" if package.version else name
    wheels = list(package.wheels or ())
    files: list[PackageWheel | PackageSdist] = [*wheels, *filter(None, [package.sdist])]
    if vcs := package.vcs:
        written = {vcs.type: vcs.url or vcs.path, "subdirectory": vcs.subdirectory or ""}
        url = Place.model_validate({**written, "rev": vcs.commit_id}).as_url(folder)
        asked = vcs.requested_revision or ""
    elif it := package.directory:
        place = Place(path=it.path, subdirectory=it.subdirectory or "", editable=bool(it.editable))
        url = place.as_url(folder)
    elif archive := package.archive:
        url = with_fragment(_file_url(archive, folder), subdirectory=archive.subdirectory)
    elif package.index:
        return LockEntry(name, pin, index_url(package.index, folder))
    elif TENSORFLOW_NAME.fullmatch(name) or all(is_public(each.url or "") for each in files):
        return LockEntry(name, pin)
    else:  # It names files and no index, so only one of those files will do.
        pure = [each for each in wheels if each.filename.endswith("-none-any.whl")]
        usable = pure or (files if len(wheels) < 2 else [])
        url = _file_url(usable[0], folder) if usable else ""
    return LockEntry(name, f"{name} @ {url}", is_direct=True, asked=asked) if url else None


def _file_url(file: PackageArchive | PackageWheel | PackageSdist, folder: Path) -> str:
    url = Place(url=file.url or "", path=file.path or "").as_url(folder)
    return with_fragment(url, sha256=file.hashes.get("sha256"))

"""Read pylock.toml, and the lock files of uv, Poetry, PDM and Pipenv."""

import collections
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from packaging import pylock
from packaging.markers import Marker
from packaging.utils import canonicalize_name
from pydantic import Field, RootModel

from harness.engine.config import sources
from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.declarations import pipenv, tables
from harness.engine.config.declarations.packages import undeclared
from harness.engine.config.declarations.tables import DeclaredTable, LockedPackage, Place, validated
from harness.engine.config.markers import ALWAYS, NEVER, checked_marker
from harness.engine.config.requirements import Requirements, Standing
from harness.engine.config.sources import bare_url, index_url, is_public, with_fragment
from harness.errors import UsageError, without_credentials

_File = pylock.PackageArchive | pylock.PackageWheel | pylock.PackageSdist
_CHOICE = re.compile(r'"([^"]*)" (not )?in (extras|dependency_groups)')


@dataclass(frozen=True)
class LockEntry:
    """A locked package, whichever tool wrote it."""

    name: str
    line: str
    """Empty if its version cannot be used."""
    index: str = ""
    is_direct: bool = False
    asked: str = ""
    """The branch or tag that was locked."""
    needs: Sequence[str] = ()


class _PipenvMeta(DeclaredTable):
    sources: tuple[pipenv.PipenvSource, ...] = ()


class _PipenvLock(DeclaredTable):
    meta: _PipenvMeta = Field(_PipenvMeta(), alias="_meta")
    default: pipenv.Entries = {}
    develop: pipenv.Entries = {}


def read_lock(file: Path, found: Requirements, standing: Standing) -> None:
    """Unless its standing is LOCKED it says what to install, and not only in which version."""
    if tables.PYLOCK.fullmatch(file.name):
        entries = list(_pylock_entries(file, found))
    else:
        entries = _pipenv_entries(file) if file.name == "Pipfile.lock" else _toml_entries(file)
        if standing is Standing.REQUIRED:  # They also hold what other platforms need.
            standing = Standing.OPTIONAL
    needed = {*found.names, ""}  # The entry with no name stands for the project.
    while more := {it for each in entries if each.name in needed for it in each.needs} - needed:
        needed |= more
    for entry in entries:
        if entry.is_direct:
            is_needed = standing is not Standing.LOCKED or entry.name in needed
            _take_direct(entry, file, found, is_needed=is_needed)
        elif entry.line:
            found.add(entry.line, file.name, standing)
    counts = collections.Counter(name for name, _ in {(it.name, it.index) for it in entries})
    declared = {*found.indexes.tied, *found.indexes.tied_where}
    for entry in entries:
        if entry.index and entry.line and entry.name not in declared:
            marker = entry.line.partition(" ; ")[2] if counts[entry.name] > 1 else ""
            marker = checked_marker(marker, file.name)
            if not is_public(entry.index) and found.may_name_index(file.name):
                found.indexes.tie(entry.name, _index_of(entry, found.indexes).name, marker)


def _index_of(entry: LockEntry, indexes: sources.Indexes) -> sources.NamedIndex:
    """A lock file has no password, so the index that is declared at its URL is used."""
    url, bare = entry.index, bare_url(entry.index)
    if declared := next((each for each in indexes.named if bare_url(each.url) == bare), None):
        return declared
    links = (*indexes.find_links, *(sources.path_url(it, Path()) for it in indexes.find_links))
    folder = sources.local_path(url, Path()) if url.startswith("file:") else None
    holds_files = bool(folder and os.path.isdir(folder) and not (folder / entry.name).is_dir())
    is_flat = holds_files or bare in map(bare_url, links)
    known = (indexes.index_url or "", *indexes.extra_index_urls)
    url = next((each for each in known if bare_url(each) == bare), url)
    return indexes.add(sources.NamedIndex("locked", url, explicit=True, flat=is_flat))


def _take_direct(entry: LockEntry, file: Path, found: Requirements, *, is_needed: bool) -> None:
    """One that is declared gets the lock's commit or hash."""
    read = Requirements(is_projects=True)
    read.add(entry.line, file.name, folder=file.parent)
    for locked, (at, direct) in itertools.product(read.direct, enumerate(found.direct)):
        if _code_of(direct) == _code_of(locked) and direct.name in (entry.name, ""):
            revision = locked.revision if _is_current(direct.revision, entry) else ""
            found.direct[at] = replace(
                direct,
                name=entry.name,
                revision=revision or direct.revision,
                sha256=direct.sha256 or locked.sha256,
            )
            found.elsewhere.add(entry.name)
    if is_needed and entry.name not in found.elsewhere:
        found.add(entry.line, file.name, folder=file.parent)


def _is_current(revision: str, entry: LockEntry) -> bool:
    """Whether the lock was made for what is declared now."""
    if entry.asked:
        return revision in (entry.asked, "")
    return not re.fullmatch(r"[0-9a-f]{7,}", revision)


def _code_of(direct: sources.DirectRequirement) -> tuple[str, str]:
    place = re.sub(r"^\w+://|(\.git)?/*$", "", without_credentials(direct.location))
    return place.lower(), direct.subdirectory


def _toml_entries(file: Path) -> list[LockEntry]:
    """A package that is locked twice keeps the markers that say where each version holds."""
    packages = tables.load(file, tables.TomlLock).package
    counts = collections.Counter(each.name for each in packages)
    entries = []
    for each in packages:
        name, is_twice = canonicalize_name(each.name), counts[each.name] > 1
        place, asked = _place(each, file)
        url = place.as_url(file.parent)
        poetrys = [each.markers] if isinstance(each.markers, str) else []
        condition = " or ".join(f"({it})" for it in (*each.resolution_markers, *poetrys))
        marker = f" ; {condition}" if is_twice and condition else ""
        if url and (each.source.get("virtual") or place.path in (".", "./")):
            entries.append(LockEntry(name, "", needs=_needs(each)))
        elif url:
            hashes = [it.get("hash", "") for it in (each.sdist, *each.wheels, *each.files) if it]
            digest = next((it[7:] for it in hashes if it.startswith("sha256:")), None)
            url = with_fragment(url, sha256=digest if place.url else None)
            line = f"{name} @ {url}{marker}"
            entries.append(LockEntry(name, line, "", True, asked, _needs(each)))
        else:
            is_usable = each.version and (not is_twice or (marker and "extra" not in marker))
            line = f"{name}=={each.version}{marker}" if is_usable else ""
            written = each.source.get("registry") or each.source.get("url")
            index = index_url(str(written), file.parent) if written else ""
            entries.append(LockEntry(name, line, index, needs=_needs(each)))
    return entries


def _place(package: LockedPackage, file: Path) -> tuple[Place, str]:
    """Where it comes from if not from an index, and the branch or tag that was asked for."""
    source, asked = package.source, ""
    written: dict[str, Any] = {"subdirectory": source.get("subdirectory", "")}
    if kind := str(source.get("type", "")):  # Poetry.
        keys = {"git": "git", "url": "url", "file": "path", "directory": "path"}
        written |= {keys[kind]: source.get("url")} if kind in keys else {}
        written["develop"] = package.develop
        written["rev"] = source.get("resolved_reference") or source.get("reference", "")
        asked = source.get("reference", "") if "resolved_reference" in source else ""
    elif "git" in source:  # uv.
        rest, _, commit = str(source["git"]).partition("#")
        repository, _, query = rest.partition("?")
        fields = dict(parse_qsl(query))
        written = {"git": repository, "rev": commit, "subdirectory": fields.get("subdirectory", "")}
        asked = fields.get("rev") or fields.get("tag") or fields.get("branch") or "HEAD"
    elif source:
        paths = (source[it] for it in ("path", "directory", "editable", "virtual") if it in source)
        written |= {"url": source.get("url", ""), "path": next(paths, "")}
        written["editable"] = "editable" in source
    else:  # PDM.
        url = package.url.replace("file:///${PROJECT_ROOT}", file.parent.absolute().as_uri())
        return package.model_copy(update={"rev": package.revision, "url": url}), package.ref
    return validated(written, file, Place), asked


def _needs(package: LockedPackage) -> list[str]:
    """uv lists tables, Poetry has the names as keys, and PDM lists lines."""
    items = list(package.dependencies)
    # Of a package that is not the project's own, only the extras that are used are locked.
    if not package.source.keys() & {"editable", "virtual"}:
        items += [it for each in package.optional_dependencies.values() for it in each]
    texts = (str(each.get("name") if isinstance(each, dict) else each) for each in items)
    return [canonicalize_name(re.split(r"[^\w.-]", text)[0]) for text in texts]


def _pipenv_entries(file: Path) -> list[LockEntry]:
    """It does not say what needs what. All but the packages for development are needed."""
    data = tables.load(file, _PipenvLock, as_json=True)
    indexes = {it.name: it.url for it in pipenv.pipenv_indexes(data.meta.sources, file.parent)}
    entries = [LockEntry("", "", needs=list(map(canonicalize_name, data.default)))]
    for written_name, entry in (data.develop | data.default).items():
        name = canonicalize_name(written_name)
        if not isinstance(entry, dict) or entry.get("path") in (".", "./"):
            continue
        if validated(entry, file, Place).as_url(file.parent):
            line = pipenv.pipenv_line(written_name, entry, file)
            entries.append(LockEntry(name, line, is_direct=True))
        elif "version" in entry:
            index = str(entry.get("index", next(iter(indexes))))
            if index not in indexes:
                raise undeclared(name, index, str(file))
            line = pipenv.pipenv_line(name, str(entry["version"]), file)
            entries.append(LockEntry(name, line, indexes[index]))
    return entries


def _pylock_entries(file: Path, found: Requirements) -> Iterator[LockEntry]:
    """With its default groups and no extra, as pip installs it."""
    try:
        lock = pylock.Pylock.from_dict(tables.load(file, RootModel[dict[str, object]]).root)
    except pylock.PylockValidationError as error:
        raise UsageError(f"{file}: not a valid lock file: {error}.") from error
    found.allow_python(lock.requires_python, file.name)
    markers = [_pylock_marker(package, lock) for package in lock.packages]
    chosen = [each for each in zip(lock.packages, markers, strict=True) if each[1] != NEVER]
    yield LockEntry("", "", needs=[package.name for package, _ in chosen])
    for package, marker in chosen:
        if entry := _pylock_entry(package, file.parent):
            yield replace(entry, line=f"{entry.line} ; {marker}") if marker else entry
        else:
            what = f"{package.name} ({file.name}), which names several files and no index"
            found.lack(what, package.name)


def _pylock_marker(package: pylock.Package, lock: pylock.Pylock) -> str:
    def answer(choice: re.Match[str]) -> str:
        is_in = choice[3] != "extras" and choice[1] in (lock.default_groups or ())
        return ALWAYS if is_in != bool(choice[2]) else NEVER

    written = str(package.marker or "")
    marker = _CHOICE.sub(answer, written)
    if written and not re.sub(r"[() ]|\b(and|or)\b", "", _CHOICE.sub("", written)):
        return "" if Marker(marker).evaluate() else NEVER
    return marker


def _pylock_entry(package: pylock.Package, folder: Path) -> LockEntry | None:
    name, asked = package.name, ""
    pin = f"{name}=={package.version}" if package.version else name
    wheels = list(package.wheels or ())
    files: list[_File] = [*wheels, *filter(None, [package.sdist])]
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


def _file_url(file: _File, folder: Path) -> str:
    url = Place(url=file.url or "", path=file.path or "").as_url(folder)
    return with_fragment(url, sha256=file.hashes.get("sha256"))

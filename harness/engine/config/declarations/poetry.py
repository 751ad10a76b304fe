"""Read [tool.poetry]. Poetry's own library knows what `^1.2` and its tables of conditions mean."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.engine.config.declarations.packages import DeclaredPackage, Source
from harness.engine.config.declarations.tables import Place, TomlLock, load_if_there, validated
from harness.engine.config.markers import split_extra
from harness.engine.config.sources import NamedIndex, index_url, public_index
from harness.errors import UsageError
from harness.logs import one_line

_PRIORITIES = ("default", "primary", "implicit", "secondary", "supplemental", "explicit")
_CONDITIONS = ("python", "platform", "markers", "extras")
_WIDEST_GAP = 50

_Entries = list[tuple[str, dict[str, Any]]]


def add_poetry(package: DeclaredPackage, poetry: Mapping[str, Any], file: Path) -> None:
    with _as_usage_error(file):
        table, sources = poetry.get("dependencies", {}), poetry.get("source", ())
        main = _entries(table)
        required = [_line(name, entry, file) for name, entry in main if not entry.get("optional")]
        extras = {
            extra: _lines_of_extra(extra, names, main, file)
            for extra, names in poetry.get("extras", {}).items()
        }
        for name, entry in itertools.chain(main, *map(_entries, _tables(poetry).values())):
            if "source" in entry:
                line, extra = split_extra(_line(name, entry, file))
                tie = Source(name, str(entry["source"]), _marker_of(line), extra or "")
                if sources or tie.place.lower() != "pypi":
                    package.ties.append(tie)
        if package.dependencies or package.extras:  # The table may only add to those lines.
            for name, entry in main:
                if url := _url(entry, file):
                    package.urls.append(Source(name, url, _marker_of(_line(name, entry, file))))
        python = _specifier(table.get("python", "*"))
        priorities = [each.get("priority") for each in sources]
        package.indexes += _ranked(sources, file.parent)
    package.are_equals |= bool(sources) and "supplemental" not in priorities
    package.name = package.name or str(poetry.get("name", ""))
    package.dependencies = package.dependencies or required
    package.extras = {**extras, **package.extras}
    package.python = package.python or python or None


def poetry_groups(poetry: Mapping[str, Any], file: Path) -> dict[str, list[str | dict[str, str]]]:
    """In the form of [dependency-groups]."""
    with _as_usage_error(file):
        groups: dict[str, list[str | dict[str, str]]] = {
            group: [_line(name, entry, file) for name, entry in _entries(table)]
            for group, table in _tables(poetry).items()
        }
        for group, table in poetry.get("group", {}).items():
            groups[group] += [{"include-group": each} for each in table.get("include-groups", ())]
    return groups


@contextlib.contextmanager
def _as_usage_error(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise UsageError(f"{file}: [tool.poetry] cannot be read: {one_line(str(error))}") from error


def _tables(poetry: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    tables = {name: it.get("dependencies", {}) for name, it in poetry.get("group", {}).items()}
    if older := poetry.get("dev-dependencies"):
        tables["dev"] = older | tables.get("dev", {})
    return tables


def _entries(table: Mapping[str, Any]) -> _Entries:
    return [
        (name, each if isinstance(each, dict) else {"version": each})
        for name, written in table.items()
        if name.lower() != "python"
        for each in (written if isinstance(written, list) else [written])
    ]


def _line(name: str, entry: Mapping[str, Any], file: Path) -> str:
    from poetry.core.factory import Factory

    url, version = _url(entry, file), entry.get("version", "*")
    is_choice = "|" in version
    kept = {key: entry[key] for key in _CONDITIONS if key in entry}
    kept["version"] = "*" if url or is_choice else version
    line = Factory.create_dependency(name, kept).to_pep_508()
    start, semicolon, marker = line.partition(";")
    if url or is_choice:
        start += f" @ {url} " if url else _specifier(version)
    return start + semicolon + marker


def _lines_of_extra(extra: str, names: Iterable[str], main: _Entries, file: Path) -> list[str]:
    """A package may have one entry for each extra, told apart by their markers."""
    wanted, allowed = set(map(canonicalize_name, names)), (None, canonicalize_name(extra))
    lines = (_line(name, entry, file) for name, entry in main if canonicalize_name(name) in wanted)
    return [line for line, own in map(split_extra, lines) if own in allowed]


def _marker_of(line: str) -> str:
    return str(Requirement(line).marker or "")


def _url(entry: Mapping[str, Any], file: Path) -> str:
    place = validated(entry, file, Place)
    repository = re.sub(r"\.git@[^/]*$", ".git", place.git)  # Poetry takes no revision from there.
    return place.model_copy(update={"git": repository}).as_url(file.parent)


def _specifier(written: str) -> str:
    """pip has no `||`. Ranges are joined, newest first, as far as `!=` can span their gaps."""
    from poetry.core.constraints.version import VersionRange, parse_constraint

    allowed = parse_constraint(written)
    if allowed.is_any():
        return ""
    ranges: list[Any] = allowed.flatten()
    joined, gaps = ranges[-1], []
    for later, earlier in itertools.pairwise(reversed(ranges)):
        if not (gap := _gap(earlier, later)):
            break
        gaps += gap
        joined = VersionRange(earlier.min, joined.max, earlier.include_min, joined.include_max)
    whole = "" if joined.is_any() else str(joined)
    return ",".join(filter(None, [f"=={whole}" if whole[:1].isdigit() else whole, *gaps]))


def _gap(earlier: Any, later: Any) -> list[str]:
    if earlier.max.release == later.min.release and not (earlier.include_max or later.include_min):
        return [f"!={later.min}"]
    if earlier.include_max or not later.include_min:
        return []
    start, end = ((*each.release.to_parts(), 0, 0)[:3] for each in (earlier.max, later.min))
    for at in range(3):
        if start[:at] == end[:at] and not any((*start[at + 1 :], *end[at + 1 :])):
            numbers = range(start[at], end[at])
            stem = "".join(f"{part}." for part in start[:at])
            return [f"!={stem}{each}.*" for each in numbers] if len(numbers) <= _WIDEST_GAP else []
    return []


def _ranked(sources: Any, folder: Path) -> list[NamedIndex]:
    """The public index is asked if it is named, or if no other is primary."""
    ranked: list[tuple[str, NamedIndex]] = []
    for source in sources:
        older = next((key for key in ("default", "secondary") if source.get(key)), "primary")
        priority, name = source.get("priority", older), source["name"]
        if "url" not in source and name.lower() != "pypi":
            raise ValueError(f"the source {name} has no url")
        url = index_url(source["url"], folder) if "url" in source else public_index().url
        ranked.append((priority, NamedIndex(name, url, explicit=priority == "explicit")))
    if ranked and all(index.name.lower() != "pypi" for _, index in ranked):
        is_replaced = any(priority in ("default", "primary") for priority, _ in ranked)
        if is_replaced and not any(source.keys() & {"priority", "default"} for source in sources):
            locked = load_if_there(folder / "poetry.lock", TomlLock)  # As before Poetry 1.5.
            is_replaced = all(each.source for each in locked.package)
        ranked.append(("implicit", public_index(explicit=is_replaced)))
    return [index for _, index in sorted(ranked, key=lambda each: _PRIORITIES.index(each[0]))]

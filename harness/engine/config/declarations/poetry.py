"""Read [tool.poetry]. Poetry's own library knows what `^1.2` and its tables of conditions mean."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.engine.config.declarations.indexes import Tie, index_url, public_index
from harness.engine.config.declarations.packages import DeclaredPackage, Source
from harness.engine.config.declarations.tables import Place, packages_locked_in, validated
from harness.engine.config.markers import split_extra
from harness.engine.config.sources import NamedIndex
from harness.errors import UsageError
from harness.logs import one_line

_PRIORITIES = ("default", "primary", "implicit", "secondary", "supplemental", "explicit")
_CONDITIONS = ("python", "platform", "markers", "extras")
_WIDEST_GAP = 50

_Entries = list[tuple[str, dict[str, Any]]]


def with_poetry(package: DeclaredPackage, poetry: Mapping[str, Any], file: Path) -> DeclaredPackage:
    with _as_usage_error(file):
        main = _entries(poetry.get("dependencies", {}))
        everything = [*main, *(it for each in _tables(poetry).values() for it in _entries(each))]
        required = [_line(name, entry, file) for name, entry in main if not entry.get("optional")]
        extras = {
            extra: _lines_of_extra(extra, names, main, file)
            for extra, names in poetry.get("extras", {}).items()
        }
        ties = [_tie(name, entry, file) for name, entry in everything if "source" in entry]
        sources = [  # The table may only add these to the lines under [project].
            Source(name, url, _marker(name, entry, file))
            for name, entry in (main if package.dependencies or package.extras else ())
            if (url := _url(entry, file))
        ]
        python = _specifier(poetry.get("dependencies", {}).get("python", "*"))
        priorities = [each.get("priority") for each in poetry.get("source", ())]
        indexes = _ranked(poetry.get("source", ()), file.parent)
    return replace(
        package,
        name=package.name or str(poetry.get("name", "")),
        dependencies=package.dependencies or required,
        extras={**extras, **package.extras},
        python=package.python or python or None,
        sources=sources,
        indexes=indexes,
        are_equals=bool(indexes) and "supplemental" not in priorities,
        ties=[each for each in ties if indexes or each.index.lower() != "pypi"],
    )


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
    wanted = set(map(canonicalize_name, names))
    lines = (_line(name, entry, file) for name, entry in main if canonicalize_name(name) in wanted)
    return [
        line for line, own in map(split_extra, lines) if own in (None, canonicalize_name(extra))
    ]


def _tie(name: str, entry: Mapping[str, Any], file: Path) -> Tie:
    line, extra = split_extra(_line(name, entry, file))
    return Tie(name, str(entry["source"]), str(Requirement(line).marker or ""), extra or "")


def _marker(name: str, entry: Mapping[str, Any], file: Path) -> str:
    return str(Requirement(_line(name, entry, file)).marker or "")


def _url(entry: Mapping[str, Any], file: Path) -> str:
    place = validated(entry, file, Place)
    repository = re.sub(r"\.git@[^/]*$", ".git", place.git)  # Poetry takes no revision from there.
    return place.model_copy(update={"git": repository}).as_url(file.parent)


def _specifier(written: str) -> str:
    """pip has no `||`. Ranges are joined, newest first, as far as `!=` can span their gaps."""
    from poetry.core.constraints.version import parse_constraint

    allowed = parse_constraint(written)
    if allowed.is_any():
        return ""
    ranges = allowed.flatten()
    joined, gaps = ranges[-1], []
    for later, earlier in itertools.pairwise(reversed(ranges)):
        if not (gap := _gap(earlier, later)):
            break
        gaps += gap
        joined = _span(earlier, joined)
    whole = "" if joined.is_any() else str(joined)
    return ",".join(filter(None, [f"=={whole}" if whole[:1].isdigit() else whole, *gaps]))


def _span(first: Any, last: Any) -> Any:
    from poetry.core.constraints.version import VersionRange

    return VersionRange(first.min, last.max, first.include_min, last.include_max)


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
        index = NamedIndex(name, index_url(source["url"], folder)) if "url" in source else None
        if index is None and name.lower() != "pypi":
            raise ValueError(f"the source {name} has no url")
        ranked.append(
            (priority, replace(index or public_index(name), explicit=priority == "explicit"))
        )
    if ranked and all(index.name.lower() != "pypi" for _, index in ranked):
        is_replaced = any(priority in ("default", "primary") for priority, _ in ranked)
        if is_replaced and not any(source.keys() & {"priority", "default"} for source in sources):
            locked = packages_locked_in(folder / "poetry.lock")  # As before Poetry 1.5.
            is_replaced = all(each.source is not None for each in locked)
        ranked.append(("implicit", public_index(explicit=is_replaced)))
    return [index for _, index in sorted(ranked, key=lambda each: _PRIORITIES.index(each[0]))]

"""Of a package's dependencies, extras and groups, take those that its tests need."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from email import message_from_string
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.declarations.indexes import Tie, add_indexes
from harness.engine.config.markers import all_of, none_of, split_extra
from harness.engine.config.requirements import Requirements, Standing, parse_line
from harness.engine.config.sources import NamedIndex
from harness.errors import UsageError

FOR_TESTS = re.compile(r"(unit-?)?test(s|ing)?")
FOR_DEVELOPMENT = re.compile(r"dev(el(op(ment)?)?)?")


@dataclass(frozen=True)
class Source:
    """A table's word on where a package comes from, which replaces its line's version."""

    package: str
    url: str
    marker: str = ""
    only_in: str = ""


@dataclass(frozen=True)
class DeclaredPackage:
    """What any of the formats says, in requirement lines."""

    source: str
    name: str = ""
    dependencies: Sequence[str] = ()
    extras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    python: str | None = None
    folder: Path = Path()
    sources: Sequence[Source] = ()
    indexes: Sequence[NamedIndex] = ()
    """As `add_indexes` takes them."""
    are_equals: bool = False
    ties: Sequence[Tie] = ()
    trusted_hosts: Sequence[str] = ()
    no_index: bool = False
    constraints: Sequence[str] = ()
    overrides: Sequence[str] = ()
    left_out: Sequence[str] = ()


def with_metadata(package: DeclaredPackage, text: str, source: str) -> DeclaredPackage:
    """`text` is the METADATA file that a build backend wrote."""
    fields = message_from_string(text)
    extras: dict[str | None, list[str]] = {}
    for line in fields.get_all("Requires-Dist", ()):
        try:
            plain, extra = split_extra(line)
        except InvalidRequirement:
            raise UsageError(f"{source}: '{line}' is not a requirement.") from None
        extras.setdefault(extra, []).append(plain)
    return replace(
        package,
        source=source,
        name=fields["Name"] or "",
        dependencies=extras.get(None, ()),
        extras={name: lines for name, lines in extras.items() if name},
        python=fields["Requires-Python"],
    )


def add_package(package: DeclaredPackage, found: Requirements) -> set[str]:
    """Gives the extras and groups that it took."""
    found.allow_python(package.python, package.source)
    lists = [("extra", *each) for each in package.extras.items()]
    lists += [("group", *each) for each in package.groups.items()]
    chosen = [each for each in lists if FOR_TESTS.fullmatch(canonicalize_name(each[1]))]
    has_tools = any(not _is_tensorflow(line) for _, _, lines in chosen for line in lines)
    if not has_tools:
        chosen += [each for each in lists if FOR_DEVELOPMENT.fullmatch(canonicalize_name(each[1]))]
    active: set[str] = {canonicalize_name(name) for _, name, _ in chosen}
    taken: set[str] = set()
    required = _expanded(package.dependencies, found.own_extras, package, taken)
    optional = _expanded([line for _, _, lines in chosen for line in lines], (), package, taken)
    active |= taken
    for standing, lines in ((Standing.REQUIRED, required), (Standing.OPTIONAL, optional)):
        for line in _with_sources(lines, package, active):
            found.add(line, package.source, standing, folder=package.folder)
        found.settle()
    if not found.tensorflow:  # A library may leave the choice of a build to an extra.
        for line in [line for _, _, lines in lists for line in lines if _is_tensorflow(line)][:1]:
            found.add(line, package.source)
    for line in package.constraints:
        found.add(line, package.source, Standing.CONSTRAINT, folder=package.folder)
    for line in _with_sources(package.overrides, package, active):
        found.override(line, package.source, package.folder)
    found.left_out += package.left_out
    _add_indexes(package, active, found)
    if package.dependencies or lists:
        parts = " and ".join(f"{kind} {name}" for kind, name, _ in chosen)
        found.sources.append(package.source + (f" (with the {parts})" if parts else ""))
    return active


def add_later_extras(package: DeclaredPackage, active: set[str], found: Requirements) -> None:
    """Those that `-e .[gpu]` asked for after the package was read. The rest is named."""
    found.settle()
    lines = _expanded((), found.own_extras, package, active)
    for line in _with_sources(lines, package, active):
        found.add(line, package.source, Standing.OPTIONAL, folder=package.folder)
    if lines:
        _add_indexes(package, active, found)
    lists = {**package.extras, **package.groups}
    names = found.names
    if unused := [
        name
        for name, lines in lists.items()
        if canonicalize_name(name) not in active and not names.issuperset(map(_name_in, lines))
    ]:
        found.left_out.append(
            f"the extras and groups {', '.join(unused)} ({package.source}), which nothing asks for"
        )


def add_sources_of(
    package: DeclaredPackage, extras: Iterable[str], found: Requirements, *, is_built: bool
) -> None:
    """For a dependency in a folder. Its wheel names its own dependencies, but not their sources."""
    active: set[str] = set()
    lines = _expanded(package.dependencies, extras, package, active)
    for line in _with_sources(lines, package, active):
        if not is_built or parse_line(line, package.source).url:
            found.add(line, package.source, folder=package.folder)
    # Its other indexes are not the project's.
    indexes = [replace(each, explicit=True) for each in package.indexes]
    if package.ties:
        _add_indexes(replace(package, indexes=indexes, no_index=False), active, found)


def _add_indexes(package: DeclaredPackage, active: set[str], found: Requirements) -> None:
    ties = [each for each in package.ties if each.only_in in {"", *active}]
    add_indexes(package.indexes, ties, package.source, found, are_equals=package.are_equals)
    if (package.trusted_hosts or package.no_index) and found.may_name_index(package.source):
        known = found.indexes.trusted_hosts
        known.extend(each for each in package.trusted_hosts if each not in known)
        found.indexes.no_index |= package.no_index


def _expanded(
    lines: Iterable[str], extras: Iterable[str], package: DeclaredPackage, taken: set[str]
) -> list[str]:
    """With the lines of each extra that is not yet `taken`. A package may name itself for more."""
    expanded = []
    for line in lines:
        requirement = parse_line(line, package.source)
        if requirement.name == canonicalize_name(package.name):
            expanded += _expanded((), requirement.extras, package, taken)
        else:
            expanded.append(line)
    by_name = {canonicalize_name(key): each for key, each in package.extras.items()}
    for name in sorted(map(canonicalize_name, extras)):
        if name not in taken:
            taken.add(name)
            expanded += _expanded(by_name.get(name, ()), (), package, taken)
    return expanded


def _with_sources(
    lines: Iterable[str], package: DeclaredPackage, active: set[str]
) -> Iterator[str]:
    """What a table takes from git or a folder must not be fetched from an index under its name."""
    for line in lines:
        requirement = parse_line(line, package.source)
        sources = [
            each
            for each in package.sources
            if each.only_in in {"", *active} and canonicalize_name(each.package) == requirement.name
        ]
        if not sources:
            yield line
            continue
        own = str(requirement.marker or "")
        named = f"{requirement.name}[{','.join(sorted(requirement.extras))}]"
        for source in sources:
            marker = all_of([own, source.marker])
            yield f"{named} @ {source.url}" + (f" ; {marker}" if marker else "")
        if all(each.marker for each in sources):
            requirement.marker = Marker(all_of([own, none_of(each.marker for each in sources)]))
            yield str(requirement)


def _is_tensorflow(line: str) -> bool:
    return bool(TENSORFLOW_NAME.fullmatch(_name_in(line)))


def _name_in(line: str) -> str:
    try:
        return canonicalize_name(Requirement(line).name)
    except InvalidRequirement:
        return ""
